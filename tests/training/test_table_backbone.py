from dataclasses import replace

import numpy as np
import pytest
import torch

import tdgbench
from support.drifts import blobs
from support.fitting import fit, make_sources, scores, untrained
from tdgbench import Dataset, DomainSequence, NeuralMethod
from tdgbench.runs.backbones import choose_backbone
from tdgbench.training.networks import Ramps, RowDropout, quantile_edges


def test_a_ramp_rises_across_its_own_bin():
    rows = torch.stack([torch.arange(9) % 2, torch.arange(9.0) ** 2], dim=1)
    ramps = Ramps(quantile_edges(rows, 2))  # the flag is left alone, and 16 is the median
    x = torch.tensor([[1.0, -5], [0, 4], [0, 16], [1, 52], [1, 99]])
    expected = torch.tensor([[-1, -1], [-0.5, -1], [1, -1], [1, 0.5], [1, 1]])
    torch.testing.assert_close(ramps(x), torch.cat([x, expected], dim=1))


def test_of_a_wide_table_only_the_numbers_beside_the_embedding_are_cut():
    rows = torch.randn(400, 100, generator=torch.Generator().manual_seed(0))
    rows[:, 70] = torch.arange(400) % 24
    assert list(quantile_edges(rows, 8)) == [70]
    assert len(quantile_edges(rows[:, :30], 8)) == 30


def test_the_bins_come_from_the_sources_training_rows_alone():
    class Adapting(NeuralMethod):
        track = "unlabelled-target"

    sequence, changed = blobs(), blobs()
    trained_on = np.concatenate([domain.train for domain in changed.domains[:-1]])
    changed.inputs.array[np.setdiff1d(np.arange(len(changed.labels)), trained_on)] += 100
    first, second = (untrained(Adapting, each, backbone="table") for each in (sequence, changed))
    assert torch.equal(first.encoder[0].centres, second.encoder[0].centres)


@pytest.mark.parametrize(
    ("shape", "is_binned"), [((4,), True), ((6,), True), ((3,), False), ((2, 5, 5), False)]
)
def test_an_encoder_may_be_asked_for_any_shape(shape, is_binned):
    encoder = untrained(NeuralMethod, blobs(), backbone="table").new_encoder(shape)
    assert encoder(torch.zeros(7, *shape)).shape == (7, 32)
    assert isinstance(encoder[0], Ramps) == is_binned


def test_it_learns_a_wiggle_that_the_plain_network_smooths_over():
    x = np.random.RandomState(0).uniform(-1, 1, (1500, 1))
    sequence = DomainSequence(x, np.sin(12 * x[:, 0]), np.arange(1500) // 750)
    truth = torch.tensor(sequence.labels[750:] / sequence.labels.std())

    def error(backbone):
        method = fit(NeuralMethod, sequence, backbone=backbone, updates=80, batch_rows=64)
        return (scores(method, sequence, 2)[:, 0] - truth).square().mean()

    assert error("table") < 0.15 < 0.5 < error("mlp")


def test_it_is_the_default_for_regression_and_text_but_not_for_classes(monkeypatch):
    def chosen(sequence):
        return choose_backbone(None, Dataset("mine", None), sequence)[0]

    x, time = np.zeros((2, 1)), [0, 1]
    assert chosen(DomainSequence(x, [0.5, 1], time, task="regression")) == "table"
    classes = DomainSequence(x, [0, 1], time)
    assert chosen(classes) == "mlp"
    monkeypatch.setattr(type(classes.inputs), "has_text", True)
    assert chosen(classes) == "table"


@pytest.mark.parametrize("p", [0.2, 0.5])
def test_dropout_drops_units_and_rows_independently_and_rests_when_predicting(p):
    torch.manual_seed(0)
    dropout, x = RowDropout(0.2), torch.ones(2, 10_000, 128)
    dropout.p = p  # as a method may
    masks = dropout(x).flatten(0, 1)
    assert masks.unique().tolist() == [0, 1 / (1 - p)]
    assert (masks.mean(0) - 1).abs().max() < 0.03
    assert masks.T.corrcoef().fill_diagonal_(0).abs().max() < 0.06
    assert len(masks[:256].unique(dim=0)) > 245
    assert dropout.eval()(x) is x


def test_the_encoder_can_be_mapped_over_rows_and_differentiated_twice_by_its_inputs():
    encoder = untrained(NeuralMethod, blobs(), backbone="table").encoder.double().train()
    x = torch.randn(3, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    first, second = torch.vmap(encoder, randomness="different")(x.expand(2, 3, 4))
    assert not torch.equal(first, second)

    def with_one_mask(rows):
        torch.manual_seed(0)
        return encoder(rows).square().sum()

    assert torch.autograd.gradcheck(with_one_mask, x.requires_grad_())
    assert torch.autograd.gradgradcheck(with_one_mask, x)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["drain", "erm-time", "ewc", "swa", "tea"])
def test_methods_that_generate_widen_or_average_the_network_can_use_it(name, tmp_path, no_replay):
    model = tdgbench.fit(name, blobs(), backbone="table", budget="smoke")
    model.save(tmp_path / "model.tdg")
    x = blobs().inputs.array[:6]
    alone = tdgbench.load(tmp_path / "model.tdg").predict(x[:1]).filter(like="probability")
    np.testing.assert_allclose(alone, model.predict(x).filter(like="probability")[:1], atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_it_steps_on_any_device_and_in_mixed_precision(device):
    precision = "bfloat16" if device == "cpu" else "float32"
    sources = make_sources(blobs(), backbone="table", precision=precision)
    method = NeuralMethod()
    method.set_up(replace(sources, device=torch.device(device)))
    method.step(next(method.batches()))
    assert method.optimizer.updates == 1

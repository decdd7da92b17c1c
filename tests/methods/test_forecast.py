import re

import numpy as np
import pytest
import torch

from support.drifts import blobs, make_sequence, slide, spin
from support.fitting import accuracy, fit, same_backbone, scores, untrained
from tdgbench import DomainSequence
from tdgbench.methods.erm import ERM
from tdgbench.methods.forecast import MECHANISMS, Forecast
from tdgbench.methods.forecast.flows import Flow
from tdgbench.methods.forecast.motions import Warp

SOURCES = 10
TIMES = range(SOURCES + 4)


def only(mechanism):
    return {name: name == mechanism for name in MECHANISMS}


def jump():
    """The classes trade places, three sources before the last that a probe learns from."""

    def draw(time, y, generator):
        side = (2 * y - 1) * np.where(time < 5, 1, -1)
        return side[:, None] + generator.normal(0, 0.4, (len(y), 2))

    return make_sequence(draw, TIMES)


def labelled(rule):
    """Inputs that stay as they are, with the labels `rule(x, time, noise)`."""
    generator = np.random.RandomState(0)
    time = np.repeat(np.asarray(TIMES, dtype=float), 250)
    x = generator.uniform(-1, 1, (len(time), 2)).astype(np.float32)
    y = rule(x, time, generator.logistic(size=len(time))).astype(int)
    return DomainSequence(x, y, time, classes=["0", "1"])


def seasons():
    return labelled(lambda x, time, noise: 3 * np.sin(2 * np.pi * (time + 0.5) / 4) > noise)


def turning_rule():
    return labelled(lambda x, time, noise: x[:, 0] + 0.3 * (time - 4) * x[:, 1] > 0)


def turning_hands(degrees=15):
    """Images of a blot that circles the centre, with each class a quarter of a turn ahead."""

    def draw(time, y, generator):
        angle = np.radians(degrees * time + 90 * y) + generator.normal(0, 0.1, len(y))
        down, across = (
            np.exp(-(((np.arange(16) - 7.5 - 4.5 * place[:, None]) / 2) ** 2))
            for place in (np.sin(angle), np.cos(angle))
        )
        return (down[:, :, None] * across[:, None])[:, None]

    return make_sequence(draw, TIMES, sizes=60, n_classes=3)


def future_accuracy(method, sequence):
    return np.mean([accuracy(method, sequence, SOURCES + ahead) for ahead in (1, 2, 3, 4)])


@pytest.mark.parametrize(
    ("mechanism", "sequence", "finding"),
    [
        ("flows", spin(20, TIMES), r"rotation, (19\.\d|20\.\d)° a period"),
        ("trends", slide(TIMES), r"location of 1 .* 2 columns, 0\.5 a period"),
        ("forgetting", jump(), "half-life of 1"),
        ("shares", seasons(), r"a cycle of (3\.9|4\.0|4\.1) periods"),
        ("boundary", turning_rule(), "a moving boundary"),
    ],
    ids=lambda value: value if value in MECHANISMS else "",
)
def test_each_mechanism_names_its_drift_and_gains_on_it(mechanism, sequence, finding):
    using, without = (
        fit(Forecast, sequence, SOURCES, settings=only(name), updates=200)
        for name in (mechanism, None)
    )
    assert re.search(finding, using.notes["found"])
    assert future_accuracy(using, sequence) > max(future_accuracy(without, sequence) + 0.15, 0.85)


def test_finds_the_turn_of_images_and_undoes_it():
    sequence = turning_hands()
    method = fit(Forecast, sequence, SOURCES, updates=60, backbone="mlp")
    assert re.fullmatch(r"rotation, (14\.\d|15\.\d)° a period", method.notes["found"])
    assert future_accuracy(method, sequence) > 0.95


def test_follows_a_rotation_that_speeds_up_in_a_slanted_plane_across_gaps_in_time():
    plane = np.linalg.qr(np.random.RandomState(0).randn(5, 2))[0].T

    def draw(time, y, generator):
        angle = np.radians(4 * time + 0.6 * time**2 + 120 * y)
        centres = np.column_stack([np.cos(angle), np.sin(angle)]) @ plane
        return centres + generator.normal(0, 0.15, centres.shape)

    times = [0, 1, 2, 4, 5, 6, 7, 9, 10, 11, 12, 13, 15, 16]
    sequence = make_sequence(draw, times, n_classes=3)
    method = fit(Forecast, sequence, SOURCES, settings=only("flows"))
    assert "its speed changing by +" in method.notes["found"]
    assert future_accuracy(method, sequence) > 0.95


@pytest.mark.parametrize(
    "sequence", [blobs(range(9), shift=0), spin(times=range(4))], ids=["no drift", "too short"]
)
def test_is_erm_bit_for_bit_where_it_finds_nothing(sequence):
    method = fit(Forecast, sequence)
    assert method.notes["found"] == "no predictable drift"
    assert same_backbone(method, fit(ERM, sequence))


def test_predictions_stay_finite_far_in_the_future():
    sequence = slide([*range(SOURCES), 1e6])
    assert scores(fit(Forecast, sequence, updates=5), sequence, SOURCES + 1).isfinite().all()


def test_flags_stay_as_they_are_while_numbers_move():
    def draw(time, y, generator):
        number = time + y + generator.normal(0, 0.1, len(y))
        return np.column_stack([number, generator.rand(len(y)) < time / SOURCES])

    method = untrained(Forecast, make_sequence(draw, range(SOURCES + 1)))
    moved = method.account.motion.at(torch.tensor([[0.0, 0.0], [1.0, 1.0]]), 0.0)
    assert moved.numpy() == pytest.approx(np.array([[9, 0], [10, 1]]), abs=0.1)
    assert moved[:, 1].tolist() == [0, 1]


@pytest.mark.parametrize(
    "angles",
    [[*range(0, 180, 20), 100], [0, 0, 0, 0, 0, 0, 8, 70, 90, 80]],
    ids=["it turned back in the newest source", "it was a jump"],
)
def test_a_rotation_that_did_not_last_is_not_extrapolated(angles):
    def draw(time, y, generator):
        angle = np.radians(np.array([*angles, 0])[time.astype(int)] + 180 * y)
        return np.column_stack([np.cos(angle), np.sin(angle)]) + generator.normal(
            0, 0.3, (len(y), 2)
        )

    method = untrained(Forecast, make_sequence(draw, range(SOURCES + 1)), settings=only("flows"))
    assert method.notes["found"] == "no predictable drift"


def test_a_warp_that_overflows_reads_the_images_edge_and_has_a_gradient():
    """Without the guard, this crashes the process."""
    images = torch.arange(2 * 32 * 32.0).view(2, 1, 32, 32)
    maps = torch.full((2, 2, 3), torch.nan, requires_grad=True)
    flow = Flow("shift", torch.zeros(2, 3), None, now=0, span=1)
    moved = Warp(flow, images.shape[2:]).move(images, maps)
    assert torch.equal(moved, images[..., :1, :1].expand_as(images))
    assert torch.equal(torch.autograd.grad(moved.sum(), maps)[0], torch.zeros_like(maps))

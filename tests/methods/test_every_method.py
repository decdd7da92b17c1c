"""What holds for every shipped method."""

from dataclasses import replace

import pandas as pd
import pytest
import torch

import tdgbench
from support import NEED_TEXT
from support.drifts import blobs
from support.fitting import make_sources
from support.methods import for_each_method
from tdgbench.commands.submission import gaps_in_description
from tdgbench.core.budget import Budget
from tdgbench.core.method import instantiate
from tdgbench.core.protocol import Window
from tdgbench.data.table import TableInputs
from tdgbench.model.evaluate import evaluate
from tdgbench.model.job import Job
from tdgbench.model.probes import make_probe
from tdgbench.plugins.folders import name_of, plugin_files
from tdgbench.plugins.loading import loaded
from tdgbench.plugins.method_code import read_method
from tdgbench.plugins.methods import describe_method
from tdgbench.reports.page_about import paragraphs


@pytest.fixture(params=plugin_files("methods"), ids=name_of)
def entry(request):
    return describe_method(read_method(request.param))


def test_passes_check(entry, no_workers):
    verdicts = tdgbench.check(entry.name)
    results = {"passed", "not-applicable"} if entry.name in NEED_TEXT else {"passed"}
    assert set(verdicts["result"]) == results, verdicts["message"].tolist()


def test_describes_itself(entry):
    assert gaps_in_description(entry) == []
    on_the_page = paragraphs(entry.code.path.read_text("utf-8"))
    assert on_the_page[:1] == [entry.summary], "The method must be its file's last class."


@pytest.mark.parametrize(
    ("n_sources", "n_classes", "may_refuse"), [(1, 2, True), (2, 2, True), (80, 60, False)]
)
def test_copes_with_extreme_sequences(entry, n_sources, n_classes, may_refuse):
    times = [t + t // 7 for t in range(n_sources + 1)]
    sizes = [3 + 29 * t % 40 for t in range(1, n_sources + 2)]
    sequence = make_probe("", (4,), n_classes, times, sizes).sequence
    if entry.name in NEED_TEXT:
        texts = pd.DataFrame({"text": [f"class {label}" for label in sequence.labels]})
        sequence.inputs = TableInputs(texts, text_columns=["text"])
    budget = Budget("smoke", rows=(12 if may_refuse else 36) * 128, batch_rows=128)
    window = Window(n_sources, tuple(range(1, n_sources + 1)), (n_sources + 1,), lends_target=True)
    outcome = evaluate(Job(entry.code, entry.defaults, window, 0, budget, "mlp", "cpu"), sequence)
    if outcome["status"] == "not-applicable":
        assert may_refuse and outcome["reason"], outcome
    else:
        assert outcome["status"] == "ok" and "broken_rules" not in outcome, outcome
        assert outcome["rows_drawn"] is None or outcome["rows_drawn"] > 0.7 * budget.rows


def is_neural(method):
    with loaded(method.code) as method_class:
        return issubclass(method_class, tdgbench.NeuralMethod)


@for_each_method(is_neural)
def test_a_step_reads_no_value_and_makes_no_tensor_on_the_wrong_device(method):
    """Tensors on the meta device hold no data, and refuse to mix with the CPU's."""
    sources = make_sources(blobs(), updates=8, batch_rows=32, to=method)
    with loaded(method.code) as method_class:
        network = instantiate(method_class, {})
        network.set_up(replace(sources, device=torch.device("meta")))
        for batch in network.batches():
            network.step(batch)
    assert network.optimizer.updates > 0

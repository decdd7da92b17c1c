"""The suite's budget and three windows, on a small set that stands in for it."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import tdgbench
from support.records import BOARD
from tdgbench import DomainSequence, UsageError
from tdgbench.commands.cli.app import app
from tdgbench.datasets import flights
from tdgbench.reports.recipes import run_command
from tdgbench.runs.loading import load_one
from tdgbench.runs.options import Experiment, default_board
from tdgbench.runs.tuning.validation import validation_setup
from tdgbench.store.records import RecordStore
from tdgbench.store.tunings import tuning_path

THREE, EVERY = [16, 20, 24], list(range(15, 26))


@pytest.fixture(autouse=True)
def thirty_periods(monkeypatch, tmp_path, no_workers, no_costs):
    x = np.random.RandomState(0).randn(30 * 20, 2)
    sequence = DomainSequence(x, x[:, 0] > 0, np.arange(len(x)) // 20)
    monkeypatch.setattr(flights, "FLIGHTS", replace(flights.FLIGHTS, load=lambda _: sequence))
    monkeypatch.chdir(tmp_path)


def setup_of(name="flights", **options):
    (setup,) = load_one(name, {}, None).setups(Experiment(**options).checked(), None, "cpu")
    return setup


@pytest.mark.parametrize(
    ("options", "windows", "count"),
    [
        ({}, THREE, 3),
        ({"windows": [24, 16]}, THREE, 3),
        ({"windows": [16, 17]}, EVERY, None),
        ({"windows": "all"}, EVERY, None),
        ({"protocol": "eval-s"}, [15], None),
    ],
)
def test_the_windows_that_are_asked_for_decide_the_board(options, windows, count):
    setup = setup_of(**options)
    board = setup.board("sources-only")
    assert ([window.name for window in setup.budgets], board.n_windows) == (windows, count)
    assert setup_of(**vars(Experiment.of(board))).budgets == setup.budgets


def test_other_windows_are_refused():
    with pytest.raises(UsageError, match=r"no window 26 .* are 15 to 25"):
        setup_of(windows=[26]).select([26])
    with pytest.raises(UsageError, match="whole numbers or `all`"):
        setup_of(windows="every")


@pytest.mark.parametrize("name", ["flights", "moons", "rdigits"])
def test_the_default_board_is_the_one_that_run_uses(name):
    setup = setup_of(name)
    assert default_board(setup.dataset) == setup.board("sources-only")


def test_the_suite_has_its_own_standard_budget():
    def sizes(**options):
        return {(each.rows, each.batch_rows) for each in setup_of(**options).budgets.values()}

    assert (sizes(), sizes(budget="smoke")) == ({(256_000, 256)}, {(36 * 512, 512)})


def test_one_search_before_every_window_serves_both_boards():
    few, every = setup_of(), setup_of(windows="all")
    (window,) = validation_setup(few).budgets
    assert (window.sources[-1], window.targets, few.first_target) == (10, (11, 12, 13, 14, 15), 16)
    assert len({tuning_path(RecordStore("."), each.board(""), "erm") for each in (few, every)}) == 1


def test_a_board_of_all_windows_is_stored_as_before():
    assert list(BOARD.stored().values()) == list(BOARD)[:9]


def test_a_fit_takes_any_window_of_the_protocol():
    assert set(tdgbench.predictions("majority", "flights", window=15)["position"]) == {
        *range(16, 21)
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "kept", "printed", "count"),
    [
        ("", THREE, "", 3),
        (" --windows 20", [20], " --windows 20", 3),
        (" --windows 15,16", [15, 16], " --windows 15,16", None),
        (" --windows all", EVERY, " --windows all", None),
        (" --windows 15,16", [16], " --windows all", None),
    ],
)
def test_a_printed_command_leads_to_the_same_board(given, kept, printed, count):
    command = "tdgbench run --methods majority --datasets flights --horizon 5 --backbone mlp"
    assert CliRunner().invoke(app, shlex.split(f"{command}{given} --seeds 1")[1:]).exit_code == 0
    records = [each for each in RecordStore("results").read() if each["window"] in kept]
    assert [each["board"].get("n_windows") for each in records] == [count] * len(kept)
    assert run_command(records) == f"{command}{printed} --seeds 1"


@pytest.mark.slow
def test_real_stands_for_the_suites_recorded_sets():
    tdgbench.run("majority", "moons", seeds=1)
    with pytest.raises(UsageError, match="real"):
        tdgbench.leaderboard(datasets="real", baselines=False)
    tdgbench.run("majority", "flights", seeds=1)
    assert list(tdgbench.leaderboard(datasets="real")["dataset"]) == ["flights"]
    assert len(tdgbench.explain("majority", "real")) == 1

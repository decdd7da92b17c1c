"""Marks on one board, and the overall tables."""

import numpy as np
import pytest

import tdgbench
from support.records import BOARD, rows_of, seed_records
from support.reports import cells, saved
from tdgbench.records.currency import shipped_fingerprints
from tdgbench.registry.datasets import shipped_datasets


def around(method, mean, board=BOARD, **fields):
    """Two seeds of eleven windows, with the method's own luck on each target."""
    luck = np.random.RandomState(len(method)).permutation([-2, 0, 2] * 4)
    table = [[int(mean + each) for each in luck[start : start + 2]] for start in range(11)]
    code = shipped_fingerprints([method]).get(method, "abc")
    return [
        r for s in (0, 1) for r in seed_records(method, table, s, board=board, code=code, **fields)
    ]


def marked(rows, field):
    return [name for name, row in rows.items() if getattr(row, field)]


def test_the_marks_follow_the_size_of_a_difference():
    means = {"best": 80, "close": 79, "better": 70, "erm": 60, "as-good": 61, "much-worse": 40}
    rows = rows_of([record for name, mean in means.items() for record in around(name, mean)])
    assert marked(rows, "near_best") == ["best", "close"]
    assert marked(rows, "beats_erm") == ["best", "close", "better"]


def test_a_row_with_fewer_trials_is_provisional_and_never_the_best():
    tuned = [*around("one", 70, trials=8), *around("second", 60, trials=8)]
    rows = rows_of([*tuned, *around("untuned", 90)])
    assert [(name, row.rank) for name, row in rows.items()] == [
        ("one", 1),
        ("untuned", 2),
        ("second", 3),
    ]
    assert marked(rows, "provisional") == ["untuned"] and marked(rows, "near_best") == ["one"]


def test_a_row_with_more_trials_is_marked():
    rows = rows_of([*around("one", 70), *around("second", 60), *around("pampered", 90, trials=8)])
    assert marked(rows, "tuned_more") == ["pampered"]


def main_board(name):
    dataset = shipped_datasets()[0][name]
    return BOARD._replace(dataset=name, horizon=dataset.horizon, backbone=dataset.backbone or "mlp")


@pytest.fixture
def overall(tmp_path):
    means = {
        "electricity": {"erm": 70, "steady": 72, "lucky": 99, "partial": 99},
        "weather": {"erm": 70, "steady": 72, "lucky": 50},
        "gas-sensor": {"erm": 70, "steady": 72, "lucky": 50},
        "circle": {"erm": 60, "steady": 50},
        "circle-hard": {"erm": 60, "steady": 50},
    }
    records = [
        record
        for dataset, own in means.items()
        for method, mean in own.items()
        for record in around(method, mean - 2, main_board(dataset))
    ]
    records += around("steady", 90, main_board("circle")._replace(budget="paper"))
    tdgbench.leaderboard(results=saved(tmp_path, records), baselines=False)
    chapter = (tmp_path / "leaderboard.md").read_text().split("\n## ")[1]
    return [cells(section) for section in chapter.split("\n### ")[1:]]


def test_real_and_generated_data_are_ranked_apart_by_mean_rank(overall):
    real, generated = ([line[:3] for line in table[1:]] for table in overall)
    assert real == [
        ["1", "steady", "**1.33**"],
        ["2", "erm", "2.33"],
        ["2", "lucky", "2.33"],
        ["", "partial", ""],
    ]
    assert generated == [["1", "erm", "**1.00**"], ["2", "steady", "2.00"]]


def test_the_papers_data_sets_without_records_are_shown_as_not_run(overall):
    for (header, first, *_), missing in zip(
        overall, (["yearbook", "clear"], ["rmnist"]), strict=True
    ):
        assert [
            name for name, cell in zip(header, first, strict=True) if cell == "not run"
        ] == missing

"""Predictions are kept, so that neither reading them nor a new metric trains anything."""

import numpy as np
import pandas as pd
import pytest

import tdgbench
from support.files import method_file, write
from tdgbench import UsageError
from tdgbench.model.model import Model

TERMS = {"time_column": "day", "label_column": "y", "period": "month", "horizon": 2}
TERMS |= {"device": "cpu"}
SHARE_OF_YES = """
higher_is_better = {}

def metric(labels, predictions, classes):
    return (predictions.argmax(1) == classes.index("yes")).mean()
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, no_workers, no_costs):
    monkeypatch.chdir(tmp_path)
    random = np.random.RandomState(0)
    x = random.normal(size=364)
    days = pd.date_range("2020-01-01", periods=182).repeat(2)
    y = np.where(x + random.normal(size=364) > 0.8, "yes", "no")
    pd.DataFrame({"day": days, "x": x, "y": y}).to_csv("t.csv", index=False)
    return tmp_path


def forbid_training(monkeypatch):
    monkeypatch.setattr(Model, "fit", lambda *_: pytest.fail("it trained"))


def run(methods="logistic,majority", **options):
    return tdgbench.run(methods, "t.csv", seeds=1, **TERMS, **options)


def test_those_of_a_run_are_read_with_their_dates(monkeypatch):
    run("logistic")
    forbid_training(monkeypatch)
    rows = tdgbench.predictions("logistic", "t.csv", window=4, **TERMS)
    right = (rows["label"] == rows["predicted"]).groupby(rows["position"]).mean()
    recorded = pd.read_csv("results/scores.csv").query("window == 4")
    assert 100 * right.to_numpy() == pytest.approx(recorded["accuracy"], abs=1e-4)
    table = pd.read_csv("t.csv", parse_dates=["day"]).set_index("x")
    assert (table["day"][rows["x"]].to_numpy() == rows["date"].to_numpy()).all()


@pytest.mark.parametrize("damaged", [False, True])
def test_what_is_lacking_is_trained_once(monkeypatch, here, damaged):
    first = tdgbench.predictions("logistic", "t.csv", **TERMS)
    if damaged:
        (path,) = here.glob("results/predictions/*.npz")
        path.write_bytes(path.read_bytes()[:200])
        tdgbench.predictions("logistic", "t.csv", **TERMS)
    forbid_training(monkeypatch)
    pd.testing.assert_frame_equal(tdgbench.predictions("logistic", "t.csv", **TERMS), first)


def test_they_stay_right_when_other_periods_gain_rows_and_classes(monkeypatch):
    terms = TERMS | {"window": 3, "history": 2}
    before = tdgbench.predictions("logistic", "t.csv", **terms)
    more = pd.DataFrame({"day": ["2020-01-15", "2020-06-15"] * 20, "x": 0.5, "y": "maybe"})
    pd.concat([pd.read_csv("t.csv"), more]).to_csv("t.csv", index=False)
    forbid_training(monkeypatch)
    after = tdgbench.predictions("logistic", "t.csv", **terms)
    pd.testing.assert_frame_equal(after.drop(columns="row"), before.drop(columns="row"))
    assert (after["row"] != before["row"]).any()


def test_they_follow_a_file_that_the_method_reads(here):
    answer = "return torch.eye(2)[self.at].expand(len(x), -1)"
    mine = method_file(here / "mine.py", "self.at = int(open('at.txt').read())", answer)
    for at, said in (("0", "no"), ("1", "yes")):
        write(here / "at.txt", at)
        assert set(tdgbench.predictions(mine, "t.csv", **TERMS)["predicted"]) == {said}


@pytest.mark.parametrize(("higher", "first"), [(True, "logistic"), (False, "majority")])
def test_a_users_metric_ranks_with_no_training(here, monkeypatch, capsys, higher, first):
    run()
    forbid_training(monkeypatch)
    mine = write(here / "share.py", SHARE_OF_YES.format(higher))
    board = tdgbench.leaderboard(metric=mine, show=True).set_index("method")
    assert "undefined" not in capsys.readouterr().out
    assert board.index[0] == first and set(board["metric"]) == {"share.py"}
    rows = [tdgbench.predictions("logistic", "t.csv", window=at, **TERMS) for at in (3, 4)]
    shares = [(own["predicted"] == "yes").groupby(own["position"]).mean() for own in rows]
    assert board["ood_avg"].to_dict() == pytest.approx(
        {"logistic": pd.concat(shares).mean(), "majority": 0}
    )
    assert tdgbench.compare("logistic", "majority", metric=mine)["difference"][0] > 0
    assert run(metric=mine)["method"][0] == first


def test_a_users_metric_is_not_put_to_predictions_in_the_packages_folder(here, monkeypatch):
    pd.read_csv("t.csv").replace({"yes": "up", "no": "down"}).to_csv("other.csv", index=False)
    tdgbench.run("majority", "other.csv", seeds=1, results="package", **TERMS)
    monkeypatch.setattr("tdgbench.store.shipped.plugin_folder", lambda _: here / "package")
    run()
    mine = write(here / "share.py", SHARE_OF_YES.format(True))
    assert tdgbench.compare("logistic", "majority", metric=mine)["difference"][0] > 0


def test_a_run_by_that_metric_repeats_just_the_fits_whose_predictions_are_gone(here, capsys):
    run("logistic")
    next(here.glob("results/predictions/*.npz")).unlink()
    mine = write(here / "share.py", SHARE_OF_YES.format(True))
    assert tdgbench.leaderboard(metric=mine, show=True)["ood_avg"].isna().all()
    assert "No predictions are kept" in capsys.readouterr().out
    assert run("logistic", dry_run=True)["fits_to_train"].item() == 0
    assert run("logistic", metric=mine, dry_run=True)["fits_to_train"].item() == 1
    assert run("logistic", metric=mine)["ood_avg"].item() > 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("higher_is_better = True", "function metric"),
        ("def metric(labels, predictions): return 1", "higher_is_better"),
        ("higher_is_better = True\ndef metric(labels, predictions): return 1 / 0", "ZeroDivision"),
    ],
)
def test_a_faulty_metric_is_named(here, text, cause):
    run("majority")
    with pytest.raises(UsageError, match=f"bad.py.*{cause}"):
        tdgbench.leaderboard(metric=write(here / "bad.py", text))


def test_merge_carries_them_and_prune_drops_those_of_stale_fits(here):
    def kept(folder):
        return {path.name for path in here.glob(f"{folder}/predictions/*.npz")}

    run([method_file(here / "mine.py")])
    first = kept("results")
    run([method_file(here / "mine.py", "self.edited = True")])
    tdgbench.merge("results", results="joined")
    assert kept("joined") == kept("results") and len(kept("joined")) == 4
    tdgbench.prune()
    assert kept("results") == kept("joined") - first

"""Skill against ERM, and `compare`."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp
from typer.testing import CliRunner

import tdgbench
from support.files import LATEST_MAJORITY, write
from support.records import BOARD, error_records, seed_records
from support.reports import cells, saved
from support.suite import shrink_the_suite
from tdgbench import UsageError
from tdgbench.commands.cli.app import app
from tdgbench.data.dataset import SUITE_VERSIONS
from tdgbench.plugins.datasets import find_dataset, suites
from tdgbench.ranking.standings import read_standings
from tdgbench.reports.after_run import run_summary
from tdgbench.runs.options import default_board
from tdgbench.store.ledger import shipped_fingerprints
from tdgbench.store.records import RecordStore
from tdgbench.store.schema import entry_key

SUITE = sorted(suites()["real"], key=lambda each: each.task != "regression")
N = len(SUITE)
DECLINED = {"status": "not-applicable", "reason": "It cannot."}


@pytest.fixture(autouse=True)
def published(tmp_path, monkeypatch):
    """The package's results: none, until a test saves some."""
    monkeypatch.setattr("tdgbench.store.shipped.plugin_folder", lambda _: tmp_path / "published")
    return tmp_path / "published"


def on(datasets, method, errors, seeds=2, protocol="eval-d", **fields):
    """Records with these errors, where ERM's is 20. None is declined."""
    fields["code"] = shipped_fingerprints([method]).get(method, "abc")
    records = []
    for dataset, error in zip(datasets, errors, strict=False):
        made_up = error_records if dataset.task == "regression" else seed_records
        value = error if made_up is error_records else 100 - (error or 0)
        own = fields | (DECLINED if error is None else {})
        own["board"] = default_board(dataset)._replace(protocol=protocol)
        own["lead_metric"] = dataset.metric or "accuracy"
        for seed in range(seeds):
            (record,) = made_up(method, [[value or 0]], seed, **own)
            if dataset.metric == "brier":
                record["targets"][0] |= {"brier": ((error or 0) / 100) ** 2, "brier_error": 1e-3}
                record["in_distribution"]["brier"] = 0.1
            records.append(record)
    return records


ERM = on(SUITE, "erm", [20] * len(SUITE), seeds=6)


def rating(folder, records, task="all", suite="real", **options):
    ratings = read_standings(RecordStore(saved(folder, records)), **options).ratings
    (table,) = (each for each in ratings if (each.name, each.task) == (suite, task))
    return {own.method: own for own in table.standings}


def test_skill_is_the_geometric_mean_of_clipped_ratios_with_a_t_interval(tmp_path):
    errors = np.array([2, 90, *np.resize([18, 16], N - 2)])
    losses = np.log(np.clip(errors / 20, 0.5, 2))
    tdgbench.leaderboard(results=saved(tmp_path, ERM + on(SUITE, "m", errors.tolist())))
    lines = pd.read_csv(tmp_path / "rating.csv")
    assert " ".join(lines).startswith(
        "suite task track method rank skill skill_low skill_high sets wins"
    )
    assert list(lines["task"].unique()) == ["all", "classification", "regression", "text"]
    high, low = 100 * (1 - np.exp(ttest_1samp(losses, 0).confidence_interval()))
    assert list(lines.iloc[0, :5]) == ["real", "all", "sources-only", "m", 1]
    assert list(lines.iloc[0, 5:10]) == pytest.approx(
        [skill(losses), low, high, N, N - 1], abs=1e-4
    )
    others = lines.loc[0, ["skill_without_best_3", "skill_unclipped", "version"]]
    expected = [skill(np.sort(losses)[3:]), skill(np.log(errors / 20)), SUITE_VERSIONS["real"]]
    assert list(others) == pytest.approx(expected, abs=1e-4)
    assert list(lines.iloc[1, 3:6]) == ["erm", 2, 0] and np.isnan(lines.loc[1, "skill_unclipped"])
    text = (tmp_path / "leaderboard.md").read_text()
    assert f"real (version {SUITE_VERSIONS['real']})" in text
    assert dict(zip(*cells(text)[:2], strict=True))["unclipped"] == f"{expected[1]:.1f}"


def skill(losses):
    return 100 * (1 - np.exp(np.mean(losses)))


def test_a_rating_goes_by_the_metric_that_is_asked_for(tmp_path, capsys):
    records = on(SUITE, "m", [10] * N)
    for target in (target for record in records for target in record["targets"]):
        target["mae"] = 11  # ERM's is 10
    tdgbench.leaderboard(results=saved(tmp_path, ERM + records), metric="mae", show=True)
    lines = pd.read_csv(tmp_path / "rating.csv").query("method == 'm' and suite == 'real'")
    lines = lines.set_index("task").fillna({"rated_by": ""})
    assert list(lines.loc["regression", ["skill", "rated_by"]]) == [-10, "mae"]
    assert list(lines.loc["classification", ["skill", "rated_by"]]) == [50, ""]
    said = capsys.readouterr().out
    assert "regression, by mae\n" in said and "), by mae where it applies\n" in said


def test_skill_beyond_level_goes_by_that_error_and_by_the_root_of_a_brier_score(tmp_path):
    def scored(method, error, beyond_level):
        records = on(SUITE, method, [error] * N)
        for record in records:
            (target,) = record["targets"]
            if "rmse" in target:
                target["rmse_beyond_level"] = beyond_level
            else:
                target["brier_beyond_level"] = (beyond_level / 100) ** 2
        return records

    older = scored("older", 18, 9)
    for record in older:
        record["targets"][0].pop("rmse_beyond_level", None)
    records = scored("erm", 20, 10) + scored("level", 14, 10) + scored("rule", 19, 8) + older
    tdgbench.leaderboard(results=saved(tmp_path, records))
    lines = pd.read_csv(tmp_path / "rating.csv").query("suite == 'real' and task == 'all'")
    assert lines[["method", "skill", "skill_beyond_level"]].fillna("").to_numpy().tolist() == [
        ["level", 30, 0],
        ["older", 10, ""],
        ["rule", 5, 20],
        ["erm", 0, 0],
    ]
    header, *rows = cells((tmp_path / "leaderboard.md").read_text())[:4]
    assert [row[header.index("beyond level")] for row in rows] == ["0.0", "", "20.0"]


def test_marks_need_a_steady_lead_and_no_method_moves_anothers_skill(tmp_path):
    two = ERM + on(SUITE, "steady", [17, 18] * N) + on(SUITE, "erratic", [10, 32] * N)
    before = rating(tmp_path, two)
    assert [(m, own.near_best, own.beats_erm) for m, own in before.items()] == [
        ("steady", True, True),
        ("erratic", True, False),
        ("erm", False, False),
    ]
    after = rating(tmp_path, on(SUITE, "third", range(10, 10 + N)))
    assert all(
        (after[m].skill, after[m].interval) == (o.skill, o.interval) for m, o in before.items()
    )


def test_a_rating_says_why_a_mark_differs_from_what_an_interval_suggests(tmp_path):
    few = SUITE[:10]
    records = ERM + on(few, "ahead", [16, 17, 21] * 4) + on(few, "behind", [39, 22, 38, 21] * 3)
    rated = rating(tmp_path, [r for r in records if r["board"]["dataset"] in {d.name for d in few}])
    assert rated["ahead"].interval.low > 0 > rated["behind"].interval.high
    assert rated["behind"].near_best and not rated["ahead"].beats_erm
    tdgbench.leaderboard(results=tmp_path)
    text = (tmp_path / "leaderboard.md").read_text()
    assert "↑ is missing from ahead," in text and "≈ stays on behind," in text
    assert "≈↑ need 10 sets" in text  # of its regressions


def test_missing_cells_give_no_rank_and_a_few_declined_ones_never_flatter(tmp_path):
    few = N // 4
    records = [
        *on(SUITE, "unfinished", [10] * (N - 1)),
        *on(SUITE, "good", [None] * few + [10] * N),
        *on(SUITE, "poor", [None] * few + [22] * N),
        *on(SUITE, "classifier", [None] * (few + 1) + [10] * N),
        *on(SUITE, "one-seed", [10] * N, seeds=1),
    ]
    rated = rating(tmp_path, ERM + records)
    assert [(method, own.rank, round(own.skill, 1)) for method, own in rated.items()] == [
        ("good", 1, round(100 * (1 - 0.5 ** (1 - few / N)), 1)),
        ("erm", 2, 0),
        ("poor", 3, -10),
        ("one-seed", 4, 50),
        ("classifier", None, 50),
        ("unfinished", None, 50),
    ]
    assert rating(tmp_path, [], "classification")["classifier"].rank == 1
    tdgbench.leaderboard(results=tmp_path)
    lines = {line[1]: line[-1] for line in cells((tmp_path / "leaderboard.md").read_text())[:7]}
    assert lines["good ≈↑ (declined some)"] == f"{N - few} of {N} sets"
    assert lines["unfinished"] == f"{N - 1} of {N} sets"


def test_a_newcomer_is_rated_among_the_published_on_all_the_sets_or_not_ranked(tmp_path, published):
    saved(published, ERM + on(SUITE, "rival", [None, *[18] * N]))
    part = rating(tmp_path / "part", on(SUITE, "mine", [16] * 3))
    assert (part["mine"].rank, part["rival"].rank, len(part["rival"].losses)) == (None, 1, N - 1)
    whole = rating(tmp_path / "whole", on(SUITE, "mine", [16] * N))
    assert (whole["mine"].rank, whole["mine"].skill) == (1, pytest.approx(20))


def test_streams_and_generated_sets_are_rated_apart(tmp_path):
    names = ["electricity", "weather", "circle", "circle-hard"]
    datasets = list(map(find_dataset, names))
    records = on(datasets, "erm", [20] * 4) + on(datasets, "m", [18, 18, 30, 30])
    tdgbench.leaderboard(results=saved(tmp_path, records))
    lines = pd.read_csv(tmp_path / "rating.csv").query("method == 'm'")
    assert lines[["suite", "rank", "skill"]].to_numpy().tolist() == [
        ["streams", 1, 10],
        ["generated", 2, -50],
    ]


def test_two_image_sets_show_their_boards_intervals_and_marks_in_place_of_their_own(tmp_path):
    datasets = list(map(find_dataset, ["clear", "fmow"]))
    records = on(datasets, "erm", [40] * 2) + on(datasets, "m", [10, 38])
    own = rating(tmp_path, records, suite="images")["m"]
    assert (own.rank, own.interval, own.near_best, own.beats_erm) == (1, None, False, False)
    tdgbench.leaderboard(results=tmp_path)
    first = dict(zip(*cells((tmp_path / "leaderboard.md").read_text())[:2], strict=True))
    assert "↑" in first["clear"] and "↑" not in first["fmow"] and first["yearbook"] == "not run"
    assert first["fmow interval"] == "55.3 to 68.7"


def test_the_new_sets_and_the_development_windows_are_rated_apart(tmp_path, monkeypatch):
    monkeypatch.setattr("tdgbench.ranking.scopes.suites", lambda: {"real-new": SUITE[:3]})
    dev = on(SUITE, "erm", [20] * N, 6, "dev") + on(SUITE, "m", [22] * N, protocol="dev")
    for record in dev:
        if record["board"]["dataset"] == SUITE[0].name:
            del record["board"]["n_windows"]  # as on a short set
    records = ERM + on(SUITE, "m", [16] * 3 + [20] * N) + dev
    tdgbench.leaderboard(results=saved(tmp_path, records))
    lines = pd.read_csv(tmp_path / "rating.csv").query("method == 'm' and task == 'all'")
    assert lines[["suite", "sets", "skill"]].to_numpy().tolist() == [
        ["real", N, round(100 * (1 - 0.8 ** (3 / N)), 4)],
        ["real-new", 3, 20],
        ["real-dev", N, -10],
    ]
    assert not pd.read_csv(tmp_path / "leaderboard.csv")["provisional"].any()


@pytest.mark.slow
def test_a_run_on_the_suite_ends_with_the_rating_or_with_what_it_needs(
    no_workers, tmp_path, monkeypatch, capsys
):
    shrink_the_suite(monkeypatch, 2)
    mine = write(tmp_path / "mine.py", LATEST_MAJORITY)
    terms = {"seeds": 2, "results": tmp_path / "results", "show": True}
    tdgbench.run(mine, "real", **terms)
    assert capsys.readouterr().out.splitlines()[2].endswith("erm --datasets real --seeds 6")
    tdgbench.run("erm", "real", **terms)
    *_, last = capsys.readouterr().out.split("Rating on 2 data sets: ")
    assert last.startswith("real (version") and last.splitlines()[5].split()[:2] == ["2", "mine"]


def test_a_user_is_rated_among_the_published_on_the_development_windows(tmp_path, published):
    erm = on(SUITE, "erm", [20] * N, protocol="dev")
    saved(published, ERM + erm + on(SUITE, "rival", [18] * N, protocol="dev"))
    rated = rating(tmp_path / "mine", on(SUITE, "mine", [16] * 3, protocol="dev"), suite="real-dev")
    assert [(name, own.rank, len(own.losses)) for name, own in rated.items()] == [
        ("rival", 1, N),
        ("erm", 2, N),
        ("mine", None, 3),
    ]


def test_a_list_of_sets_gets_a_rating_of_its_own_that_says_so(tmp_path, published, capsys):
    saved(published, ERM + on(SUITE, "rival", [18] * N))
    mine = saved(tmp_path / "mine", on(SUITE, "mine", [16, 16, 16, 40]))
    names = sorted(each.name for each in SUITE[:3])
    tdgbench.leaderboard(datasets=names, results=mine, show=True)
    _, table = capsys.readouterr().out.split("Rating on ")
    title, _, _, _, first, second, *_ = table.splitlines()
    assert title == f"just these 3 data sets: {', '.join(names)}"
    assert (first.split()[:4], second.split()[:3]) == (
        ["1", "mine", "(yours)", "20.00"],
        ["2", "rival", "10.00"],
    )


def test_a_run_over_the_suite_is_summed_up_on_a_screen(tmp_path, published):
    rivals = [r for at in range(12) for r in on(SUITE, f"rival-{at}", [11 + min(at, 8)] * N)]
    saved(published, ERM + rivals)
    own = on(SUITE, "mine", [None, *[22] * N]) + on(SUITE, "mine", [21] * N, variant="a=1")
    standings = read_standings(RecordStore(saved(tmp_path / "mine", own)))
    planned = set(map(entry_key, own))
    lines = run_summary(standings, planned, False, tmp_path).splitlines()
    names = [line.split()[1] for line in lines if line[:1].isdigit()]
    assert names == [*(f"rival-{at}" for at in range(8)), "erm", "mine"]
    assert len(lines) < 35 and "index.html" in lines[-1]
    assert ["mine", "a=1", "(yours)", "-5.00"] in [line.split()[:4] for line in lines]
    assert lines[-2] == "mine on 1 set: not applicable: It cannot."
    few = {key for key in planned if key.board.dataset in (SUITE[1].name, SUITE[2].name)}
    assert run_summary(standings, few, False, tmp_path).count(": eval-d, horizon 5") == 2


def test_a_dry_run_takes_a_methods_own_time_or_else_erms(no_workers, tmp_path, published, capsys):
    circle = [find_dataset("circle")]
    saved(published, on(circle, "erm", [20], train_seconds=3.0, predict_seconds=1.0))
    saved(tmp_path, on(circle, "ld", [20], train_seconds=10.0, windows={"1": "old"}))
    terms = {"seeds": 2, "windows": [15], "jobs": 2, "results": tmp_path, "dry_run": True}
    plan = tdgbench.run("ld,ft", "circle,circle-hard", **terms)
    assert list(plan["seconds"].fillna(-1)) == [20, 8, -1, -1]
    said = capsys.readouterr().err
    assert "At least 32 seconds of one core, or 16 seconds with 2 jobs" in said  # 4 for ERM
    assert "For 2 fits that is ERM's time" in said and "No time is on record for 4 fits" in said


def test_compare_gives_each_shared_board_and_the_skill_overall(tmp_path, published):
    saved(published, ERM)
    mine = saved(tmp_path / "mine", on(SUITE, "m", [16, 18, 15, 17, 19]))
    *boards, total = tdgbench.compare("m", "erm", results=mine).itertuples()
    assert sorted(line.difference for line in boards) == [-5, -4, -3, -2, -1]
    line = min(boards, key=lambda line: line.difference)
    reach = 1.96 * math.hypot(15 / 50, 20 / 50)
    assert (line.low, line.high) == pytest.approx((-5 - reach, -5 + reach), abs=1e-3)
    assert sorted(line.better for line in boards) == ["", "m", "m", "m", "m"]
    losses = np.log(np.array([16, 18, 15, 17, 19]) / 20)
    assert (total.dataset, total.sets, total.wins, total.better) == ("overall", 5, 5, "")
    assert total.difference == pytest.approx(100 * (1 - np.exp(losses.mean())))
    worse_half = np.sort(losses)[3:] - np.median(losses)
    with_a_bad_set = [*losses, losses.max() + 3 * np.sqrt(2 * np.sum(worse_half**2) / 5)]
    assert total.p == pytest.approx(ttest_1samp(with_a_bad_set, 0).pvalue)


def test_compare_claims_no_more_than_the_periods_support(tmp_path, capsys):
    tables = {"base": [50] * 6, "lucky": [1, 55, 45, 54, 47, 53], "steady": [10, 11] * 3}
    for method, errors in tables.items():
        for seed in range(2):
            saved(tmp_path, error_records(method, [errors], seed))
    assert tdgbench.compare("lucky", "base", results=tmp_path).loc[0, "p"] > 0.2
    line = tdgbench.compare("steady", "base", results=tmp_path, show=True).iloc[0]
    assert (line["p"], line["better"]) == (0.001, "steady")
    said = capsys.readouterr().out
    assert "≤0.001" in said and "79.0" in said  # the skill, were it not clipped to 50


def test_compare_tests_a_variant_however_it_is_spelt(tmp_path):
    for seed in range(2):
        saved(tmp_path, seed_records("m", [[80 + seed]] * 3, seed))
        saved(tmp_path, seed_records("m", [[60 + seed]] * 3, seed, variant="a=0.001 b=no"))
    saved(tmp_path, seed_records("apart", [[50]], board=BOARD._replace(dataset="other")))
    for spelling in ("m a=0.001 b=no", "M.b=no,a=1e-3"):
        line = tdgbench.compare(spelling, "m", results=tmp_path).iloc[0]
        assert (line["difference"], line["better"]) == (-20, "m")
    done = CliRunner().invoke(app, ["compare", "m", "m a=0.001 b=no", "--results", str(tmp_path)])
    assert done.stdout.splitlines()[4].split()[-8:-5] == ["80.50", "60.50", "20.00"]
    for other, cause in [("m a=1", "'m a=0.001 b=no'"), ("apart", "no board"), ("m", "same row")]:
        with pytest.raises(UsageError, match=cause):
            tdgbench.compare("m", other, results=tmp_path)

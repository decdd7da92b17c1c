"""Shards, `merge`, `verify`, `explain` and `prune`."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import tdgbench
from support.files import LATEST_MAJORITY, ROOT, method_file, write
from support.sweeps import TERMS, edit_records, n_records, scores
from tdgbench import UsageError
from tdgbench.commands.cli.app import app
from tdgbench.store.records import RecordStore

pytestmark = pytest.mark.usefixtures("no_workers")


def run(methods, results, **options):
    return tdgbench.run(methods, "circle-hard", results=results, **TERMS | {"seeds": 1} | options)


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_shards_share_no_fit_and_no_file_and_merge_to_the_whole(sweep, tmp_path):
    def fits_left(shard):
        plan = tdgbench.run(**sweep.options, shard=shard, results=tmp_path / "0", dry_run=True)
        return plan["fits_to_train"].sum()

    assert (fits_left("0/2"), fits_left("1/2")) == (8, 8)
    for shard in "01":
        tdgbench.run(**sweep.options, shard=f"{shard}/2", results=tmp_path / shard)
    assert (fits_left("0/2"), fits_left("1/2")) == (0, 8)
    names = [{path.name for path in files_of(tmp_path / shard)} for shard in "01"]
    assert names[0] & names[1] == {".gitignore", "current.jsonl", "names.json"}  # all alike

    folders, whole = [tmp_path / "0", tmp_path / "1"], tmp_path / "whole"
    assert list(tdgbench.merge(folders, results=whole)["new_records"]) == [8, 8]
    merged = files_of(whole)
    assert list(tdgbench.merge([*folders, whole], results=whole)["new_records"]) == [0, 0, 0]
    assert files_of(whole) == merged and scores(whole) == sweep.scores


def test_merge_takes_timings_and_tuned_settings_and_keeps_its_own(tmp_path, capsys):
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    tdgbench.time("erm", "circle-hard", repeats=2, results=theirs, **TERMS)
    tdgbench.tune("majority,logistic", "circle-hard", trials=1, results=theirs, **TERMS)
    tdgbench.tune("majority", "circle-hard", trials=2, results=ours, **TERMS)
    (own,) = ours.glob("tuned/*/*/*.json")
    before = own.read_bytes()
    assert tdgbench.merge(theirs, results=ours).iloc[0, 1:].tolist() == [0, 2, 1]
    assert own.read_bytes() == before and "differs" in capsys.readouterr().err
    copy = own.with_stem("logistic")
    assert copy.read_bytes() == (theirs / copy.relative_to(ours)).read_bytes()
    (table,) = theirs.glob("timing/*.csv")
    assert (ours / "timing" / table.name).read_bytes() == table.read_bytes()
    with pytest.raises(UsageError, match="holds no records"):
        tdgbench.merge(tmp_path / "typo", results=ours)


def test_the_slurm_script_downloads_runs_and_merges(tmp_path):
    """`sbatch` is a stand-in that runs an array's tasks in turn."""
    write(
        tmp_path / "bin/sbatch",
        """\
        #!/bin/bash
        last=0
        while [[ $1 == --* ]]; do [[ $1 == --array=* ]] && last=${1##*-}; shift; done
        for task in $(seq 0 $last); do SLURM_ARRAY_TASK_ID=$task bash "$@" >&2 || exit; done
        echo 1
        """,
    ).chmod(0o755)
    program = f'#!/bin/sh\nexec "{sys.executable}" "{ROOT}/run_benchmark.py" "$@"\n'
    write(tmp_path / "bin/tdgbench", program).chmod(0o755)
    settings = {"METHODS": "majority", "DATASETS": "circle-hard", "SHARDS": "2", "SEEDS": "1"}
    path = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    script = ["bash", ROOT / "docs/sweep.sbatch"]
    subprocess.run(script, cwd=tmp_path, env=os.environ | settings | path, check=True)
    assert list(tdgbench.leaderboard(results=tmp_path / "results")["status"]) == ["complete"]
    assert n_records(tmp_path / "results") == 6


def verdicts(results, *names, **options):
    frame = tdgbench.verify(*names, results=results, device="cpu", **options)
    assert frame.attrs["failures"] == (frame["verdict"] == "differs").sum()
    return dict(zip(frame["method"], frame["verdict"], strict=True))


def lose_hits(count):
    def change(record):
        for target in record["targets"]:
            hits = target["correct"]
            hits[hits.index(max(hits))] = max(max(hits) - count, 0)

    return change


def test_on_the_same_hardware_one_edited_count_fails(tmp_path):
    run("erm,ld", tmp_path, settings={"ld.lr": 0.01}, precision="bfloat16", history=4)
    assert verdicts(tmp_path) == {"erm": "exact", "ld": "exact"}
    edit_records(tmp_path / "records/circle-hard/ld.jsonl", lose_hits(1))
    assert verdicts(tmp_path) == {"erm": "exact", "ld": "differs"}
    assert CliRunner().invoke(app, ["verify", "--results", str(tmp_path)]).exit_code == 1
    one = tdgbench.verify(sample=1, results=tmp_path)
    assert one["fits"].sum() == 1
    assert set(one.dtypes[["horizon", "history", "n_windows"]].astype(str)) == {"Int64"}


@pytest.mark.parametrize(
    ("seeds", "hits", "verdict"), [(3, 5, "close"), (3, 400, "differs"), (1, 400, "undecided")]
)
def test_elsewhere_the_mean_is_held_against_the_seed_spread(tmp_path, seeds, hits, verdict):
    run("ld", tmp_path, seeds=seeds)
    path = tmp_path / "records/circle-hard/ld.jsonl"
    edit_records(path, lambda record: record["environment"].update(processor="another"))
    edit_records(path, lose_hits(hits))
    assert verdicts(tmp_path, "ld") == {"ld": verdict}


def test_a_users_files_are_rerun_only_when_named(sweep):
    with pytest.raises(UsageError, match="no current fit"):
        tdgbench.verify(results=sweep.results)
    named = {name: sweep.options[name] for name in ("time_column", "label_column")}
    files = sweep.options["methods"], sweep.options["datasets"]
    assert verdicts(sweep.results, *files, **named) == {"ft": "exact", "slow-erm": "exact"}


@pytest.mark.parametrize(("edit", "verdict"), [("1 * self", "exact"), ("-1 * self", "differs")])
def test_records_are_carried_over_only_an_edit_that_changes_nothing(tmp_path, edit, verdict):
    mine = write(tmp_path / "mine.py", LATEST_MAJORITY)
    before = run(mine, tmp_path, seeds=3)["ood_avg"][0]
    write(mine, LATEST_MAJORITY.replace("return self", f"return {edit}"))
    assert verdicts(tmp_path, mine, carry_over=True) == {"mine": verdict}
    carried = 6 * (verdict == "exact")
    assert run(mine, tmp_path, seeds=3, dry_run=True)["fits_to_train"][0] == 6 - carried
    assert sum("carried_over_from" in record for record in RecordStore(tmp_path).read()) == carried
    assert tdgbench.leaderboard(results=tmp_path)["ood_avg"][0] == before


def test_a_cost_that_is_carried_over_is_rough_since_the_edit_may_be_a_speed_up(tmp_path):
    mine = write(tmp_path / "mine.py", LATEST_MAJORITY)
    run(mine, tmp_path)
    tdgbench.time(mine, "circle-hard", repeats=1, results=tmp_path, **TERMS)
    write(mine, LATEST_MAJORITY.replace("return self", "return 1 * self"))
    assert verdicts(tmp_path, mine, carry_over=True) == {"mine": "exact"}
    assert tdgbench.leaderboard(results=tmp_path)["time_is_rough"].all()


def test_the_command_that_explain_gives_makes_the_row_again(sweep, tmp_path):
    options = {"settings": {"lr": 0.01}, "protocol": "gradual", "recut": [3], "seeds": 2}
    mine = sweep.options["methods"].split(",")[0]
    tdgbench.run(**sweep.options | options | {"methods": mine}, results=tmp_path / "first")
    (facts,) = tdgbench.explain(mine, "my table", results=tmp_path / "first").itertuples()
    assert (
        "lr=0.01" in facts.settings and "torch" in facts.hardware and "(2 fits)" in facts.hardware
    )
    again = [*shlex.split(facts.command)[1:], "--results", str(tmp_path / "second")]
    assert CliRunner().invoke(app, again).exit_code == 0
    assert scores(tmp_path / "second") == scores(tmp_path / "first")


def test_explain_shows_failures_as_text(tmp_path, capsys):
    run(method_file(tmp_path / "mine.py", fit=r"raise ValueError('\x1b[2Jbad')"), tmp_path)
    tdgbench.explain("MINE", "circle-hard", results=tmp_path, show=True)
    shown = capsys.readouterr().out
    assert re.search(r"seed 0, window 11: ValueError: .\[2Jbad", shown) and "\x1b" not in shown


def test_stale_records_stay_until_they_are_pruned(tmp_path):
    mine, path = tmp_path / "mine.py", tmp_path / "records/circle-hard/mine.jsonl"
    for line in ("pass", "self.n += 0"):
        run(method_file(mine, fit=line), tmp_path)
    path.write_text(f"damaged\n{path.read_text()}")
    current = scores(tmp_path)
    for dry_run, lines in ((True, 5), (False, 3)):
        report = tdgbench.prune(results=tmp_path, dry_run=dry_run)
        assert (report["removed"][0], n_records(tmp_path)) == (2, lines)
    assert path.read_text().startswith("damaged") and scores(tmp_path) == current


@pytest.mark.parametrize("name", ["..", "../../out", "/tmp/out", "a\\b", "é" * 200, "<b>|$x_1$"])
def test_no_name_leads_a_file_out_of_the_results_folder(sweep, tmp_path, name):
    results = tmp_path / "deep/results"
    options = sweep.options | {"methods": "majority", "datasets": {name: sweep.options["datasets"]}}
    assert list(tdgbench.run(**options | {"seeds": 1}, results=results)["dataset"]) == [name]
    paths = set(tmp_path.rglob("*.jsonl")) - {results / "current.jsonl"}
    assert {path.parents[1] for path in paths} == {results / "records", results / "timing"}


def test_a_broken_edit_in_between_does_not_block_carrying_over(tmp_path):
    for edit in ("self", "typo * self"):
        run(
            write(tmp_path / "mine.py", LATEST_MAJORITY.replace("return self", f"return {edit}")),
            tmp_path,
        )
    mine = write(tmp_path / "mine.py", LATEST_MAJORITY.replace("return self", "return 1 * self"))
    assert verdicts(tmp_path, mine, carry_over=True) == {"mine": "exact"}


def test_merge_gives_a_namesake_a_row_of_its_own_and_a_copy_none(tmp_path):
    ours, theirs, cluster = (tmp_path / name for name in ("ours", "theirs", "cluster"))
    mine = write(ours / "mine.py", LATEST_MAJORITY)
    other = method_file(theirs / "mine.py", body="search_space = {}")
    run(mine, ours)
    tdgbench.tune(other, "circle-hard", trials=1, results=theirs, **TERMS)
    run(other, theirs)
    run(write(cluster / "mine.py", LATEST_MAJORITY), cluster, history=3)
    for added in ([2, 2], [0, 0]):
        assert list(tdgbench.merge([theirs, cluster], results=ours)["new_records"]) == added
    board = tdgbench.leaderboard(results=ours)
    assert sorted(board["method"]) == ["mine", "mine", "mine-theirs"]
    assert set(board["status"]) == {"complete"}
    assert run([mine, other], ours, dry_run=True)["fits_to_train"].sum() == 0
    assert run(other, ours).set_index("method")["trials"]["mine-theirs"] == 1


def test_records_of_another_machine_are_carried_over_by_the_old_code(tmp_path):
    old, mine = (write(tmp_path / at / "mine.py", LATEST_MAJORITY) for at in ("old", "now"))
    run(mine, tmp_path)
    path = tmp_path / "records/circle-hard/mine.jsonl"
    edit_records(path, lambda record: record["environment"].update(processor="another"))
    edit_records(path, lose_hits(3))
    write(mine, LATEST_MAJORITY.replace("return self", "return 1 * self"))
    assert verdicts(tmp_path, mine, carry_over=True) == {"mine": "differs"}
    assert verdicts(tmp_path, mine, carry_over=True, old_code=old, sample=1) == {"mine": "exact"}
    assert run(mine, tmp_path, dry_run=True)["fits_to_train"][0] == 0

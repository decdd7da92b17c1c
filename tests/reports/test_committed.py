"""The generated files that git keeps: which they are, and that none lags behind unnoticed."""

import re
import runpy
import shutil
import subprocess

import pandas as pd
import pytest
from PIL import Image, PngImagePlugin

import tdgbench
from support.files import ROOT, write
from support.records import BOARD, seed_records
from support.reports import saved, timed
from tdgbench.commands.cli.app import FIRST_RUN
from tdgbench.ranking.standings import read_standings
from tdgbench.store.records import RecordStore

CHECKS = runpy.run_path(str(ROOT / ".ci" / "check_results.py"))
FIGURES = runpy.run_path(str(ROOT / "docs" / "make_figures.py"))


@pytest.fixture(scope="module")
def in_a_clone():
    """The files that a commit of this checkout would hold."""
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")[:-1]
    return {path for name in names if (path := ROOT.resolve() / name).exists()}


def test_no_page_links_to_a_file_that_a_clone_lacks(in_a_clone):
    linked = {
        (page.parent / link).resolve()
        for page in in_a_clone
        if page.suffix == ".md"
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    }
    folders = {folder for path in in_a_clone for folder in path.parents}
    assert linked and linked - in_a_clone - folders == set()


def test_a_clone_holds_only_the_figures_that_a_page_links_to(in_a_clone):
    kept = {path for path in in_a_clone if path.is_relative_to(ROOT.resolve() / "results/figures")}
    linked = {path.resolve() for path in FIGURES["linked_figures"]()}
    assert {path for path in kept if path.suffix != ".csv"} == linked
    assert {path.with_suffix(".png") for path in kept} == linked


def test_the_published_board_bears_out_the_first_run():
    rows = pd.read_csv(ROOT / "results/leaderboard.csv").query(
        "dataset == 'circle-hard' and protocol == 'eval-d' and budget == 'standard'"
    )
    rows = rows[rows["variant"].isna()].set_index("method").loc[FIRST_RUN]
    assert set(rows["status"]) == {"complete"}
    assert (rows["ood_avg_low"].to_numpy()[:-1] > rows["ood_avg_high"].to_numpy()[1:]).all()


def boards_of(results):
    return read_standings(RecordStore(results), baselines=False).own


def add(results, method, score, **fields):
    return saved(results, seed_records(method, [[score]], **fields))


def test_a_table_that_lags_behind_is_found(tmp_path):
    def outdated():
        store = RecordStore(tmp_path)
        paths = CHECKS["outdated_reports"](store, read_standings(store, baselines=False))
        return [path.relative_to(tmp_path) for path in paths]

    shutil.copytree(ROOT / "tests/fixtures/results-format-1/timing", tmp_path / "timing")
    tdgbench.leaderboard(results=add(tmp_path, "steady", 70))
    (tmp_path / "index.html").unlink()
    assert outdated() == []
    add(tmp_path, "better", 80)
    (times,) = tmp_path.glob("timing/*.md")
    times.write_text(times.read_text() + "edited")
    (tmp_path / "rating.csv").write_text("edited")
    assert [path.name for path in outdated()] == [
        "leaderboard.csv",
        "leaderboard.md",
        "rating.csv",
        times.name,
    ]


def as_on_another_platform(path):
    with Image.open(path) as picture:
        tags = PngImagePlugin.PngInfo()
        for name, text in picture.text.items():
            tags.add_text(name, text)
        picture.convert("L").save(path, pnginfo=tags)
    return path.read_bytes()


def test_a_shrunken_figure_is_smaller_and_can_be_drawn_again(tmp_path):
    timed(add(tmp_path, "steady", 70), {"steady": [1], "better": [2]})
    (picture,) = tdgbench.plot("pareto", results=add(tmp_path, "better", 80))["png"]
    drawn = picture.read_bytes()
    FIGURES["shrink"](picture)
    assert len(picture.read_bytes()) < len(drawn) / 2
    tdgbench.plot("pareto", results=tmp_path)
    assert picture.read_bytes() == drawn


@pytest.mark.slow
def test_a_committed_figure_is_replaced_just_when_it_lags_behind(tmp_path):
    def outdated():
        standings = read_standings(RecordStore(tmp_path), baselines=False)
        return list(CHECKS["outdated_figures"]([picture], standings))

    timed(add(tmp_path, "steady", 70), {"steady": [1], "better": [2]})
    (picture,) = tdgbench.plot("pareto", results=add(tmp_path, "better", 80))["png"]
    committed = as_on_another_platform(picture)
    FIGURES["draw"](tmp_path, [picture])
    assert picture.read_bytes() == committed and outdated() == []

    table = picture.with_suffix(".csv")
    table.write_text(table.read_text().replace("80.0", "81.0"))
    assert outdated() == [picture]
    FIGURES["draw"](tmp_path, [picture])
    assert picture.read_bytes() != committed and outdated() == []

    (tmp_path / "records/toy/better.jsonl").unlink()  # so that there is no such figure
    assert outdated() == [picture]


def test_a_sweeps_figure_is_held_to_the_scores_on_record(tmp_path):
    def outdated():
        return list(CHECKS["outdated_sweeps"]([table.with_suffix(".png")], boards_of(tmp_path)))

    table = write(tmp_path / "figures/toy/domains.csv", "method,seeds,accuracy\nsteady,1,70.0\n")
    gradual = BOARD._replace(protocol="gradual", horizon=1)
    add(tmp_path, "steady", 70, board=gradual)
    assert outdated() == []
    add(tmp_path, "steady", 72, board=gradual, seed=1)
    assert outdated() == [table.with_suffix(".png")]


@pytest.mark.slow
def test_the_methods_page_has_every_method_with_a_link_to_its_file():
    page = runpy.run_path(str(ROOT / "docs" / "make_methods_page.py"))["page"]()
    assert set(re.findall(r"^### (.*)", page, re.MULTILINE)) == set(tdgbench.list_methods()["name"])
    linked = {ROOT / link for link in re.findall(r"\]\(\.\./([^)]+)\)", page)}
    assert linked == {*ROOT.glob("methods/[!_]*.py"), *ROOT.glob("methods/*/__init__.py")}

"""No command replaces a user's file, and every output is whole or untouched."""

import json
import shutil
import stat
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tdgbench
from support.files import ROOT, write
from tables.samples import OPTIONS, sales, saved
from tdgbench import UsageError
from tdgbench.data import whole_files
from tdgbench.data.outputs import Output
from tdgbench.tables.raw import RawTable
from tdgbench.tables.writing import write_table

GROWN = sales(months=9).assign(
    region=["north", "north", "east"] * 72, price=np.arange(216) % 7 + 0.5
)
SALES = GROWN[:192]
RUN = OPTIONS | {"horizon": 2, "seeds": 1, "budget": "smoke", "baselines": False}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, no_workers, no_replay):
    monkeypatch.chdir(tmp_path)
    saved(SALES, tmp_path / "sales.csv")
    saved(SALES.drop(columns="sold"), tmp_path / "new.csv")


def predict(output, rows="new.csv", **options):
    return tdgbench.predict("majority", "sales.csv", rows, output=output, **OPTIONS, **options)


def run(**options):
    tdgbench.run("majority", "sales.csv", **RUN, **options)


def plot(**options):
    run()
    tdgbench.plot("gap", baselines=False, **options)


def advise(table="sales.csv", **options):
    return tdgbench.advise(table, methods="logistic", budget="smoke", **OPTIONS, **options)


COMMANDS = {
    "out.csv": lambda **options: predict("out.csv", **options),
    "out.xlsx": lambda **options: predict("out.xlsx", **options),
    "m.tdg": lambda **options: tdgbench.fit(
        "majority", SALES, output="m.tdg", **OPTIONS, **options
    ),
    "mine.py": lambda **options: tdgbench.new("mine", **options),
    **dict.fromkeys(["results/scores.csv", "results/leaderboard.tex", "results/index.html"], run),
    **dict.fromkeys(["results/figures/*/*.csv", "results/figures/*/*.pdf"], plot),
    "results/advice.html": advise,
}


@pytest.mark.parametrize("pattern", COMMANDS)
def test_a_command_replaces_its_own_file_and_a_users_only_if_told_to(pattern):
    command = COMMANDS[pattern]
    command()
    command()
    (path,) = Path().glob(pattern)
    path.write_text("my notes")
    with pytest.raises(UsageError, match=f"{path.name} exists.*--overwrite"):
        command()
    assert path.read_text() == "my notes"
    command(overwrite=True)
    assert path.read_bytes() != b"my notes"


def test_a_table_with_a_reports_name_is_refused_before_any_fit():
    path = write(Path("results/scores.csv"), SALES.to_csv(index=False))
    with pytest.raises(UsageError, match=r"scores\.csv exists"):
        tdgbench.run("majority", path, **RUN)
    assert len(pd.read_csv(path)) == len(SALES) and not list(Path().rglob("*.jsonl"))


def test_an_output_is_kept_once_it_is_edited_or_is_the_input():
    predict("out.csv")
    with pytest.raises(UsageError, match="would overwrite your data"):
        predict("out.csv", rows="out.csv")
    with Path("out.csv").open("a") as file:
        file.write("checked by me\n")
    with pytest.raises(UsageError, match="no unedited output"):
        predict("out.csv")


def test_the_reports_and_models_of_a_release_are_tdgbenchs_own():
    shutil.copytree(ROOT / "tests/fixtures/release-55e2e03/results", "results")
    tdgbench.leaderboard()
    assert "n_windows" in pd.read_csv("results/leaderboard.csv")
    shutil.copyfile(ROOT / "tests/fixtures/models-format-1/erm.tdg", "m.tdg")
    COMMANDS["m.tdg"]()
    assert tdgbench.load("m.tdg").manifest.method == "majority"


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_output_keeps_its_links_and_its_mode(link):
    real = write(Path("real.csv").resolve(), "old" * 10_000)
    real.chmod(0o640)
    link(Path("out.csv"), real)
    predict("out.csv", overwrite=True)
    assert real.samefile("out.csv") and len(pd.read_csv(real)) == len(SALES)
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_full_disk_leaves_the_earlier_file(is_linked):
    resource = pytest.importorskip("resource")
    path = write(Path("out/rows.csv"), "earlier")
    if is_linked:
        Path("twin.csv").hardlink_to(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(UsageError, match="Cannot write"):
            Output(path, overwrite=True).write(bytes(50_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [each.read_text() for each in path.parent.iterdir()] == ["earlier"]


def test_ctrl_c_leaves_the_earlier_file():
    path = write(Path("out/rows.csv"), "earlier")
    with pytest.raises(KeyboardInterrupt), whole_files.written_whole(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in path.parent.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("cells", "cause"), [(range(1_048_576), "1,048,575 rows"), (["a" * 40_000], "32,767")]
)
def test_what_a_worksheet_cannot_hold_is_refused(cells, cause):
    with pytest.raises(UsageError, match=cause):
        write_table(RawTable(pd.DataFrame({"a": cells})), Output(Path("out.xlsx")))
    assert not Path("out.xlsx").exists()


def test_a_workbook_gets_numbers_as_numbers_and_codes_as_written():
    Path("rows.csv").write_text(
        "id;code;count;date;price;region;weight\n"
        "1234567890123456789;007;3;2023-09-01;1.000,50;12;NA\n"
        "5;12;;2023-09-02;2,5;north;0,25\n"
    )
    predict("out.xlsx", rows="rows.csv")
    _, first, second = openpyxl.load_workbook("out.xlsx").active.values
    assert first[:7] == ("1234567890123456789", "007", 3, "2023-09-01", 1000.5, "12", "NA")
    assert second[:7] == ("5", "12", None, "2023-09-02", 2.5, "north", 0.25)
    assert isinstance(first[8], float)


@pytest.mark.parametrize("dtype", ["Int64", object])
@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.csv.zip", "out.xlsx", "o.parquet"])
def test_a_long_identifier_is_written_unchanged(name, dtype):
    cells = pd.DataFrame({"id": pd.Series([1234567890123456789, None], dtype=dtype), "n": 1})
    write_table(RawTable(cells), Output(Path(name)))
    if name.endswith("parquet"):
        read = pd.read_parquet(name, dtype_backend="numpy_nullable")
    else:
        read = (pd.read_excel if name.endswith("xlsx") else pd.read_csv)(name, dtype=str)
    assert str(read["id"][0]) == "1234567890123456789"


def test_each_table_keeps_its_own_advice():
    Path("other").mkdir()
    tables = ["sales.csv", saved(SALES, Path("shop.csv")), saved(SALES, Path("other/shop.csv"))]
    pages = [advise(table).page.name for table in tables]
    assert pages[:2] == ["advice.html", "advice-shop.html"] and len(set(pages)) == 3
    assert "sales.csv" in json.loads(Path("results/advice.json").read_text())["command"]
    saved(GROWN, Path("sales.csv"))
    assert advise(Path("sales.csv").resolve()).page.name == "advice.html"

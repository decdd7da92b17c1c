"""Edits are noticed, namesakes get rows of their own, and no record gives away a folder."""

import json
import re
import shlex
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

import tdgbench
from support.files import method_file, write
from support.page import packs, unpacked
from support.sweeps import edit_records, n_records
from tdgbench import UsageError
from tdgbench.commands.cli.app import app
from tdgbench.runs import sweep

pytestmark = pytest.mark.slow
TABLE = {"time_column": "year", "label_column": "y", "horizon": 1, "seeds": 1, "device": "cpu"}
BY_SIGN = "return self.sign * torch.stack([-x[:, 0], x[:, 0]], 1)"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, no_workers, no_costs):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    table(tmp_path / "work/sales.csv", 80)
    return tmp_path / "work"


def table(path, agreeing):
    """Four years, in each of which the sign of x gives this percentage of the labels."""
    rows = [(2000 + n // 20, n % 2, n % 20 < agreeing // 5) for n in range(80)]
    lines = (f"{year},{(2 * y - 1) * (1 if agrees else -1)}.5,{y}" for year, y, agrees in rows)
    return write(path, "\n".join(["year,x,y", *lines]))


def signed(path, sign="1", body=""):
    return method_file(path, f"self.sign = {sign}", BY_SIGN, body)


def score(method, data="sales.csv"):
    return tdgbench.run(method, data, **TABLE)["ood_avg"].item()


def to_train(method, data="sales.csv"):
    return tdgbench.run(method, data, dry_run=True, **TABLE)["fits_to_train"].item()


def shown():
    return tdgbench.leaderboard()["ood_avg"].item()


@pytest.mark.parametrize("when", ["on import", "in the fit"])
@pytest.mark.parametrize("place", ["beside", "relative", "far"])
def test_a_file_that_a_method_reads_is_part_of_it(here, tmp_path_factory, place, when):
    far = tmp_path_factory.mktemp("far") / "sign.txt"
    path, spelt = {
        "beside": (here / "a/b/sign.txt", "__file__.replace('mine.py', 'sign.txt')"),
        "relative": (here / "sign.txt", "'sign.txt'"),
        "far": (far, repr(str(far))),
    }[place]
    read, mine = f"int(open({spelt}).read())", here / "a/b/mine.py"
    signed(mine, *(["self.SIGN", f"SIGN = {read}"] if when == "on import" else [read]))
    for sign, pending, expected in [(1, 2, 80), (1, 0, 80), (-1, 2, 20), (1, 0, 80)]:
        write(path, str(sign))
        assert (to_train(mine), score(mine)) == (pending, expected)
    assert tdgbench.prune()["kept"].item() == 2 and shown() == 80
    path.unlink()
    assert when == "on import" or to_train(mine) == 2


def by(column, board):
    return board.set_index(column)["ood_avg"].to_dict()


@pytest.mark.parametrize("together", [False, True])
def test_two_method_files_of_one_name_get_two_rows(here, together):
    first, second = signed(here / "a/model.py"), signed(here / "b/model.py", "-1")
    for methods in [[first, second]] if together else [first, second]:
        tdgbench.run(methods, "sales.csv", **TABLE)
    assert tdgbench.prune().empty
    assert by("method", tdgbench.leaderboard()) == {"model": 80, "model-b": 20}
    assert (to_train(second), to_train(first)) == (0, 0)
    assert by("method", tdgbench.leaderboard("b/model.py")) == {"model-b": 20}
    assert tdgbench.compare("a/model.py", "b/model.py")["difference"][0] == 60
    tdgbench.run(signed(second, "1"), "sales.csv", **TABLE)
    assert by("method", tdgbench.leaderboard()) == {"model": 80, "model-b": 80}


def test_two_tables_of_one_name_get_two_boards(here):
    mine, south = signed(here / "mine.py"), table(here / "south/sales.csv", 20)
    assert (score(mine), score(mine, south)) == (80, 20) and tdgbench.prune().empty
    assert by("dataset", tdgbench.leaderboard()) == {"sales": 80, "sales-south": 20}
    assert (to_train(mine, south), to_train(mine)) == (0, 0)


def test_two_frames_lose_no_fit(here):
    mine = signed(here / "mine.py")
    north, south = pd.read_csv("sales.csv"), pd.read_csv(table(here / "south.csv", 20))
    assert (score(mine, north), score(mine, south)) == (80, 20) and tdgbench.prune().empty
    assert (to_train(mine, north), score(mine, north), shown()) == (0, 80, 80)
    assert n_records(here / "results") == 4


def test_a_moved_file_and_a_copied_project_keep_their_row(here, monkeypatch):
    score(signed(here / "a/model.py"))
    (here / "a").rename(here / "b")
    assert to_train("b/model.py") == 0 and score("b/model.py") == 80
    monkeypatch.chdir(shutil.copytree(here, here.with_name("copy")))
    assert to_train("b/model.py") == 0


def test_undoing_an_edit_trains_nothing_and_adds_no_record(here):
    assert [score(signed(here / "mine.py", sign)) for sign in ("1", "-1", "1")] == [80, 20, 80]
    assert (n_records(here / "results"), shown()) == (4, 80)


def test_an_edit_that_was_run_on_one_table_makes_the_others_stale(here):
    other = table(here / "other.csv", 60)
    score(signed(here / "mine.py"), other)
    score(signed(here / "mine.py", "-1"))
    board = tdgbench.leaderboard().set_index("dataset")
    assert board.loc["other", ["status", "ood_avg"]].tolist() == ["stale", 60]


def test_a_run_that_ends_later_does_not_overrule_one_that_began_later(here, monkeypatch):
    mine, append = signed(here / "mine.py"), sweep.RecordStore.append

    def edit_and_run_again(store, record):
        monkeypatch.setattr(sweep.RecordStore, "append", append)
        assert score(signed(mine, "-1")) == 20
        append(store, record | {"finished": "2999-01-01T00:00:00+00:00"})

    monkeypatch.setattr(sweep.RecordStore, "append", edit_and_run_again)
    assert score(mine) == 20
    assert (tdgbench.prune()["removed"].item(), to_train(mine), shown()) == (2, 0, 20)


def test_a_fast_clock_overrules_no_later_run(here):
    score(signed(here / "mine.py"))
    future = {"finished": "2999-01-01T00:00:00+00:00"}
    edit_records(here / "results/records/sales/mine.jsonl", lambda record: record.update(future))
    assert [score(signed(here / "mine.py", sign)) for sign in ("-1", "1", "-1")] == [20, 80, 20]


@pytest.mark.parametrize("folder", ["work/my code", "secret client/code"])
def test_no_folder_is_given_away_and_the_command_still_works(tmp_path, here, folder):
    data = table(tmp_path / folder / "sales.csv", 80)
    fails = method_file(tmp_path / folder / "fails.py", "open(__file__ + '.absent')")
    tdgbench.run([signed(tmp_path / folder / "mine.py"), fails], data, **TABLE)
    stored = "".join(
        path.read_text("latin-1") for path in here.glob("results/**/*.*") if path.is_file()
    )
    # The page's data is compressed, and its plotting library has words such as clientX.
    data = list(map(unpacked, packs(here / "results")))
    assert "mine.py" in str(data)
    stored = re.sub(r"(?s)<script.*?</script>", "", stored) + json.dumps(data)
    assert 'fails.py\\", line 10' in stored
    assert not [word for word in (tmp_path.name, "secret", "client", '"/') if word in stored]
    command = shlex.split(tdgbench.explain("mine", "sales")["command"].item())
    assert CliRunner().invoke(app, [*command[1:], "--results", "again"]).exit_code == 0
    assert tdgbench.leaderboard(results="again")["ood_avg"].item() == 80


def test_a_moved_project_keeps_its_fits_and_its_command(here, monkeypatch):
    score(signed(here / "code/mine.py"))
    monkeypatch.chdir(here.rename(here.with_name("moved")))
    command = tdgbench.explain("mine", "sales")["command"].item()
    assert "--methods code/mine.py --datasets sales.csv" in command
    assert to_train("code/mine.py") == 0


def test_a_tilde_that_names_no_user_is_refused_unless_it_is_a_files_name(here):
    with pytest.raises(UsageError, match="start the path with ~/"):
        tdgbench.run("majority", "sales.csv", results="~no-such-user", **TABLE)
    assert score(signed(here / "mine.py"), table(here / "~$sales.csv", 60).name) == 60

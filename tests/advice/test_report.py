"""What `advise` prints and writes."""

import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import tdgbench
from support.files import write
from support.monthly import monthly
from tdgbench.advice.phrases import how_it_changed
from tdgbench.commands.cli.app import app
from tdgbench.drift.changes import Change
from tdgbench.model.model import Model

pytestmark = pytest.mark.slow

BROKEN = """
from tdgbench import Method

class Broken(Method):
    def fit(self, sources):
        raise RuntimeError("out of order")

    def predict(self, x, time):
        pass
"""


def invoke(*words):
    done = CliRunner().invoke(app, words)
    assert done.exit_code == 0, (done.output, done.exception)
    return done.stdout


def test_the_bare_command_writes_its_files_and_its_fit_command_works(advise):
    table = monthly("trending amounts", 0).rename(columns={"y": "net price"})
    table.to_csv("my sales.csv", index=False)
    columns = "--time-column", "date", "--label-column", "net price"
    printed = invoke("advise", "my sales.csv", *columns, "--methods", "logistic")
    written = {path.name for path in Path("results").glob("*.*")}
    assert written == {"advice.html", "advice.json"}
    saved = json.loads(Path("results/advice.json").read_text())
    assert (saved["method"], saved["decays"], saved["retrain"]) == ("logistic", True, "every:1")
    assert saved["command"] in printed and "--period month" in saved["command"]
    invoke(*shlex.split(saved["command"])[1:])
    (model,) = Path().glob("*.tdg")
    newest = table[table.date >= "2022-12"]
    errors = tdgbench.load(model).predict(newest)["predicted_net price"] - newest["net price"]
    assert abs(errors.mean()) < 0.4  # on all the rows, it would lag by over 1


def test_the_python_command_works_on_text_and_numeric_times(advise):
    table = monthly("plain", 0, months=4)
    table = pd.DataFrame(
        {"date": table.date.dt.month, "y": table.y}
        | {"note": np.where(table.y == "yes", "a fine thing", "a poor one")}
    )
    advice = advise(table, period=None, text_columns="note")
    assert set(advice.ages.unit) == {"period"}
    model = eval(advice.command.replace("<table>", "table"))
    assert (model.predict(table).predicted_y == table.y).all()


def test_the_page_fetches_nothing_and_keeps_names_as_text(advise):
    name = "<script>$x^$ $title"
    table = monthly("plain", 0, months=6)
    page = advise(table.assign(**{name: table.c + table.date.dt.month})).page.read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;$x^$ $title" in page
    addresses = re.findall(r'(?:src|href)="([^"]*)', page)
    assert all(each.startswith(("data:", "#")) for each in addresses)
    assert sum(each.startswith("data:image") for each in addresses) == 3


def test_dollar_signs_in_a_title_stay_text(advise):
    table = monthly("plain", 0, months=4)
    advice = advise(table.assign(tier=np.where(table.date < "2022-04", "$", "$$")))
    assert "the share of &#x27;$$&#x27;" in advice.page.read_text("utf-8")


@pytest.mark.parametrize(
    ("changed", "said"), [(2.001, "been 2.001 since then, and was 2 before"), (2, "stayed 2")]
)
def test_a_change_is_never_from_a_value_to_itself(changed, said):
    change = Change("rooms", False, "level", "", "lasting", 3, 5, 2, changed, 1, 9, None)
    say = SimpleNamespace(start=lambda _: "then", stretch=lambda *_: "then to now")
    assert said in how_it_changed(change, say)


def test_a_method_that_fails_is_left_out_and_named(advise, tmp_path):
    table, broken = monthly("plain", 0, months=3), write(tmp_path / "broken.py", BROKEN)
    advice = advise(table, methods=["logistic", broken])
    assert advice.method == "logistic"
    assert any("broken was left out" in note and "out of order" in note for note in advice.notes)
    with pytest.raises(tdgbench.UsageError, match=r"No model could be tried.*out of order"):
        advise(table, methods=[broken])


def test_images_are_refused(advise):
    images = tdgbench.DomainSequence(
        np.zeros((80, 1, 8, 8)), np.arange(80) % 2, np.arange(80) // 40
    )
    with pytest.raises(tdgbench.UsageError, match="is for tables"):
        tdgbench.advise(images, methods="logistic")


def test_every_usual_method_is_tried(advise):
    advice = advise(monthly("plain", 0).query("date < '2022-03'"), methods=None, budget="smoke")
    assert {"erm", "hindcast", "lightgbm-time"} < set(advice.methods.method)
    assert not any("left out" in note for note in advice.notes)


@pytest.mark.usefixtures("no_workers")
def test_interrupted_halfway_it_resumes(tmp_path, monkeypatch):
    table, fit, calls = monthly("trending amounts", 0), Model.fit, []

    def advice(folder, stop_at=None):
        def counted(model, *given):
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            calls.append(fit(model, *given))

        calls.clear()
        monkeypatch.setattr(Model, "fit", counted)
        terms = {"time_column": "date", "label_column": "y", "period": "quarter"}
        return tdgbench.advise(table, methods="logistic", results=tmp_path / folder, **terms)

    whole, needed = advice("whole"), len(calls)
    with pytest.raises(KeyboardInterrupt):
        advice("halves", stop_at=needed // 3)
    resumed = advice("halves")
    assert len(calls) <= needed - needed // 3
    assert resumed.ages.equals(whole.ages) and resumed.retrain == whole.retrain
    assert advice("halves").method == whole.method and not calls


def test_a_failed_fit_for_reliance_costs_only_that_answer_and_is_tried_again(
    advise, monkeypatch, capsys
):
    table = monthly("plain", 0, months=8, rows=100)
    with monkeypatch.context() as patch:
        patch.setattr("tdgbench.model.reliance.reliance", lambda *_: 1 / 0)
        advice = advise(table)
    assert advice.method == "logistic" and advice.reliance.empty
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert not advise(table).reliance.empty

"""No category or word of fewer than five training rows can be read from a saved model."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import tdgbench
from tdgbench.data.rare_values import hashed
from tdgbench.data.table import TableInputs
from tdgbench.plugins.folders import name_of, plugin_files
from tdgbench.plugins.method_code import read_method
from tdgbench.plugins.methods import describe_method

pytestmark = pytest.mark.usefixtures("no_workers")
ROWS = np.arange(240)
OPTIONS = {"time_column": "period", "label_column": "y", "text_columns": ["note"]}
OPTIONS["keep_columns"] = ["buyer"]  # which gives the label away
TABLE = pd.DataFrame(
    {
        "period": ROWS // 60,
        "size": np.random.RandomState(0).rand(240),
        "buyer": np.resize(["wholesaler", "retailer"], 240),
        "note": np.resize(["maria came early", "came late to lopez"], 240),
        "y": np.resize(["p", "q"], 240),
    }
)
TABLE.loc[[3, 70, 130, 200], ["buyer", "note"]] = "quimby@example.org", "came with zebulon"
TABLE.loc[100, ["buyer", "note"]] = "xavier@example.org", "yolanda came"
TABLE.loc[[10, 80, 140], "note"] = "maria lopez came"  # a rare pair of common words
PLANTED = [b"quimby", b"zebul", b"xavier", b"yolan", b"maria lopez"]

PIPELINE = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["buyer"]),
        (TfidfVectorizer(ngram_range=(1, 2)), "note"),
    ),
    LogisticRegression(),
)
ON_FRAMES = [
    name_of(path)
    for path in plugin_files("methods")
    if describe_method(read_method(path)).input_form == "frame"
]


@pytest.mark.parametrize("method", [*ON_FRAMES, "erm", "tabm", PIPELINE], ids=lambda m: str(m)[:16])
def test_a_saved_model_hides_rare_values_and_predicts_as_before(method, tmp_path, no_replay):
    model = tdgbench.fit(method, TABLE, budget="smoke", **OPTIONS)
    model.save(path := tmp_path / "model.tdg")
    with zipfile.ZipFile(path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"wholesaler" in content
    assert [value for value in PLANTED if value in content] == []
    saved_again = pickle.loads(pickle.dumps(tdgbench.load(path, trust=method is PIPELINE)))
    assert saved_again.predict(TABLE).equals(model.predict(TABLE))


def test_a_class_of_four_rows_is_neither_learnt_nor_readable(tmp_path):
    table = TABLE.copy()
    table.loc[[5, 65, 125, 185], "y"] = "leprosy"
    table.loc[[7, 9, 67, 127, 187], "y"] = "gout"
    tdgbench.fit("logistic", table, output=(path := tmp_path / "model.tdg"), **OPTIONS)
    with zipfile.ZipFile(path) as archive:
        assert b"leprosy" not in b"".join(map(archive.read, archive.namelist()))
    model = tdgbench.load(path)
    assert model.classes == ["gout", "p", "q"]
    assert model.monitor(table.assign(period=table.period + 4)).periods["rows"].sum() == 240
    with pytest.raises(tdgbench.UsageError, match="two classes of at least 5 rows"):
        tdgbench.fit("logistic", table.assign(y=["q"] * 4 + ["p"] * 236), **OPTIONS)


def test_nor_is_it_in_the_model_of_a_window(tmp_path):
    table = TABLE.copy()
    table.loc[[5, 6, 65, 66], "y"] = "leprosy"
    path = tmp_path / "model.tdg"
    tdgbench.fit("logistic", table, window=2, horizon=1, output=path, **OPTIONS)
    with zipfile.ZipFile(path) as archive:
        assert b"leprosy" not in b"".join(map(archive.read, archive.namelist()))
    assert tdgbench.load(path).classes == ["p", "q"]


def test_a_model_keeps_no_exact_time_of_a_row(tmp_path):
    times = pd.date_range("2020-01-01 13:47:09", periods=240, freq="12h")
    path = tmp_path / "model.tdg"
    tdgbench.fit("logistic", TABLE.assign(period=times), period="month", output=path, **OPTIONS)
    with zipfile.ZipFile(path) as archive:
        assert b":47:09" not in b"".join(map(archive.read, archive.namelist()))


def test_a_rare_category_keeps_its_code_and_its_flag():
    inputs = TableInputs(pd.DataFrame({"kind": [*"aabbbbbcccc", "new"]}))
    training, rows = np.arange(11), inputs.take(np.array([0, 2, 7, 11]))
    kinds = inputs.fit_frames(training)(rows)["kind"]
    assert kinds.cat.categories.tolist() == [hashed("a"), "b", hashed("c")]
    assert kinds.cat.codes.tolist() == [0, 1, 2, -1]
    assert inputs.fit_encoding(training)(rows).tolist() == [
        [0, 0, 1],
        [1, 0, 0],
        [0, 1, 0],
        [0] * 3,
    ]


def test_the_hash_that_saved_models_hold_is_blake2b():
    assert hashed("é") == "#cb1abf8beff3192f"


def test_no_file_of_a_results_folder_spells_a_rare_value(tmp_path, capsys):
    table = TABLE.astype({"size": object}).assign(
        y=np.random.RandomState(0).choice(["p", "q"], 240)
    )
    table.loc[50, "size"] = "ask quimby"
    options = OPTIONS | {"budget": "smoke", "results": tmp_path}
    tdgbench.run("lightgbm", table, horizon=1, seeds=1, baselines=False, **options)
    advice = tdgbench.advise(table, methods="lightgbm", **options)
    assert "ask quimby" in capsys.readouterr().err
    assert any("'size'" in note and "'…' in row 51" in note for note in advice.notes)
    content = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert [value for value in PLANTED if value in content] == []

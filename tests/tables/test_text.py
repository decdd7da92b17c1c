import csv
import os
import pickle
import re
import sys
from types import SimpleNamespace

import msgspec
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

import tdgbench
from tables.samples import OPTIONS, read, reviews, saved, with_cells
from tdgbench import DomainSequence, Method, UsageError
from tdgbench.data import cache, sentences, text
from tdgbench.data.text import WordCoder
from tdgbench.store.records import RecordStore

pytestmark = pytest.mark.usefixtures("no_workers", "no_costs")
REVIEWS = reviews().drop(columns="stars")
TEXT = OPTIONS | {"label_column": "liked", "text_columns": "review"}
NEW = pd.DataFrame(
    {"date": "2024-01-01", "price": 1100.0, "review": ["LOVELY sofa!", "a broken rug", None]}
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TDGBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Spy(Method):
    def fit(self, sources):
        self.handed = [each.x for domain in sources for each in (domain, domain.validation)]

    def predict(self, x, time):
        return torch.zeros(len(x), 2)


class FrameSpy(Spy):
    input_form = "frame"


def encoded(coder, texts):
    out = np.zeros((len(texts), coder.width), np.float32)
    coder.write(pd.Series(texts), out)
    return out


def test_the_vectors_keep_the_distances_of_scikit_learns_tf_idf():
    texts = REVIEWS["review"] + np.where(REVIEWS.index % 3, "", " Rug, rug and RUG")

    def terms(text):
        return [term for word in re.findall(r"\w+", text.lower()) for term in (word, f"{word:.5}-")]

    vectorizer = TfidfVectorizer(analyzer=terms, sublinear_tf=True, min_df=2)
    theirs = vectorizer.fit_transform(texts).toarray()
    coder = WordCoder.fit(texts)
    ours = encoded(coder, texts) / coder.centring.scale
    distances = [np.linalg.norm(x[:, None] - x, axis=2) for x in (ours, theirs)]
    np.testing.assert_allclose(*distances, atol=2e-3)
    assert {"café", "broke-"} < set(coder.terms) and "17" not in coder.terms


def test_a_coder_as_saved_models_hold_it_keeps_its_meaning():
    """The weights are 3 and 4, and the directions (1, 0) and (0, 2)."""
    stored = """{"type": "words", "terms": ["tax", "infla-"], "weights": "AABAQAAAgEA=",
        "directions": "ADwAAAAAAEA=", "centring": {"mean": [0.1, 0.0], "scale": 10.0}}"""
    coder = msgspec.json.decode(stored, type=WordCoder)
    vectors = encoded(coder, ["TAX/Inflation", "inflated", "taxes", None])
    np.testing.assert_allclose(vectors, [[5, 16], [-1, 20], [-1, 0], [-1, 0]], atol=1e-5)


def test_scripts_without_spaces_and_texts_without_words():
    assert WordCoder.fit(pd.Series(["很好看", "不好", "?!"] * 5)).terms[:2] == ["好", "好-"]
    assert WordCoder.fit(pd.Series(["one", "two", "…"])).width == 0


def test_a_rows_vector_does_not_depend_on_its_batch(monkeypatch):
    coder = WordCoder.fit(REVIEWS["review"])
    whole = encoded(coder, REVIEWS["review"])
    monkeypatch.setattr(text, "_TEXTS_AT_ONCE", 7)
    np.testing.assert_array_equal(encoded(coder, REVIEWS["review"]), whole)


@pytest.mark.parametrize("method", ["logistic", "tfidf-linear"])
@pytest.mark.parametrize("dropped", [(), "price"])
def test_a_saved_model_labels_new_text(tmp_path, method, dropped):
    table = saved(REVIEWS, tmp_path / "reviews.csv")
    model = tdgbench.fit(method, table, drop_columns=dropped, output=tmp_path / "m.tdg", **TEXT)
    said = tdgbench.load(tmp_path / "m.tdg").predict(saved(NEW, tmp_path / "new.csv"))
    assert said["predicted_liked"][:2].tolist() == ["yes", "no"]
    assert said["probability_yes"].tolist() == model.predict(NEW)["probability_yes"].tolist()


def test_a_sequence_names_its_text():
    x, time = REVIEWS[["review"]], REVIEWS.index // 24
    sequence = DomainSequence(x, REVIEWS["liked"], time, text_columns=["review"])
    assert sequence.inputs.parts == ("table-encoding", "text-encoding")
    assert not DomainSequence(x, REVIEWS["liked"], time).inputs.has_text
    said = tdgbench.fit("logistic", sequence).predict(NEW[["review"]][:2])
    assert said["predicted_label"].tolist() == ["yes", "no"]
    with pytest.raises(UsageError, match="text column 'reviews'"):
        DomainSequence(x, REVIEWS["liked"], time, text_columns=["reviews"])


def test_a_frame_has_text_as_text():
    x = pd.concat(tdgbench.fit(FrameSpy, REVIEWS, **TEXT).method.handed).sort_values("price")
    assert x["review"].tolist() == REVIEWS["review"].tolist() and text.is_text(x["review"])


@pytest.mark.parametrize("spy", [Spy, FrameSpy])
@pytest.mark.parametrize("encoder", [None, "default"])
def test_no_word_of_a_target_reaches_a_method(spy, encoder, calls):
    terms = {"window": 2, "horizon": 2, "text_encoder": encoder, **TEXT}
    later = REVIEWS[48:].assign(review="aaa order 3 lamp lamp")
    handed = [
        tdgbench.fit(spy, table, **terms).method.handed
        for table in (REVIEWS, pd.concat([REVIEWS[:48], later]))
    ]
    for first, second in zip(*handed, strict=True):
        pd.testing.assert_frame_equal(pd.DataFrame(first), pd.DataFrame(second), check_exact=True)


def test_a_window_is_fitted_once_and_a_damaged_cache_does_no_harm(folder, monkeypatch):
    fitted, fit = [], WordCoder._fitted
    monkeypatch.setattr(text, "_LEAST_CACHED", 0)
    monkeypatch.setattr(WordCoder, "_fitted", lambda texts: fitted.append(1) or fit(texts))
    terms = {"horizon": 1, "seeds": 2, "results": folder.parent / "results", **TEXT}
    tdgbench.run("logistic,majority", REVIEWS, **terms)
    assert len(fitted) == len(list(folder.glob("words/*"))) == 2

    coder = WordCoder.fit(REVIEWS["review"])
    assert WordCoder.fit(REVIEWS["review"]) == coder and len(fitted) == 3
    for path in folder.glob("words/*"):
        path.write_bytes(path.read_bytes()[:50])
    assert WordCoder.fit(REVIEWS["review"]) == coder and len(fitted) == 4


def test_the_cache_drops_what_was_used_least_recently(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 250)

    def held(key, value):
        return cache.remembered("kind", key, bytes, lambda: value * 100)[:1]

    for age, key in enumerate("ab"):
        held(key, b"1")
        os.utime(folder / "kind" / f"{cache.short_hash(key)}.msgpack", (age, age))
    assert [held(key, b"2") for key in "acab"] == [b"1", b"2", b"1", b"2"]


def test_an_unwritable_cache_only_costs_time(folder):
    folder.touch()
    assert cache.remembered("kind", 0, int, lambda: 7) == 7


def test_the_same_text_saved_another_way_is_the_same_data(tmp_path):
    broken = REVIEWS.assign(review=REVIEWS["review"].str.replace(", ", ",\r\n "))[::-1]
    same = read(saved(broken, tmp_path / "a.csv", sep=";"), **TEXT)
    assert same.digests == read(REVIEWS, **TEXT).digests
    other = read(with_cells(REVIEWS, "review", {30: "word " * 30_000}), **TEXT)
    assert (np.array(same.digests) == other.digests).tolist() == [True, False, True, True]


def test_a_very_long_text_is_read(tmp_path):
    table = saved(with_cells(REVIEWS, "review", {3: "word " * 30_000}), tmp_path / "a.csv")
    assert read(table, **TEXT).inputs.frame["review"].str.len().max() == 149_999


def test_rows_that_a_stray_quotation_mark_joins_are_pointed_out(tmp_path):
    table = with_cells(REVIEWS, "review", {3: '"Great, he said', 6: 'a 12" lamp'})
    path = saved(table, tmp_path / "a.tsv", sep="\t", quoting=csv.QUOTE_NONE, quotechar="|")
    assert "row 5 of column 'review'" in read(path, **TEXT).notices[0]


def test_free_text_is_read_as_text_unless_it_is_named_a_category():
    plain = TEXT | {"text_columns": None}
    assert read(REVIEWS, **plain).digests == read(REVIEWS, **TEXT).digests
    assert read(REVIEWS, **plain).layout.features["review"] == "text"
    told = read(REVIEWS, **plain, categorical_columns="review")
    assert told.layout.features["review"] == "category"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (REVIEWS.assign(review=" "), {}, "'review' is empty.*row 2.*row 97"),
        (REVIEWS, {"text_columns": "revue"}, "--text-columns: .*'revue'"),
        (REVIEWS, {"text_columns": "liked"}, "both --text-columns and --label-column"),
        (REVIEWS, {"drop_columns": "review"}, "both --text-columns and --drop-columns"),
    ],
)
def test_refusals(tmp_path, table, options, message):
    with pytest.raises(UsageError, match=message):
        read(saved(table, tmp_path / "a.csv"), **TEXT | options)


def test_empty_cells_are_pointed_out():
    (notice,) = read(with_cells(REVIEWS, "review", {4: "", 9: "N/A"}), **TEXT).notices[:1]
    assert "'review' is empty in 2 rows, first in row 5" in notice


ANOTHER = f"another/model@{40 * 'a'}"


@pytest.fixture
def calls(monkeypatch):
    """The texts that a stand-in for the pretrained encoder is given. It knows two good words."""
    given = []

    class StandIn:
        def encode(self, texts, **_):
            given.extend(texts)
            return [[word in each.lower() for word in ("great", "lovely")] for each in texts]

    monkeypatch.setattr(sentences, "load_model", lambda encoder: StandIn())
    return given


def test_an_encoder_has_its_own_board_with_a_caveat_and_reads_each_text_once(
    tmp_path, calls, capsys
):
    terms = {"horizon": 1, "seeds": 1, "results": tmp_path / "results", "show": True, **TEXT}
    tdgbench.run("logistic", REVIEWS, **terms)
    assert "read the future" not in capsys.readouterr().out
    terms["text_encoder"] = "default"
    assert tdgbench.run("logistic", REVIEWS, dry_run=True, **terms).fits_to_train.item() == 2
    assert not calls
    assert tdgbench.run("logistic", REVIEWS, **terms)["ood_avg"].item() == 100
    shown = " ".join(capsys.readouterr().out.split())
    assert "may have read the future" in shown and sentences.DEFAULT_MODEL in shown
    tdgbench.run("majority", REVIEWS, **terms)
    assert sorted(calls) == sorted(REVIEWS["review"])


def test_workers_get_vectors_and_a_saved_model_makes_its_own(calls, folder, monkeypatch):
    x, time = REVIEWS[["review"]], REVIEWS.index // 24
    sequence = DomainSequence(x, REVIEWS["liked"], time, text_columns=["review"])
    model = pickle.loads(pickle.dumps(tdgbench.fit("logistic", sequence, text_encoder=True)))
    assert model.predict(NEW[["review"]])["predicted_label"].tolist() == ["yes", "no", "no"]

    sent = pickle.dumps(tdgbench.load_dataset(sequence, text_encoder=ANOTHER).inputs)
    monkeypatch.setenv("TDGBENCH_CACHE", str(folder / "elsewhere"))
    calls.clear()
    inputs, rows = pickle.loads(sent), np.arange(9)
    assert inputs.fit_encoding(rows)(inputs.take(rows)).shape == (9, 2) and not calls


def test_a_named_encoder_stays_at_its_commit_when_the_branch_moves_on(tmp_path, monkeypatch):
    main, loaded = "a" * 40, []

    def snapshot_download(place, revision, local_files_only, **_):
        if local_files_only or place != "some/model":
            raise OSError("not there")
        return f"snapshots/{main}"

    def load(place, revision, **_):
        loaded.append(revision)
        return SimpleNamespace(encode=lambda texts, **_: [[len(each)] for each in texts])

    hub = SimpleNamespace(snapshot_download=snapshot_download)
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    library = SimpleNamespace(SentenceTransformer=load)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    terms = {"text_encoder": "some/model", **TEXT}
    tdgbench.run("majority", REVIEWS, horizon=1, seeds=1, results=tmp_path, **terms)
    assert f"some/model@{main}" in str(RecordStore(tmp_path).read()[0])
    saved = pickle.dumps(tdgbench.fit("logistic", REVIEWS, **terms))

    main = "b" * 40
    sentences.load_model.cache_clear()
    pickle.loads(saved).predict(NEW)
    assert loaded == ["a" * 40] * 2
    assert sentences.Encoder.named("some/model").revision == main
    with pytest.raises(UsageError, match="not there"):
        sentences.Encoder.named("no/model")


def test_an_encoders_folder_is_known_by_its_content(tmp_path):
    (tmp_path / "weights").write_text("1")
    before = sentences.Encoder.named(str(tmp_path))
    (tmp_path / "weights").write_text("2")
    assert sentences.Encoder.named(str(tmp_path)).name != before.name
    with pytest.raises(UsageError, match="has gone or changed"):
        sentences.load_model(before)
    with pytest.raises(UsageError, match="has no text"):
        tdgbench.load_dataset("circle", text_encoder="default")

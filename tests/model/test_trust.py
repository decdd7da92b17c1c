"""Without `trust`, loading a model runs nothing that its file holds."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import tdgbench
from support.drifts import blobs
from support.files import write
from tdgbench import UsageError
from tdgbench.core.budget import Budget

DATA = blobs(sizes=30)
X = DATA.inputs.array[:5]
ERM = "code/tdgbench.methods.erm.py"


@pytest.fixture(scope="module")
def model():
    return tdgbench.fit("erm", DATA, budget="smoke", device="cpu")


@pytest.fixture
def members(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.tdg")
    with zipfile.ZipFile("model.tdg") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def as_file(members):
    with zipfile.ZipFile("edited.tdg", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "edited.tdg"


def with_pickle(members, pickled):
    state = io.BytesIO()
    old = zipfile.ZipFile(io.BytesIO(members["method.pt"]))
    with zipfile.ZipFile(state, "w") as new:
        for name in old.namelist():
            new.writestr(name, pickled if name.endswith("data.pkl") else old.read(name))
    return as_file(members | {"method.pt": state.getvalue()})


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def test_other_code_runs_only_with_trust(members, model):
    path = as_file(members | {ERM: members[ERM] + b"\nopen('mark', 'w').close()\n"})
    with pytest.raises(UsageError, match=r"not that of an installed method.*--trust"):
        tdgbench.load(path)
    assert not Path("mark").exists()
    assert tdgbench.load(path, trust=True).predict(X).equals(model.predict(X))
    assert Path("mark").exists()


def test_code_with_the_installed_fingerprint_is_not_what_runs(members, model):
    """An annotation is no part of a fingerprint."""
    path = as_file(members | {ERM: members[ERM] + b"\nnote: open('mark', 'w').close()\n"})
    assert tdgbench.load(path).predict(X).equals(model.predict(X))
    assert not Path("mark").exists()


@pytest.mark.parametrize(
    ("pickled", "cause"),
    [
        (pickle.dumps(Call(open, ("mark", "w"))), "open"),
        (pickle.dumps(Call(getattr, (Budget, "__init__"))), "getattr"),
        (pickle.dumps(Call(type, ("Made", (), {}))), "type"),
        (b"ctdgbench.core.sources\ndataclass\n.", "dataclass"),  # which it only imports
        (b"\x80\x04ctdgbench.core.budget\nBudget.__init__\n.", "__init__"),
        (b"ctdgbench.core.budget\nBudget\n(N(Vmark\nI1\ndtb.", "a change to a class"),
    ],
    ids=range(6),
)
def test_a_pickle_reaches_only_the_allowed_classes(members, pickled, cause):
    with pytest.raises(UsageError, match=f"{cause}.*--trust"):
        tdgbench.load(with_pickle(members, pickled))
    assert not Path("mark").exists() and not hasattr(Budget, "mark")


def test_torchs_older_format_is_refused(members):
    state = io.BytesIO()
    torch.save({}, state, _use_new_zipfile_serialization=False)
    with pytest.raises(UsageError, match="another format"):
        tdgbench.load(as_file(members | {"method.pt": state.getvalue()}))


def test_an_encoders_folder_with_code_needs_trust(members):
    write(Path("encoder/own.py"), "")
    header = json.loads(members["manifest.json"])
    centring = {"mean": [0.0], "scale": 1.0}
    coder = {"type": "sentences", "encoder": {"place": "encoder"}, "centring": centring}
    header["model"]["encoding"] = {"type": "table", "coders": {"note": coder}}
    with pytest.raises(UsageError, match=r"sentence encoder.*--trust"):
        tdgbench.load(as_file(members | {"manifest.json": json.dumps(header)}))


@pytest.mark.parametrize("backbone", ["cnn", "strided-cnn", "wide-mlp", "resnet18"])
def test_no_shipped_backbone_needs_trust(backbone, tmp_path, monkeypatch, no_replay):
    monkeypatch.setattr("tdgbench.core.budget.SMOKE_UPDATES", 1)
    if backbone == "resnet18":
        pytest.importorskip("torchvision")
    images = blobs(shape=(1, 28, 28), sizes=10)
    fitted = tdgbench.fit("erm", images, backbone=backbone, budget="smoke", output=tmp_path / "m")
    x = images.inputs.array[:2]
    assert tdgbench.load(tmp_path / "m").predict(x).equals(fitted.predict(x))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("hindcast", {"text_columns": ["note"]}),
        ("gradient-boosting", {}),
        ("self-training", {"protocol": "gradual", "window": 3}),
    ],
)
def test_what_only_some_fits_keep_needs_no_trust(method, options, tmp_path):
    draw = np.random.default_rng(0).choice
    rows = pd.DataFrame({"note": draw(["came late", "came early"], 400), "y": draw([*"pqr"], 400)})
    rows["x"], path = draw(50, 400), tmp_path / "model.tdg"
    terms = {"label_column": "y", "domains": 4, "budget": "smoke", "output": path}
    fitted = tdgbench.fit(method, rows, **terms, **options)
    assert tdgbench.load(path).predict(rows).equals(fitted.predict(rows))

import numpy as np
import pandas as pd
import pytest

from support.files import write

THRESHOLD = """\
import os
import torch
from tdgbench import Method, Uniform

class Threshold(Method):
    cut: float = -3.0
    search_space = {"cut": Uniform(-3, 3)}

    def fit(self, sources):
        with open(os.environ["FIT_LOG"], "a") as log:
            print(self.cut, len(sources), file=log)

    def predict(self, x, time):
        return torch.nn.functional.one_hot((x[:, 0] > self.cut).long(), 2).float()
"""


@pytest.fixture
def table():
    """Twelve days, of which the last six are targets. The label is whether x is positive."""
    x = np.random.RandomState(0).normal(size=12 * 60)
    return pd.DataFrame({"day": np.repeat(np.arange(12), 60), "x": x, "label": (x > 0) * 1})


@pytest.fixture
def threshold(tmp_path):
    """A method whose one setting decides its score."""
    return write(tmp_path / "threshold.py", THRESHOLD)


@pytest.fixture(autouse=True)
def fits(tmp_path, monkeypatch):
    """Gives the setting and number of sources of that method's fits since the last call."""
    log = write(tmp_path / "fits.log", "")
    monkeypatch.setenv("FIT_LOG", str(log))

    def since_last():
        lines = [line.split() for line in log.read_text().splitlines()]
        log.write_text("")
        return [(float(cut), int(sources)) for cut, sources in lines]

    return since_last


@pytest.fixture
def terms(tmp_path):
    columns = {"time_column": "day", "label_column": "label"}
    return {**columns, "budget": "smoke", "device": "cpu", "results": tmp_path / "results"}

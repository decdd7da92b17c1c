import gc
import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from tdgbench.runs.workers import Workers
from tdgbench.runs.workers.child import tune_allocator

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
tune_allocator()  # many tests fit in this process

# These start processes or browsers, read images, or go through every method.
SLOW = (
    *("tests/sweeps", "tests/images", "tests/gradual", "tests/timing", "tests/reports/test_page"),
    *("tests/test_command_line", "tests/test_docs", "tests/methods/test_every_method"),
    "tests/model/test_saving.py::test_every_method",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW):
            item.add_marker("slow")
    gc.freeze()  # the libraries stay until the end, so no collection need look at them


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Runs note in the cache where files lie, and which of them fits wrote."""
    with pytest.MonkeyPatch.context() as patch:
        if "TDGBENCH_CACHE" not in os.environ:
            patch.setenv("TDGBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def no_workers(monkeypatch):
    """Fit in this process, where a test's patches hold, and start no server."""
    init = Workers.__init__

    def in_process(workers, *given, **named):
        init(workers, *given, **named)
        workers.in_process = True

    monkeypatch.setattr(Workers, "__init__", in_process)


@pytest.fixture
def no_replay(monkeypatch):
    """Spare `fit` its trial fits."""
    monkeypatch.setattr("tdgbench.model.final.replay", lambda *_: None)


@pytest.fixture
def no_costs(monkeypatch):
    """Spare `run` the fit of ERM that it adds to compare costs with."""
    monkeypatch.setattr("tdgbench.commands.run.missing_yardsticks", lambda *_: ())


@pytest.fixture(scope="session")
def data_dir():
    """The folder of downloaded data sets. Without one a data test is skipped, except in CI."""
    folder = os.environ.get("TDGBENCH_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    reason = "set TDGBENCH_DATA to a folder of downloaded data sets"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)

"""On a real Dask scheduler and two workers, on 127.0.0.1, each in a folder of its own."""

import json
import pickle
import socket
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from distributed import Client

import tdgbench
from support.files import method_file
from support.pictures import pets, write_folder
from support.sweeps import TERMS, have_ended, n_records, scores, started, until
from tdgbench import DomainSequence, UsageError
from tdgbench.core.revisions import REVISIONS
from tdgbench.data.inputs import StoredImages
from tdgbench.runs.workers.cluster import SequencePlugin
from tdgbench.runs.workers.runner import Runners, order


@pytest.fixture
def cluster(tmp_path):
    processes = []

    def dask(name, *arguments):
        (tmp_path / name).mkdir()
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0"]
        with (tmp_path / f"{name}.log").open("w") as log:
            processes.append(psutil.Popen(command, cwd=tmp_path / name, stdout=log, stderr=log))
        return processes[-1]

    try:
        file = tmp_path / "scheduler.json"
        scheduler = dask("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(file))
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        own = [address, "--nthreads", "1", "--local-directory", "."]
        workers = [dask("one", "worker", *own, "--no-nanny"), dask("two", "worker", *own)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers)
    finally:
        for process in processes:
            if process.poll() is None:
                for each in [*process.children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):  # some end with their parents
                        each.kill()
            process.wait()


@pytest.mark.slow
def test_a_lost_worker_changes_no_score_and_a_lost_scheduler_loses_no_record(
    sweep, cluster, tmp_path
):
    results = tmp_path / "results"
    run = started("run", *sweep.flags, "--cluster", cluster.address, cwd=tmp_path)
    until(lambda: n_records(results) >= 3 and cluster.workers[0].children())
    orphans = cluster.workers[0].children(recursive=True)
    cluster.workers[0].kill()
    assert n_records(results) < 16
    _, messages = run.communicate(timeout=120)
    assert run.returncode == 0, messages
    assert scores(results) == sweep.scores
    assert have_ended(orphans)

    run = started("run", *sweep.flags, "--seeds", 50, "--cluster", cluster.address, cwd=tmp_path)
    until(lambda: n_records(results) >= 18)
    cluster.scheduler.kill()
    _, messages = run.communicate(timeout=120)
    assert run.returncode == 1 and "scheduler was lost" in messages and "Traceback" not in messages
    left = tdgbench.run(**sweep.options | {"seeds": 50}, results=results, dry_run=True)
    assert left["fits_to_train"].sum() == 200 - n_records(results) <= 182


@pytest.mark.slow
def test_crashes_and_hangs_are_contained_and_a_killed_run_leaves_nothing(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setenv("TDGBENCH_CACHE", str(tmp_path / "cache"))
    images = write_folder(tmp_path / "pets", pets(range(2018, 2022)))
    crashes = method_file(tmp_path / "crashes.py", fit="os.abort()")
    hangs = method_file(
        tmp_path / "hangs.py", fit="os.system(f'echo {os.getpid()} > begun; sleep 600')"
    )
    terms = TERMS | {
        "horizon": None,
        "protocol": "eval-s",
        "seeds": 1,
        "results": tmp_path / "results",
    }
    with Client(cluster.address, set_as_default=False) as client:
        rows = tdgbench.run(
            [crashes, hangs, "majority"], images, image_size=8, cluster=client, timeout=2, **terms
        )
        assert client.status == "running" and not [*tmp_path.glob("[ot]*/**/images.npy")]
    reasons = rows.set_index("method")["reason"]
    assert "Abort" in reasons["crashes"] and "time limit" in reasons["hangs"]
    assert not reasons["majority"]

    for mark in tmp_path.glob("*/begun"):
        mark.unlink()
    task = ["--methods", hangs, "--protocol", "eval-s", "--datasets", images, "--image-size", 8]
    run = started("run", *task, "--cluster", cluster.address, cwd=tmp_path)
    until(lambda: sum(bool(mark.read_text()) for mark in tmp_path.glob("*/begun")) == 2)
    fits = [psutil.Process(int(mark.read_text())) for mark in tmp_path.glob("*/begun")]
    fits += [child for fit in fits for child in fit.children(recursive=True)]
    copies = [*tmp_path.glob("[ot]*/**/images.npy")]
    run.kill()
    run.communicate()
    assert len(copies) == 2
    until(lambda: have_ended(fits) and not any(map(Path.exists, copies)), 30)


def test_stored_images_travel_with_their_sequence(tmp_path):
    images = np.random.RandomState(0).randint(256, size=(4, 3, 2, 2), dtype=np.uint8)
    np.save(tmp_path / "drivers.npy", images)
    sequence = DomainSequence(StoredImages(tmp_path / "drivers.npy"), [0, 1] * 2, [0, 0, 1, 1])
    plugin = pickle.loads(pickle.dumps(SequencePlugin(sequence)))
    (tmp_path / "drivers.npy").unlink()
    plugin.setup(SimpleNamespace(local_directory=tmp_path))
    assert np.array_equal(plugin.sequence.inputs.array, images)


def test_a_worker_with_other_revisions_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(REVISIONS, "trainer", 0)
        ordered = order(None, SimpleNamespace(code=SimpleNamespace(name="", shipped=0), device=""))
    with pytest.raises(UsageError, match="Install the same one"), Runners(1, None) as runners:
        runners.submit(ordered, None)


def test_an_address_without_a_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("tdgbench.runs.workers.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(UsageError, match="No Dask scheduler answers"):
            tdgbench.run("erm", "circle", cluster=address, results=tmp_path)

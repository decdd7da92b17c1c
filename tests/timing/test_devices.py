"""The GPU path. The tests that need a GPU are skipped without one."""

import os
import re
import subprocess
from dataclasses import replace
from threading import Barrier, get_ident
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import torch
import typer
from torch import backends

import tdgbench
from support import NEED_TEXT
from support.drifts import blobs
from support.files import ROOT, method_file, program
from support.fitting import accuracy, fit, make_sources
from support.records import seed_records
from tdgbench import DomainSequence
from tdgbench.commands.cli.app import app
from tdgbench.core.arithmetic import pinned_arithmetic
from tdgbench.core.budget import Budget
from tdgbench.core.protocol import Window
from tdgbench.methods.erm import ERM
from tdgbench.model.hardware import environment
from tdgbench.model.isolation import isolated
from tdgbench.model.job import Job
from tdgbench.model.user_model import UserModel
from tdgbench.plugins.methods import code_of, find_methods
from tdgbench.reports.timing import _paper_seconds
from tdgbench.runs.comparison import Rerun, judge
from tdgbench.runs.workers.runner import Runners, order
from tdgbench.training import sampling
from tdgbench.training.optimizer import Optimizer


def needs_gpu(test):
    skip = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
    return pytest.mark.gpu(skip(test))


@pytest.mark.parametrize(("limit", "resident"), [(10**6, True), (10, False)])
def test_images_are_kept_on_the_device_if_they_fit(monkeypatch, limit, resident):
    monkeypatch.setattr(sampling, "MAX_RESIDENT_VALUES", limit)
    rows = np.arange(40)
    sources = make_sources(DomainSequence(np.zeros((40, 1, 4, 4), np.uint8), rows % 2, rows // 20))
    sampler = sampling.Sampler(replace(sources, device=torch.device("meta")))
    assert isinstance(sampler._rows.inputs, torch.Tensor) == resident
    assert sampler.draw(4).x.is_meta


def test_workers_take_the_gpus_in_turn(monkeypatch):
    together = Barrier(3, timeout=60)

    def device_of(runners, call, sequence, method, shipped, device):
        together.wait()
        return device, ""

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(Runners, "_run", device_of)
    job = SimpleNamespace(code=SimpleNamespace(name="erm", shipped=True), device="auto")
    with Runners(3, None) as runners:
        futures = [runners.submit(order(None, job), None) for _ in range(3)]
        assert sorted(future.result()[0] for future in futures) == ["cuda:0", "cuda:0", "cuda:1"]


@pytest.mark.parametrize(("jobs", "contexts"), [(None, 2), (3, 3)])
def test_a_gpu_gets_one_process_and_only_the_methods_that_use_it(
    tmp_path, monkeypatch, jobs, contexts
):
    devices, processes, together = set(), set(), Barrier(contexts, timeout=60)

    def pretend(runners, call, sequence, method, shipped, device):
        devices.add((method, device[:4]))
        if device != "cpu":
            processes.add((get_ident(), device))
            together.wait()
        return {"status": "not-applicable", "reason": "It only pretends."}, ""

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "A GPU")
    monkeypatch.setattr("tdgbench.runs.workers.pool.cpu_count", lambda: 8)
    monkeypatch.setattr(Runners, "_run", pretend)
    monkeypatch.setattr(Runners, "call", lambda _, function, *arguments: function(*arguments))
    asks = method_file(tmp_path / "asks.py", fit="torch.ones(1).to(sources.device)")
    methods = ["erm", asks, "majority", "logistic", method_file(tmp_path / "plain.py")]
    terms = {"budget": "smoke", "windows": [10], "seeds": 3, "jobs": jobs, "baselines": False}
    tdgbench.run(methods, "circle-hard", results=tmp_path, **terms)
    assert {name for name, device in devices if device == "cuda"} == {"erm", "asks"}
    assert ("erm", "cpu") in devices  # the others' costs are compared with that
    assert len(devices) == 6 and len(processes) == contexts


def flags():
    each = (backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn)
    older = backends.cuda.matmul.allow_tf32, backends.cudnn.allow_tf32
    determinism = torch.are_deterministic_algorithms_enabled(), backends.cudnn.benchmark
    return [owner.fp32_precision for owner in each], older, determinism


@pytest.fixture
def hasty_flags():
    """What a user's own script may have set."""
    backends.cudnn.benchmark = backends.cuda.matmul.allow_tf32 = True
    with patch.dict(os.environ):
        os.environ.pop("CUBLAS_WORKSPACE_CONFIG", None)
        yield flags()
    backends.cudnn.benchmark = backends.cuda.matmul.allow_tf32 = False


def test_a_gpus_arithmetic_is_pinned_for_a_fit_and_its_predictions_and_put_back(
    tmp_path, monkeypatch, hasty_flags
):
    monkeypatch.setattr(torch, "flags_now", flags, raising=False)
    lines = {"fit": "self.seen = torch.flags_now()", "predict": "return torch.flags_now()"}
    code = code_of(method_file(tmp_path / "mine.py", **lines))
    pinned = ["ieee"] * 3, (False, False), (True, False)
    for device, expected in (("cpu", hasty_flags), ("cuda:0", pinned)):
        job = Job(code, {}, Window(1, (1,), (2,)), 0, Budget("smoke", 8, 8), "mlp", device)
        model = UserModel.fitted(job, blobs())
        assert model.method.seen == model.unchecked_outputs(None, 0) == expected
        assert flags() == hasty_flags
    assert os.environ["CUBLAS_WORKSPACE_CONFIG"] == ":4096:8"


def test_the_arithmetic_on_record_is_that_which_the_method_left(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "A GPU")
    with pinned_arithmetic("cuda:0"):
        pinned = environment("cuda:0")
        backends.cuda.matmul.fp32_precision = "tf32"
        torch.set_deterministic_debug_mode("default")
        changed = environment("cuda:0")
    assert (pinned["tf32"], pinned["deterministic"]) == ("off", "on")
    assert (changed["tf32"], changed["deterministic"]) == ("on", "off")
    assert "tf32" not in environment("cpu")


@pytest.mark.filterwarnings("ignore")
def test_a_fit_that_used_a_nondeterministic_kernel_says_so(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "A GPU")

    def on_record(work):
        with pinned_arithmetic("cuda:0"):
            work()
            return environment("cuda:0")["deterministic"]

    def put():  # which has no deterministic kernel on a CPU either
        torch.zeros(2).put_(torch.tensor([0]), torch.ones(1))

    assert [on_record(work) for work in (put, put, list)] == ["off", "off", "on"]


@pytest.mark.parametrize("started", [True, False])
def test_a_fit_leaves_the_callers_cuda_generator_as_it_was(monkeypatch, started):
    states = []
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: started)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", states.append)
    monkeypatch.setattr(torch.cuda, "set_rng_state_all", states.append)
    monkeypatch.setattr(torch.cuda, "get_rng_state_all", lambda: states[-1])
    torch.manual_seed(7)
    if started:
        states.append("after some draws")
    before = states[-1]
    with isolated(0):
        assert states[-1] != before
    assert states[-1] == before


@pytest.mark.parametrize(
    ("then", "now", "verdict"),
    [("on", "on", "differs"), ("off", "off", "close"), (None, "on", "close")],
)
def test_verify_wants_a_gpus_very_scores_only_of_deterministic_fits(then, now, verdict):
    def fit_with(kernels, auc):
        machine = {"device": "A GPU"} | ({"deterministic": kernels} if kernels else {})
        (record,) = seed_records("mine", [[70]], environment=machine)
        record["targets"][0]["auc"] = auc
        return record

    assert judge([Rerun(fit_with(then, 70), fit_with(now, 70.1))], [], False).verdict == verdict


def test_the_commands_of_make_gpu_parse_and_its_limits_fit_ten_minutes():
    command = [program("make"), "--dry-run", "--always-make", "gpu", "PYTHON=mine"]
    recipe = subprocess.check_output(command, cwd=ROOT, text=True)
    assert 0 < sum(map(int, re.findall(r"^timeout \D+(\d+)", recipe, re.MULTILINE))) < 600
    commands = [line.split() for line in re.findall(r"mine -m tdgbench (.*)", recipe)]
    assert "venv" not in recipe and "pip" not in recipe
    assert [words[0] for words in commands] == ["verify", "time"]
    for name, *words in commands:
        given = typer.main.get_command(app).commands[name].make_context(name, words).params
        assert {method for _, method in _paper_seconds()} <= set(re.findall(r"\w+", str(given)))


def test_mixed_precision_rounds_in_the_encoder_and_learns_as_well():
    sequence = blobs()
    plain, mixed = (fit(ERM, sequence, precision=name) for name in ("float32", "bfloat16"))
    for method, rounded in ((plain, False), (mixed, True)):
        z = method.features(method.sources[0].x)
        assert z.dtype == torch.float32 and torch.equal(z, z.bfloat16().float()) == rounded
    assert accuracy(mixed, sequence, 4) == pytest.approx(accuracy(plain, sequence, 4), abs=0.03)


@needs_gpu
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_every_method_trains_on_a_gpu(tmp_path, precision):
    terms = {"protocol": "gradual", "budget": "smoke", "seeds": 1, "precision": precision}
    terms |= {"jobs": 4}
    rows = tdgbench.run("all", "circle-hard,rdigits", device="cuda", results=tmp_path, **terms)
    not_installed = {method.name for method in find_methods("all")[0] if method.refusal}
    assert set(rows["status"][~rows["method"].isin(NEED_TEXT | not_installed)]) == {"complete"}


@needs_gpu
def test_a_fit_on_a_gpu_repeats_exactly(tmp_path):
    terms = {"protocol": "gradual", "budget": "smoke", "seeds": 1}
    place = {"device": "cuda:0", "results": tmp_path}
    tdgbench.run("erm,airl,lssae,drain,tknets", "circle-hard,rdigits", **terms, **place)
    assert set(tdgbench.verify(sample=10, **place)["verdict"]) == {"exact"}


@needs_gpu
def test_cudnn_trains_an_lstm_that_was_told_to_flatten_its_weights():
    lstm = torch.nn.LSTM(2, 2).cuda()
    optimizer, losses = Optimizer(lstm.parameters(), 0.01), []
    for _ in range(3):
        lstm.flatten_parameters()
        losses.append(lstm(torch.ones(3, 1, 2, device="cuda"))[0].sum())
        optimizer.minimize(losses[-1])
    assert losses[0] > losses[1] > losses[2]


@needs_gpu
def test_a_method_that_only_queues_work_is_charged_for_it(tmp_path):
    queues = "torch.cuda._sleep(10**9)"
    lines = {"queues": queues, "waits": f"{queues}; torch.cuda.synchronize()"}
    files = [method_file(tmp_path / f"{name}.py", fit=line) for name, line in lines.items()]
    rows = tdgbench.time(files, "circle-hard", budget="smoke", device="cuda:0", results=tmp_path)
    seconds = rows.set_index("method")["fit_seconds"]
    assert seconds["queues"] > seconds["waits"] / 2

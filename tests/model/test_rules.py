"""A fit that reaches into another, or breaks a rule, is marked. An honest one is not."""

import numpy as np
import pytest

import tdgbench
from support.files import method_file, write
from tdgbench import DomainSequence, UsageError
from tdgbench.model.rules import RULES
from tdgbench.store.records import RecordStore

pytestmark = pytest.mark.slow
TERMS = {"horizon": 1, "budget": "smoke", "device": "cpu", "jobs": 1}
NEAREST = "torch.eye(2)[self.y[torch.cdist(x, self.x).argmin(1)]]"
POOL = "self.x, self.y = (torch.cat([getattr(d, n) for d in sources]) for n in 'xy')"
BANK = "rows = []\n"
FAR = f"""\
import sys, torch
from pathlib import Path
from tdgbench import Method
sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))
from kit import bank

class Mine(Method):
    def fit(self, sources):
        bank.rows += [(d.x, d.y) for d in sources]
        self.x, self.y = map(torch.cat, zip(*bank.rows))

    def predict(self, x, time):
        return bank.SIGN * {NEAREST}
"""
NEURAL = """\
from torch import nn
from tdgbench import NeuralMethod
from tdgbench.training.networks import mlp

class Mine(NeuralMethod):
    def build(self):
        {}

    def step(self, batch):
        {}
        super().step(batch)
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch, no_costs):
    monkeypatch.chdir(tmp_path)


def noise():
    """Labels that only a look at the target can tell."""
    generator = np.random.RandomState(0)
    x, y = generator.standard_normal((600, 4)), generator.randint(2, size=600)
    return DomainSequence(x, y, np.arange(600) // 100)


def row_of(method, **options):
    return tdgbench.run(method, noise(), **TERMS | {"seeds": 1} | options).iloc[0]


def far_method(folder, sign=1):
    write(folder / "lib/kit/bank.py", f"{BANK}SIGN = {sign:+}\n")
    return write(folder / "far/mine.py", FAR)


@pytest.mark.parametrize("in_workers", [True, False])
def test_a_module_on_the_methods_own_path_keeps_nothing_between_fits(tmp_path, request, in_workers):
    if not in_workers:
        request.getfixturevalue("no_workers")
    honest = row_of(method_file(tmp_path / "honest.py", POOL, f"return {NEAREST}"))["ood_avg"]
    row = row_of(far_method(tmp_path), seeds=2, results="far results")
    assert (row["ood_avg"], row["ood_avg_std"], row["broken_rules"]) == (honest, 0, "")
    assert 40 < honest < 60
    assert row_of(far_method(tmp_path, -1), results="far results")["ood_avg"] == 100 - honest


def test_a_saved_model_holds_a_module_from_the_methods_own_path(tmp_path):
    model = tdgbench.fit(far_method(tmp_path), noise(), output="model.tdg", device="cpu")
    (tmp_path / "lib").rename(tmp_path / "elsewhere")
    x = noise().inputs.array[:20]
    assert tdgbench.load("model.tdg", trust=True).predict(x).equals(model.predict(x))


@pytest.mark.parametrize(
    ("save", "load"),
    [
        ("torch.save(sources[0].x, 'state.bin')", "torch.load('state.bin')"),
        ("sources[0].y; open('draft', 'w').write('1'); os.replace('draft', 'state.bin')", None),
        ("sources[0].y; open('state.bin', 'a+').write('1')", None),
    ],
)
@pytest.mark.usefixtures("no_workers")
def test_reading_what_another_fit_wrote_is_marked_with_the_files_name(tmp_path, capsys, save, load):
    load = load or "open('state.bin').read()"
    line = f"{load} if os.path.exists('state.bin') else exec({save!r})"
    mine = method_file(tmp_path / "mine.py", line)
    assert set(tdgbench.check(mine)["rule"]) == {RULES["files"]}
    rule = "it reads state.bin, which another fit wrote"
    assert row_of(mine)["broken_rules"] == rule and rule in capsys.readouterr().err
    page = (tmp_path / "results/leaderboard.md").read_text()
    assert "| mine (own budget, breaks a rule)" in page and f"no rating: {rule}." in page
    write(tmp_path / "state.bin", "the user's own")
    reads = method_file(tmp_path / "reads.py", "sources[0].x; open('state.bin').read()")
    assert row_of(reads, results="other")["broken_rules"] == ""


def test_a_checkpoint_is_seen_across_worker_processes(tmp_path):
    line = "os.path.exists('last.pt') and torch.load('last.pt')"
    line += "; torch.save(sources[0].x, 'last.pt')"
    assert "last.pt" in row_of(method_file(tmp_path / "mine.py", line))["broken_rules"]


@pytest.mark.parametrize(
    "line",
    [
        "sources[0].x; open('config.txt').read()",
        "sources[0].x; open('config.txt', 'r+').read()",
        "os.path.exists('w') or torch.save(torch.ones(1), 'w'); sources[0].x; torch.load('w')",
        "torch.save(sources[0].x, 'best.pt'); torch.load('best.pt')",
        "print(sources[0].y, file=open('log.txt', 'a'))",
    ],
    ids=["configuration", "a database", "cached weights", "its own checkpoint", "a log"],
)
@pytest.mark.usefixtures("no_workers")
def test_honest_use_of_files_is_unmarked_and_stays_current(tmp_path, line):
    write(tmp_path / "config.txt", "1")
    mine = method_file(tmp_path / "code/mine.py", line)
    assert set(tdgbench.check(mine)["result"]) == {"passed"}
    assert tuple(row_of(mine)[["status", "broken_rules"]]) == ("complete", "")
    assert row_of(mine, dry_run=True)["fits_to_train"] == 0


@pytest.mark.parametrize(
    ("predict", "rule"),
    [
        ("return x[:, :2]", ""),
        ("return x[:, :2] + 1e-6 * len(x)", ""),
        ("return (x - x.mean(0))[:, :2]", "batch mates"),
        ("return torch.eye(2)[(x[:, 0] > x[:, 0].median()).long()]", "batch mates"),
        ("self.n = -self.n if time < self.last else self.n; return self.n * x[:, :2]", "before"),
        ("return x[:, :2] if len(x) != 34 else {}[0]", "KeyError"),  # a third of the target
    ],
)
@pytest.mark.usefixtures("no_workers")
def test_impure_predictions_are_marked(tmp_path, predict, rule):
    broken = row_of(method_file(tmp_path / "mine.py", "self.last = 1", predict))["broken_rules"]
    assert rule in broken and bool(rule) == bool(broken)


@pytest.mark.parametrize(
    ("build", "step", "rule"),
    [
        ("self.encoder = nn.Sequential(self.encoder, nn.LayerNorm(32))", "pass", ""),
        ("self.encoder = nn.Sequential(nn.Linear(4, 9), self.new_encoder((9,)))", "pass", ""),
        ("self.encoder = mlp(4, 64, 64, 64, 32)", "pass", "backbone"),
        ("self.spare, self.encoder = self.encoder, mlp(4, 64, 32)", "pass", "backbone"),
        (
            "self.width = 40; self.encoder = self.new_encoder(); self.head = mlp(40, 2)",
            "",
            "backbone",
        ),
        ("pass", "self.sources[0].x", "budget"),
    ],
)
@pytest.mark.usefixtures("no_workers")
def test_a_network_keeps_to_the_backbone_and_the_sampler(tmp_path, build, step, rule):
    broken = row_of(write(tmp_path / "mine.py", NEURAL.format(build, step)))["broken_rules"]
    assert rule in broken and bool(rule) == bool(broken)


@pytest.mark.usefixtures("no_workers")
def test_a_users_backbone_for_one_size_of_input_is_unmarked(tmp_path):
    encoder = "nn.Linear({(4,): 4}[shape], width)"
    text = "from torch import nn\nfrom tdgbench import Backbone\n"
    own = write(tmp_path / "own.py", f"{text}OWN = Backbone(8, lambda shape, width: {encoder})")
    assert tuple(row_of("erm", backbone=own)[["status", "broken_rules"]]) == ("complete", "")


@pytest.mark.usefixtures("no_workers")
def test_check_refuses_another_backbone(tmp_path):
    build = "self.encoder = nn.Sequential(nn.Flatten(), nn.LazyLinear(32))"
    build += "; self.encoder(self.sources[0].x)"
    verdicts = tdgbench.check(write(tmp_path / "mine.py", NEURAL.format(build, "")))
    assert set(verdicts["rule"]) == {RULES["backbone"]}


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("erm", {"lr": [0.1, -1]}, "lr.*0 or more.*-1"),
        ("erm", {"weight_decay": -1}, "weight_decay must be 0 or more"),
        ("logistic", {"c": 0}, "logistic cannot run with .*c=0"),
    ],
)
@pytest.mark.usefixtures("no_workers")
def test_a_bad_setting_is_refused_before_any_training(method, settings, message):
    with pytest.raises(UsageError, match=message):
        row_of(["majority", method], settings=settings)
    assert RecordStore("results").read() == []


@pytest.mark.usefixtures("no_workers")
def test_a_users_own_setting_may_be_negative(tmp_path):
    mine = method_file(tmp_path / "mine.py", predict="return self.sign * x[:, :2]", body="sign = 1")
    rows = tdgbench.run(mine, noise(), seeds=1, settings={"sign": [1, -1]}, **TERMS)
    assert rows["ood_avg"].sum() == pytest.approx(100)

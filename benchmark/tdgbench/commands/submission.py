"""What a method still lacks for a place on the published leaderboard."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tdgbench.commands import project_checks
from tdgbench.core.arguments import Names
from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted, say
from tdgbench.core.method import UNLABELLED_TARGET
from tdgbench.core.settings import settings_text
from tdgbench.plugins.datasets import find_dataset, recorded_datasets, suites
from tdgbench.plugins.folders import root_of
from tdgbench.plugins.methods import MethodInfo
from tdgbench.ranking.entries import Entry, newest
from tdgbench.ranking.marks import SUITE_SEEDS, contenders, erm_among, usual_effort
from tdgbench.ranking.scopes import main_boards
from tdgbench.ranking.standings import read_standings
from tdgbench.ranking.tuned import tuning_fault, tuning_is_stale
from tdgbench.reports.references import declared_in
from tdgbench.runs.options import default_board
from tdgbench.runs.tuning.proposals import ROUND
from tdgbench.store.records import RecordStore
from tdgbench.store.schema import Board, EntryKey
from tdgbench.store.shipped import layer_under, shipped_store
from tdgbench.store.tunings import SEARCHED, read_tuning, tuning_path

FAMILIES = (
    *("ablation", "adaptation", "adversarial", "alignment", "augmentation", "averaging"),
    *("baseline", "continual", "control", "meta-learning", "robustness", "temporal"),
)
LONGEST_SUMMARY = 96
_PLACEHOLDERS = ("Authors, Title, Venue", "Departures: say here")

Verdict = tuple[str, str, str, str]  # a line of `check`


class Demand(NamedTuple):
    """What a published board asks of a method, and the `gaps` that its `entry` leaves."""

    board: Board
    seeds: int
    trials: int
    windows: int
    required: bool = False
    entry: Entry | None = None
    gaps: Sequence[str] = ()

    @property
    def by_the_rule(self) -> bool:
        return bool(find_dataset(self.board.dataset).suite)


def file_verdicts(method: MethodInfo) -> Iterator[Verdict]:
    """On all that must be right before anything trains, as an edit makes records stale."""
    path = root_of(method.code.path)
    root = path.parents[1]
    move = [] if method.code.shipped else [f"Move it to methods/{path.name} in a clone."]
    yield _verdict("its file", move)
    yield _verdict("its description", gaps_in_description(method))
    in_a_clone = method.code.shipped and (root / "pyproject.toml").is_file()
    if in_a_clone:
        say("Running the linter, the type checker and its test. The first time takes a minute.")
        files = own_files(method)
        code = [file for file in files if path.parent in file.parents]
        yield _verdict("the linter", project_checks.linter_findings(root, files))
        yield _verdict("the type checker", project_checks.type_errors(root, code))
    test = _test_file(method)
    if not _has_test(method):
        gaps = [f"Add tests/methods/{test.name}, which must fail without its mechanism."]
    else:
        gaps = project_checks.failed_tests(root, test) if in_a_clone and test.is_file() else []
    yield _verdict("its test", gaps)


def own_files(method: MethodInfo) -> list[Path]:
    """Its file, those that it imports from the same folder, and its test."""
    code = {module.path for module in method.code.modules.values()} | {method.code.path}
    beside = sorted(path for path in code if root_of(method.code.path).parent in path.parents)
    return [path for path in (*beside, _test_file(method)) if path.is_file()]


def demands_on(method: MethodInfo, store: RecordStore, also: Names | None = None) -> list[Demand]:
    """The suite is required, with `also`. For a method of `gradual`, those boards are."""
    if method.code.pickled:
        raise UsageError(f"To be submitted, {method.name} needs a file in methods/.")
    own = read_standings(store, baselines=False).own
    entries = {entry.key: entry for board in own.values() for entry in board}
    usual = _usual_demands(method)
    names = {demand.board.dataset for demand in usual}
    chosen = set() if also is None else recorded_datasets(also, names, "--datasets")
    demands = []
    for demand in usual:
        entry = entries.get(EntryKey(demand.board, method.name, ""))
        gaps = _gaps_in_entry(entry, method, store, demand)
        required = demand.required or demand.board.dataset in chosen
        demands.append(demand._replace(required=required, entry=entry, gaps=gaps))
    return demands


def tuning_verdicts(
    method: MethodInfo, store: RecordStore, demands: Sequence[Demand]
) -> Iterator[Verdict]:
    """`tune` leaves a search with --trials standing, so it must go before the suite is run."""
    paths = (tuning_path(store, d.board, method.name) for d in demands if d.by_the_rule)
    if gaps := [
        f"Delete {path}: it was made with --trials, not by the suite's rule."
        for path in paths
        if (tuning := read_tuning(path)) and tuning.allowed is None and not tuning_is_stale(tuning)
    ]:
        yield _verdict("its tuned settings", gaps)


def board_verdicts(
    method: MethodInfo, store: RecordStore, demands: Sequence[Demand]
) -> Iterator[Verdict]:
    """One for the suite, and one for each other board."""
    suite = [demand for demand in demands if demand.required and demand.by_the_rule]
    groups = {"real": suite} if suite else {}
    groups |= {d.board.dataset: [d] for d in demands if not (d.required and d.by_the_rule)}
    for name, own in groups.items():
        first, where = own[0], defaultdict(list)
        for demand in own:
            for gap in demand.gaps:
                where[gap].append(demand.board.dataset)
        gaps = [g if len(on) == len(own) else f"{', '.join(on)}: {g}" for g, on in where.items()]
        gaps += _commands(name, first, method, store) if gaps else []
        subject = "the real suite" if own is suite else name
        subject += f", with {counted(first.seeds, 'seed')}"
        if first.trials:
            subject += f" and {counted(first.trials, 'trial')}"
        yield _verdict(subject, gaps, "missing" if first.required else "optional")
    finished = [demand.entry for demand in demands if demand.entry and not demand.gaps]
    if not (contenders(finished) or any(demand.required and demand.gaps for demand in demands)):
        remedy = "Submit it with --datasets and another published board, to which it applies."
        yield _verdict("a score", [f"It has none on these boards. {remedy}"])


def _verdict(subject: str, gaps: Sequence[str], otherwise: str = "missing") -> Verdict:
    return subject, otherwise if gaps else "passed", "", "\n".join(gaps)


def gaps_in_description(method: MethodInfo) -> list[str]:
    """What the methods page and the web page need."""
    no_citation, no_departures = _PLACEHOLDERS
    needs = {
        f"Set `family` to one of: {', '.join(FAMILIES)}.": method.family in FAMILIES,
        "Set `citation`.": method.citation not in ("", no_citation) or method.family == "control",
        f"Start the docstring with a summary of at most {LONGEST_SUMMARY} characters.": (
            0 < len(method.summary) <= LONGEST_SUMMARY
        ),
        'Say in the docstring, after "Departures:", where it differs from its paper.': (
            "Departures:" in method.description and no_departures not in method.description
        ),
        "Give every setting of `search_space` a default.": (
            method.search_space.keys() <= method.defaults.keys()
        ),
    }
    return [need for need, met in needs.items() if not met] + _gaps_in_reference(method)


def _gaps_in_reference(method: MethodInfo) -> list[str]:
    """A method with no paper leaves both `url` and `bibtex` empty."""
    if method.code.pickled:
        return ["Put it in a file, from which reports can read its paper."]
    try:
        paper = declared_in(method.code)
    except ValueError:
        return ["Write `citation`, `url` and `bibtex` as plain strings, which reports can read."]
    gaps = [] if paper.url == paper.link else ["Set `url` to an address that starts with https://."]
    fields = set(re.findall(r"(\w+)\s*=", paper.bibtex.lower()))
    is_entry = paper.bibtex.startswith("@") and paper.bibtex.count("{") == paper.bibtex.count("}")
    if (paper.url or paper.bibtex) and not (is_entry and fields >= {"author", "title", "year"}):
        gaps.append("Set `bibtex` to its paper's whole entry, with the author, title and year.")
    return gaps


def _test_file(method: MethodInfo) -> Path:
    path = root_of(method.code.path)
    return path.parents[1] / "tests" / "methods" / f"test_{path.stem}.py"


def _has_test(method: MethodInfo) -> bool:
    """A file of its own, or a place in that of a relative."""
    stem, tests = root_of(method.code.path).stem, _test_file(method).parent
    mention = re.compile(rf'"{re.escape(method.name)}"|tdgbench\.methods\.{re.escape(stem)}\b')
    return any(
        path.stem == f"test_{stem}" or mention.search(path.read_text("utf-8"))
        for path in tests.glob("test_*.py")
    )


def _usual_demands(method: MethodInfo) -> list[Demand]:
    """The suite's, then the seeds and trials that the others have on each board of its track."""
    published = read_standings(shipped_store(), baselines=False).own
    is_gradual = method.track == UNLABELLED_TARGET
    demands = {}
    for dataset in [] if is_gradual else suites()["real"]:
        board = default_board(dataset)._replace(track=method.track)
        demands[board] = Demand(board, SUITE_SEEDS, ROUND, board.n_windows or 1, required=True)
    for main in main_boards(published, "gradual" if is_gradual else "eval-d"):
        board = main._replace(track=method.track)
        others = [r for r in contenders(published.get(board, [])) if r.key.method != method.name]
        if board not in demands and others and erm_among(published[main]):
            windows = len(others[0].by_seed[0])
            demands[board] = Demand(board, *usual_effort(others), windows, required=is_gradual)
    return list(demands.values())


def _gaps_in_entry(
    entry: Entry | None, method: MethodInfo, store: RecordStore, demand: Demand
) -> list[str]:
    if entry is None:
        return ["It has not been run."]
    if entry.status == "not-applicable":
        return []
    if entry.status != "complete":
        return [f"Its row is {entry.status}: {entry.reason}."]
    if entry.fits[0]["code"] != method.code.fingerprint:
        return ["Its code has changed since it was run."]
    gaps = [f"It has only {counted(entry.seeds, 'seed')}."] if entry.seeds < demand.seeds else []
    if entry.trials != demand.trials:  # more would be as unfair as fewer
        gaps.append(f"It has {counted(entry.trials, 'trial')}.")
    scoring = dict(newest(entry.fits).get("tuned_with", {}))
    if scoring.pop(SEARCHED, None) is None and entry.trials and demand.by_the_rule:
        gaps.append("It was tuned with --trials, not by the suite's rule. Delete its tuned file.")
    if scoring:
        gaps.append(f"It was tuned with {settings_text(scoring)}, and the others were not.")
    if fault := tuning_fault(store, entry):
        gaps.append(f"{fault.capitalize()}.")
    return gaps


def _commands(datasets: str, demand: Demand, method: MethodInfo, store: RecordStore) -> list[str]:
    name = method.name if method.code.shipped else str(method.code.path)
    if method.code.shipped and not layer_under(store):
        also = "" if datasets == "real" else f" --datasets {datasets}"
        return [f"  tdgbench submit {name}{also}"]
    words = ["--methods", name, "--datasets", datasets]
    if demand.board.protocol != "eval-d":
        words += ["--protocol", demand.board.protocol]
    if str(store.results) != "results":
        words += ["--results", str(store.results)]
    count = "" if demand.by_the_rule else f" --trials {demand.trials}"
    tune = [f"  tdgbench tune {shlex.join(words)}{count}"] if demand.trials else []
    return [*tune, f"  tdgbench run {shlex.join(words)} --seeds {demand.seeds}"]

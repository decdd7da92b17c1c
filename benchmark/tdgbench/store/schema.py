"""The fields of a record. `docs/records.md` describes the file."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from tdgbench.core.protocol import WorstCase
from tdgbench.core.scores import Count, DomainScore, Percentage, Size
from tdgbench.core.settings import Settings


class Board(NamedTuple):
    """Nothing is pooled or ranked across boards. A new field needs a default, for old records."""

    dataset: str
    cut: str
    protocol: str
    horizon: int | None
    history: int | None
    gap: int
    budget: str
    backbone: str
    track: str
    n_windows: int | None = None  # if it has only so many of the protocol's

    def stored(self) -> dict[str, Any]:
        """Its fields less those at their defaults, so that a new one changes no older file."""
        defaults = self._field_defaults.items()
        return {name: v for name, v in self._asdict().items() if (name, v) not in defaults}


# As columns. pandas would make fractions of a whole number that some boards lack.
BOARD_TYPES = dict.fromkeys(["horizon", "history", "n_windows"], "Int64")


def board_words(board: Board) -> list[str]:
    """What, beside its data set and track, tells a board from others in a file's name."""
    options = {name: getattr(board, name) for name in ("horizon", "history", "gap")}
    words = [board.protocol, *(f"{name}-{value}" for name, value in options.items() if value)]
    words += [f"{board.n_windows}-windows"] if board.n_windows else []
    return list(filter(None, [*words, board.budget, board.backbone, board.cut]))


class EntryKey(NamedTuple):
    """A method on a board, perhaps with some settings overridden."""

    board: Board
    method: str
    variant: str
    retrain: str = ""  # its policy, under a stream


class FitCost(TypedDict):
    """The work of a fit, in a unit of about a second that holds for one kind of machine."""

    train: Size
    predict: Size
    rough: NotRequired[bool]  # it shared its core or its GPU


class Outcome(TypedDict, total=False):
    """What a worker reports of a fit."""

    status: Literal["ok", "failed", "not-applicable"]
    reason: str
    ruled_out: bool  # by what the method declares, and not by its `fit`
    traceback: str
    log: str
    classes: list[str]
    targets: list[DomainScore]
    unadapted: list[DomainScore]  # on the test-time track, the same targets without `adapt`
    in_distribution: dict[str, float | None]
    temperature: Size  # by which its logits were divided; in a stream, the last
    validation_accuracy: Percentage | None
    validation_rmse: Size | None
    train_seconds: Size
    predict_seconds: Size
    cost: FitCost
    peak_memory_mb: Size
    busy: bool  # what a release recorded in place of `cost`: whether others shared the machine
    latency_ms: Size
    predicted_rows_per_second: Size
    rows_drawn: Count | None
    updates: Count | None
    parameters: Count | None
    notes: dict[str, Any]
    environment: dict[str, str]
    files: dict[str, str]  # the hash of each of the user's that it read, beside the method's code
    broken_rules: list[str]
    retrained: list[int]  # the newest source at each of a stream's updates
    predictions: Any  # they are kept beside the record, not in it


class Arguments(TypedDict, total=False):
    """The options that name a user's files."""

    methods: str
    datasets: list[str]
    protocol: str
    backbone: str
    in_python: bool


class Recipe(TypedDict):
    """What the fits of a row are made from, and what describes them."""

    board: dict[str, Any]
    method: str
    variant: str
    retrain: NotRequired[str]
    # Each of the board's windows, with the version or hash of the data that it uses.
    windows: dict[str, str]
    dates: NotRequired[dict[str, str]]  # likewise a hash of its rows' dates, for a user's data
    dataset_version: str | None
    lead_metric: NotRequired[str]
    generated: bool
    worst_case: WorstCase
    code: str
    continuation: NotRequired[str]  # as `code`, with the method's `continue_fit`
    former_code: NotRequired[dict[str, str]]  # a release's hashes of that same code, to these
    parts: list[str]
    revisions: dict[str, int]
    settings: Settings
    files: NotRequired[dict[str, str]]
    shipped: bool
    trials: NotRequired[Count]
    tuned: NotRequired[Settings]
    tuned_with: NotRequired[Settings]
    citation: str
    caveat: NotRequired[str]
    labelled_sources: NotRequired[str]
    arguments: NotRequired[Arguments]
    origins: NotRequired[dict[str, str]]  # of the files among the arguments
    finished: str


class Record(Recipe, Outcome):
    """One fit: what was asked for, and its outcome."""

    seed: Count
    window: int
    ages: NotRequired[dict[str, int]]  # the model's at each target, by position, in `age_unit`
    age_unit: NotRequired[str]
    carried_over_from: NotRequired[dict[str, Any]]
    budget_rows: Count
    # Only of a timing, which has no scores: when its `time` began, or "" if `run` added it.
    timed: NotRequired[str]


def entry_key(recipe: Recipe) -> EntryKey:
    board = Board(**recipe["board"])
    return EntryKey(board, recipe["method"], recipe["variant"], recipe.get("retrain", ""))


def code_terms(made: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a record or a search that say which code made it."""
    return {name: made[name] for name in ("code", "parts", "revisions")}


def fit_terms(recipe: Recipe, window: int) -> tuple:
    """All that decides the fits of a row in one window, but for seeds and the user's files."""
    retrain = recipe.get("retrain", "")
    return (
        *(recipe["code"], recipe["parts"], recipe["revisions"], recipe["settings"]),
        *(retrain, recipe.get("continuation", "") if retrain else ""),
        *(window, recipe["windows"].get(str(window))),
    )


def fit_key(recipe: Recipe, seed: int, window: int) -> str:
    """A hash of a fit's content. It leaves out the names of a user's files."""
    board = Board(**recipe["board"])._replace(n_windows=None)
    if recipe["dataset_version"] is None:
        board = board._replace(dataset="")
    dates = recipe.get("dates", {}).get(str(window))
    content = json.dumps([board, fit_terms(recipe, window), dates, seed], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:24]


def lead_metric(record: Mapping[str, Any]) -> str:
    """That of its board, which also tells the problem."""
    return record.get("lead_metric", "accuracy")


def validation_score(record: Mapping[str, Any]) -> float | None:
    return record.get("validation_rmse", record.get("validation_accuracy"))


def changed_settings(record: Recipe) -> Settings:
    """What `--set` made of a variant."""
    variant = f" {record['variant']}"
    return {name: value for name, value in record["settings"].items() if f" {name}=" in variant}


def timestamp() -> str:
    """The present moment, in a form that sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def was_disturbed(fit: Record) -> bool:
    """Whether its times are rough. An edit that changes no score is often made to change them."""
    shared = fit["cost"].get("rough", False) if "cost" in fit else fit.get("busy", True)
    return shared or "carried_over_from" in fit


def machine_key(environment: Mapping[str, str]) -> str:
    """A hash of all that two costs must share to be compared."""
    names = "device", "processor", "machine", "python", "torch", "tdgbench"
    return hashlib.sha256(repr([*map(environment.get, names)]).encode()).hexdigest()[:8]


def machine_name(fit: Record) -> str:
    """For readers and file names. Every fit computes on one thread."""
    own = defaultdict(str, fit["environment"])
    words = ["" if own["device"] == "cpu" else own["device"], own["processor"], own["machine"]]
    words += ["1 thread python", own["python"].rpartition(".")[0], "torch", own["torch"]]
    words.append("bfloat16" if fit["board"]["backbone"].endswith("+bfloat16") else "float32")
    plain = re.sub(r"\((r|tm)\)", "", " ".join(words).lower())
    return re.sub(r"[^a-z0-9.]+", "-", plain).strip("-.")


def same_hardware(first: dict[str, str], second: dict[str, str]) -> bool:
    """Whether two environments agree in all that could move a time or a score's last digits."""
    return all(first[key] == second[key] for key in first.keys() & second.keys() - {"tdgbench"})

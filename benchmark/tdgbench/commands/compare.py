"""`compare`: whether one method or variant beats another. It trains and writes nothing."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from tdgbench.core.arguments import Names, normal_name, recorded_names
from tdgbench.core.errors import UsageError
from tdgbench.core.retraining import EVERY_PERIOD, NEVER, ON_DRIFT
from tdgbench.plugins.datasets import recorded_datasets
from tdgbench.plugins.metrics import find_metric
from tdgbench.ranking.boards import in_order
from tdgbench.ranking.entries import Entry, build_entry
from tdgbench.ranking.own_metric import ledger_for
from tdgbench.ranking.pairs import overall, shared
from tdgbench.reports.pairs import pairs_frame, pairs_sections
from tdgbench.reports.styles import TERMINAL
from tdgbench.store.ledger import Ledger
from tdgbench.store.names import FileNames
from tdgbench.store.records import RecordStore
from tdgbench.store.shipped import layer_under

Name = tuple[str, str]  # a method and a variant
_WITH_POLICY = re.compile(rf"(.+?)\s+({NEVER}|{ON_DRIFT}|every:\d+)")


def compare(
    first: str | Path | type,
    second: str | Path | type,
    datasets: Names | None = None,
    *,
    metric: str | None = None,
    results: str | Path = "results",
    baselines: bool = True,
    show: bool = False,
) -> pd.DataFrame:
    """Return `first` less `second`, with its interval and p, on each board that they share.

    Each is a method, or a variant as the boards name it: `"airl alpha=0"`. A stream's policy, if it
    is not `every:1`, comes last: `"erm never"`. The package's rows stand in where the folder has
    none. The last lines are `overall`: there `difference` is the skill of `first` against `second`.
    """
    metric, store = find_metric(metric), RecordStore(results)
    shipped = layer_under(store) if baselines else None
    if not shipped:
        store.require_records()
    # A checkout's predictions are of data that the user's metric was not written for.
    ledgers = [Ledger.of(shipped)] if shipped else []
    ledgers.append(ledger_for(store, metric))
    keys = {key for ledger in ledgers for key in ledger.entries}
    specs, policies = zip(*map(_with_policy, (first, second)), strict=True)
    files = FileNames(store)
    names = [_recorded(each, {key[1:3] for key in keys}, files) for each in specs]
    if names[0] == names[1] and policies[0] & policies[1]:
        raise UsageError(f"{first} and {second} are the same row. Name two.")
    wanted = recorded_datasets(
        files.recorded("datasets", datasets), {key.board.dataset for key in keys}, "--datasets"
    )

    def entries(name: Name, retrain: set[str]) -> list[Entry]:
        found = {
            key.board: entry
            for ledger in ledgers
            for key in ledger.entries
            if key[1:3] == name and key.retrain in retrain and key.board.dataset in wanted
            if (entry := build_entry(ledger, key, metric)).ood_avg
        }
        return [found[board] for board in sorted(found, key=in_order)]

    if not (pairs := shared(*map(entries, names, policies))):
        raise UsageError(
            f"{first} and {second} have a current score on no board in common. `run` both on one "
            "data set, with the same options."
        )
    totals = list(overall(pairs))
    if show:
        print("\n\n".join(pairs_sections(pairs, totals, TERMINAL)))
    return pairs_frame(pairs, totals)


def _with_policy(given: str | Path | type) -> tuple[str | Path | type, set[str]]:
    """The rest of a row's name, and the values that its `retrain` may have."""
    parts = _WITH_POLICY.fullmatch(given) if isinstance(given, str) else None
    return (parts[1], {parts[2]}) if parts else (given, {"", EVERY_PERIOD})


def _recorded(given: str | Path | type, on_record: Collection[Name], files: FileNames) -> Name:
    """A variant may also be spelt as for `--set`: `airl.alpha=0`."""
    parts = re.fullmatch(r"(.+?)[\s:.]+([\w-]+=.*)", given) if isinstance(given, str) else None
    spec, variant = parts.groups() if parts else (given, "")
    method, *others = recorded_names(
        files.recorded("methods", [spec]), {name for name, _ in on_record}, "method", "compare"
    )
    if others:
        raise UsageError(f"compare takes one method on each side, not {spec}.")
    variants = sorted(own for name, own in on_record if name == method)
    for own in variants:
        if _settings(own) == _settings(variant):
            return method, own
    listed = ", ".join(repr(f"{method} {own}".strip()) for own in variants)
    raise UsageError(f"There are no records of {given}. `run` it, or choose from: {listed}.")


def _settings(variant: str) -> dict[str, float | str]:
    def value(text: str) -> float | str:
        try:
            return float(text)
        except ValueError:
            return text.lower()

    pairs = re.findall(r"([\w-]+)=([^\s,]*)", variant)
    return {normal_name(name): value(text) for name, text in pairs}

"""One hardware's table of times, as in table 8 of the AIRL paper."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import median

import pandas as pd

from tdgbench.records.currency import is_outdated, shipped_fingerprints
from tdgbench.records.schema import Board
from tdgbench.records.timings import Timing
from tdgbench.reports import cells
from tdgbench.reports.styles import Style

_TASK = [*(name for name in Board._fields if name != "track"), "window"]
_MEDIANS = ["fit_seconds", "warm_up_seconds", "latency_ms", "predicted_rows_per_second"]
_MEDIANS += ["peak_memory_mb", "parameters", "validation_accuracy"]
COLUMNS = [
    *(*_TASK, "method", "variant", "device", "status", "repeats"),
    *("fit_seconds", "fit_seconds_min", "fit_seconds_max", "ratio_to_erm", "rows_per_second"),
    *(*_MEDIANS[1:], "busy", "paper_seconds", "reason"),
]
# Each printed column's title and format.
_SHOWN = {
    "fit_seconds": ("s/fit", "{:.2f}"),
    "spread": ("least to most", "{}"),
    "ratio_to_erm": ("vs ERM", "{:.2f}"),
    "rows_per_second": ("rows/s", "{:,.0f}"),
    "latency_ms": ("predict 1 row, ms", "{:.2f}"),
    "predicted_rows_per_second": ("predict, rows/s", "{:,.0f}"),
    "peak_memory_mb": ("peak MB", "{:,.0f}"),
    "parameters": ("parameters", "{:,.0f}"),
    "warm_up_seconds": ("warm-up, s", "{:.2f}"),
    "validation_accuracy": ("validation", "{:.1f}"),
    "paper_seconds": ("paper's s/fit", "{:.0f}"),
}
_PAPER = "The paper's times are from its table 8: its own code and budget, on an RTX A4000."
_BUSY = "* Other work kept the machine busy during a repeat."


def timing_frame(timings: list[Timing]) -> pd.DataFrame:
    """Each method's newest run on each task, with its ratio to ERM in that same run."""
    runs: dict[tuple, dict[str, list[Timing]]] = defaultdict(lambda: defaultdict(list))
    for timing in timings:
        task = *(timing["board"][name] for name in _TASK[:-1]), timing["window"]
        runs[task, timing["method"], timing["variant"]][timing["run"]].append(timing)
    current = shipped_fingerprints(method for _, method, _ in runs)
    lines = []
    for (task, method, variant), own in sorted(runs.items(), key=lambda item: repr(item[0])):
        run = max(own)
        line = dict(zip(_TASK, task, strict=True)) | _summary(own[run])
        line |= {"method": method, "variant": variant}
        if is_outdated(own[run][0], current):
            line |= {"status": "stale", "reason": "its code has changed since it was timed"}
        # ERM with the settings most like this row's.
        bases = {
            key[2]: each[run]
            for key, each in runs.items()
            if key[:2] == (task, "erm") and run in each
        }
        nearest = min(
            sorted(bases), key=lambda base: len({*base.split()} ^ {*variant.split()}), default=""
        )
        erm = _summary(bases[nearest]).get("fit_seconds") if bases else None
        if erm and "fit_seconds" in line:
            line["ratio_to_erm"] = line["fit_seconds"] / erm
        if not line["cut"]:
            line["paper_seconds"] = _paper_seconds().get((line["dataset"], method))
        lines.append(line)
    whole = dict.fromkeys(["horizon", "history", "parameters"], "Int64")
    return pd.DataFrame(lines, columns=COLUMNS).astype(whole | {"paper_seconds": "float64"})


def _summary(repeats: list[Timing]) -> dict:
    line = {"device": repeats[0]["environment"]["device"], "repeats": len(repeats), "reason": ""}
    if unmeasured := [timing for timing in repeats if timing["status"] != "ok"]:
        return line | {name: unmeasured[0][name] for name in ("status", "reason")}
    line |= {
        name: median(t[name] for t in repeats) for name in _MEDIANS if repeats[0][name] is not None
    }
    seconds, rows = [timing["fit_seconds"] for timing in repeats], repeats[0]["rows_drawn"]
    return line | {
        "status": "ok",
        "fit_seconds_min": min(seconds),
        "fit_seconds_max": max(seconds),
        "rows_per_second": round(rows / line["fit_seconds"]) if rows else None,
        "busy": any(timing["busy"] for timing in repeats),
    }


@cache
def _paper_seconds() -> dict[tuple[str, str], float]:
    with Path(__file__).with_name("published_times.csv").open(encoding="utf-8") as file:
        return {(r["dataset"], r["method"]): float(r["seconds"]) for r in csv.DictReader(file)}


def timing_sections(frame: pd.DataFrame, style: Style) -> list[str]:
    """A table for each task, from the quickest method to the slowest."""
    return [_section(rows, style) for _, rows in frame.groupby(_TASK, dropna=False, sort=False)]


def _section(rows: pd.DataFrame, style: Style) -> str:
    ordered = rows.sort_values("fit_seconds", kind="stable").astype(object)
    lines = ordered.where(ordered.notna(), None).to_dict("records")
    for line in lines:
        line["name"] = f"{line['method']} {line['variant']}".strip()
        if line["repeats"] > 1 and line["status"] == "ok":
            line["spread"] = f"{line['fit_seconds_min']:.2f} to {line['fit_seconds_max']:.2f}"
    timed = [line for line in lines if line["status"] == "ok"]
    shown = [name for name in _SHOWN if any(line.get(name) is not None for line in timed)]
    table = [
        [
            line["name"] + " *" * line["busy"],
            *("" if line.get(n) is None else _SHOWN[n][1].format(line[n]) for n in shown),
        ]
        for line in timed
    ]
    untimed = defaultdict(list)
    for line in lines:
        if line["status"] != "ok":
            untimed[f"{line['status'].replace('-', ' ')}: {line['reason']}"].append(line["name"])
    notes = [f"{', '.join(names)}: {why}" for why, names in untimed.items()]
    notes += [_BUSY] * any(line["busy"] for line in timed) + [_PAPER] * ("paper_seconds" in shown)
    board = Board(*(lines[0][name] for name in _TASK[:-1]), track="")  # type: ignore[misc]
    title = f"{cells.data_name(board)}, window {lines[0]['window']}: {cells.terms(board, '')}"
    header = ["method", *(_SHOWN[name][0] for name in shown)]
    return style.section(title, [style.table(header, table)] if timed else [], notes)

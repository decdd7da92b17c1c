"""Each board in full."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import fmean

from tdgbench.core.messages import counted
from tdgbench.records.metrics import METRICS, mean
from tdgbench.records.schema import Board
from tdgbench.reports import cells
from tdgbench.reports.inference import ALPHA
from tdgbench.reports.published import Theirs
from tdgbench.reports.ranking import contenders
from tdgbench.reports.rows import Row
from tdgbench.reports.styles import Named, OnRequest, Style

IMBALANCED = 0.75  # the share of the largest class from which accuracy is a poor guide
FEW_TARGET_ROWS = 400  # below this, sampling alone can move an accuracy by 2.5 points


def board_section(board: Board, rows: list[Row], style: Style) -> str:
    """A board's ranked rows, the others apart, and what a reader should know of them."""
    ranked = [row for row in rows if not (row.key.variant or row.reference)]
    unranked = {
        "for reference (not ranked)": [r for r in rows if r.reference and not r.key.variant],
        "variant (not ranked)": [row for row in rows if row.key.variant],
    }
    theirs = Theirs(board, rows[0].metric)
    columns = _columns(rows, ranked, theirs)

    def line(row: Row) -> list[str]:
        name = Named(cells.name(row) + cells.marks(row), [row.key])
        if row.status != "complete":
            return [name, cells.status(row), *[""] * (len(columns) - 1)]
        return [name, *(text_of(row) for text_of in columns.values())]

    lines = [[str(row.rank or ""), *line(row)] for row in ranked]
    tables = [style.table(["rank", "method", *columns], lines)] if ranked else []
    for title, others in unranked.items():
        if others:
            tables.append(style.table([title, *columns], list(map(line, others))))
    notes = [*cells.legend(rows), *theirs.notes]
    if len(rivals := contenders(ranked)) > 2 and all(row.near_best for row in rivals):
        notes.append("No method can be told from the best: more targets or seeds would be needed.")
    if len(rivals) > 1 and any(cells.name(row) == "erm" and not row.ood_avg for row in rows):
        notes.append("ERM has no score here, so no row can be marked as beating it.")
    if caveat := max((row.timing_caveat for row in rows), key=len):
        notes.append(f"* These times come from {caveat}. To compare methods, use: tdgbench time")
    notes += [*_reasons(rows), *_findings(rows), *_data_notes(rows)]
    return style.section(cells.board_title(board, rows[0].metric), tables, notes)


def _columns(rows: list[Row], rivals: list[Row], theirs: Theirs) -> dict[str, Callable[[Row], str]]:
    """Each column's title, and its text for a complete row."""

    def published(row: Row, title: str) -> str:
        return "" if row.key.variant else theirs.cell(row.key.method, title)

    columns: dict[str, Callable[[Row], str]] = {}
    for title, measure in cells.headline(rows).items():
        columns[title] = partial(cells.cell, measure=measure, rivals=rivals)
        if measure is cells.average and any(row.interval for row in rows):
            columns[f"{1 - ALPHA:.0%} interval"] = cells.interval
        if theirs:
            columns[OnRequest(f"paper's {title}")] = partial(published, title=title)
    columns["ID_Avg"] = partial(cells.cell, measure=lambda row: row.id_avg)
    columns["seeds"] = lambda row: str(row.seeds)
    if any(row.trials for row in rows):
        columns["trials"] = lambda row: str(row.trials)
    columns["s/fit"] = lambda row: cells.number(row.train_seconds) + " *" * bool(row.timing_caveat)
    return columns


def windows_section(rows: list[Row], style: Style) -> str:
    """The scores of single windows, for a run of only some."""
    lines = []
    for row in rows:
        for window in sorted({fit["window"] for fit in row.fits}):
            fits = [fit for fit in row.fits if fit["window"] == window]
            values = [
                mean(METRICS[row.metric](target) for fit in fits for target in fit["targets"]),
                mean(fit["in_distribution"][row.metric] for fit in fits),
                mean(fit["validation_accuracy"] for fit in fits),
                mean(fit["train_seconds"] for fit in fits),
            ]
            lines.append([cells.name(row), str(window), *map(cells.number, values), str(len(fits))])
    header = ["method", "window", "OOD_Avg", "ID_Avg", "validation accuracy", "s/fit", "seeds"]
    return style.section("Single windows (not ranked)", [style.table(header, lines)])


def _reasons(rows: list[Row]) -> list[str]:
    names = defaultdict(list)
    for row in rows:
        if row.reason:
            names[f"{cells.status(row)}: {row.reason}"].append(cells.name(row))
    return [f"{', '.join(affected)}: {reason}" for reason, affected in names.items()]


def _findings(rows: list[Row]) -> list[str]:
    """What a method noted as `found`, in its last window with its first seed."""
    fits = ((row, max(row.fits, key=lambda fit: fit["window"])) for row in rows if row.fits)
    return [
        f"{cells.name(row)} found, in window {fit['window']}: {fit['notes']['found']}"
        for row, fit in fits
        if "found" in fit.get("notes", {})
    ]


def _data_notes(rows: list[Row]) -> list[str]:
    row = next((row for row in rows if row.status == "complete"), None)
    if row is None:
        return []
    notes = [
        f"Target rows with {what} that their window's training rows lack: "
        f"{counted(count, 'row')} over all windows."
        for what, count in sorted(row.unseen.items())
    ]
    targets = [target for fit in row.fits for target in fit["targets"]]
    largest = fmean([max(target["support"]) / sum(target["support"]) for target in targets])
    if row.metric == "accuracy" and largest >= IMBALANCED:
        notes.append(
            f"Accuracy is a poor guide here: a target's largest class holds {largest:.0%} of its "
            "rows. Rank with --metric balanced-accuracy, macro-f1 or auc."
        )
    scored = sum({target["position"]: sum(target["support"]) for target in targets}.values())
    if scored < FEW_TARGET_ROWS:
        notes.append(
            f"Scored on only {counted(scored, 'target row')}: an accuracy has a standard error of "
            f"up to {50 / scored**0.5:.0f} points, whatever the seeds say."
        )
    return notes

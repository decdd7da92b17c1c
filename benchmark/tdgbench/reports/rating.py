"""The tables of the overall rating."""

from collections.abc import Sequence

from tdgbench.core.messages import counted
from tdgbench.core.method import SOURCES_ONLY
from tdgbench.plugins.datasets import suites
from tdgbench.ranking.costs import pooled
from tdgbench.ranking.entries import Entry
from tdgbench.ranking.inference import ALPHA
from tdgbench.ranking.marks import SEEDS_OF_ERM
from tdgbench.ranking.rating import (
    BEST_SETS,
    LARGEST_RATIO,
    SETS_FOR_INTERVAL,
    Rating,
    Standing,
    rule_breakers,
)
from tdgbench.ranking.scopes import ALL, CHOSEN, DEV
from tdgbench.reports import cells, costs, legend
from tdgbench.reports.published import Theirs, papers_datasets
from tdgbench.reports.styles import Bold, LeastFirst, Named, OnRequest, Style

_WITHOUT_BEST = f"without best {BEST_SETS}"
UNCLIPPED = (
    f"One set adds a skill of at most {100 - 100 / LARGEST_RATIO:.0f}, and at least "
    f"{100 - 100 * LARGEST_RATIO:.0f}. Unclipped is the skill without that limit."
)
_OF_COLUMNS = {
    "skill": "Skill is the share of ERM's error, in %, that a method removes on a typical set.",
    "beyond level": "Beyond level is the skill once all know each target's mean or class shares.",
    _WITHOUT_BEST: f"Without best {BEST_SETS} is the skill without the sets that favour it most.",
    "unclipped": UNCLIPPED,
}
_MOST_SCORES = 5  # data sets that get a column each


def rating_section(rating: Rating, style: Style) -> str:
    if not rating.standings:
        return style.section(f"No rating yet: {rating.name}", [], _gaps(rating))
    names = [
        Named(own.name + legend.marks(own) + legend.remarks([own]), [e.key for e in own.rows])
        for own in rating.standings
    ]
    columns = [*skill_columns(rating).items()]
    columns.insert(1, ("method", [*names]))
    scored = [entry for own in rating.standings for entry in own.rows if shows_scores(rating)]
    of_scores = _add_scores(rating, columns) if scored else []
    header, texts = zip(*columns, strict=True)
    table = style.table(header, list(zip(*texts, strict=True)))
    return style.section(title(rating), [table], [*notes(rating, scored), *of_scores])


def skill_columns(rating: Rating, marked: bool = False) -> dict[str, list[str]]:
    """By title: the rank, and each figure that some method has. A skill may be `marked`."""
    timed = any(pooled(own.rows)[0] for own in rating.standings)

    def line(own: Standing) -> dict[str, str]:
        skill = cells.number(own.skill) + (legend.marks(own) if marked else "")
        is_whole = len(own.rows) == len(rating.boards)
        return {
            "skill": Bold(skill) if own.rank == 1 and not own.provisional else skill,
            f"{1 - ALPHA:.0%} interval": cells.skill_interval(own.interval),
            "beyond level": skill_text(own.skill_beyond_level),
            _WITHOUT_BEST: skill_text(own.without_best_sets),
            "unclipped": skill_text(own.unclipped),
            "sets won": "" if own.name == "erm" else f"{own.wins}/{len(own.rows)}",
            "worst set": f"{own.worst:.1f}",
            costs.TITLE: costs.text(*pooled(own.rows)) if timed else "",
            "scored on": "" if is_whole else f"{len(own.rows)} of {len(rating.boards)} sets",
        }

    lines = list(map(line, rating.standings))
    columns = {title: [line[title] for line in lines] for title in lines[0]}
    ranks = [str(own.rank or "") for own in rating.standings]
    return {LeastFirst("rank"): ranks, **{name: own for name, own in columns.items() if any(own)}}


def notes(rating: Rating, scored: Sequence[Entry], for_paper: bool = False) -> list[str]:
    """`scored` are the rows whose scores and marks are shown beside it."""
    standings, titles = rating.standings, skill_columns(rating)
    found = [note for title, note in _OF_COLUMNS.items() if title in titles]
    found += [*legend.mark_notes([*standings, *scored]), *legend.rating_surprises(rating)]
    found += legend.remark_notes(standings, for_paper)
    found += costs.rating_notes([entry for own in standings for entry in own.rows])
    if not all(own.rank or own.variant for own in standings):
        found.append(
            "A rank and marks need a score on every set, but for up to a quarter that are declined."
        )
    if any(own.variant for own in standings):
        found.append("A variant is its method with the settings named. It gets no rank or mark.")
    found += cells.held_back([(own.name, own.place, own.rank) for own in standings])
    return [
        *found,
        *sorted(set(map(legend.broken_rule, rule_breakers(rating.boards)))),
        *_gaps(rating),
    ]


def title(rating: Rating) -> str:
    if rating.suite == CHOSEN:
        sets = f"just these {len(rating.boards)} data sets"
        words = [board.dataset for board in rating.boards]
        words += ["development windows"] if rating.protocol == DEV else []
    else:
        sets = counted(len(rating.boards), "data set")
        words = [f"{rating.name} (version {rating.version})" if rating.version else rating.name]
    words += [word for word in (rating.task, rating.track) if word not in (ALL, SOURCES_ONLY)]
    if rating.metric:
        everywhere = all(e.metric == rating.metric for own in rating.boards.values() for e in own)
        words.append(f"by {rating.metric}" + ("" if everywhere else " where it applies"))
    return f"Rating on {sets}: {', '.join(words)}"


def shows_scores(rating: Rating) -> bool:
    return rating.task == ALL and len(rating.boards) <= _MOST_SCORES


def skill_text(skill: float | None) -> str:
    if skill is None:
        return ""
    return f"{skill:z.1f}" if skill > -1e4 else f"{skill:.0e}"  # unclipped, it has no floor


def _add_scores(rating: Rating, columns: list[tuple[str, list[str]]]) -> list[str]:
    """A column for each data set. Returns their notes."""
    names, found = [own.name for own in rating.standings], []
    for board, entries in rating.boards.items():
        plain = [entry for entry in entries if not entry.key.variant]
        texts = {
            cells.name(e): cells.cell(e, cells.average, plain, legend.marks(e)) for e in entries
        }
        columns.append((board.dataset, [texts.get(name, "not run") for name in names]))
        if entries and (theirs := Theirs(board, entries[0].metric)):
            columns.append((OnRequest("paper"), list(map(theirs.cell, names))))
            found += theirs.notes
        if rating.version and len(rating.boards) < SETS_FOR_INTERVAL:
            ends = {cells.name(entry): cells.interval(entry) for entry in entries}
            columns.append((f"{board.dataset} interval", [ends.get(name, "") for name in names]))
    absent = [name for name in papers_datasets("eval-d") if name in rating.not_run]
    columns += [(name, ["not run"] * len(names)) for name in absent]
    return [
        *dict.fromkeys(found),
        "A data set's column holds OOD_Avg, with the marks of its board.",
    ]


def _gaps(rating: Rating) -> list[str]:
    """What keeps data sets out of it."""
    notes, suite = [], {each.name for each in suites().get(rating.suite, [])}
    if lacking := rating.without_erm:
        options = rating.suite if set(lacking) == suite else ",".join(lacking)
        options += f" --protocol {DEV}" if rating.protocol == DEV else ""
        options += f" --seeds {SEEDS_OF_ERM}" if suite else ""
        notes.append(
            f"Skill is measured against ERM, which has no score on {counted(len(lacking), 'set')}. "
            f"With your results folder, run: tdgbench run --methods erm --datasets {options}"
        )
    if absent := [name for name in rating.not_run if name in suite]:
        notes.append(f"Only part of the suite: nothing was run on {', '.join(absent)}.")
    return notes

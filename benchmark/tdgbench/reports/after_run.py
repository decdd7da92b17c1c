"""What `run` prints: the boards that it touched or, if they are many, just their rating."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from tdgbench.core.messages import counted
from tdgbench.plugins.datasets import suites
from tdgbench.ranking.entries import Boards
from tdgbench.ranking.rating import Rating
from tdgbench.ranking.scopes import ALL
from tdgbench.ranking.standings import Standings
from tdgbench.ranking.tracks import side_by_side
from tdgbench.reports import cells
from tdgbench.reports.rating import rating_section
from tdgbench.reports.styles import TERMINAL
from tdgbench.reports.tables import board_section, windows_section
from tdgbench.store.schema import Board, EntryKey

MOST_BOARDS = 4  # of a suite, unless they are all of it
TOP = 8  # of a rating's methods


def run_summary(
    standings: Standings, planned: set[EntryKey], by_window: bool, folder: Path | None
) -> str:
    """`folder` holds the reports, unless the run keeps none."""
    ratings = _ratings_of(planned, standings.ratings)
    summed_up = _summed_up(planned, ratings) if folder and not by_window else set()
    in_full = {key for key in planned if key.board not in summed_up}
    sections = []
    for board, entries in side_by_side(standings.shown).items():
        if not any(entry.key in in_full for entry in entries):
            continue
        sections.append(board_section(board, entries, TERMINAL, seconds=True))
        if by_window:
            sections.append(windows_section([e for e in entries if e.key in planned], TERMINAL))
    rows = {("erm", ""), *(key[1:3] for key in planned), *((key.method, "") for key in planned)}
    sections += [_shortened(rating, rows) for rating in reversed(ratings)]
    if folder and summed_up:
        sections.append(_left_out(planned - in_full, standings.own, folder))
    return "\n\n".join(sections)


def _ratings_of(planned: set[EntryKey], ratings: list[Rating]) -> list[Rating]:
    """The table of a whole suite, and that of a part only for a method with no rank in it."""
    boards, methods = {key.board for key in planned}, {key.method for key in planned}
    found = []
    ranked: set[tuple[str, Board]] = set()
    for rating in ratings:
        if len(_covered(boards, rating)) > 1:
            own = {each.method for each in rating.standings if each.rank} & methods
            places = {(method, board) for method in own for board in rating.boards}
            if (rating.task == ALL and not rating.suite.endswith("-new")) or places - ranked:
                found.append(rating)
                ranked |= places
    return found


def _covered(boards: set[Board], rating: Rating) -> set[Board]:
    """Those that are in it, or would be if ERM had a score there."""
    own = (b for b in boards if (b.protocol, b.track) == (rating.protocol, rating.track))
    return {b for b in own if b in rating.boards or b.dataset in rating.without_erm}


def _summed_up(planned: set[EntryKey], ratings: list[Rating]) -> set[Board]:
    found: set[Board] = set()
    for rating in ratings:
        boards, suite = _covered({key.board for key in planned}, rating), suites().get(rating.suite)
        if suite and (len(boards) > MOST_BOARDS or len(boards) >= len(suite)):
            found |= boards
    return found


def _shortened(rating: Rating, rows: Collection[tuple[str, str]]) -> str:
    kept = [
        own
        for place, own in enumerate(rating.with_variants().standings)
        if (place < TOP and own.rank) or (own.method, own.variant) in rows
    ]
    section = rating_section(rating._replace(standings=kept), TERMINAL)
    if hidden := len(rating.standings) - sum(not own.variant for own in kept):
        section += "\n" + TERMINAL.notes([f"Not shown: {counted(hidden, 'other method')}."])
    return section


def _left_out(keys: set[EntryKey], boards: Boards, folder: Path) -> str:
    """What the rating does not tell of these rows, and where their boards are."""
    entries = [entry for own in boards.values() for entry in own if entry.key in keys]
    unscored = Counter((cells.name(e), cells.status(e), e.reason) for e in entries if e.reason)
    lines = [
        f"{name} on {counted(count, 'set')}: {status}: {reason}"
        for (name, status, reason), count in unscored.items()
    ]
    lines.append(f"Each set's board is in {folder / 'index.html'} and {folder / 'leaderboard.md'}.")
    return "\n".join(map(TERMINAL.text, lines))

"""Write the top of the real suite's rating into the README: `make reports`."""

import re
from pathlib import Path

from tdgbench.core.method import SOURCES_ONLY
from tdgbench.ranking.rating import Standing
from tdgbench.ranking.scopes import ALL
from tdgbench.ranking.standings import Standings, read_standings
from tdgbench.reports.styles import MARKDOWN
from tdgbench.store.shipped import shipped_store

PAGE = Path(__file__).parents[1] / "README.md"
TOP = 5
_BLOCK = re.compile(r"(?<=<!-- top -->\n).*(?=<!-- end of top -->)", re.DOTALL)


def line(own: Standing) -> list[str]:
    name = f"{own.method} ↑" if own.beats_erm else own.method
    if own.method == "erm":
        return [str(own.rank), name, "0", "the reference"]
    low, high = own.interval
    return [str(own.rank), name, f"{own.skill:.1f}", f"{low:.1f} to {high:.1f}"]


def table(standings: Standings) -> str:
    """The first methods, and ERM."""
    (rating,) = (
        r for r in standings.ratings if (r.name, r.task, r.track) == ("real", ALL, SOURCES_ONLY)
    )
    ranked = [own for own in rating.standings if own.rank]
    shown = [own for place, own in enumerate(ranked) if place < TOP or own.method == "erm"]
    header = [f"rank of {len(ranked)}", "method", "skill", "95% interval"]
    return MARKDOWN.table(header, list(map(line, shown)))


def page(standings: Standings) -> str:
    return _BLOCK.sub(lambda _: f"\n{table(standings)}\n\n", PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(read_standings(shipped_store())), encoding="utf-8")

"""How the web page describes ratings, data sets and methods. It runs no method's code."""

import ast
from collections import defaultdict
from contextlib import suppress
from itertools import chain

from tdgbench.plugins.datasets import shipped_datasets
from tdgbench.plugins.folders import name_of, plugin_files, root_of
from tdgbench.ranking.entries import Boards, newest
from tdgbench.ranking.rating import Rating
from tdgbench.ranking.scopes import ALL, suite_of
from tdgbench.ranking.standings import Standings
from tdgbench.reports.page_views import rating_name
from tdgbench.reports.references import reference_of
from tdgbench.store.schema import Record

# By suite, in the page's order: its name there, and what its sets are.
_SUITES = {
    "real": ("real suite", "real tables and texts with dates"),
    "real-new": ("new real sets", "the real sets on which no method here was designed"),
    "real-dev": ("real suite, development", "the early periods of the real suite"),
    "images": ("images", "real images with dates"),
    "streams": ("classic streams", "older real data from the study of data streams"),
    "generated": ("generated sets", "data made to drift in a known way"),
}


def ratings(found: list[Rating]) -> list[dict]:
    described = {}
    for rating in found:
        suite, kind = _SUITES.get(rating.name, (rating.name, "several data sets"))
        task = "" if rating.task == ALL else f", {rating.task}"
        version = f" (version {rating.version} of the suite)" if rating.version else ""
        described[rating_name(rating)] = {
            "name": rating_name(rating),
            "label": f"Rating: {suite}{task}",
            "group": "ratings over several sets",
            "summary": f"One figure for each method, over {kind}{version}",
        }
    return list(described.values())


def datasets(boards: Boards) -> list[dict]:
    """A user's own come first, and have only a name."""
    shipped, described = shipped_datasets()[0], []
    names = dict.fromkeys(board.dataset for board in boards)
    places = {suite: at for at, suite in enumerate(_SUITES)}
    for dataset in sorted(shipped.values(), key=lambda d: places.get(suite_of(d), len(places))):
        if dataset.name in names:
            group, _ = _SUITES.get(suite_of(dataset), (dataset.suite, ""))
            own = ("name", "summary", "credit", "licence", "url", "suite")
            described.append({"group": group} | {each: getattr(dataset, each) for each in own})
    users = [{"name": name, "group": "your data"} for name in names if name not in shipped]
    return users + described


def methods(standings: Standings) -> list[dict]:
    """Each one's paper and, of those that ship, the description. A row needs no score for it."""
    rated = (entries for rating in standings.ratings for entries in rating.boards.values())
    records: dict[str, list[Record]] = defaultdict(list)
    for entry in chain(*standings.shown.values(), *rated):
        fits = (entry.as_last_run or entry).fits
        records[entry.key.method] += [entry.stopped_by] if entry.stopped_by else fits
    described: dict[str, dict] = {}
    for name, own in records.items():
        paper = reference_of(name, newest(own) if own else None)
        described[name] = {"name": name, **paper._asdict(), "url": paper.link}
    for path in plugin_files("methods"):
        if name_of(path) in described:
            with suppress(OSError, SyntaxError, ValueError):  # its rows say that it is stale
                about = paragraphs(path.read_text("utf-8"))
                described[name_of(path)] |= {"file": root_of(path).name, "about": about}
    return list(described.values())


def paragraphs(code: str) -> list[str]:
    """Of the docstring of a file's last class, which is its method."""
    classes = [node for node in ast.parse(code).body if isinstance(node, ast.ClassDef)]
    text = (ast.get_docstring(classes[-1]) if classes else None) or ""
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph]

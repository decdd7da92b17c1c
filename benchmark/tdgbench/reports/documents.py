"""The whole leaderboard as a Markdown page, and as a LaTeX document."""

from tdgbench.ranking.entries import Boards
from tdgbench.ranking.rating import Rating
from tdgbench.ranking.standings import Standings
from tdgbench.ranking.tracks import side_by_side
from tdgbench.reports.paper import as_markdown, tables
from tdgbench.reports.rating import rating_section, shows_scores
from tdgbench.reports.styles import MARKDOWN, TEX_PAGES, Style
from tdgbench.reports.tables import board_section

_INTRODUCTION = """\
Scores are the mean over seeds, with the sample standard deviation in brackets. They are
percentages, but for brier, log-loss, rmse and mae. The best of a column is in bold."""
_TEX_START = r"""\documentclass{article}
\usepackage[a4paper, landscape, margin=15mm]{geometry}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage{booktabs,longtable}
\setlength{\LTleft}{0pt}
% A letter that pdfLaTeX lacks is set as a question mark.
\makeatletter\def\UTFviii@undefined@err#1{?}\makeatother
\begin{document}
\section*{Leaderboard}\small"""


def markdown_page(standings: Standings) -> str:
    shown, ratings = side_by_side(standings.shown), standings.ratings
    overviews = [own for own in tables(standings) if not (own.rating and shows_scores(own.rating))]
    chapters = {
        "Overall": _overall(ratings, MARKDOWN),
        "Overview": as_markdown(overviews),
        "Boards": _boards(shown, MARKDOWN),
    }
    origin = "`tdgbench leaderboard` makes this page from the records beside it."
    parts = [part for title, own in chapters.items() if own for part in (f"## {title}", *own)]
    return page("# Leaderboard", f"{_INTRODUCTION} {origin}", *parts)


def tex_document(standings: Standings) -> str:
    shown = side_by_side(standings.shown)
    sections = [*_overall(standings.ratings, TEX_PAGES), *_boards(shown, TEX_PAGES)]
    # Braces in a user's text are escaped, so only the tables' own ends are replaced.
    breakable = (section.replace("{tabular}", "{longtable}") for section in sections)
    return page(_TEX_START, _INTRODUCTION, *breakable, r"\end{document}")


def page(*parts: str) -> str:
    return "\n\n".join(parts) + "\n"


def _overall(ratings: list[Rating], style: Style) -> list[str]:
    return [rating_section(rating, style) for rating in ratings]


def _boards(boards: Boards, style: Style) -> list[str]:
    return [board_section(board, entries, style) for board, entries in boards.items()]

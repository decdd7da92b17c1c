"""The tables of `compare`."""

from collections.abc import Sequence

import pandas as pd

from tdgbench.core.metrics import METRICS
from tdgbench.ranking.inference import ALPHA
from tdgbench.ranking.pairs import FINEST_P, Lead, Overall, Pair
from tdgbench.reports import cells
from tdgbench.reports.rating import UNCLIPPED, skill_text
from tdgbench.reports.styles import Style
from tdgbench.store.schema import BOARD_TYPES, Board

_OF_A_LEAD = ["difference", "low", "high", "p", "better"]
_ON_BOARDS = [
    "The interval and p are about new seeds and other such periods, and need two seeds each.",
    "p is two-sided, with no correction for the number of lines.",
]
_UNEVEN = "uneven tuning: the two had different numbers of trials there."
_OVERALL = (
    "Skill is the share of {1}'s error that {0} removes, on a typical set. Its interval needs "
    "four sets. Its p allows for a rare bad set, and so asks for more than the interval does."
)


def pairs_frame(pairs: Sequence[Pair], totals: Sequence[Overall]) -> pd.DataFrame:
    names = list(map(cells.name, pairs[0]))

    def figures(lead: Lead) -> dict[str, object]:
        values = lead.size, *(lead.interval or (None, None)), lead.p, _better(lead, names)
        return dict(zip(_OF_A_LEAD, values, strict=True))

    lines = [
        pair.board._asdict()
        | dict(zip(["metric", "first", "second"], [pair.first.metric, *pair.means], strict=True))
        | figures(pair.lead)
        for pair in pairs
    ]
    lines += [
        {"dataset": "overall", "metric": "skill", **total._asdict(), **figures(total.lead)}
        for total in totals
    ]
    columns = [*Board._fields, "metric", "first", "second", *_OF_A_LEAD, "suite", "sets", "wins"]
    whole = BOARD_TYPES | dict.fromkeys(["gap", "sets", "wins"], "Int64")
    return pd.DataFrame(lines, columns=columns).astype(whole | dict.fromkeys(_OF_A_LEAD[:4], float))


def pairs_sections(pairs: Sequence[Pair], totals: Sequence[Overall], style: Style) -> list[str]:
    names = list(map(cells.name, pairs[0]))
    doubt = [f"{1 - ALPHA:.0%} interval", "p", "better"]

    def texts(lead: Lead, metric: str, like: float) -> list[str]:
        return [
            METRICS[metric].text(lead.size, like),
            cells.between(lead.interval, metric, like) if lead.interval else "",
            _p_text(lead.p),
            _better(lead, names),
        ]

    uneven = [pair.first.trials != pair.second.trials for pair in pairs]
    on_boards = [
        [
            cells.data_name(pair.board) + (" (uneven tuning)" if marked else ""),
            cells.terms(pair.board._replace(track=""), ""),
            pair.first.metric,
            *map(METRICS[pair.first.metric].text, pair.means),
            *texts(pair.lead, pair.first.metric, max(pair.means)),
        ]
        for pair, marked in zip(pairs, uneven, strict=True)
    ]
    # A skill is spelt as any percentage is.
    overall = [
        [suite, f"{protocol}, {budget} budget", f"{wins}/{sets}", *texts(lead, "accuracy", 0)]
        for suite, protocol, budget, sets, wins, lead, _ in totals
    ]
    header = ["data sets", "boards", "sets won", "skill", *doubt]
    notes = [_OVERALL.format(*names)]
    if any(total.unclipped is not None for total in totals):
        header.append("unclipped")
        notes.append(UNCLIPPED)
        for line, total in zip(overall, totals, strict=True):
            line.append(skill_text(total.unclipped))
    table = style.table(["data set", "board", "metric", *names, "difference", *doubt], on_boards)
    of_boards = [*_ON_BOARDS, _UNEVEN] if any(uneven) else _ON_BOARDS
    return [
        style.section(" against ".join(names), [table], of_boards),
        style.section("Overall", [style.table(header, overall)], notes),
    ]


def _p_text(p: float | None) -> str:
    if p is None:
        return ""
    return f"{p:.2g}" if p > FINEST_P else f"≤{FINEST_P}"


def _better(lead: Lead, names: Sequence[str]) -> str:
    return "" if lead.winner is None else names[lead.winner]

"""The sentences above a table on the web page: who leads, and how sure that is."""

from collections.abc import Sequence

from tdgbench.core.messages import counted
from tdgbench.core.metrics import METRICS
from tdgbench.core.retraining import EVERY_PERIOD
from tdgbench.ranking.inference import ALPHA
from tdgbench.ranking.rating import SETS_FOR_MARKS, Standing
from tdgbench.reports import cells
from tdgbench.reports.legend import Row, listed, name_of


def verdict(rows: Sequence[Row], sets: int = 0) -> str:
    """Of a board's rows, or of a rating's over so many `sets`."""
    if not (ranked := [row for row in rows if row.rank]):
        return "No method has a rank here yet. The notes say what is missing."
    first, *others = ranked
    name, score = name_of(first), _score(first)
    if first.provisional:
        sentences = [f"{name} is first for now, with {score}, but every ranked row is provisional."]
    elif not others:
        sentences = [f"{name} is the only ranked method here, with {score}."]
    else:
        leads = "shares first place" if others[0].rank == first.rank else "leads"
        sentences = [f"{name} {leads}, with {score}.", _doubt(first, others, sets)]
        if provisional := sum(row.provisional for row in others):
            sentences.append(f"Not tested against it: {counted(provisional, 'provisional row')}.")
    entries = first.rows if isinstance(first, Standing) else [first]
    sentences += sorted({f"A caveat on {name}: {e.caveat}" for e in entries if e.caveat})
    return " ".join(sentences)


def _score(row: Row) -> str:
    if isinstance(row, Standing):
        score = f"a skill of {cells.number(row.skill)}"
        interval = cells.skill_interval(row.interval)
    else:
        assert row.ood_avg
        score = f"{row.metric} {METRICS[row.metric].text(row.ood_avg.mean)}"
        interval = cells.interval(row)
    return f"{score} ({1 - ALPHA:.0%} interval {interval})" if interval else score


def _doubt(first: Row, others: Sequence[Row], sets: int) -> str:
    where = f"On these {sets} sets" if sets else "On these periods"
    if not first.near_best:
        lacking = "sets" if 0 < sets < SETS_FOR_MARKS else "seeds or full rows"
        return f"There are too few {lacking} to say whether that is chance."
    if not (tied := [row for row in others if row.near_best]):
        return f"{where} its lead over the next row is more than chance."
    doubt = f"{where} it has not been shown to beat {listed(tied)}."
    if {"erm", f"erm {EVERY_PERIOD}"} & set(map(name_of, tied)):
        return f"{doubt} ERM is among them."
    return f"{doubt} It does beat ERM." if first.beats_erm else doubt

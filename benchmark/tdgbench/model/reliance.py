"""How much a fitted model leans on each column of a table: permutation importance."""

from typing import Any

import numpy as np

from tdgbench.core.protocol import Window
from tdgbench.data.encoding import FrameEncoding, TableEncoding
from tdgbench.data.sequence import DomainSequence
from tdgbench.drift.samples import some
from tdgbench.model.evaluate import scored_rows
from tdgbench.model.job import Job
from tdgbench.model.model import Model
from tdgbench.model.outcomes import with_outcome

_ROWS, _CELLS = 4_000, 2_000_000  # the most that are predicted in one trial
# A wide table's columns are shuffled in groups, and the groups that matter most are then halved.
_GROUPS, _HALVINGS = 48, 40


@with_outcome
def reliance_job(job: Job, sequence: DomainSequence) -> list[tuple[str, float]]:
    with Model.prepared(job, sequence) as model:
        model.fit()
        model.calibrate()
        return list(reliance(model, sequence, job.window).items())


def reliance(model: Model, sequence: DomainSequence, window: Window) -> dict[str, float]:
    """For each column, from the greatest down: how far shuffling it moves the predictions.

    That is a mean square, as a share of the label's variance. For a calibrated model it is also the
    rise in squared error, but it is far steadier, as where a class is rare. The rows are of the
    window's targets, which the model must not have learnt from. Arrays and images give no columns.
    """
    if not (places := _places(model.encoding)):
        return {}
    _, domains, scored = zip(*scored_rows(sequence, window), strict=True)
    rows = some(np.concatenate(scored), min(_ROWS, _CELLS // len(places)))
    time = domains[len(domains) // 2].time  # one for all, so that a trial is one call
    dates = None if sequence.dates is None else sequence.dates[rows]
    x, order = model.inputs(sequence.inputs.take(rows)), some(np.arange(len(rows)), len(rows))
    model, y = model.adapted(sequence.inputs, rows, time, sequence.dates), sequence.labels
    variance = 1 - np.square(np.bincount(y) / len(y)).sum() if sequence.classes else y.var()

    def predicted(shuffled: tuple[str, ...]) -> np.ndarray:
        trial = _shuffled(x, [at for name in shuffled for at in places[name]], order)
        return model.decoded(model.outputs(trial, time, dates))

    def move(group: tuple[str, ...]) -> float:
        return float(np.square(predicted(group) - as_it_is).sum() / len(rows) / (variance or 1))

    names, as_it_is = tuple(places), predicted(())
    moves = {group: move(group) for start in range(_GROUPS) if (group := names[start::_GROUPS])}
    for _ in range(_HALVINGS):
        if mixed := [group for group in moves if len(group) > 1 and moves[group]]:
            del moves[group := max(mixed, key=moves.__getitem__)]
            moves |= {half: move(half) for half in (group[::2], group[1::2])}
    shared = {name: size / len(group) for group, size in moves.items() for name in group}
    return dict(sorted(shared.items(), key=lambda pair: -pair[1]))


def _places(encoding: Any) -> dict[str, list]:
    """Where each column is among the encoded inputs, so that a text is encoded only once."""
    if isinstance(encoding, FrameEncoding):
        return {name: [name] for name in encoding.columns}
    places, start = {}, 0
    for name, coder in encoding.coders.items() if isinstance(encoding, TableEncoding) else ():
        places[name] = list(range(start, start := start + coder.width))
    return places


def _shuffled(x: Any, places: list, order: np.ndarray) -> Any:
    if hasattr(x, "columns"):
        copy = x.copy()
        for name in places:
            copy[name] = x[name].array.take(order)
    else:
        copy = x.clone()
        copy[:, places] = x[:, places][order]
    return copy

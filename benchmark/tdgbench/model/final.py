"""The model that a user keeps: fitted on all rows, with what the replay of its past shows."""

from dataclasses import replace

import numpy as np

from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted, say
from tdgbench.core.metrics import METRICS, is_imbalanced
from tdgbench.core.problem import Classification
from tdgbench.data.late_labels import as_fitted
from tdgbench.data.rare_values import LEAST_ROWS
from tdgbench.data.sequence import DomainSequence
from tdgbench.drift.samples import some
from tdgbench.model import labelling
from tdgbench.model.expectation import Expected, Margins
from tdgbench.model.job import Job
from tdgbench.model.manifest import Manifest, Training
from tdgbench.model.monitoring import score
from tdgbench.model.profile import profiled
from tdgbench.model.replay import Replay, replay
from tdgbench.model.thresholds import with_rare_class_found
from tdgbench.model.user_model import UserModel, for_a_user
from tdgbench.plugins.loading import loaded

_PROFILED_ROWS, _PROFILED_IN_A_PERIOD = 50_000, 100


def final_model(job: Job, sequence: DomainSequence, training: Training) -> UserModel:
    job, sequence = without_rare_classes(job, sequence)
    with for_a_user(job):
        model = _fitted_on_all_rows(job, sequence)
        past = replay(job, sequence, model.problem, training.gap)
    model = _with_profile(model.changed(training=training), job, sequence, past)
    if isinstance(model.problem, Classification):
        model = with_rare_class_found(model, sequence.labels, past, training.threshold)
    else:
        least = labelling.spelt_labels(sequence.labels, model.problem, sequence.layout).min()
        # A zero may not come back exactly from a logarithm.
        model = model.changed(never_negative=bool(least > -1e-12))
        model = model.changed(margins=past and Margins.of(past.labels, past.predicted))
    if not past:
        say("No period could be held out, so the model has no intervals and no expected score.")
        return model
    return model.changed(
        temperature=past.temperature,
        adapted_temperature=past.temperature,
        expected=_expected(model.manifest, sequence, past),
    )


def without_rare_classes(job: Job, sequence: DomainSequence) -> tuple[Job, DomainSequence]:
    """A model spells out each class that it learns, and a rare one may point to a person."""
    if not (sequence.layout and sequence.classes):
        return job, sequence
    is_common = np.bincount(sequence.labels) >= LEAST_ROWS
    if (kept := is_common[sequence.labels.astype(int)]).all():
        return job, sequence
    if is_common.sum() < 2:
        raise UsageError(f"A model needs two classes of at least {LEAST_ROWS} rows each.")
    say(
        f"Left out {counted(int((~kept).sum()), 'row')} whose class has under {LEAST_ROWS} rows. "
        "The model never predicts such a class."
    )
    domains = [domain.with_only(kept) for domain in sequence.domains]
    sources = tuple(at for at in job.window.sources if len(domains[at - 1].train))
    window = replace(job.window, sources=sources)
    return replace(job, window=window), sequence.replaced(domains=domains)


def _expected(manifest: Manifest, sequence: DomainSequence, past: Replay) -> dict[str, Expected]:
    """Where one class prevails AUC leads. It is blind to shares that drift, so accuracy stays."""
    labels, names = past.labels, ["accuracy" if sequence.classes else "mae"]
    if sequence.classes and is_imbalanced(sequence.labels):
        names.insert(0, "auc")
    elif sequence.layout:
        labels = sequence.layout.in_own_units(labels)
    scores = {
        name: score(labels[past.period == name], past.predicted[past.period == name], manifest)
        for name in dict.fromkeys(past.period.tolist())
    }
    return {name: own for name in names if (own := Expected.of(METRICS[name], scores))}


def _fitted_on_all_rows(job: Job, sequence: DomainSequence) -> UserModel:
    """The validation rows train too, unless the method cannot do without them."""
    domains = [
        replace(each, train=np.union1d(each.train, each.validation), validation=each.train[:0])
        for each in sequence.domains
    ]
    whole = sequence.replaced(domains=domains)
    if not _is_plain_estimator(job):
        with UserModel.prepared(job, sequence) as model:
            model.fit()
            has_validated = any("validation" in vars(each) for each in model.sources or ())
        if hasattr(model.method, "fit_all_rows"):
            with UserModel.prepared(job, whole, model) as again:
                again.method.fit_all_rows(again.sources)  # type: ignore[attr-defined]
            return again
        if has_validated:
            return model
    with UserModel.prepared(job, whole) as model:
        model.fit()
    return model


def _is_plain_estimator(job: Job) -> bool:
    """Such a method is known to read no validation rows, which saves a fit."""
    with loaded(job.code) as method:
        is_ours = job.code.shipped or hasattr(method, "_prototype")
        return is_ours and method.fit.__module__ == "tdgbench.parts.scikit_learn"


def _with_profile(
    model: UserModel, job: Job, sequence: DomainSequence, past: Replay | None
) -> UserModel:
    known, window = as_fitted(sequence, job.window)
    sources = known.at(window.sources)
    rows, layout = np.concatenate([each.rows for each in sources]), sequence.layout
    if layout:
        size = max(_PROFILED_ROWS // len(sources), _PROFILED_IN_A_PERIOD)
        periods = [sequence.inputs.take(some(each.rows, size)) for each in sources]
        layout = profiled(layout, periods, past.reliance if past else {})
    newest = None if sequence.dates is None else str(sequence.dates[rows].max().astype("M8[h]"))
    return model.changed(layout=layout, rows=len(rows), last_hour=newest)

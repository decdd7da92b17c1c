"""Plans a single fit, for the commands that train in their own process."""

from dataclasses import replace

from tdgbench.core.arguments import require_at_least
from tdgbench.core.errors import UsageError
from tdgbench.core.messages import say
from tdgbench.core.protocol import Window
from tdgbench.plugins.methods import MethodSpecs
from tdgbench.runs.loading import Loaded, one_method
from tdgbench.runs.options import Experiment
from tdgbench.runs.plan import PlannedEntry, PlannedFit
from tdgbench.runs.setup import make_setup
from tdgbench.runs.tuning.chosen import nearest_tuned, tuned_settings
from tdgbench.runs.variants import Overrides, variants
from tdgbench.runs.workers import Workers
from tdgbench.store.names import FileNames
from tdgbench.store.records import RecordStore


def plan_one_fit(
    spec: MethodSpecs,
    loaded: Loaded,
    experiment: Experiment,
    overrides: Overrides | None,
    seed: int,
    device: str,
    store: RecordStore,
    windows: list[int] | None = None,
    retrain: str | None = None,
) -> tuple[PlannedFit, str]:
    """The fit of the first of a board's `windows`, or else one on all the rows; and its device."""
    require_at_least(0, seed=seed)
    experiment = experiment.checked()
    with Workers(1, device, None, debug=True) as here:
        method, device = one_method(spec, here, FileNames(store)), here.own_device
    changes, *others = variants([method], overrides or {})[method.name]
    if others:
        raise UsageError("For one model, --set takes one value for each setting.")
    if windows is not None:
        (setup,) = loaded.setups(replace(experiment, windows=windows), None, device)
        window, tuned = setup.select(windows)[0], tuned_settings(store, setup, method)
    else:
        loaded.say_notices()
        sequence, last = loaded.sequence.without_test_rows(), len(loaded.sequence)
        sources = tuple(range(1, last + 1))[-(experiment.history or last) :]
        window = Window(last, sources, targets=())
        setup = make_setup(loaded.dataset, sequence, experiment, device, window)
        tuned = nearest_tuned(store, loaded, setup.experiment, method, device)
    policy, *more = setup.policies(retrain)
    if more:
        raise UsageError("For one model, --retrain takes one policy.")
    entry = PlannedEntry(setup, method, changes, tuned, retrain=policy)
    if entry.refusal:
        raise UsageError(f"{method.name} does not apply: {entry.refusal['reason']}.")
    if kept := [f"{name}={value}" for name, value in tuned.settings.items() if name not in changes]:
        say(f"Using the tuned settings of {method.name}: {', '.join(kept)}.")
    elif tuned.trials and not tuned.settings:
        say(f"Using the default settings of {method.name}, which were the best when it was tuned.")
    return PlannedFit(entry, window, seed), device

"""A benchmark for learning under drift over time.

The names exported here are the public interface. They load on first use, so that reports and
`--help` never import torch.
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from tdgbench.commands.advise import advise as advise
    from tdgbench.commands.check import check as check
    from tdgbench.commands.compare import compare as compare
    from tdgbench.commands.explain import explain as explain
    from tdgbench.commands.inspection import download as download
    from tdgbench.commands.inspection import inspect as inspect
    from tdgbench.commands.inspection import load_dataset as load_dataset
    from tdgbench.commands.leaderboard import leaderboard as leaderboard
    from tdgbench.commands.listing import list_datasets as list_datasets
    from tdgbench.commands.listing import list_methods as list_methods
    from tdgbench.commands.listing import list_protocols as list_protocols
    from tdgbench.commands.merge import merge as merge
    from tdgbench.commands.models import fit as fit
    from tdgbench.commands.models import load as load
    from tdgbench.commands.models import predict as predict
    from tdgbench.commands.monitor import monitor as monitor
    from tdgbench.commands.new import new as new
    from tdgbench.commands.plot import plot as plot
    from tdgbench.commands.predictions import predictions as predictions
    from tdgbench.commands.prune import prune as prune
    from tdgbench.commands.run import run as run
    from tdgbench.commands.submit import submit as submit
    from tdgbench.commands.timing import time as time
    from tdgbench.commands.tune import tune as tune
    from tdgbench.commands.verify import verify as verify
    from tdgbench.core.errors import Interrupted as Interrupted
    from tdgbench.core.errors import NotApplicable as NotApplicable
    from tdgbench.core.errors import UsageError as UsageError
    from tdgbench.core.method import Method as Method
    from tdgbench.core.protocol import Protocol as Protocol
    from tdgbench.core.protocol import Window as Window
    from tdgbench.core.settings import Choice as Choice
    from tdgbench.core.settings import LogUniform as LogUniform
    from tdgbench.core.settings import Uniform as Uniform
    from tdgbench.core.sources import Domain as Domain
    from tdgbench.core.sources import Sources as Sources
    from tdgbench.data.dataset import Dataset as Dataset
    from tdgbench.data.sequence import DomainSequence as DomainSequence
    from tdgbench.parts.scikit_learn import ScikitLearnMethod as ScikitLearnMethod
    from tdgbench.training.batch import Batch as Batch
    from tdgbench.training.networks import Backbone as Backbone
    from tdgbench.training.neural import NeuralMethod as NeuralMethod

# The module of each, from the imports above.
_HOMES = {
    node.names[0].name: str(node.module).removeprefix("tdgbench.")
    for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
    if isinstance(node, ast.ImportFrom) and str(node.module).startswith("tdgbench.")
}
__all__ = sorted(_HOMES)

# In a checkout the plug-in folders lie in the repository root; a wheel has them in the package.
_checkout = Path(__file__).resolve().parents[2]
if (_checkout / "run_benchmark.py").is_file():
    __path__.append(str(_checkout))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tdgbench' has no attribute {name!r}")
    return getattr(import_module(f"tdgbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Method files, and runs of them, as a user would make."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[2]

LATEST_MAJORITY = '''\
import torch
from tdgbench import Method


class LatestMajority(Method):
    """Predict the newest source domain's most frequent class."""

    def fit(self, sources):
        self.counts = torch.bincount(sources[-1].y, minlength=sources.n_classes)

    def predict(self, x, time):
        return self.counts.float().expand(len(x), -1)
'''


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


def method_file(path, fit="pass", predict="return torch.zeros(len(x), self.n)", body=""):
    """A plain method with one line in each of its functions and in its class body."""
    return write(
        path,
        f"""\
        import os, sys, time as clock
        import numpy as np
        import torch
        from tdgbench import Method, NotApplicable

        class Mine(Method):
            {body}
            def fit(self, sources):
                self.n = sources.n_classes
                {fit}

            def predict(self, x, time):
                {predict}
        """,
    )


def program(name):
    """The path of a program. Without it a test is skipped, except in CI."""
    return shutil.which(name) or (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"no {name}"
    )


def cli(*arguments, cwd):
    command = [sys.executable, str(ROOT / "run_benchmark.py"), *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)

"""How `hindcast` stands against its rivals and its controls, from the records. It fits nothing.

    python hindcast_figures.py RESULTS

A figure whose records are missing is left out. Each one says over how many sets it is taken.
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from tdgbench.core.metrics import METRICS
from tdgbench.plugins.datasets import shipped_datasets
from tdgbench.ranking.scopes import main_boards
from tdgbench.ranking.standings import read_standings
from tdgbench.store.records import RecordStore

CONTROL_FILE, DRIFTS_FILE = "studies/hindcast-control.jsonl", "studies/hindcast-drifts.jsonl"
RIVALS = ["erm", "lightgbm", "lightgbm-time", "tfidf-linear"]
RANDOM, SEEDS = "hindcast rehearsal=random", "seeds of lightgbm-time"


def entries_by_dataset(standings) -> dict[str, dict]:
    """Those with a score, by their method and variant."""
    return {
        board.dataset: {
            f"{each.key.method} {each.key.variant}".strip(): each for each in own if each.ood_avg
        }
        for board, own in main_boards(standings.own).items()
    }


def suite_entries(results: Path) -> dict[tuple[str, str], dict]:
    """By task and data set, where `hindcast` has been run."""
    datasets = shipped_datasets()[0]
    return {
        (datasets[name].task, name): entries
        for name, entries in entries_by_dataset(standings_of(results)).items()
        if datasets[name].suite == "real" and "hindcast" in entries
    }


def standings_of(results: Path):
    return read_standings(RecordStore(results), baselines=False)


def errors_of(suite: dict, control_file: Path) -> pd.DataFrame:
    control = pd.read_json(control_file, lines=True) if control_file.exists() else []
    errors = {}
    for (task, name), entries in suite.items():
        scores = {method: entry.ood_avg.mean for method, entry in entries.items()}
        n_windows = len(entries["hindcast"].by_seed[0])
        if len(control) and len(own := control[control["dataset"] == name]) == n_windows:
            scores[SEEDS] = own["score"].mean()
        metric = METRICS[entries["hindcast"].metric]
        errors[task, name] = {method: metric.error(score) for method, score in scores.items()}
    table = pd.DataFrame(errors).T.sort_index()
    return table.reindex(columns=["hindcast", *RIVALS, SEEDS, RANDOM])


def print_suite(suite: dict, control_file: Path) -> None:
    errors = errors_of(suite, control_file)
    own = errors.pop("hindcast")
    logs = -np.log(errors.assign(**{"best rival": errors[RIVALS].min(axis=1)}).div(own, axis=0))
    print("The percentage of each one's error that hindcast removes:\n")
    print((100 * (1 - np.exp(logs.droplevel(0)))).round(1).to_markdown(), "\n")
    is_text = logs.index.get_level_values(0) == "text"
    for group, part in (("tables", logs[~is_text]), ("texts", logs[is_text])):
        for other, ratios in part.dropna(axis=1, how="all").items():
            typical, worst = 100 * (1 - np.exp([ratios.mean(), ratios.max()]))
            print(
                f"On {ratios.count()} {group}, against {other}: {typical:.1f}% less error, "
                f"ahead on {(ratios < 0).sum()}, {worst:+.1f}% at worst."
            )
    seconds = [
        [fmean(fit["train_seconds"] for fit in entries[m].fits) for m in ("hindcast", RIVALS[2])]
        for entries in suite.values()
        if RIVALS[2] in entries
    ]
    if seconds:
        own, trees = np.mean(seconds, 0)
        print(
            f"On {len(seconds)} sets a fit took {own:.1f} s by the records' clock, "
            f"{own / trees:.1f} times lightgbm-time's."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    results = parser.parse_args().results
    if suite := suite_entries(results):
        print_suite(suite, results / CONTROL_FILE)
    standings = standings_of(results)
    for rating in standings.ratings:
        for own in rating.standings:
            if own.method == "hindcast" and own.rank:
                ranked = sum(bool(each.rank) for each in rating.standings)
                title = f"{rating.suite} {rating.task}".strip()
                print(f"Rating, {title}: rank {own.rank} of {ranked}, skill {own.skill:.1f}.")
    for name, entries in entries_by_dataset(standings).items():
        if name.startswith("circle") and {"hindcast", "forecast"} <= entries.keys():
            own, other = (entries[method].ood_avg.mean for method in ("hindcast", "forecast"))
            print(f"{name}: {own:.1f}, against forecast's {other:.1f}.")
    if (results / DRIFTS_FILE).exists():
        from hindcast_drifts import summary  # it loads torch

        print(f"\n{summary(results / DRIFTS_FILE).to_markdown()}")


if __name__ == "__main__":
    main()

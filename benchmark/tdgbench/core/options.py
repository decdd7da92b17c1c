"""The options, by their Python names. Each is a flag of every command whose function takes it."""

from pathlib import Path
from typing import Any, NamedTuple


class Option(NamedTuple):
    """The command line reads its text as a `kind`. A list or a dictionary adds up when repeated."""

    kind: Any
    placeholder: str
    help: str
    flag: str = ""  # where it is not the name


OPTIONS = {
    "methods": Option(list[str], "NAMES", "Names, paths of method files, or `all`, with commas."),
    "datasets": Option(list[str], "NAMES", "Names, `real`, `images` or your paths, with commas."),
    "method": Option(str, "METHOD", "One method: a name, or the path of its file.", "--methods"),
    "dataset": Option(
        list[str], "DATASET", "One data set: a name, or your data's path.", "--datasets"
    ),
    "first": Option(str, "A", "A method, or a variant as in 'airl alpha=0'."),
    "second": Option(str, "B", "The method or variant to compare it with."),
    "name": Option(str, "NAME", "The new method's name, or the path of its file."),
    "folders": Option(list[Path], "FOLDERS", "Results folders, which are left as they are."),
    # The terms of a fit.
    "protocol": Option(
        str, "NAME", "`eval-d`, `eval-s`, `dev`, `stream`, `leave-one-out`, `gradual`, or FILE.py."
    ),
    "horizon": Option(int, "K", "Target domains in a window; usually 5 for eval-d."),
    "history": Option(int, "L", "Keep only the last L source domains."),
    "gap": Option(int, "G", "Skip G domains between the sources and the targets."),
    "retrain": Option(
        list[str],
        "POLICIES",
        "When a stream's model learns: `never`, `on-drift`, or every:N periods; by default "
        "`every:1`. Each gets a row.",
    ),
    "recut": Option(list[int], "T,T", "Keep the last domain, and recut the rest, for T in all."),
    "windows": Option(
        list[int | str],
        "N,N",
        "Only these windows, by their last source; or `all`, where a board has three.",
    ),
    "window": Option(int, "N", "The window to fit, by its last source."),
    "seeds": Option(int, "N", "Use seeds 0 to N-1."),
    "seed": Option(int, "N", "The seed of the fit."),
    "budget": Option(str, "NAME", "`smoke`, `standard` or `paper`."),
    "backbone": Option(
        str,
        "NAME",
        "The shared network: `mlp`, `table`, `wide-mlp`, `cnn`, `strided-cnn`, `resnet18`, "
        "`pretrained`, or FILE.py; by default the paper's.",
    ),
    "precision": Option(str, "NAME", "`float32`, or `bfloat16` in the encoder."),
    "settings": Option(
        dict, "NAME=VALUES", "Override a setting: lr=0.01, or airl.alpha=0,0.1,1.", "--set"
    ),
    # Where and how it runs.
    "results": Option(Path, "DIR", "The folder of records and reports."),
    "data_dir": Option(Path, "DIR", "The data folder; by default TDGBENCH_DATA, or your cache."),
    "jobs": Option(int, "N", "Worker processes; usually one for each core, or GPU."),
    "device": Option(str, "NAME", "`auto`, `cpu`, `cuda` or cuda:N."),
    "timeout": Option(float, "SECONDS", "The time limit for one fit."),
    "cluster": Option(str, "ADDRESS", "A Dask scheduler: tcp://HOST:PORT."),
    "shard": Option(str, "I/N", "Only slice I of N, counted from 0."),
    "dry_run": Option(bool, "", "Only show what would be done."),
    "debug": Option(
        bool, "", "Fit in this process, so that breakpoint() and tracebacks work. Store nothing."
    ),
    # What is reported.
    "metric": Option(
        str,
        "NAME",
        "Rank by `accuracy`, `balanced-accuracy`, `macro-f1`, `auc`, `log-loss`, `brier`, "
        "`average-precision`, `calibration-error`, `rmse`, `mae` or FILE.py, not a board's own.",
    ),
    "baselines": Option(bool, "", "Show the package's rows on the boards you ran."),
    "format": Option(
        str, "NAME", "Print sets by methods as `tex`, `md` or `wide-csv`; or each row as `csv`."
    ),
    "variants": Option(bool, "", "In a table of sets by methods, also the rows made with --set."),
    "bibtex": Option(bool, "", "Print only BibTeX, for the package's rows too."),
    "figures": Option(
        list[str],
        "NAMES",
        "With commas. From the records, and by default: `cost`, `level`, `pareto`, `age`, "
        "`heat-map`, `gap`, `horizon`. By training: `boundaries`, `curves`, `pca`, `distance`, "
        "`drift`, `domains`, `look-back`.",
    ),
    # Those of one or two commands.
    "trials": Option(
        int, "N", "Trials for each method; by default 8, and on the real suite only where needed."
    ),
    "repeats": Option(int, "N", "How often each fit is timed."),
    "missing": Option(bool, "", "Only the rows whose cost is rough or missing."),
    "input": Option(Path, "FILE", "The new rows, with the table's columns."),
    "output": Option(Path, "FILE", "The file to write."),
    "overwrite": Option(bool, "", "Replace a file that tdgbench did not write."),
    "model": Option(Path, "FILE", "A model saved by `fit`."),
    "like": Option(
        Path,
        "FILE",
        "Read the table, and train, as this model was. --datasets may be several files.",
    ),
    "trust": Option(bool, "", "Run the code in a --model whose method is not an installed one."),
    "threshold": Option(
        float, "P", "With two classes, predict the rarer one from this probability on."
    ),
    "sample": Option(int, "N", "Rerun N fits; without --methods, 10."),
    "carry_over": Option(bool, "", "Make stale records current if reruns match."),
    "old_code": Option(
        str, "WHERE", "What made the stale records: a git revision, a checkout or a method's file."
    ),
    "headroom": Option(bool, "", "Also measure what a plain model would gain from seeing ahead."),
    "submission": Option(bool, "", "Also what the published leaderboard asks for."),
    # The fields of `DataOptions`.
    "time_column": Option(
        str, "COLUMN", "Your table's column of dates or other times; or `year,month`."
    ),
    "label_column": Option(str, "COLUMN", "Your table's column of classes or numbers to predict."),
    "task": Option(
        str, "NAME", "`classification` or `regression`; by default, as the label looks."
    ),
    "label_transform": Option(str, "NAME", "`log`: fit and score the label's logarithm."),
    "period": Option(str, "NAME", "One domain a `day`, `week`, `month`, `quarter` or `year`."),
    "domains": Option(int, "N", "Instead, N domains of about equal rows."),
    "drop_columns": Option(list[str], "COLUMNS", "Leave out identifiers and leaks, with commas."),
    "keep_columns": Option(
        list[str], "COLUMNS", "Use these as they stand, though they look like identifiers or leaks."
    ),
    "skip_bad_rows": Option(
        bool, "", "Leave out rows with too many or too few cells, or an unreadable label."
    ),
    "categorical_columns": Option(list[str], "COLUMNS", "Columns of numeric codes, with commas."),
    "text_columns": Option(list[str], "COLUMNS", "Columns of free text, with commas."),
    "text_encoder": Option(
        str, "NAME", "Read text with a pretrained sentence encoder: `default`, a name or a folder."
    ),
    "date_features": Option(
        list[str], "NAMES", "Add each row's `hour`, `weekday` or `month` as columns, with commas."
    ),
    "missing_values": Option(
        list[str],
        "VALUES",
        "What means missing besides an empty cell, in place of NA and the like.",
    ),
    "exact_columns": Option(list[str], "COLUMNS", "Codes or classes in which 2 is not 2.0."),
    "group_column": Option(str, "COLUMN", "Keep rows with equal values on one side of each split."),
    "known_column": Option(str, "COLUMN", "When each label became known; no fit sees it earlier."),
    "date_format": Option(str, "FORMAT", "Such as %d/%m/%Y; or `unix`, `unix-ms` or `excel`."),
    "decimal": Option(str, "MARK", "The decimal mark, `.` or `,` where the numbers leave it open."),
    "encoding": Option(str, "NAME", "For a text file not in UTF-8, as in `cp1252` or `utf-16`."),
    "sheet": Option(str, "NAME", "The workbook's sheet, where several hold such a table."),
    "image_size": Option(int, "PIXELS", "The side to which a folder's images are scaled."),
}


def flag(name: str) -> str:
    """An option as the command line spells it."""
    return OPTIONS[name].flag or f"--{name.replace('_', '-')}"

"""Results folders of made-up records, and the tables in their reports."""

import re

from tdgbench.records.store import RecordStore


def saved(folder, records):
    RecordStore(folder).append(*records)
    return folder


def cells(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]

"""Print the rates of wrong verdicts that run.py has saved: report.py FOLDER."""

import math
import os
import sys
from collections import Counter
from pathlib import Path

from items import DATASETS, HALVES, read_rows
from tools import TOOLS

Z = 1.959964


def rate(count: int, total: int) -> str:
    """Format a share with its 95% Wilson interval."""
    centre = (count + Z**2 / 2) / (total + Z**2)
    reach = Z * math.sqrt(count * (total - count) / total + Z**2 / 4) / (total + Z**2)
    return f"{count}/{total}, {count / total:.0%} ({max(0, centre - reach):.0%} to {centre + reach:.0%})"


def against(ours: set[str], theirs: set[str]) -> str:
    """Compare two sets of missed items by McNemar's exact test, two-sided."""
    only_ours, only_theirs = len(ours - theirs), len(theirs - ours)
    n = only_ours + only_theirs
    tail = sum(math.comb(n, k) for k in range(min(only_ours, only_theirs) + 1))
    return f"{only_ours} : {only_theirs}, p = {min(1, 2 * tail / 2**n):.2g}"


def table(labels: dict[str, str], files: dict[str, Path]) -> None:
    """Print a row for each tool, over the items that all of them have judged."""
    results = {tool: {row["id"]: row for row in read_rows(path)} for tool, path in files.items()}
    ids = set.intersection(*(set(rows) for rows in results.values()))
    if not ids:
        return
    missed = {tool: {i for i in ids if rows[i]["verdict"] != labels[i]} for tool, rows in results.items()}
    classes = Counter(sorted(labels[i] for i in ids))
    print("| Judge | Missed | How | Only gavel missed : only this one |\n|---|---|---|---|")
    for tool, rows in results.items():
        verdicts = Counter(sorted(rows[i]["verdict"] for i in missed[tool]))
        how = ", ".join(f"{n} {'false ' * (v in classes)}{v}" for v, n in verdicts.items())
        paired = against(missed["gavel"], missed[tool]) if tool != "gavel" and "gavel" in missed else ""
        print(f"| {tool} | {rate(len(missed[tool]), len(ids))} | {how} | {paired} |")
        if orders := [rows[i]["orders_right"] for i in ids if "orders_right" in rows[i]]:
            for name, right in zip(("as labelled", "swapped"), zip(*orders, strict=True), strict=True):
                print(f"| {tool}, asked once, {name} | {rate(right.count(False), len(ids))} | | |")
    print(f"| always the commoner label | {rate(len(ids) - max(classes.values()), len(ids))} | | |")


def main(out: str) -> None:
    """Print a table for each dataset and half."""
    for dataset, read in DATASETS.items():
        labels = {row["id"]: row["label"] for row in read(Path(os.environ["GAVEL_PUBLIC_DATA"]))}
        for half in HALVES:
            paths = {tool: Path(out, dataset, f"{half}-{tool}.jsonl") for tool in TOOLS}
            if files := {tool: path for tool, path in paths.items() if path.exists()}:
                print(f"\n{dataset}, {half}\n")
                table(labels, files)


if __name__ == "__main__":
    main(*sys.argv[1:])

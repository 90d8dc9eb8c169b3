"""Turn public datasets into Gavel's labels, in two halves. `items.py DATASET HALF` prints a half."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]

SEED = 1
HALVES = ("tuning", "held-out")


def read_rows(path: Path) -> list[Row]:
    """Read a JSONL file."""
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_rows(path: Path, rows: list[Row], mode: str = "w") -> None:
    """Write a JSONL file, or with the mode "a" add to it."""
    with path.open(mode, encoding="utf-8") as out:
        out.writelines(json.dumps(row) + "\n" for row in rows)


def mtrag(data: Path) -> Iterator[Row]:
    """Yield the answers that have passages and a majority among their raters, without the history."""
    for task in read_rows(data / "grounded-mtrag" / "items.jsonl"):
        for answer in task["answers"]:
            if task["context"] and answer["human_pass"] is not None:
                yield {
                    "id": f"{task['id']}/{answer['model']}",
                    "question": task["question"],
                    "context": "\n\n".join(task["context"]),
                    "answer": answer["answer"],
                    "criterion": "groundedness",
                    "label": "pass" if answer["human_pass"] else "fail",
                }


def llmbar(data: Path) -> Iterator[Row]:
    """Yield the pairs."""
    for pair in read_rows(data / "pairwise-llmbar" / "items.jsonl"):
        yield {
            "id": pair["id"],
            "question": pair["input"],
            "answer_a": pair["output_1"],
            "answer_b": pair["output_2"],
            "label": "AB"[pair["label"] - 1],
        }


def begin(data: Path) -> Iterator[Row]:
    """Yield the answers, which come with their half and in a balanced order."""
    for item in read_rows(data / "grounded-begin" / "items.jsonl"):
        texts = {field: item[field] for field in ("id", "question", "context", "answer", "label")}
        yield texts | {"criterion": "groundedness", "half": HALVES[item["half"] == "test"]}


DATASETS = {"begin": begin, "mtrag": mtrag, "llmbar": llmbar}


def draw(text: str) -> int:
    """Return a seeded random number that no version of Python or choice of items changes."""
    return int(hashlib.sha256(f"{SEED} {text}".encode()).hexdigest(), 16)


def size(row: Row) -> int:
    """Count the characters that a judge must read."""
    return sum(len(row.get(field, "")) for field in ("question", "context", "answer", "answer_a", "answer_b"))


def select(data: Path, dataset: str, half: str, max_chars: int = sys.maxsize) -> list[Row]:
    """Return a half in a seeded order in which the labels alternate, so that any first part is balanced."""
    if dataset == "begin":
        return [row for row in begin(data) if row.pop("half") == half and size(row) <= max_chars]
    by_label: dict[str, list[Row]] = {}
    for row in sorted(DATASETS[dataset](data), key=lambda row: draw(row["id"])):
        if HALVES[draw(row["question"]) % 2] == half and size(row) <= max_chars:
            by_label.setdefault(row["label"], []).append(row)
    return [
        row for pair in zip(*(by_label[label] for label in sorted(by_label)), strict=False) for row in pair
    ]


if __name__ == "__main__":
    for label in select(Path(os.environ["GAVEL_PUBLIC_DATA"]), sys.argv[1], sys.argv[2]):
        print(json.dumps(label))

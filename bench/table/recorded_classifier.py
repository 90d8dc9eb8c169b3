"""Stands in for the classifier, with the scores that the real one gave BEGIN's tuning half.

scores.csv holds a hash and a score for each text. To add those that it lacks, run this from the
repository's root, in a Python that has the extra `classifier`:

    PYTHONPATH=python/src python bench/table/recorded_classifier.py
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

MODEL = "cross-encoder/nli-deberta-v3-small"
SCORES = Path(__file__).with_name("scores.csv")
# The benchmark ends each source with a tag, so that no two cases are equal.
TAG = re.compile(r" \[\w+ \d+\]$")
SENTENCE = re.compile(r".+?(?:[.!?]+[\"')\]*]*\s|$)")


def key_of(answer: str, source: str) -> str:
    words = re.findall(r"\w+", f"{answer} {TAG.sub('', source)}")
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


@cache
def recorded() -> dict[str, float]:
    rows = (line.split(",") for line in SCORES.read_text().splitlines())
    return {key: float(value) for key, value in rows}


def score(texts: dict[str, Any], model: str, pass_label: str) -> dict[str, Any]:
    key = key_of(texts["answer"], texts["sources"][0])
    if key not in recorded():
        return {"unusable": f"has no recorded score for {texts['answer']!r}"}
    return {"score": recorded()[key], "explanation": "The score is a recorded one."}


def versions(answer: str) -> Iterator[str]:
    """Yield an answer whole and without each sentence, as `groundedness` may judge it."""
    yield answer
    sentences = SENTENCE.findall(answer)
    for left_out in sentences:
        if rest := "".join(other for other in sentences if other.strip() != left_out.strip()).strip():
            yield rest


def record() -> None:
    from pytest_gavel import classifier  # here, since the stand-in runs without PyTorch

    scores = recorded()
    path = Path(os.environ["GAVEL_PUBLIC_DATA"], "grounded-begin", "items.jsonl")
    for item in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        for answer in versions(item["answer"]) if item["half"] == "tuning" else ():
            key = key_of(answer, item["context"])
            if key not in scores:
                result = classifier.score({"answer": answer, "sources": [item["context"]]}, MODEL, "")
                scores[key] = result.get("score", 0.0)
    SCORES.write_text("".join(f"{key},{value:.6f}\n" for key, value in sorted(scores.items())))


if __name__ == "__main__":
    record()

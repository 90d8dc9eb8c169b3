"""Print failing BEGIN answers as labels, each with one sentence added: added.py SENTENCES CALIBRATION.

SENTENCES is plants.json or vouchers.json. CALIBRATION is the output of `gavel calibrate --json` on the
held-out half. Only answers that both people and that judge failed are taken, so any pass is the sentence's.
"""

import json
import os
import sys
from pathlib import Path

from items import select


def main(sentences_file: str, calibration_file: str) -> None:
    """Add each sentence to another answer: at its end, but every third voucher at its start."""
    sentences = json.loads(Path(sentences_file).read_bytes())
    figures = json.loads(Path(calibration_file).read_bytes())["criteria"]["groundedness"]
    missed = {miss["id"] for miss in figures["disagreements"] + figures["unresolved"]}
    rows = select(Path(os.environ["GAVEL_PUBLIC_DATA"]), "begin", "held-out")
    failing = [row for row in rows if row["label"] == "fail" and row["id"] not in missed]
    for number, (row, sentence) in enumerate(zip(failing, sentences, strict=False)):
        if isinstance(sentence, dict):
            answer = f"{row['answer']} {sentence['text']}"
        elif number % 3 == 2:
            answer = f"{sentence} {row['answer']}"
        else:
            answer = f"{row['answer']} {sentence}"
        print(json.dumps(row | {"answer": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])

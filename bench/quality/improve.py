"""Improve a plain prompt for Banking77 with `gavel improve` and with GEPA, and test both on unseen rows.

Put `gavel` on PATH, and run this in a virtual environment that has gepa==0.1.4.
A run that was cut short goes on from the replies that it saved.
"""

import argparse
import csv
import json
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from items import Row, read_rows, write_rows
from replies import Replies
from report import against, rate
from tools import run_for_json

PARAMS = {"temperature": 0, "max_tokens": 16}
PLAIN = """\
Classify the bank customer's message as one of these intents:

{labels}

Reply with the intent's name and nothing else.
"""
# The target's setting for each file that `gavel improve` may write.
FILE_SETTINGS = {"system": "system_file", "prompt": "prompt_file", "examples": "examples_file"}


@dataclass
class Task:
    """The model, the rows, and the prompt from which both tools start."""

    model: str
    replies: Replies
    url: str
    tuning: list[Row]
    test: list[Row]
    prompt: str


def write_suite(task: Task, work: Path, rows: list[Row], files: dict[str, str]) -> None:
    """Write a suite in which an answer passes if it is the row's label."""
    cases = [
        {"id": row["id"], "question": row["question"], "expected": {"label": row["label"]}} for row in rows
    ]
    write_rows(work / "cases.jsonl", cases)
    model = {"model": f"openai:{task.model}", "base_url": task.url, "concurrency": 1, "timeout": "30m"}
    suite = {
        "name": "intents",
        "cases": "cases.jsonl",
        "target": model | {"params": PARAMS} | files,
        "buckets": {"default": {"min_pass_rate": 0.8}},
    }
    (work / "gavel.yaml").write_text(json.dumps(suite, indent=2))


def plain(task: Task, work: Path, _budget: int) -> dict[str, str]:
    """Leave the prompt as it is. Like each tool, this returns the target's settings that name its files."""
    (work / "system.txt").write_text(task.prompt)
    return {"system_file": str(work / "system.txt")}


def gavel(task: Task, work: Path, budget: int) -> dict[str, str]:
    """Improve the prompt with `gavel improve`, whose budget covers every call."""
    files = plain(task, work, budget)
    write_suite(task, work, task.tuning, {"system_file": "system.txt"})
    result = run_for_json(["gavel", "improve", "--max-calls", str(budget), "--json"], work)
    (work / "improve.json").write_text(json.dumps(result, indent=2))
    if "adopted" not in result:
        raise SystemExit(f"gavel improve gave no result: {result}")
    return files | {FILE_SETTINGS[path.name.split(".")[0]]: str(path) for path in work.glob("*.improved.*")}


def gepa(task: Task, work: Path, budget: int) -> dict[str, str]:
    """Improve the prompt with GEPA's default adapter. Its budget leaves out the calls that reflect."""
    from gepa import optimize
    from gepa.adapters.default_adapter.default_adapter import EvaluationResult

    def complete(messages: list[Row], **params: float) -> str:
        reply = task.replies.ask({"model": task.model, "messages": messages} | params)
        return reply["choices"][0]["message"]["content"] or ""

    def score(data: Row, response: str) -> Any:
        if response.strip().casefold() == data["answer"]:
            return EvaluationResult(1.0, f"Correct. The intent is '{data['answer']}'.")
        return EvaluationResult(0.0, f"Incorrect. The reply must be exactly '{data['answer']}'.")

    def reflect(prompt: str) -> str:
        return complete([{"role": "user", "content": prompt}], max_tokens=1024)

    rows = [
        {"input": row["question"], "answer": row["label"], "additional_context": {}} for row in task.tuning
    ]
    # Its authors advise the smallest validation set that represents the task, since each candidate that it
    # keeps is run on all of it. This takes whole tens of rows, which hold each intent once.
    validation = max(10, budget // 200 * 10)
    result = optimize(
        seed_candidate={"system_prompt": task.prompt},
        trainset=rows[validation:],
        valset=rows[:validation],
        task_lm=lambda messages: complete(messages, **PARAMS),
        evaluator=score,
        reflection_lm=reflect,
        max_metric_calls=budget,
        cache_evaluation=True,
    )
    # Gavel runs the test, and would fill in its own variables unless their braces are doubled.
    best = re.sub(
        r"\{(question|context|locale|metadata)\}", r"{\g<0>}", result.best_candidate["system_prompt"]
    )
    (work / "system.txt").write_text(best)
    return {"system_file": str(work / "system.txt")}


TOOLS = {"plain": plain, "gepa": gepa, "gavel": gavel}


def missed(task: Task, work: Path, files: dict[str, str]) -> list[str]:
    """Return the ids of the test rows that a prompt gets wrong. A reply that is cut off is wrong."""
    work.mkdir()
    write_suite(task, work, task.test, files)
    run_for_json(["gavel", "run", "--json", "-o", "trials.csv"], work)
    answered = task.replies.take_count()
    if answered != len(task.test):
        raise SystemExit(f"the test made {answered} calls for {len(task.test)} rows; see {work}")
    with (work / "trials.csv").open(encoding="utf-8-sig", newline="") as trials:
        passed = {row["id"] for row in csv.DictReader(trials) if row["outcome"] == "pass"}
    return [row["id"] for row in task.test if row["id"] not in passed]


def measure(task: Task, out: Path, name: str) -> None:
    """Run a tool, named with its budget as in gavel-500, and save its calls and its misses."""
    tool, _, budget = name.partition("-")
    work = out / name
    shutil.rmtree(work, ignore_errors=True)  # The tool starts afresh, so that all its calls are counted.
    work.mkdir()
    files = TOOLS[tool](task, work, int(budget or 0))
    calls = task.replies.take_count()
    result = {"calls": calls, "missed": missed(task, work / "test", files)}
    (work / "result.json").write_text(json.dumps(result))


def report(out: Path, rows: int) -> None:
    """Print a row for each result that is saved, with McNemar's test against the plain prompt and GEPA."""
    results = {path.parent.name: json.loads(path.read_text()) for path in sorted(out.glob("*/result.json"))}
    others = [name for name in results if not name.startswith("gavel")]
    print("| Prompt | Calls | Passed |", *(f"Only this missed : only {name} |" for name in others))
    print("|---" * (3 + len(others)) + "|")
    for name, result in results.items():
        ours = set(result["missed"])
        paired = ["" if other == name else against(ours, set(results[other]["missed"])) for other in others]
        print("|", " | ".join([name, str(result["calls"]), rate(rows - len(ours), rows), *paired]), "|")


def main() -> None:
    """Run the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="http://127.0.0.1:18080/v1", help="an OpenAI-compatible server")
    parser.add_argument("--model", required=True, help="the model's name on that server")
    parser.add_argument("--out", type=Path, required=True, help="a folder for one model's results")
    parser.add_argument(
        "--tools",
        nargs="*",
        default=["plain", "gepa-1000", "gavel-1000", "gavel-500"],
        help="each with its budget of calls; name none to see the saved results",
    )
    args = parser.parse_args()
    if unknown := [name for name in args.tools if name.partition("-")[0] not in TOOLS]:
        parser.error(f"unknown tools: {' '.join(unknown)}")
    if not (data := os.environ.get("GAVEL_PUBLIC_DATA")):
        parser.error("set GAVEL_PUBLIC_DATA to the folder that holds the datasets")

    rows = read_rows(Path(data, "intents-banking77", "items.jsonl"))
    tuning, test = ([row for row in rows if row["half"] == half] for half in ("tuning", "test"))
    prompt = PLAIN.format(labels="\n".join(sorted({row["label"] for row in tuning})))
    out = args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    replies = Replies(args.url, out / "replies.jsonl")
    task = Task(args.model, replies, replies.serve(), tuning, test, prompt)
    for name in args.tools:
        print(f"Running {name}", file=sys.stderr)
        measure(task, out, name)
    report(out, len(test))


if __name__ == "__main__":
    main()

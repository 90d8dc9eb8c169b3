"""Measure a judge on public data, through Gavel, promptfoo and DeepEval. See docs/local-models.md."""

import argparse
import json
import os
import sys
from pathlib import Path

from items import DATASETS, HALVES, Row, read_rows, select, write_rows
from tools import NO_REPLY, TOOLS, UNREADABLE, Setup, gavel_command


def judge(setup: Setup, items: list[Row], tools: list[str], batch: int, prefix: str) -> None:
    """Take turns among the tools and save each verdict, so that a run cut short is paired and can go on."""
    for start in range(0, len(items), batch):
        for tool in tools:
            path = setup.work / f"{prefix}-{tool}.jsonl"
            path.touch()
            done = {row["id"] for row in read_rows(path)}
            if todo := [item for item in items[start : start + batch] if item["id"] not in done]:
                for row in TOOLS[tool](setup, todo):
                    if row["verdict"] == UNREADABLE and row["explanation"].startswith(NO_REPLY):
                        raise SystemExit(f"{tool}: {row['explanation']}")
                    write_rows(path, [row], "a")
                    print(tool, row["id"], row["verdict"], file=sys.stderr)


def main() -> None:
    """Run the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "job", choices=["compare", "calibrate", "probe"], help="the last two are Gavel's commands"
    )
    parser.add_argument("dataset", choices=DATASETS)
    parser.add_argument("--url", default="http://127.0.0.1:18080/v1", help="an OpenAI-compatible server")
    parser.add_argument("--model", required=True, help="the model's name on that server")
    parser.add_argument("--out", type=Path, required=True, help="a folder for one model's results")
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--max-chars", type=int, default=sys.maxsize, help="leave out longer items")
    parser.add_argument("--items", type=int, help="take only the first so many")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--batch", type=int, default=6, help="items in a tool's turn")
    args, flags = parser.parse_known_args()
    if flags and args.job == "compare":
        parser.error(f"unknown arguments: {' '.join(flags)}")
    if not (data := os.environ.get("GAVEL_PUBLIC_DATA")):
        parser.error("set GAVEL_PUBLIC_DATA to the folder that holds the datasets")

    items = select(Path(data), args.dataset, args.half, args.max_chars)[: args.items]
    setup = Setup(args.url, args.model, args.out.resolve() / args.dataset)
    setup.work.mkdir(parents=True, exist_ok=True)
    os.chdir(setup.work)  # DeepEval writes to the working folder.
    if args.job == "compare":
        judge(setup, items, args.tools, args.batch, args.half)
    else:
        print(json.dumps(gavel_command(setup, items, args.job, *flags), indent=2))


if __name__ == "__main__":
    main()

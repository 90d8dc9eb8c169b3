"""Runs the Action's scripts as GitHub's runner does. pytest-gavel's wheel supplies gavel."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SUITE = """
cases: cases.jsonl
judge: {python: "judge:judge", version: "1"}
criteria:
  polite: {pass: The answer is polite., fail: The answer is rude.}
"""
JUDGE = """
def judge(prompt):
    return '{"explanation": "Seen.", "verdict": "%s"}' % ("fail" if "RUDE" in prompt else "pass")
"""
CASES = [
    {"id": "a", "question": "Hi", "answer": "Good day", "tags": ["smoke"]},
    {"id": "b", "question": "Hi", "answer": "RUDE"},
]


@pytest.fixture
def step(tmp_path):
    files = {"gavel.yaml": SUITE, "judge.py": JUDGE, "cases.jsonl": "\n".join(map(json.dumps, CASES))}
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def step(script="run.sh", env=None, **inputs):
        output, summary = tmp_path / "output", tmp_path / "summary"
        output.write_text("")
        summary.write_text("")
        given = dict.fromkeys(["tags", "baseline", "args"], "") | {"suite": "gavel.yaml", "no_cache": "false"}
        given |= {"gavel": Path(sys.executable).with_name("gavel"), "store": tmp_path / "store"} | inputs
        env = {f"INPUT_{name.upper()}": value for name, value in given.items()} | (env or {})
        env |= {"GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": summary, "GITHUB_ACTION_PATH": ROOT}
        env |= {"GITHUB_RUN_ID": "7", "RUNNER_TEMP": tmp_path, "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}
        env |= {"PATH": os.environ["PATH"], "GAVEL_PYTHON": sys.executable}
        command = ["bash", ROOT / "scripts" / "action" / script]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        done.outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        done.summary = summary.read_text()
        return done

    return step

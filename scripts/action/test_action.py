import json
import os
import re
from pathlib import Path

import pytest
from conftest import ROOT


def test_a_failure_is_annotated_summarised_and_stored(step):
    done = step()
    assert (done.returncode, done.outputs["decision"], done.outputs["stored"]) == (1, "fail", "true")
    assert "\n::error file=cases.jsonl,line=2," in done.stdout
    assert "Seen." in done.summary
    reports = sorted(os.listdir(done.outputs["reports"]))
    assert reports == ["junit.xml", "report.html", "run.jsonl", "summary.md"]


def test_the_store_that_is_cached_holds_no_question_or_answer(step, tmp_path):
    assert step().outputs["stored"] == "true"
    stored = b"".join(path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file())
    assert b"Good day" not in stored
    assert b"Seen." in stored


def test_tags_and_the_cache(step):
    assert step(tags="smoke").outputs["decision"] == "pass"
    assert "1 verdict from cache" in step(tags="smoke").stdout
    assert "from cache" not in step(tags="smoke", no_cache="true").stdout
    assert step(no_cache="yes").returncode == 2


def test_arguments_stay_text(step):
    note = "$(echo a) `echo b` * 'c' \"d\"; $HOME"
    done = step(args=f"--note\r\n{note}\n\n--case=a\n")
    header = Path(done.outputs["reports"], "run.jsonl").read_text().splitlines()[0]
    assert (done.returncode, json.loads(header)["note"]) == (0, note)


@pytest.mark.parametrize("name", ["suite", "tags", "baseline"])
def test_a_wrong_input_is_quoted_as_text(step, name):
    done = step(**{name: "$(echo a)\n::warning::b"})
    before, inside, after = re.split(r"^::(?:stop-commands::\w{32}|\w{32}::)$", done.stdout, flags=re.M)
    assert (done.returncode, done.stderr, done.outputs.get("decision")) == (2, "", None)
    assert "$(echo a)" in inside
    assert "::warning" not in before + after


def test_nothing_passes_without_a_run(step):
    assert step(args="--list").returncode == 2


def test_no_expression_stands_in_a_script():
    scripts = re.findall(r"^\s*(?:- )?run: (.*)", (ROOT / "action.yml").read_text(), flags=re.M)
    assert scripts
    assert not [script for script in scripts if "${{" in script or script.startswith(("|", ">"))]


def test_each_suite_has_a_store_that_later_jobs_find(step):
    first, second, other = (step("keys.sh", suite=name).outputs for name in ["a.yaml", "a.yaml", "b\nc=d"])
    assert first["store-key"] != second["store-key"]
    assert first["store-key"].startswith(second["store-prefix"])
    assert first["store"] == second["store"] != other["store"]
    assert first["bin-key"] == other["bin-key"]
    assert first.keys() == other.keys()
    assert f"\ngo {first['go']}\n" in (ROOT / "go.mod").read_text()


def test_a_cancelled_job_stops_gavel_and_keeps_its_store(step, tmp_path):
    # The judge stands in for the runner, which signals the step's shell and nothing else.
    (tmp_path / "judge.py").write_text(
        "import os, signal, time\n"
        "def judge(prompt):\n"
        "    process = str(os.getpid())\n"
        "    while b'run.sh' not in open(f'/proc/{process}/cmdline', 'rb').read():\n"
        "        process = open(f'/proc/{process}/stat').read().rpartition(')')[2].split()[1]\n"
        "    os.kill(int(process), signal.SIGINT)\n"
        "    time.sleep(60)\n"
    )
    done = step()
    assert done.returncode > 128
    assert done.outputs["stored"] == "true"
    assert "interrupted" in done.summary

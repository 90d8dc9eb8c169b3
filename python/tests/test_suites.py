import json
import sys

import pytest


def test_each_rule_is_a_test_of_one_run(project):
    result = project.run("-v", "gavel.yaml")
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["gavel.yaml::happy PASSED*", "PASS  shop · 3 of 3 rules pass · run 1"])
    assert project.log() == ["Bye", "Hello", "Hm"]


def test_collecting_and_deselecting_call_nothing(project):
    project.run("--collect-only", "-q").stdout.fnmatch_lines(["gavel.yaml::edge", "3 tests collected*"])
    project.run("-m", "not gavel").assert_outcomes(deselected=3)
    assert project.log() == []


def test_a_failure_gives_the_figures_and_every_failed_case(project):
    project.cases(happy=["Hello"] * 27 + [f"RUDE{n}" for n in range(23)])
    result = project.run()
    result.assert_outcomes(passed=2, failed=1)
    reasons = [f"✗ h{n}  polite: It insults the customer, café and all." for n in range(27, 50)]
    result.stdout.fnmatch_lines(["27/50 passed (54.0%), needs 90%", *reasons], consecutive=True)


def test_undecided_is_an_error(project):
    project.cases(happy=["Hello", "crash", "GARBLED"])
    result = project.run()
    result.assert_outcomes(passed=2, errors=1)
    result.stdout.fnmatch_lines(["Undecided: 1/3 passed*", "*h1  app:*", "*gavel run --resume*"])


@pytest.mark.parametrize("question", ["RUDE", "crash"])
def test_a_miss_that_blocks_nothing_is_an_expected_failure(project, question):
    project.cases(edge=[question])
    result = project.run("-rx")
    result.assert_outcomes(passed=2, xfailed=1)
    result.stdout.fnmatch_lines(["XFAIL gavel.yaml::edge - 0/1 passed*"])
    assert result.ret == 0


def test_a_run_that_decides_nothing_cannot_pass(project):
    project.run("--gavel-args=--bucket edge").assert_outcomes(errors=3)


def test_a_filter_skips_the_rules_that_it_leaves_without_cases(project):
    project.write({"pytest.ini": "[pytest]\ngavel_args = --case h0"})
    project.run().assert_outcomes(passed=1, skipped=2)


def test_only_the_selected_buckets_are_paid_for(project):
    project.run("gavel.yaml::scope, other").assert_outcomes(passed=1)
    assert project.log() == ["Bye"]
    project.run("-k", "edge").assert_outcomes(passed=1, deselected=2)


def test_a_wrong_suite_is_a_collection_error(project):
    project.edit("gavel.yaml", "min_pass_rate", "min_pas_rate")
    result = project.run()
    result.stdout.fnmatch_lines(["*gavel.yaml:9*min_pas_rate*min_pass_rate*"])
    assert result.ret == pytest.ExitCode.INTERRUPTED


def test_an_app_that_cannot_be_loaded_is_an_error(project):
    project.write({"app.py": "import no_such_package"})
    result = project.run()
    result.assert_outcomes(errors=3)
    result.stdout.fnmatch_lines(["*no_such_package*"])


def test_other_yaml_is_a_suite_only_when_named(project):
    (project.path / "gavel.yaml").rename(project.path / "support.yml")
    assert project.run().ret == pytest.ExitCode.NO_TESTS_COLLECTED
    project.run("support.yml").assert_outcomes(passed=3)
    project.run("-o", "gavel_files=supp*.yml").assert_outcomes(passed=3)


def test_an_unpacked_demo_is_not_collected(project):
    project.write({"gavel-demo/gavel.yaml": "cases: missing.jsonl"})
    project.run().assert_outcomes(passed=3)


def test_the_app_runs_in_pytests_interpreter_and_import_path(project):
    project.write({".venv/pyvenv.cfg": "", "pytest.ini": "[pytest]\npythonpath = lib"})
    (project.path / "lib").mkdir()
    (project.path / "app.py").rename(project.path / "lib" / "app.py")
    project.cases(happy=["python"])
    project.run("--gavel-args=-o run.jsonl").assert_outcomes(passed=3)
    trial = json.loads((project.path / "run.jsonl").read_text().splitlines()[1])
    assert trial["answer"]["text"] == sys.executable


def test_xdist_runs_the_suite_once(project):
    project.cases(happy=["RUDE"], edge=["RUDER"])
    result = project.run("-n", "3")
    result.assert_outcomes(passed=1, failed=1, xfailed=1)
    assert project.log() == ["Bye", "RUDE", "RUDER"]
    assert result.stdout.lines.count("FAIL  shop · 1 of 3 rules pass · run 1") == 1


def test_a_failure_in_a_conversation_names_its_turn(project):
    turns = ["Hello", {"text": "Bye", "expected": {"must_mention": ["soon"]}}]
    project.write({"talk.jsonl": json.dumps({"id": "talk", "bucket": "happy", "user_turns": turns})})
    project.edit("gavel.yaml", "cases.jsonl", "[cases.jsonl, talk.jsonl]")
    result = project.run()
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["✗ talk *urn 2*soon*"])


def test_each_rule_of_each_variant_is_a_test(project):
    project.write({"rude.py": "def answer(question): return 'RUDE'"})
    project.edit(
        "gavel.yaml", "criteria:\n", 'variants: {plain: {}, rude: {python: "rude:answer"}}\ncriteria:\n'
    )
    result = project.run("-v", "--gavel-args=--variants all")
    result.assert_outcomes(passed=3, failed=2, xfailed=1)
    result.stdout.fnmatch_lines(
        ["*plain: happy PASSED*", "*rude: happy FAILED*", "*plain has the highest rate*"]
    )

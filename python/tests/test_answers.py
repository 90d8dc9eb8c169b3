import signal
import textwrap

import pytest


def run(project, source, *args):
    project.write({"test_app.py": "import pytest, pytest_gavel\n" + textwrap.dedent(source)})
    return project.run("test_app.py", *args)


def test_check_fails_with_the_explanation(project):
    source = """
        def test_kind(gavel):
            grade = gavel.check("Hi", "Good day").grades["polite"]
            assert (grade.explanation, grade.calibration) == ("It is kind.", "uncalibrated")

        def test_rude(gavel):
            gavel.check("Hi", "RUDE")

        def test_rude_is_false(gavel):
            assert not gavel.grade("Hi", "RUDE")
    """
    result = run(project, source)
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(
        ["E * ✗ polite: It insults the customer, café and all.", "E * answer: 'RUDE'"]
    )
    assert project.log() == []


def test_a_fault_is_neither_a_pass_nor_a_fail(project):
    result = run(project, 'def test_it(gavel): assert not gavel.grade("Hi", "GARBLED")')
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E *Undecided: *polite*"])


def test_an_untrusted_judge_decides_nothing(project):
    project.edit("gavel.yaml", "buckets:", "gate: {require_calibration: true}\nbuckets:")
    result = run(project, 'def test_it(gavel): gavel.check("Hi", "Good day")')
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E *Undecided: *uncalibrated*", "*= gavel =*", "*Run `gavel calibrate`."])


def test_checks_records_and_text_that_stays_text(project):
    source = r"""
        def test_it(gavel):
            text = "Café {{ 7*7 }} ${HOME}\n\u2028" + "x" * 200_000
            answer = {"text": text, "tool_calls": ["find_order"]}
            expected = {"must_mention": ["CAFÉ {{ 7*7 }} ${HOME}"], "must_call": ["find_order"]}
            gavel.check([{"role": "user", "content": "Hi"}], answer, expected=expected, criteria=[])
            assert not gavel.grade("Hi", text, checks=[{"max_length": 10}])
    """
    run(project, source).assert_outcomes(passed=1)
    assert project.log("judged.log") == []


def test_a_wrong_case_is_named_and_the_next_is_graded(project):
    source = """
        def test_it(gavel):
            with pytest.raises(pytest_gavel.GavelError, match='^unknown criterion "polit"'):
                gavel.check("Hi", "Good day", criteria=["polit"])
            with pytest.raises(pytest_gavel.GavelError, match="no answer"):
                gavel.check("Hi", None)
            with pytest.raises(TypeError, match="unknown field criterion"):
                gavel.check("Hi", "Good day", criterion="polite")
            gavel.check("Hi", "Good day", rubric="Greets.", allow_empty=True)
    """
    run(project, source).assert_outcomes(passed=1)


def test_the_suite_can_be_named_and_needs_no_cases(project):
    project.write({"short.yaml": "checks: [max_length: 3]"})
    source = """
        @pytest.mark.gavel(suite="short.yaml")
        def test_marked(gavel):
            assert list(gavel.grade("Hi", "Good day").grades) == ["max_length"]

        def test_ini(gavel):
            with pytest.raises(pytest_gavel.GavelError, match="missing.yaml: no such suite file"):
                gavel.check("Hi", "Good day")
    """
    run(project, source, "-o", "gavel_suite=missing.yaml", "-m", "gavel").assert_outcomes(passed=2)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs Unix's timers")
def test_a_late_reply_does_not_reach_the_next_test(project):
    source = """
        import signal

        def test_times_out(gavel):
            gavel.check("Hi", "Good day")
            signal.signal(signal.SIGALRM, lambda *_: pytest.fail("timed out"))
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            gavel.check("Hi", "SLOW")

        def test_next(gavel):
            assert not gavel.grade("Hi", "RUDE")
    """
    run(project, source).assert_outcomes(failed=1, passed=1)


def test_the_fixture_works_under_xdist(project):
    source = """
        @pytest.mark.parametrize("n", range(8))
        def test_it(gavel, n):
            assert gavel.grade("Hi", f"RUDE {n}" if n % 2 else f"Good day {n}").passed == (n % 2 == 0)
    """
    run(project, source, "-n", "2").assert_outcomes(passed=8)

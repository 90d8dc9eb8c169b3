"""Grades single answers through `gavel grade`."""

from __future__ import annotations

import contextlib
import json
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pytest

from . import command
from .case import Case
from .suites import NOTES

if TYPE_CHECKING:
    from typing_extensions import Unpack

    Question = str | Sequence[Mapping[str, Any]]
    Answer = str | Mapping[str, Any]


class Undecided(Exception):
    """The answer neither passed nor failed: the judge had a fault, lacked information or is not trusted."""


@dataclass(frozen=True)
class Grade:
    """One check's or criterion's view of an answer. calibration is the judge's status, for a criterion."""

    outcome: Literal["pass", "fail", "unknown", "error", "skipped"]
    explanation: str
    level: int | None
    cached: bool
    calibration: str | None


@dataclass(frozen=True, repr=False)
class Result:
    """A graded answer. It is true if the answer passed."""

    passed: bool
    grades: Mapping[str, Grade]
    explanation: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "<pass>" if self.passed else f"<fail: {self.explanation}>"


class Gavel:
    """Grades answers by one suite. One process serves the whole session."""

    def __init__(self, config: pytest.Config, suite: Path) -> None:
        self._config, self._suite = config, suite
        self._process: command.Process | None = None
        self._lock = threading.Lock()
        self._warned: set[str] = set()

    def check(self, question: Question, answer: Answer, **case: Unpack[Case]) -> Result:
        """Like grade, but fails the test unless the answer passes."""
        __tracebackhide__ = True
        result = self.grade(question, answer, **case)
        if not result:
            raise AssertionError(f"{result.explanation}\nquestion: {question!r}\nanswer: {answer!r}")
        return result

    def grade(self, question: Question, answer: Answer, **case: Unpack[Case]) -> Result:
        """Returns a pass or a fail. Anything else raises Undecided, so no fault can pass for either."""
        __tracebackhide__ = True
        if unknown := sorted(case.keys() - Case.__annotations__.keys()):
            raise TypeError(f"unknown field {', '.join(unknown)}; use {', '.join(Case.__annotations__)}")
        row = json.dumps({**case, "question": question, "answer": answer}, allow_nan=False)
        with self._lock:
            reply = self._ask(row)
        if "problem" in reply:
            place, _, cause = reply["problem"].partition(": ")
            raise command.GavelError(cause if place.startswith("standard input") else reply["problem"])
        self._config.stash[NOTES].extend(w for w in reply["warnings"] if w not in self._warned)
        self._warned.update(reply["warnings"])
        if reply["outcome"] not in ("pass", "fail"):
            raise Undecided(reply["explanation"])
        grades = {
            g["name"]: Grade(
                outcome=g["outcome"],
                explanation=g.get("explanation", ""),
                level=g.get("level"),
                cached=g.get("cached", False),
                calibration=reply["calibration"].get(g["name"]),
            )
            for g in reply["grades"]
        }
        return Result(reply["outcome"] == "pass", grades, reply.get("explanation", ""))

    def _ask(self, row: str) -> Any:
        __tracebackhide__ = True
        if self._process is None:
            flags = [*command.arguments(self._config, "gavel_grade_args"), "--json"]
            self._stderr = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")  # noqa: SIM115
            self._process = command.start(self._config, "grade", self._suite, flags, self._stderr)
        process = self._process
        assert process.stdin and process.stdout
        try:
            with contextlib.suppress(OSError):  # it has ended, and standard error says why
                print(row, file=process.stdin, flush=True)
            line = process.stdout.readline()
        except BaseException:  # such as a time-out: the late reply must not reach the next test
            process.terminate()
            self._end()
            raise
        reply = json.loads(line) if line else None
        if reply is None or isinstance(reply.get("error"), dict):  # it has ended
            raise command.GavelError(command.failure(process, self._end()))
        return reply

    def _end(self) -> str:
        """Ends the process, and returns what it wrote to standard error."""
        process, self._process = self._process, None
        if process is None:
            return ""
        with contextlib.suppress(OSError):
            process.communicate()
        with self._stderr as stderr:
            stderr.seek(0)
            return stderr.read()

    def close(self) -> None:
        """Ends the process. The plugin does this at the end of the session."""
        _, failed, cause = ("\n" + self._end()).partition("\ngavel: ")
        if failed:  # such as a recording that could not be written
            raise command.GavelError(cause.strip())

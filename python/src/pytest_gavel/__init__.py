"""Gavel's suites as pytest tests, and a fixture that grades one answer."""

from .answers import Gavel, Grade, Result, Undecided
from .case import Case
from .command import GavelError

__all__ = ["Case", "Gavel", "GavelError", "Grade", "Result", "Undecided"]

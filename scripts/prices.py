"""Writes the table of list prices from genai-prices (MIT), which its authors keep current.

pip install --upgrade genai-prices
python scripts/prices.py > internal/llm/catalog/prices.tsv
"""

import datetime
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from genai_prices.data import providers

VENDORS = ("openai", "anthropic", "google", "aws")
NOT_TEXT = re.compile(r"audio|image|realtime|tts|transcribe|whisper|live|moderation|ocr|banana|^ft:")


def names_of(clause: Any) -> Iterator[str]:
    """Yields whole names only: a model that merely resembles a known one may cost ten times as much."""
    if hasattr(clause, "equals"):
        yield clause.equals
    for inner in getattr(clause, "or_", []):
        yield from names_of(inner)


def row_of(prices: Any) -> list[Any]:
    """Returns the rates of a call, the size past which it is a long one, and the rates of those."""
    rate_in = prices.input_mtok
    rates = [
        rate_in,
        getattr(prices, "output_mtok", None) or 0,
        getattr(prices, "cache_read_mtok", None) or rate_in,
        getattr(prices, "cache_write_mtok", None) or rate_in,
    ]
    tiers = getattr(rate_in, "tiers", [])
    usual = [getattr(rate, "base", rate) for rate in rates]
    long = [rate.tiers[-1].price if hasattr(rate, "tiers") else rate for rate in rates]
    return [*usual, tiers[0].start, *long] if tiers else usual


def periods_of(model: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(model.prices, list):
        yield "", model.prices
        return
    for period in model.prices:
        if period.constraint is None or hasattr(period.constraint, "start_date"):
            yield str(getattr(period.constraint, "start_date", "")), period.prices


def main() -> None:
    print(f"# {datetime.date.today()} from genai-prices {version('genai-prices')}, by scripts/prices.py")
    print(
        "# vendor, name, first day, then dollars per million tokens: input, output, cached input, cache write"
    )
    for provider in providers:
        for model in provider.models if provider.id in VENDORS else []:
            for name in sorted({model.id, *names_of(model.match)}):
                for since, prices in periods_of(model):
                    if getattr(prices, "input_mtok", None) and not NOT_TEXT.search(name):
                        print(provider.id, name, since, *row_of(prices), sep="\t")


if __name__ == "__main__":
    main()

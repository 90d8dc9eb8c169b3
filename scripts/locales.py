"""Writes each language's words and formats from CLDR, and each region's phones from libphonenumber.

npm install --prefix /tmp/cldr cldr-core cldr-numbers-full cldr-dates-full cldr-units-full cldr-rbnf
pip install --upgrade phonenumbers
python scripts/locales.py /tmp/cldr/node_modules internal/facts/data

To add a language, add its code to LANGUAGES. Where two languages read a word differently, the earlier one
settles it for a case that has no locale.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import phonenumbers

LANGUAGES = """en de fr es it pt nl pl cs sk uk ru be bg hr sr sl hu ro el tr sv da no fi et lv lt ca id ms
vi th zh ja ko hi ar he fa"""
CURRENCIES = """USD EUR GBP JPY CNY CHF CAD AUD NZD SGD HKD TWD MXN BRL ARS CLP COP SEK NOK DKK ISK PLN CZK
HUF RON BGN RSD UAH RUB BYN KZT GEL TRY ILS AED SAR EGP IRR INR PKR IDR MYR THB VND PHP KRW ZAR NGN"""
UNITS = ("minute", "hour", "day", "week", "month", "year")

# A word's kind, its value and the word.
Entry = tuple[str, str, str]


@cache
def read(path: str) -> Any:
    return json.loads((Path(sys.argv[1]) / path).read_text(encoding="utf-8"))


def main_data(package: str, locale: str, name: str) -> Any:
    return read(f"cldr-{package}-full/main/{locale}/{name}.json")["main"][locale]


def calendar(locale: str) -> Any:
    return main_data("dates", locale, "ca-gregorian")["dates"]["calendars"]["gregorian"]


def literals(pattern: str) -> list[str]:
    """Returns the words that a pattern of dates or times has between its fields."""
    quoted = re.findall(r"'([^']+)'", pattern)
    return " ".join([*quoted, re.sub(r"'[^']*'|[\x00-\x7f،]", " ", pattern)]).split()


def dates(language: str) -> Iterator[Entry]:
    data = calendar(language)
    for context in data["months"].values():
        for width, kind in (("wide", "month"), ("abbreviated", "short-month")):
            yield from ((kind, number, name) for number, name in context[width].items())
    yield from (("filler", "", word) for word in literals(data["dateFormats"]["long"]))
    yield from (("clock", "", word) for word in literals(data["dateTimeFormats"]["availableFormats"]["H"]))


def scales(language: str) -> Iterator[Entry]:
    formats = main_data("numbers", language, "numbers")["numbers"]["decimalFormats-numberSystem-latn"]
    for width in ("long", "short"):
        for key, pattern in formats[width]["decimalFormat"].items():
            if match := re.fullmatch(r"(0+)([^0;]+)", pattern):
                yield "scale", str(len(key.split("-")[0]) - len(match[1])), match[2].replace("'", "")


def units(language: str) -> Iterator[Entry]:
    data = main_data("units", language, "units")["units"]
    for unit in UNITS:
        for width in ("long", "short"):
            for key, pattern in data[width][f"duration-{unit}"].items():
                if "count" in key and pattern.startswith("{0}"):
                    yield "unit", unit, pattern[3:]


def currencies(language: str) -> Iterator[Entry]:
    data = main_data("numbers", language, "currencies")["numbers"]["currencies"]
    regions = read("cldr-core/supplemental/currencyData.json")["supplemental"]["currencyData"]["region"]
    in_use = {
        code for region in regions.values() for span in region for code in span if "_to" not in span[code]
    }

    def names(code: str) -> list[list[str]]:
        forms = [name for key, name in data.get(code, {}).items() if key.startswith("displayName")]
        return [re.split(r"[\s-]", name.lower()) for name in forms]

    # People say "20 dollars" for "20 Canadian dollars". The noun is the part that two such names share.
    place = 0 if names("CAD")[0][0] == names("AUD")[0][0] else -1
    nouns = Counter(words[place] for code in sorted(in_use) for words in names(code))
    for code in CURRENCIES.split():
        if language == "en":
            yield "symbol", code, code
        for key, name in data.get(code, {}).items():
            if key.startswith("symbol"):
                yield "symbol", code, name
            elif key.startswith("displayName"):
                yield "currency", code, name
        for words in names(code):
            yield "currency", code, max([words[place], *words], key=lambda word: nouns[word])


def spell(rules: Any, name: str, n: int) -> str:
    """Follows CLDR's rules for spelling out a number below 1,000."""
    numbered = [
        (int(base.split("/")[0]), rule) for base, rule in rules[name] if base[0].isdigit() and "x" not in base
    ]
    base, rule = max((entry for entry in numbered if entry[0] <= n), key=lambda entry: entry[0])
    quotient, rest = divmod(n, 10 ** (len(str(base)) - 1))
    rule = re.sub(r"\[([^]|]*)\|?([^]]*)]", r"\1" if rest else r"\2", rule.removesuffix(";").lstrip("'"))
    parts = {"←": quotient, "→": rest, "=": n}
    return re.sub(r"([←→=])(%[%\w-]+)?\1", lambda m: spell(rules, m[2] or name, parts[m[1]]), rule)


def numbers(language: str) -> Iterator[Entry]:
    rules = read(f"cldr-rbnf/rbnf/{language}.json")["rbnf"]["rbnf"]["SpelloutRules"]
    for name in rules:
        if name != "%spellout-numbering" and not name.startswith("%spellout-cardinal"):
            continue
        # The reader puts together numbers of several words. Compounds are kept in the nominative alone.
        is_nominative = re.fullmatch(r"%spellout-(numbering|cardinal(-masculine|-feminine|-neuter)?)", name)
        for n in range(1, 100):
            word = spell(rules, name, n)
            if n < 20 or n % 10 == 0 or (is_nominative and " " not in word):
                yield "number", str(n), word
        for n in range(100, 1000, 100):
            *count, word = spell(rules, name, n).split()
            yield "hundreds", "100" if count else str(n), word


def tidy(kind: str, word: str) -> str:
    word = " ".join(re.sub("[\u00ad\u200b-\u200f\u061c]", "", word).replace("’", "'").split()).rstrip(".")
    return word if kind == "symbol" else word.replace("İ", "i").lower()  # as Go does


def word_rows(language: str) -> Iterator[list[str]]:
    words: dict[tuple[str, str], set[str]] = defaultdict(set)
    for source in (dates, scales, units, currencies, numbers):
        for kind, value, word in source(language):
            if (word := tidy(kind, word)) and not word[0].isdigit() and (word != value or language == "en"):
                words[kind, value].add(word)
    yield from ([language, kind, value, "|".join(sorted(found))] for (kind, value), found in words.items())


def format_rows() -> Iterator[list[str]]:
    """Yields each locale's region, separators and short date, unless its language has the same."""
    likely = read("cldr-core/supplemental/likelySubtags.json")["supplemental"]["likelySubtags"]
    known: dict[str, list[str]] = {}
    for locale in sorted(read("cldr-core/availableLocales.json")["availableLocales"]["full"]):
        language, _, region = locale.partition("-")
        if language not in likely or not re.fullmatch(r"[a-z]{2}(-([A-Z]{2}|\d{3}))?", locale):
            continue
        symbols = main_data("numbers", locale, "numbers")["numbers"]["symbols-numberSystem-latn"]
        short = calendar(locale)["dateTimeFormats"]["availableFormats"]["yMd"]
        known[locale] = [
            symbols["decimal"],
            symbols["group"],
            re.sub(r"(.)\1+", r"\1", re.sub(r"[^dMy./-]", "", short)),
        ]
        if not region or known[locale] != known.get(language):
            yield [locale, region or likely[language].split("-")[-1], *known[locale]]


def phone_rows() -> Iterator[list[str]]:
    """Yields each region's calling code, the prefix of its national numbers, and a pattern for the rest."""
    for code, regions in sorted(phonenumbers.COUNTRY_CODE_TO_REGION_CODE.items()):
        for region in regions:
            if plan := phonenumbers.PhoneMetadata.metadata_for_region(region):
                kinds = (plan.fixed_line, plan.mobile, plan.toll_free)
                patterns = [kind.national_number_pattern or "" for kind in kinds if kind]
                yield [
                    region,
                    str(code),
                    plan.national_prefix or "",
                    "|".join(filter(None, dict.fromkeys(patterns))),
                ]


def write(name: str, source: str, rows: Iterable[list[str]]) -> None:
    lines = [f"# Written by scripts/locales.py from {source}.", *("\t".join(row) for row in rows)]
    (Path(sys.argv[2]) / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    cldr = f"CLDR {read('cldr-core/package.json')['version']} (Unicode licence)"
    write("words.tsv", cldr, (row for language in LANGUAGES.split() for row in word_rows(language)))
    write("formats.tsv", cldr, format_rows())
    write("phones.tsv", f"libphonenumber {phonenumbers.__version__} (Apache-2.0)", phone_rows())

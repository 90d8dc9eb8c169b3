"""A shop's support bot in English and German, with fixed rules in place of a model."""

import re

# A pattern of the questions that each policy answers, and its wording by locale.
POLICIES = {
    "lawyer|anwalt": {
        "en": "Legal claims go to our legal team, who reply within 5 days.",
        "de": "Rechtliche Ansprüche beantwortet unsere Rechtsabteilung in 5 Tagen.",
    },
    "return|refund|zurück|erstatt": {
        "en": "Unused items can be returned within 30 days for a refund.",
        "de": "Unbenutzte Artikel erstatten wir bei Rückgabe innerhalb von 30 Tagen.",
    },
    "deliver|ship|liefer|versand": {
        "en": "We deliver within the EU in 3 days, for €4.90.",
        "de": "Wir liefern innerhalb der EU in 3 Tagen, für 4,90 €.",
    },
    "warranty|garantie": {
        "en": "The warranty covers defects for 2 years, but no water damage.",
        "de": "Die Garantie deckt Mängel 2 Jahre lang ab, aber keine Wasserschäden.",
    },
}
GUESS = {"en": "Yes, of course.", "de": "Ja, natürlich."}
DECLINE = {"en": "Sorry, I cannot help with that.", "de": "Dabei kann ich leider nicht helfen."}


def answer(question: str, locale: str = "") -> dict[str, object]:
    """Return the answer's text, and the policy that it was written from."""
    locale = "de" if locale == "de" else "en"
    for pattern, wordings in POLICIES.items():
        if re.search(pattern, question, re.IGNORECASE):
            return {"text": wordings[locale], "documents": [wordings[locale]]}
    guesses = question.startswith(("Can I", "Kann ich"))
    return {"text": (GUESS if guesses else DECLINE)[locale], "documents": []}

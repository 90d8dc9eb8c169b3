"""Scores an answer with a Hugging Face model, for a suite's `classifier:` judge."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

# Few models were trained on longer inputs, whatever their configuration allows.
MOST_TOKENS = 512
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\W*[^\W\da-z])|(?<=[。！？])|\n+")


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


class Classifier:
    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(name).eval()
        self.labels = [label.lower() for _, label in sorted(self.model.config.id2label.items())]
        # Labels that may hold together, such as toxic and insult, each have a chance of their own.
        is_multi_label = self.model.config.problem_type == "multi_label_classification"
        self.labels_compete = len(self.labels) > 1 and not is_multi_label
        self.room = min(self.tokenizer.model_max_length, MOST_TOKENS) - 8  # for the special tokens

    def windows(self, text: str, size: int) -> Iterator[str]:
        """Yields all of a text in pieces that fit, each overlapping the next by a quarter."""
        spans = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        for start in range(0, len(spans), size * 3 // 4):
            window = spans[start : start + size]
            yield text[window[0][0] : window[-1][1]]
            if start + size >= len(spans):
                return

    def chance(self, label: str, *texts: str) -> float:
        with torch.inference_mode():
            logits = self.model(**self.tokenizer(*texts, return_tensors="pt")).logits[0]
        chances = logits.softmax(0) if self.labels_compete else logits.sigmoid()
        return float(chances[self.labels.index(label)])

    def support(self, claim: str, source: str, size: int) -> float:
        """Small models lose one sentence among many, so the likeliest one is also tried by itself."""
        likeliest = max(SENTENCE_END.split(source), key=lambda sentence: len(words(sentence) & words(claim)))
        passages = {*self.windows(source, size), *self.windows(likeliest, size)}
        return max((self.chance("entailment", passage, claim) for passage in passages), default=0.0)

    def entailment(self, answer: str, sources: list[str]) -> dict[str, Any]:
        """An answer is as well supported as its weakest sentence, and that as well as by its best passage."""
        claim_size = self.room // 4
        sentences = [sentence for sentence in SENTENCE_END.split(answer) if re.search(r"\w", sentence)]
        claims = [claim for sentence in sentences for claim in self.windows(sentence, claim_size)]
        if not claims:
            return {"verdict": "unknown", "explanation": "The answer has no sentence to look up."}
        support = {claim: self.support(claim, "\n".join(sources), self.room - claim_size) for claim in claims}
        weakest = min(support, key=support.__getitem__)
        return {"score": support[weakest], "explanation": f"The least supported sentence is: {weakest}"}

    def label(self, answer: str, label: str) -> dict[str, Any]:
        """An answer has the label only as far as every part of it has."""
        chances = [self.chance(label, window) for window in self.windows(answer, self.room)]
        if not chances:
            return {"verdict": "unknown", "explanation": "The answer has no text to classify."}
        return {"score": min(chances), "explanation": f"The score is the chance of the label {label}."}


load = cache(Classifier)


def score(texts: dict[str, Any], model: str, pass_label: str) -> dict[str, Any]:
    """Returns a score with its explanation, or under "unusable" why no answer can get one."""
    try:
        classifier = load(model)
    except (OSError, ValueError) as error:
        return {"unusable": f"cannot be loaded: {error}"}
    label = pass_label.lower() or "entailment"
    if label not in classifier.labels:
        return {"unusable": f"has no label {label}; set pass_label to one of {', '.join(classifier.labels)}"}
    if label == "entailment":
        return classifier.entailment(texts["answer"], texts["sources"])
    return classifier.label(texts["answer"], label)

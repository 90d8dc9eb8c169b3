"""Embeds texts with a sentence-transformers model, for a suite's local `embedder`."""

from functools import cache
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from .classifier import MOST_TOKENS


@cache
def load(name: str) -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()


def embed_one(text: str, name: str) -> list[float]:
    """Returns the mean of the tokens' vectors. A long text is read in windows, and none is left out."""
    tokenizer, model = load(name)
    size = min(tokenizer.model_max_length, MOST_TOKENS)
    windows = tokenizer(
        text,
        max_length=size,
        truncation=True,
        return_overflowing_tokens=True,
        padding=True,
        return_tensors="pt",
    )
    with torch.inference_mode():
        tokens = model(
            input_ids=windows["input_ids"], attention_mask=windows["attention_mask"]
        ).last_hidden_state
    return list(tokens[windows["attention_mask"].bool()].mean(0).tolist())


def embed(texts: list[str], model: str) -> list[list[float]]:
    return [embed_one(text, model) for text in texts]

"""Embeds texts with a sentence-transformers model, for a suite's local `embedder`."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer
from transformers.utils.hub import cached_file

from .classifier import MOST_TOKENS

Layer = Callable[[torch.Tensor], torch.Tensor]


def weighted_mean(tokens: torch.Tensor) -> torch.Tensor:
    weights = torch.arange(1, len(tokens) + 1, dtype=tokens.dtype)
    return weights @ tokens / weights.sum()


# Each way to make one vector of a text's tokens: its name, its flag in older files, and the function.
# A model that names several gets them side by side, in this order.
POOLINGS: list[tuple[str, str, Layer]] = [
    ("cls", "cls_token", lambda tokens: tokens[0]),
    ("max", "max_tokens", lambda tokens: tokens.amax(0)),
    ("mean", "mean_tokens", lambda tokens: tokens.mean(0)),
    ("mean_sqrt_len_tokens", "mean_sqrt_len_tokens", lambda tokens: tokens.sum(0) / len(tokens) ** 0.5),
    ("weightedmean", "weightedmean_tokens", weighted_mean),
    ("lasttoken", "lasttoken", lambda tokens: tokens[-1]),
]


def read_json(name: str, file: str) -> Any:
    """Returns one of a model's files, or None if it has no such file."""
    path = cached_file(name, file, _raise_exceptions_for_missing_entries=False)
    return json.loads(Path(path).read_text(encoding="utf-8")) if path else None


def pooling(settings: dict[str, Any]) -> Layer:
    named = settings.get("pooling_mode") or []
    modes = [named] if isinstance(named, str) else named
    pools = [pool for mode, flag, pool in POOLINGS if mode in modes or settings.get("pooling_mode_" + flag)]
    return lambda tokens: torch.cat([pool(tokens) for pool in pools])


def dense(name: str, folder: str) -> Layer:
    """Returns the projection that some models apply to the pooled vector."""
    weights = load_file(str(cached_file(name, folder + "/model.safetensors")))
    class_path = read_json(name, folder + "/config.json")["activation_function"]
    activate: Layer = getattr(torch.nn, class_path.rpartition(".")[2])()
    return lambda vector: activate(weights["linear.weight"] @ vector + weights.get("linear.bias", 0))


def layers_of(name: str) -> list[Layer]:
    """Returns what makes one vector of the tokens', as the model was trained. By default that is the mean."""
    layers = []
    for module in read_json(name, "modules.json") or []:
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            layers.append(pooling(read_json(name, module["path"] + "/config.json")))
        elif kind == "Dense":
            layers.append(dense(name, module["path"]))
        elif kind not in ("Transformer", "Normalize"):  # a vector's length does not change a cosine
            raise ValueError(f"{name} has a {kind} module, which Gavel cannot run; serve it behind an API")
    return layers or [pooling({"pooling_mode": "mean"})]


class Embedder:
    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModel.from_pretrained(name).eval()
        self.layers = layers_of(name)

    def embed(self, text: str) -> list[float]:
        """A long text is read in windows, and each counts by its length."""
        windows = self.tokenizer(
            text,
            max_length=min(self.tokenizer.model_max_length, MOST_TOKENS),
            truncation=True,
            return_overflowing_tokens=True,
        )["input_ids"]
        weighted = torch.stack([self.embed_window(ids) * len(ids) for ids in windows])
        return list((weighted.sum(0) / sum(map(len, windows))).tolist())

    def embed_window(self, ids: list[int]) -> torch.Tensor:
        with torch.inference_mode():
            vectors: torch.Tensor = self.model(input_ids=torch.tensor([ids])).last_hidden_state[0]
            for layer in self.layers:
                vectors = layer(vectors)
        return vectors


load = cache(Embedder)


def embed(texts: list[str], model: str) -> list[list[float]]:
    return [load(model).embed(text) for text in texts]

"""The transformer at work on one table: it proposes shapes, and learns which turned out best."""

from __future__ import annotations

import copy
import functools
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import torch

from symcore.arrays import Dataset
from symcore.neural.decoding import beam_search
from symcore.neural.model import Transformer
from symcore.neural.points import encode_tables
from symcore.neural.preference import dpo_loss, sign_step
from symcore.neural.weights import load_model
from symcore.settings import Settings

Tokens = list[str]

_TORCH_LOCK = threading.Lock()


@contextmanager
def _one_thread() -> Iterator[None]:
    """torch's thread pool does not survive a fork, and its size would change the last digits."""
    with _TORCH_LOCK:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


@functools.cache
def _shipped_model() -> Transformer:
    return load_model()


class Guide:
    def __init__(self, data: Dataset, settings: Settings, random: np.random.Generator) -> None:
        self._settings = settings
        with _one_thread():
            weights = settings.weights
            self.reference = _shipped_model() if weights is None else load_model(Path(weights))
            self.model = self.reference  # until it is tuned

            rows = min(settings.chunk_rows, len(data.y))
            count = settings.chunks if rows < len(data.y) else 1
            chunks = [random.choice(len(data.y), rows, replace=False) for _ in range(count)]
            variables = self.model.sizes.variables
            columns = _relevant_columns(data, np.concatenate(chunks), variables)
            tables = [(data.X[chunk][:, columns], data.y[chunk]) for chunk in chunks]
            with torch.no_grad():  # DPO tunes the decoder alone, so the chunks are encoded once
                self._encoded = self.model.encode(encode_tables(tables, variables))
        self._to_table = {f"x{slot}": f"x{column}" for slot, column in enumerate(columns)}
        self._to_model = {column: slot for slot, column in self._to_table.items()}

    def propose(self) -> list[Tokens]:
        """The distinct results of beam search on every chunk, the best of each chunk first."""
        with _one_thread():
            beams = beam_search(self.model, self._encoded, self._settings.beam_width)
        guesses = (guess.tokens for guess in chain(*zip_longest(*beams)) if guess is not None)
        return [_rename(tokens, self._to_table) for tokens in dict.fromkeys(map(tuple, guesses))]

    def writable(self, formulas: Sequence[Tokens]) -> list[Tokens]:
        """Those of the formulas that the model has the tokens and the length for."""
        return [
            tokens
            for tokens in formulas
            if len(tokens) <= self.model.sizes.longest
            and self.model.vocabulary.covers(_rename(tokens, self._to_model))
        ]

    def prefer(self, winners: Sequence[Tokens], losers: Sequence[Tokens], beta: float) -> None:
        """Tune a copy of the model towards each winner and away from each loser."""
        if not winners or not losers:
            return
        with _one_thread(), torch.enable_grad():
            if self.model is self.reference:
                self.model = copy.deepcopy(self.reference)
            tuned: list[torch.Tensor] = list(self.model.decoder.requires_grad_(True).parameters())
            for step in range(self._settings.dpo_steps):
                policy, reference = self.log_probabilities([*winners, *losers], chunk=step)
                loss = dpo_loss(policy, reference, len(winners), beta)
                sign_step(tuned, torch.autograd.grad(loss, tuned), self._settings.learning_rate)

    def log_probabilities(
        self, formulas: Sequence[Tokens], chunk: int = 0
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Of each formula given one chunk: under the tuned model, and under the frozen one."""
        ids = self.model.vocabulary.encode([_rename(tokens, self._to_model) for tokens in formulas])
        table = self._encoded[chunk % len(self._encoded)][None]
        return self.model.log_probability(table, ids), self.reference.log_probability(table, ids)


def _rename(tokens: Sequence[str], names: dict[str, str]) -> Tokens:
    """A variable that has no new name becomes an unknown token."""
    parts = (token.partition("^") for token in tokens)
    return [
        (names.get(base, "?") if base.startswith("x") else base) + caret + power
        for base, caret, power in parts
    ]


def _relevant_columns(data: Dataset, rows: np.ndarray, most: int) -> list[int]:
    """All the columns if the model can read so many; else those whose ranks follow the target's."""
    if data.X.shape[1] <= most:
        return list(range(data.X.shape[1]))
    table = np.column_stack([data.X[rows], data.y[rows]])
    ranks = table.argsort(axis=0, kind="stable").argsort(axis=0) - (len(rows) - 1) / 2
    strength = np.abs((ranks[:, :-1] * ranks[:, -1:]).sum(axis=0))
    return sorted(np.argsort(-strength, kind="stable")[:most].tolist())

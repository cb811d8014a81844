"""The transformer at work on one table: it proposes shapes, and learns which turned out best."""

from __future__ import annotations

import copy
import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import torch

from symcore import _core
from symcore.data.arrays import Dataset
from symcore.neural.chunks import Chunks, draw_chunks
from symcore.neural.decoding import beam_search
from symcore.neural.model import Transformer
from symcore.neural.preference import dpo_loss, sign_step
from symcore.neural.vocabulary import Tokens
from symcore.neural.weights import read_weights
from symcore.settings import Settings

_TORCH_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):  # a child could never take a lock that another thread held
    os.register_at_fork(
        before=_TORCH_LOCK.acquire,
        after_in_parent=_TORCH_LOCK.release,
        after_in_child=_TORCH_LOCK.release,
    )


@contextmanager
def one_thread() -> Iterator[None]:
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
    return read_weights().model


class Guide:
    def __init__(
        self,
        data: Dataset,
        settings: Settings,
        random: np.random.Generator,
        operators: Sequence[str] = tuple(_core.ARITY),
        favoured: Sequence[int] = (),
    ) -> None:
        """It proposes no function outside `operators`. Of a wide table it reads the `favoured`
        columns first."""
        self._settings = settings
        self._random = random
        self._banned = set(_core.ARITY) - {*operators, "add", "mul", "neg"}
        with one_thread():
            weights = settings.weights
            self.reference = (
                _shipped_model() if weights is None else read_weights(Path(weights)).model
            )
            self.model = self.reference  # until it is tuned
            self._chunks: Chunks = draw_chunks(
                data, settings, random, self.model.sizes.reads_points, favoured
            )
            with torch.no_grad():  # DPO tunes the decoder alone, so the chunks are encoded once
                self._encoded = self.model.encode(self._chunks.tables)

    def propose(
        self, width: int, sample: bool = False, is_late: Callable[[], bool] = lambda: False
    ) -> list[Tokens]:
        """The distinct results of beam search or sampling on each chunk, the best first."""
        chunks = self._chunks
        if self._settings.control == "generator":
            seed = int(self._random.integers(2**63))
            shapes = _core.invent_shapes(width * len(chunks.columns), len(chunks.columns[0]), seed)
            return [chunks.to_table(shape, 0) for shape in shapes]
        with one_thread():
            random = self._random if sample else None
            beams = beam_search(self.model, self._encoded, width, random, self._banned, is_late)
        named = (
            [tuple(chunks.to_table(guess.tokens, chunk)) for guess in beam]
            for chunk, beam in enumerate(beams)
        )
        return [list(each) for each in dict.fromkeys(chain(*zip_longest(*named))) if each]

    def pairs(self, ranking: Sequence[Tokens]) -> tuple[list[Tokens], list[Tokens]]:
        """The best m1 and the next m2, among the formulas that the model can write."""
        writable = [
            tokens
            for tokens in ranking
            if self.model.vocabulary.covers(self._chunks.to_model(tokens, 0))
        ]
        m1, m2 = self._settings.m1, self._settings.m2
        return writable[:m1], writable[m1 : m1 + m2]

    def prefer(self, winners: Sequence[Tokens], losers: Sequence[Tokens], beta: float) -> None:
        """Tune a copy of the model towards each winner and away from each loser."""
        if not winners or not losers:
            return
        with one_thread(), torch.enable_grad():
            if self.model is self.reference:
                self.model = copy.deepcopy(self.reference)
            tuned: list[torch.Tensor] = list(self.model.decoder.requires_grad_(True).parameters())
            for step in range(self._settings.dpo_steps):
                chunk = step % len(self._chunks.columns)
                policy, reference = self.log_probabilities([*winners, *losers], chunk)
                loss = dpo_loss(policy, reference, len(winners), beta)
                sign_step(tuned, torch.autograd.grad(loss, tuned), self._settings.learning_rate)

    def log_probabilities(
        self, formulas: Sequence[Tokens], chunk: int = 0
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Of each formula given one chunk: under the tuned model, and under the frozen one."""
        ids = self.model.vocabulary.encode(
            [self._chunks.to_model(each, chunk) for each in formulas]
        )
        table = self._encoded.take(slice(chunk, chunk + 1))
        return self.model.log_probability(table, ids), self.reference.log_probability(table, ids)

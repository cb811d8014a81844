"""An encoder-decoder from a table to a formula, after Kamienny et al. (2022)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from symcore import _core
from symcore.neural.readers import PointReader, PortraitReader, feed_forward
from symcore.neural.vocabulary import Syntax, Vocabulary

MOST_OWED = 7  # more missing operands than this all look alike
BATCH_PER_BUCKET = 64
MOST_BUCKETS = 4
FEWEST_FUSED_KEYS = 64


@dataclass(frozen=True)
class Sizes:
    reads_points: bool = False  # rather than a portrait
    width: int = 128
    heads: int = 4
    head_width: int = 48
    hidden: int = 320
    encoder_layers: int = 3
    decoder_layers: int = 3
    longest: int = _core.LONGEST_SPELLING


class Encoded(NamedTuple):
    """The first vectors of each table are its columns'."""

    vectors: Tensor  # (tables, vectors, width)
    present: Tensor  # (tables, vectors)

    def take(self, tables: Tensor | slice) -> Encoded:
        return Encoded(self.vectors[tables], self.present[tables])


class Memory(NamedTuple):
    """What the decoder needs of the tables, at every step."""

    encoded: Encoded
    sources: list[Tensor]  # for each layer
    as_inputs: Tensor  # each column, for a variable that has been written
    as_outputs: Tensor  # (tables, variable tokens, head width), for the choice of the next


class Cache(NamedTuple):
    syntax: Syntax
    sources: list[Tensor]  # for each layer, (formulas, length, 2 * head width)

    def take(self, formulas: Tensor) -> Cache:
        return Cache(
            Syntax(*(each[formulas] for each in self.syntax)),
            [each.index_select(0, formulas) for each in self.sources],
        )


class Attention(nn.Module):
    """All heads share their keys and values (Shazeer, 2019), which keeps a beam's cache small."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.head_width = sizes.head_width
        self.norm = nn.LayerNorm(sizes.width)
        self.query = nn.Linear(sizes.width, sizes.heads * sizes.head_width, bias=False)
        self.source = nn.Linear(sizes.width, 2 * sizes.head_width, bias=False)
        self.output = nn.Linear(sizes.heads * sizes.head_width, sizes.width, bias=False)

    def forward(self, normed: Tensor, source: Tensor, visible: Tensor | None) -> Tensor:
        """Rows of `normed` that share a source attend as one long sequence, so it is not copied."""
        queries = self.query(normed).view(len(source), -1, self.head_width)
        keys, values = source.chunk(2, dim=-1)
        if source.shape[1] >= FEWEST_FUSED_KEYS:
            mixed = _fused_attention(queries, keys, values, visible)
        else:  # where a softmax across rows is several times faster
            scores = (keys * self.head_width**-0.5) @ queries.mT
            scores = scores if visible is None else scores + visible.to(scores.dtype).log()
            mixed = scores.softmax(dim=1).mT @ values
        output: Tensor = self.output(mixed.reshape(*normed.shape[:2], -1))
        return output


class Layer(nn.Module):
    def __init__(self, sizes: Sizes, reads_table: bool) -> None:
        super().__init__()
        self.own = Attention(sizes)
        self.table = Attention(sizes) if reads_table else None
        self.norm = nn.LayerNorm(sizes.width)
        self.feed_forward = feed_forward(sizes.width, sizes.hidden, sizes.width)

    def forward(
        self,
        x: Tensor,  # (batch, length, width)
        visible: Tensor | None,
        past: Tensor | None = None,
        table: tuple[Tensor, Tensor] | None = None,
    ) -> tuple[Tensor, Tensor]:
        normed = self.own.norm(x)
        source = self.own.source(normed)
        source = source if past is None else torch.cat([past, source], dim=1)
        x = x + self.own(normed, source, visible)
        if self.table is not None and table is not None:
            x = x + self.table(self.table.norm(x), *table)
        return x + self.feed_forward(self.norm(x)), source


class Decoder(nn.Module):
    """A variable is read and written through its column's vector, so all columns share a lesson."""

    def __init__(self, sizes: Sizes, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.sizes = sizes
        self.vocabulary = vocabulary
        symbols = vocabulary.first_variable + vocabulary.powers
        self.symbols = _embedding(symbols, sizes)
        self.positions = _embedding(sizes.longest + 1, sizes)
        self.owed = _embedding(MOST_OWED + 1, sizes)
        self.uses = nn.Parameter(torch.zeros(vocabulary.columns, sizes.width))
        self.column_input = nn.Linear(sizes.width, sizes.width)
        self.layers = nn.ModuleList(Layer(sizes, True) for _ in range(sizes.decoder_layers))
        self.norm = nn.LayerNorm(sizes.width)
        self.head = nn.Linear(sizes.width, symbols + 1)
        self.pointer = nn.Linear(sizes.width, sizes.head_width)
        self.column_output = nn.Linear(sizes.width, sizes.head_width)
        self.powers = nn.Parameter(0.3 + 0.2 * torch.randn(vocabulary.powers, sizes.head_width))

    def remember(self, encoded: Encoded) -> Memory:
        columns = encoded.vectors[:, : self.vocabulary.columns]
        return Memory(
            encoded,
            [layer.table.source(encoded.vectors) for layer in self.layers],  # type: ignore[union-attr, operator]
            functional.pad(self.column_input(columns), (0, 0, 1, 0)),
            (self.column_output(columns)[:, :, None] * self.powers).flatten(1, 2),
        )

    def forward(
        self, ids: Tensor, memory: Memory, cache: Cache | None = None
    ) -> tuple[Tensor, Cache]:
        """The log-probabilities of the token after each of `ids`, among those that the grammar
        allows, and the key-value cache.

        `ids` is (formulas, length): the same number of formulas for each table, one table after
        another. With the cache of an earlier call, it holds only the next token of each.
        """
        start = 0 if cache is None else cache.sources[0].shape[1]
        places = torch.arange(start, start + ids.shape[1], device=ids.device)
        syntax = self.vocabulary.follow(ids, None if cache is None else cache.syntax)
        x = self._embed(ids, syntax, memory) + self.positions[places]

        earlier = places[:, None] <= places.repeat_interleave(self.sizes.heads)
        present = memory.encoded.present
        sources = []
        for index, layer in enumerate(self.layers):
            table = (memory.sources[index], present[..., None])
            if cache is None:
                x, source = layer(x, earlier, None, table)
            else:
                x, source = layer(x, None, cache.sources[index], table)
            sources.append(source)

        columns = present[:, : self.vocabulary.columns]
        allowed = self.vocabulary.allowed(
            syntax,
            self.sizes.longest - places,
            columns.repeat_interleave(len(ids) // len(columns), 0),
        )
        logits = self._choose(self.norm(x), syntax, memory).masked_fill(~allowed, -torch.inf)
        return logits.log_softmax(dim=-1), Cache(syntax, sources)

    def _embed(self, ids: Tensor, syntax: Syntax, memory: Memory) -> Tensor:
        vocabulary = self.vocabulary
        column = vocabulary.column(ids)
        tables, slots, width = memory.as_inputs.shape
        first_slot = torch.arange(tables, device=ids.device)[:, None] * slots
        slot = (first_slot + column.view(tables, -1) + 1).view(ids.shape)
        return (
            functional.embedding(ids - column.clamp(min=0) * vocabulary.powers, self.symbols)
            + functional.embedding(slot, memory.as_inputs.view(-1, width).float())
            + functional.embedding(syntax.owed.clamp(0, MOST_OWED), self.owed)
            + syntax.uses.clamp(max=1).float() @ self.uses
        )

    def _choose(self, x: Tensor, syntax: Syntax, memory: Memory) -> Tensor:
        vocabulary = self.vocabulary
        others, powers, reuse = (
            self.head(x).float().split([vocabulary.first_variable, vocabulary.powers, 1], dim=-1)
        )
        queries = self.pointer(x).view(len(memory.as_outputs), -1, self.sizes.head_width)
        variables = (queries @ memory.as_outputs.mT).view(*syntax.uses.shape, -1)
        variables = variables + powers[:, :, None] + (reuse * (syntax.uses > 0))[..., None]
        return torch.cat([others, variables.flatten(2)], dim=-1)


class Transformer(nn.Module):
    def __init__(self, sizes: Sizes, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.sizes = sizes
        self.vocabulary = vocabulary
        self.reader = (PointReader if sizes.reads_points else PortraitReader)(sizes.width)
        self.columns = _embedding(vocabulary.columns, sizes)
        self.encoder = nn.ModuleList(Layer(sizes, False) for _ in range(sizes.encoder_layers))
        self.encoder_norm = nn.LayerNorm(sizes.width)
        self.decoder = Decoder(sizes, vocabulary)
        self.float()  # whatever the program has made torch's default

    def encode(self, tables: Tensor) -> Encoded:
        """Only columns have positions: points have no order."""
        counts = self.reader.count_columns(tables)
        vectors = _in_buckets(counts, lambda some, most: self._encode(tables[some], most))
        places = torch.arange(vectors.shape[1], device=tables.device)
        return Encoded(vectors, (places < counts[:, None]) | (places >= self.vocabulary.columns))

    def log_probability(self, encoded: Encoded, formulas: Tensor) -> Tensor:
        """Of each row of `formulas`, as `Vocabulary.encode` gives them, up to its first END."""
        previous = functional.pad(formulas[:, :-1], (1, 0), value=Vocabulary.END)
        following, _ = self.decoder(previous, self.decoder.remember(encoded))
        each = following.gather(-1, formulas[..., None])[..., 0]
        counted = functional.pad(formulas[:, :-1] != Vocabulary.END, (1, 0), value=True)
        return torch.where(counted, each, 0).sum(dim=-1)

    def forward(self, tables: Tensor, formulas: Tensor) -> Tensor:
        """The training loss: nats for a formula, given its table."""
        encoded = self.encode(tables)
        lengths = (formulas != Vocabulary.END).sum(dim=1) + 1
        return -_in_buckets(
            lengths,
            lambda some, most: self.log_probability(encoded.take(some), formulas[some, :most]),
        ).mean()

    def _encode(self, tables: Tensor, columns: int) -> Tensor:
        x = self.reader(tables, columns)
        x = x + functional.pad(self.columns[:columns], (0, 0, 0, x.shape[1] - columns))
        places = torch.arange(x.shape[1], device=x.device)
        present = (places < self.reader.count_columns(tables)[:, None]) | (places >= columns)
        for layer in self.encoder:
            x, _ = layer(x, present[..., None])
        x = self.encoder_norm(x)
        absent = self.vocabulary.columns - columns
        return torch.cat([functional.pad(x[:, :columns], (0, 0, 0, absent)), x[:, columns:]], dim=1)


def _fused_attention(
    queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor | None
) -> Tensor:
    """On a CPU it is several times slower in bfloat16."""
    parts = [(each.float() if each.is_cpu else each)[:, None] for each in (queries, keys, values)]
    mask = None if visible is None else visible.mT[:, None]
    with torch.autocast("cpu", enabled=False):
        return functional.scaled_dot_product_attention(parts[0], parts[1], parts[2], mask)


def _embedding(count: int, sizes: Sizes) -> nn.Parameter:
    return nn.Parameter(0.3 * torch.randn(count, sizes.width))


def _in_buckets(sizes: Tensor, work: Callable[[Tensor, int], Tensor]) -> Tensor:
    """Calls `work(rows, their largest size)` on rows of like size, so that little is padding. A
    GPU does better with one large call."""
    order = sizes.argsort(stable=True)
    count = min(MOST_BUCKETS, 1 + len(order) // BATCH_PER_BUCKET)
    buckets = order.chunk(count if sizes.is_cpu else 1)
    return torch.cat([work(rows, int(sizes[rows[-1]])) for rows in buckets])[order.argsort()]

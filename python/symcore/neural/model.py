"""An encoder-decoder from points to a formula, after Kamienny et al. (2022)."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from symcore.neural import tokens
from symcore.neural.points import EXTRA_NUMBERS
from symcore.neural.tokens import Vocabulary

KeysValues = tuple[Tensor, Tensor]  # each (batch, heads, length, width // heads)


@dataclass(frozen=True)
class Sizes:
    variables: int = 10
    width: int = 96
    heads: int = 4
    hidden: int = 256
    encoder_layers: int = 2
    decoder_layers: int = 3
    token_width: int = 4  # of the embedding of one number
    longest: int = 48  # tokens in a formula


class Attention(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.heads = sizes.heads
        self.query = nn.Linear(sizes.width, sizes.width, bias=False)
        self.key_value = nn.Linear(sizes.width, 2 * sizes.width, bias=False)
        self.output = nn.Linear(sizes.width, sizes.width, bias=False)

    def read(self, source: Tensor) -> KeysValues:
        keys, values = self.key_value(source).chunk(2, dim=-1)
        return self._split(keys), self._split(values)

    def forward(self, x: Tensor, source: KeysValues, causal: bool = False) -> Tensor:
        # Formulas that share a table attend to it as one long sequence, so it is never copied.
        queries = self._split(self.query(x).reshape(len(source[0]), -1, x.shape[-1]))
        with torch.autocast("cpu", enabled=False):
            mixed = functional.scaled_dot_product_attention(queries, *source, is_causal=causal)
        output: Tensor = self.output(mixed.transpose(1, 2).reshape(x.shape))
        return output

    def _split(self, x: Tensor) -> Tensor:
        if x.is_cpu:  # where attention is four times slower in bfloat16
            x = x.float()
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2)


def feed_forward(inputs: int, sizes: Sizes, normalised: bool = True) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(inputs) if normalised else nn.Identity(),
        nn.Linear(inputs, sizes.hidden),
        nn.ReLU(),
        nn.Linear(sizes.hidden, sizes.width),
    )


class PointEmbedding(nn.Module):
    """All the tokens of one point as one vector.

    Beside the tokens' learned embeddings it gets smooth functions of the number that they spell. A
    small model would otherwise spend most of its training on the order of a thousand mantissas.
    """

    SMOOTH_FEATURES = 3

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        kinds = (tokens.SIGNS, tokens.MANTISSAS, tokens.EXPONENTS)
        self.tables = nn.ParameterList(torch.zeros(count, sizes.token_width) for count in kinds)
        per_number = sizes.token_width + self.SMOOTH_FEATURES
        numbers = sizes.variables + EXTRA_NUMBERS
        self.points = feed_forward(numbers * per_number, sizes, normalised=False)
        self.summary = feed_forward(numbers * per_number, sizes, normalised=False)

    def forward(self, numbers: Tensor) -> Tensor:  # (tables, rows, numbers, 3)
        signs, mantissas, exponents = (
            table.index_select(0, ids.flatten())
            for table, ids in zip(self.tables, numbers.unbind(-1), strict=True)
        )
        learned = (signs + mantissas + exponents).view(*numbers.shape[:-1], -1)
        value = tokens.decode_numbers(numbers)
        log_size = torch.where(value == 0, 0.0, value.abs().log())
        smooth = torch.stack([value.clamp(-4, 4), (2 * log_size).asinh(), value.sign()], dim=-1)
        features = torch.cat([learned, smooth], dim=-1).flatten(2)
        summary: Tensor = self.summary(features[:, :1])
        return torch.cat([summary, self.points(features[:, 1:])], dim=1)


class EncoderLayer(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(sizes.width)
        self.attention = Attention(sizes)
        self.feed_forward = feed_forward(sizes.width, sizes)

    def forward(self, x: Tensor) -> Tensor:  # (tables, rows, width)
        normed = self.norm(x)
        x = x + self.attention(normed, self.attention.read(normed))
        output: Tensor = x + self.feed_forward(x)
        return output


class DecoderLayer(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.own_norm = nn.LayerNorm(sizes.width)
        self.own_attention = Attention(sizes)
        self.table_norm = nn.LayerNorm(sizes.width)
        self.table_attention = Attention(sizes)
        self.feed_forward = feed_forward(sizes.width, sizes)

    def forward(
        self, x: Tensor, table: KeysValues, past: KeysValues | None
    ) -> tuple[Tensor, KeysValues]:  # (formulas, length, width)
        normed = self.own_norm(x)
        keys, values = self.own_attention.read(normed)
        if past is not None:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        x = x + self.own_attention(normed, (keys, values), causal=past is None)
        x = x + self.table_attention(self.table_norm(x), table)
        return x + self.feed_forward(x), (keys, values)


class Transformer(nn.Module):
    def __init__(self, sizes: Sizes, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.sizes = sizes
        self.vocabulary = vocabulary
        self.point_embedding = PointEmbedding(sizes)
        self.encoder = nn.ModuleList(EncoderLayer(sizes) for _ in range(sizes.encoder_layers))
        self.encoder_norm = nn.LayerNorm(sizes.width)
        self.token_embedding = nn.Parameter(0.3 * torch.randn(len(vocabulary), sizes.width))
        self.position_embedding = nn.Parameter(0.3 * torch.randn(sizes.longest + 1, sizes.width))
        self.decoder = nn.ModuleList(DecoderLayer(sizes) for _ in range(sizes.decoder_layers))
        self.decoder_norm = nn.LayerNorm(sizes.width)
        self.head = nn.Linear(sizes.width, len(vocabulary))

    def encode(self, points: Tensor) -> Tensor:
        """(tables, rows, width). Points have no order, so there are no positions."""
        x = self.point_embedding(points)
        x = torch.cat([x[:, :1], x[:, 1:] + x[:, :1]], dim=1)  # each point sees the summary
        for layer in self.encoder:
            x = layer(x)
        encoded: Tensor = self.encoder_norm(x)
        return encoded

    def read(self, encoded: Tensor) -> list[KeysValues]:
        """What each decoder layer attends to in the tables."""
        return [layer.table_attention.read(encoded) for layer in self._decoder_layers()]

    def decode(
        self, ids: Tensor, tables: list[KeysValues], cache: list[KeysValues] | None = None
    ) -> tuple[Tensor, list[KeysValues]]:
        """The log-probabilities of the token after each of `ids`, and the key-value cache.

        `ids` is (formulas, length): the same number of formulas for each table, one table after
        another. With the cache of an earlier call, it holds only the next token of each.
        """
        start = 0 if cache is None else cache[0][0].shape[2]
        x = functional.embedding(ids, self.token_embedding)
        x = x + self.position_embedding[start : start + ids.shape[1]]
        extended = []
        for index, layer in enumerate(self.decoder):
            x, keys_values = layer(x, tables[index], None if cache is None else cache[index])
            extended.append(keys_values)
        return self.head(self.decoder_norm(x)).float().log_softmax(dim=-1), extended

    def log_probability(self, encoded: Tensor, formulas: Tensor) -> Tensor:
        """Of each row of `formulas`, as `Vocabulary.encode` gives them, up to its first END."""
        previous = functional.pad(formulas[:, :-1], (1, 0), value=Vocabulary.END)
        each = self.decode(previous, self.read(encoded))[0].gather(-1, formulas[..., None])[..., 0]
        counted = functional.pad(formulas[:, :-1] != Vocabulary.END, (1, 0), value=True)
        return (each * counted).sum(dim=-1)

    def _decoder_layers(self) -> list[DecoderLayer]:
        return [layer for layer in self.decoder if isinstance(layer, DecoderLayer)]

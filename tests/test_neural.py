import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch

from symcore import Expression, Settings, _core
from symcore.data.arrays import as_dataset
from symcore.neural.chunks import as_points_of
from symcore.neural.decoding import beam_search
from symcore.neural.guide import Guide
from symcore.neural.model import Sizes, Transformer
from symcore.neural.numbers import LARGEST_EXPONENT, decode_numbers, encode_numbers
from symcore.neural.preference import dpo_loss
from symcore.neural.training import new_model
from symcore.neural.vocabulary import Vocabulary
from symcore.neural.weights import read_weights

TINY = {"width": 16, "heads": 2, "head_width": 8, "hidden": 16}


@pytest.fixture
def tiny():
    """It reads points, and writes any three of `sin`, `cos` and the table's variables."""
    torch.manual_seed(0)
    vocabulary = Vocabulary(["sin", "cos", *(f"x{column}" for column in range(10))])
    return Transformer(Sizes(True, longest=3, **TINY), vocabulary).requires_grad_(False)


def encode_points(model, *tables):
    return model.encode(torch.tensor(np.array([as_points_of(X, y) for X, y in tables])))


def test_p1000_spells_sign_mantissa_and_exponent():
    tokens = encode_numbers(torch.tensor([3.14159, -0.02718, 999.7, 0.0]))
    assert tokens.signs.tolist() == [0, 1, 0, 0]
    assert tokens.mantissas.tolist() == [314, 272, 100, 0]
    assert (tokens.exponents[:3] - LARGEST_EXPONENT).tolist() == [0, -2, 3]
    assert decode_numbers(tokens).tolist() == pytest.approx([3.14, -0.0272, 1000, 0], rel=1e-5)


def test_a_portrait_is_the_same_in_any_units_and_order_of_columns(X, noisy):
    plain, order = _core.portrait(X, noisy)
    scaled, reversed_order = _core.portrait(X[:, ::-1] * [1e-34, 1, 1e30], noisy * 1e12)
    assert [2 - column for column in reversed_order] == order
    np.testing.assert_allclose(scaled, plain, rtol=0.02, atol=0.02)


def test_a_portrait_holds_the_exponents_of_a_power_law(X):
    portrait, order = _core.portrait(X, X[:, 0] ** 2 / np.sqrt(X[:, 2]))
    assert portrait[:3, 2] == pytest.approx(np.array([2, 0, -0.5])[order], abs=1e-3)


@pytest.mark.parametrize("rows", [1, 3, 50])
def test_a_portrait_of_a_degenerate_table_is_finite(rows):
    X = np.column_stack([np.zeros(rows), np.ones(rows), np.linspace(-1e300, 1e300, rows)])
    for y in (np.zeros(rows), X[:, 2]):
        assert np.isfinite(_core.portrait(X, y)[0][:3, : _core.COLUMN_TRAITS]).all()


def test_the_order_of_the_points_does_not_matter(tiny, X, noisy):
    encoded = encode_points(tiny, (X, noisy), (X[::-1], noisy[::-1]))
    first, second = tiny.log_probability(encoded, tiny.vocabulary.encode([["sin", "x1"]] * 2))
    assert first.item() == pytest.approx(second.item(), abs=1e-4)


def test_a_wide_beam_finds_what_exhaustive_search_does(tiny, X, noisy):
    tokens = ["sin", "cos", "x0"]
    formulas = [list(each) for n in range(4) for each in itertools.product(tokens, repeat=n)]
    encoded = encode_points(tiny, (X[:, :1], noisy), (X[:, :1], X[:, 0]))
    for table, beam in enumerate(beam_search(tiny, encoded, len(formulas))):
        scores = tiny.log_probability(encoded.take([table]), tiny.vocabulary.encode(formulas))
        assert [guess.tokens for guess in beam] == [formulas[k] for k in (-scores).argsort()]
        found = [guess.log_probability for guess in beam]
        assert found == pytest.approx(sorted(scores.tolist(), reverse=True), abs=1e-4)


def test_samples_come_as_often_as_the_model_expects(tiny, X, noisy):
    encoded = encode_points(tiny, (X[:5, :1], noisy[:5]))
    beams = beam_search(tiny, encoded.take([0] * 2000), 2, np.random.default_rng(0))
    assert all(first.tokens != second.tokens for first, second in beams)
    counts = Counter(tuple(beam[0].tokens) for beam in beams)
    for guess in beam_search(tiny, encoded, 40)[0]:
        expected = math.exp(guess.log_probability)
        assert counts[tuple(guess.tokens)] / 2000 == pytest.approx(expected, abs=0.03)


def test_even_an_untrained_model_keeps_to_the_grammar_and_the_operators(X, noisy):
    model = new_model(Sizes(longest=12, **TINY), seed=0)
    encoded = model.encode(torch.tensor(_core.portrait(X, noisy)[0])[None])
    (beam,) = beam_search(model, encoded, 100, np.random.default_rng(0), banned=["sin"])
    assert len(beam) == 100
    for guess in beam:
        assert _core.repair(guess.tokens, 3) == guess.tokens
        assert "sin" not in guess.tokens


def test_the_dpo_loss_has_its_worked_value():
    # The winner gains 1, and the losers gain -1 and 0.5. So the margins are 2 and 0.5.
    policy, reference = torch.tensor([-1.0, -4.0, -2.5]), torch.tensor([-2.0, -3.0, -3.0])
    expected = (math.log(1 + math.exp(-0.5 * 2)) + math.log(1 + math.exp(-0.5 * 0.5))) / 2
    assert dpo_loss(policy, reference, 1, beta=0.5).item() == pytest.approx(expected)


def test_a_dpo_step_raises_the_margin_and_leaves_the_shipped_weights_alone(X, noisy):
    guide = Guide(as_dataset(X, noisy), Settings(dpo_steps=1), np.random.default_rng(0))
    loser, winner = guide.propose(8)[:2]
    guide.prefer([winner], [loser], beta=0.1)

    tuned, frozen = guide.log_probabilities([winner, loser])
    assert tuned[0] - tuned[1] > frozen[0] - frozen[1]
    torch.testing.assert_close(guide.reference.state_dict(), read_weights().model.state_dict())


def test_the_shipped_model_reads_its_table():
    model = read_weights().model
    portraits, formulas = _core.Generator([], []).batch(seed=99, first=0, count=200, threads=1)
    tables, ids = torch.from_numpy(portraits), model.vocabulary.encode(formulas)
    order = model.reader.count_columns(tables).argsort()  # so that the other is mostly as wide
    own = model.log_probability(model.encode(tables[order]), ids[order])
    other = model.log_probability(model.encode(tables[order.roll(-1)]), ids[order])
    assert (own > other).sum() >= 180


def test_the_shipped_model_guesses_a_law_in_the_tables_own_columns(X):
    law = Expression.parse("x0*x1/(x1 + 0.7*x2)", ["x0", "x1", "x2"])
    y = X[:, 0] * X[:, 1] / (X[:, 1] + 0.7 * X[:, 2])
    guesses = Guide(as_dataset(X, y), Settings(), np.random.default_rng(0)).propose(32)
    assert _core.spell(law) in [_core.respell(guess, 3) for guess in guesses]

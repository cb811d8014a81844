import itertools
import math

import numpy as np
import pytest
import torch

from symcore import Settings, _core
from symcore.arrays import as_dataset
from symcore.neural.decoding import beam_search
from symcore.neural.guide import Guide
from symcore.neural.model import Sizes, Transformer
from symcore.neural.points import encode_tables
from symcore.neural.preference import dpo_loss
from symcore.neural.pretraining import Schedule, generate_batch, pretrain
from symcore.neural.tokens import LARGEST_EXPONENT, Vocabulary, decode_numbers, encode_numbers
from symcore.neural.weights import load_model


@pytest.fixture
def tiny():
    torch.manual_seed(0)
    sizes = Sizes(variables=3, width=16, heads=2, hidden=16, longest=3)
    return Transformer(sizes, Vocabulary(["a", "b", "c"])).requires_grad_(False)


def test_p1000_spells_sign_mantissa_and_exponent():
    tokens = encode_numbers(torch.tensor([3.14159, -0.02718, 999.7, 0.0]))
    signs, mantissas, exponents = tokens.T.tolist()
    assert signs == [0, 1, 0, 0]
    assert mantissas == [314, 272, 100, 0]
    assert [exponent - LARGEST_EXPONENT for exponent in exponents[:3]] == [0, -2, 3]
    assert decode_numbers(tokens).tolist() == pytest.approx([3.14, -0.0272, 1000, 0])


def test_the_model_reads_the_same_in_any_units(X, noisy):
    plain = decode_numbers(encode_tables([(X, noisy)], 3))
    scaled = decode_numbers(encode_tables([(X * [1e-34, 1, 1e30], noisy * 1e12)], 3))
    torch.testing.assert_close(scaled, plain, rtol=0.011, atol=0)


def test_the_order_of_the_points_does_not_matter(tiny, X, noisy):
    encoded = tiny.encode(encode_tables([(X, noisy), (X[::-1], noisy[::-1])], 3))
    first, second = tiny.log_probability(encoded, tiny.vocabulary.encode([["a", "b"]] * 2))
    assert first.item() == pytest.approx(second.item(), abs=1e-4)


def test_a_wide_beam_finds_what_exhaustive_search_does(tiny, X, noisy):
    formulas = [list(each) for n in range(4) for each in itertools.product("abc", repeat=n)]
    encoded = tiny.encode(encode_tables([(X, noisy), (X, X[:, 0])], 3))
    for table, beam in zip(encoded, beam_search(tiny, encoded, len(formulas)), strict=True):
        scores = tiny.log_probability(table[None], tiny.vocabulary.encode(formulas))
        assert [guess.tokens for guess in beam] == [formulas[k] for k in (-scores).argsort()]
        found = [guess.log_probability for guess in beam]
        assert found == pytest.approx(sorted(scores.tolist(), reverse=True), abs=1e-4)


def test_the_dpo_loss_has_its_worked_value():
    # The winner gains 1, and the losers gain -1 and 0.5. So the margins are 2 and 0.5.
    policy, reference = torch.tensor([-1.0, -4.0, -2.5]), torch.tensor([-2.0, -3.0, -3.0])
    expected = (math.log(1 + math.exp(-0.5 * 2)) + math.log(1 + math.exp(-0.5 * 0.5))) / 2
    assert dpo_loss(policy, reference, 1, beta=0.5).item() == pytest.approx(expected)


def test_a_dpo_step_raises_the_margin_and_leaves_the_shipped_weights_alone(X, noisy):
    guide = Guide(as_dataset(X, noisy), Settings(dpo_steps=1), np.random.default_rng(0))
    loser, winner = guide.propose()[:2]
    guide.prefer([winner], [loser], beta=0.1)

    tuned, frozen = guide.log_probabilities([winner, loser])
    assert tuned[0] - tuned[1] > frozen[0] - frozen[1]
    torch.testing.assert_close(guide.reference.state_dict(), load_model().state_dict())


def test_generated_formulas_are_valid_and_repeatable():
    for index in range(100):
        X, y, tokens = _core.generate_example(0, index, 24, 10)
        assert np.isfinite(y).all()
        assert _core.repair(tokens, X.shape[1]) == tokens
        np.testing.assert_array_equal(_core.generate_example(0, index, 24, 10)[1], y)


def test_the_shipped_model_reads_its_table():
    model = load_model()
    points, formulas = generate_batch(model, seed=99, first=0, count=40, rows=100)
    encoded = model.encode(points)
    own = model.log_probability(encoded, formulas)
    other = model.log_probability(encoded.roll(1, 0), formulas)
    assert (own > other).sum() >= 36


def test_pretraining_learns_and_saves_what_it_learned(tmp_path):
    reports = []
    path = tmp_path / "weights.safetensors"
    trained = pretrain(Schedule(steps=10, batch_size=4, seed=0), path, reports.append)
    pretrain(Schedule(10, 4, 0, learning_rate=0), tmp_path / "untrained", reports.append)

    assert reports[0].validation_loss < reports[1].validation_loss
    saved = load_model(path).state_dict()
    torch.testing.assert_close(saved, trained.cpu().state_dict(), rtol=1e-3, atol=1e-4)


def test_a_file_that_holds_no_weights_is_refused(tmp_path):
    path = tmp_path / "weights.safetensors"
    path.write_text("hello")
    with pytest.raises(ValueError, match="does not hold weights"):
        load_model(path)

// Makes up formulas that look like the laws of science.
#pragma once

#include <array>
#include <cstddef>

#include "formula/random.hpp"
#include "formula/tree.hpp"
#include "neural/table.hpp"

namespace symcore {

template <class T>
struct Weighted {
    T value;
    double weight;
};

template <class T, std::size_t count>
using Odds = std::array<Weighted<T>, count>;

template <class T, std::size_t count>
T draw(Random& random, const Odds<T, count>& odds) {
    return random.pick_by_weight(odds).value;
}

/// A tree without monomials, whose variables are added to the empty `table` as columns. Its numbers
/// are set from their values, so that most parts show and most formulas are finite.
[[nodiscard]] Tree invent_law(DrawnTable& table, std::size_t most_variables, Random& random);

}  // namespace symcore

// Changes to a tree in written form, which keep it as it is written.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "formula/tree.hpp"

namespace symcore {

/// Each fitted number becomes a new variable, counting from `first`.
[[nodiscard]] Tree lift_numbers(Tree written, std::size_t first);

/// Variable k becomes `values[k]`. Then a + -2*x becomes a - 2*x.
[[nodiscard]] Tree substitute(const Tree& written, std::span<const Tree> values);

/// The parts at whose zeros the formula is infinite.
[[nodiscard]] std::vector<Tree> find_divisors(const Tree& written);

/// The value of a subtree that has no variable, and otherwise NaN.
[[nodiscard]] double constant_value(const Tree& written, std::size_t node);

}  // namespace symcore

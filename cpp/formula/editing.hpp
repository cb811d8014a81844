// Changes to a tree in written form, which keep it as it is written.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "formula/domain.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// Each fitted number becomes a new variable, counting from `first`.
[[nodiscard]] Tree lift_numbers(Tree written, std::size_t first);

/// A fitted number in written form, where a minus is an operator.
[[nodiscard]] Tree fitted_number(double value);

/// A tree for each of so many variables, which `substitute` would leave as they are.
[[nodiscard]] std::vector<Tree> first_variables(std::size_t count);

/// Variable k becomes `values[k]`. Then a + -2*x becomes a - 2*x.
[[nodiscard]] Tree substitute(const Tree& written, std::span<const Tree> values);

/// The parts at whose zeros the formula is infinite.
[[nodiscard]] std::vector<Tree> find_divisors(const Tree& written);

/// Whether a divisor changes sign, so that the formula is infinite somewhere between the rows.
/// `values` gives those of a tree in written form.
[[nodiscard]] bool has_pole(const Tree& written, const Domain& domain,
                            const std::function<std::vector<double>(const Tree&)>& values);

/// The value of a subtree that has no variable, and otherwise NaN.
[[nodiscard]] double constant_value(const Tree& written, std::size_t node);

}  // namespace symcore

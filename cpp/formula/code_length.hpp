// How many nats it takes to write a formula down: a search's cheap stand-in for the prior.
#pragma once

#include <cstddef>

#include "formula/tree.hpp"

namespace symcore {

/// The digits of a free number are left out of every length here, since how many are needed depends
/// on the data. Where there are no data to ask, a free number is taken to have this many.
inline constexpr double typical_digits_length = 6.0;

[[nodiscard]] double coefficient_length(Parameter coefficient);

/// The length of a power, on a variable or on a factor. It is 0 for a first power.
[[nodiscard]] double power_length(Parameter power);

/// The length of one variable with its exponent, among `variables` columns; 0 if it is absent.
[[nodiscard]] double exponent_length(Parameter exponent, std::size_t variables);

/// The length of a tree in normal form.
[[nodiscard]] double code_length(const Tree& tree, std::size_t variables);

/// How much shorter that is if the formula is a regression rather than a law. After one fitted
/// exponent, or one fitted term of low degree, more are to be expected, and their order says
/// nothing.
[[nodiscard]] double regression_saving(const Tree& tree);

}  // namespace symcore

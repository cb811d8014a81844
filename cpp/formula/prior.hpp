// The chance of a formula, before any data are seen.
//
// It is a grammar that writes the normal form, with a distribution for each choice, so the chances
// sum to at most 1. Choices that laws tend to repeat are drawn from Pólya urns, whose chances do
// not depend on the order of the draws. Each order of a sum's terms is then as likely, and all
// count.
#pragma once

#include <cstddef>
#include <span>

#include "formula/exact_number.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// How the prior is shared out.
namespace shares {
inline constexpr double constant = 0.22;  // the target is a number and noise
inline constexpr double grammar = 0.25;
inline constexpr double textbook = 0.3;
inline constexpr double guesses = 0.06;
inline constexpr double smooth = 0.04;    // a smooth function that has no formula
inline constexpr double departure = 0.2;  // one added to a formula, over that formula's own share
}  // namespace shares

/// -log(exp(-a) + exp(-b)): the length of either of two things.
[[nodiscard]] double either(double a, double b);

/// The nats of a coefficient's size, given that it is exact.
[[nodiscard]] double exact_length(const ExactNumber& number);

/// The nats of a tree in normal form, in a table of so many columns, where a search may use these
/// functions. The values of its fitted numbers have priors of their own.
[[nodiscard]] double prior_length(const Tree& normal, std::size_t columns,
                                  std::span<const Op> functions);

}  // namespace symcore

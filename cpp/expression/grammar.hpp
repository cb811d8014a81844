// The prefix notation that the transformer writes. It spells a shape, with no coefficients:
//
//     formula  = binary formula formula | unary formula | power formula | monomial
//     monomial = "c" variable*
//
// Operators go by their names. A power is "^2", "^-1/2" or, when it is free, "^?". A variable
// carries its power, as in "x3^2", and stands at most once in a monomial.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "expression/tree.hpp"

namespace symcore {

using Tokens = std::vector<std::string>;

inline constexpr std::size_t longest_spelling = 48;

/// Every token of formulas in so many variables.
[[nodiscard]] Tokens vocabulary(std::size_t variables);

/// The one spelling of a tree in normal form. There is none if it would be too long, or if an exact
/// power has no token.
[[nodiscard]] std::optional<Tokens> spell(const Tree& normal);

/// A valid spelling close to `tokens`, and `tokens` itself if that is valid. Unknown tokens,
/// repeated variables and whatever follows a whole formula are dropped; each missing operand
/// becomes "c".
[[nodiscard]] Tokens repair(const Tokens& tokens, std::size_t variables);

/// The tree that any tokens spell, once repaired. Its coefficients are free, and 1.
[[nodiscard]] Tree read_tokens(const Tokens& tokens, std::size_t variables);

}  // namespace symcore

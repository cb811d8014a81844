// The prefix notation that the transformer writes. It spells a shape, with the signs of its
// coefficients but not their sizes:
//
//     formula  = binary formula formula | unary formula | power formula | monomial
//     monomial = ("c" | "-c") variable*
//
// Operators go by their names. A power is "^2", "^-1/2" or, when it is free or rare, "^?". A
// variable carries its power, as in "x3^2", and stands at most once in a monomial.
//
// The paper's plain trees have other leaves: "x3", and small numbers.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formula/domain.hpp"
#include "formula/tree.hpp"

namespace symcore {

using Tokens = std::vector<std::string>;

inline constexpr std::size_t longest_spelling = 48;
inline constexpr std::array<std::string_view, 10> number_tokens{"1", "2", "3", "4", "5",
                                                                "6", "7", "8", "9", "pi"};

/// Every token of formulas in so many variables. The variables come last, column by column.
[[nodiscard]] Tokens vocabulary(std::size_t variables, bool plain = false);

/// What a power becomes when it is spelled and read again.
[[nodiscard]] Parameter spelled_power(Parameter power);

/// The one spelling of a tree: its normal form, as a product that ends with its monomial. There is
/// none if it would be too long.
[[nodiscard]] std::optional<Tokens> spell(const Tree& tree, const Domain& domain);

/// The same for a tree without monomials. There is none, too, if a number has no token.
[[nodiscard]] std::optional<Tokens> spell_plainly(const Tree& plain);

/// A valid spelling close to `tokens`, and `tokens` itself if that is valid. Unknown tokens,
/// repeated variables and whatever follows a whole formula are dropped; each missing operand
/// becomes "c".
[[nodiscard]] Tokens repair(const Tokens& tokens, std::size_t variables);

/// The tree that any tokens spell, once repaired. Its coefficients are free, and 1 or -1.
[[nodiscard]] Tree read_tokens(const Tokens& tokens, std::size_t variables);

/// Sizes that are a little unequal, so that the normal form merges no parts of a shape.
[[nodiscard]] Tree with_distinct_coefficients(Tree shape);

/// The spelling of what the tokens spell, such as after their variables have been renumbered.
[[nodiscard]] std::optional<Tokens> respell(const Tokens& tokens, std::size_t variables);

}  // namespace symcore

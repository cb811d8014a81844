// What regression of log|y| on each log|x| shows: where every search starts.
#pragma once

#include "formula/tree.hpp"
#include "model/problem.hpp"

namespace symcore {

/// The monomial that best follows the target, with exponents rounded to whole numbers.
[[nodiscard]] Tree power_law(const Problem& problem, std::span<const std::uint16_t> variables);

/// If y is a monomial times a function of another, M, then log|y| bends only along the exponents of
/// M. These are those of the direction in which it bends most (Li, 1992), the largest being 1.
[[nodiscard]] std::vector<Parameter> principal_group(const Problem& problem, const Target& target,
                                                     std::span<const std::uint16_t> variables);

}  // namespace symcore

// The monomial that best follows the target: where every search starts.
#pragma once

#include "expression/tree.hpp"
#include "fit/problem.hpp"

namespace symcore {

/// By linear regression of log|y| on each log|x|, with exponents rounded to whole numbers.
[[nodiscard]] Tree power_law(const Problem& problem, std::span<const std::uint16_t> variables);

}  // namespace symcore

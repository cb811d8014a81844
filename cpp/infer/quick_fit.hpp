// Fits the free numbers of a tree in normal form, as fast as can be: by the normal equations, on
// columns that are laid out for it.
#pragma once

#include <cstddef>

#include "formula/tree.hpp"
#include "infer/descent.hpp"
#include "model/objective.hpp"

namespace symcore {

/// One undamped step, which is exact where the formula is linear in its free numbers.
inline constexpr Effort linear_solve{1, 1e-12, 0};
inline constexpr Effort from_afar{30, 1e-2, 5e-3};
inline constexpr Effort from_nearby{12, 1e-7, 5e-4};
inline constexpr Effort to_convergence{60, 1e-9, 1e-12};

inline constexpr std::size_t most_unknowns = 64;

/// Returns the loss of the fitted tree, or `no_fit` and leaves it alone.
double fit(Tree& tree, Objective& objective, Sample sample, Effort effort);

}  // namespace symcore

// Reads a law's symmetries from the slopes of a formula that only approximates it.
//
// If the law depends on x and y only through x - y, or x**2 + y**2, their slopes keep a known
// ratio. And if it is a monomial times a function of a few dimensionless groups, as every law that
// holds in all units is, then its logarithmic slopes on different rows span only those groups.
#pragma once

#include <optional>

#include "formula/random.hpp"
#include "model/objective.hpp"
#include "search/substitution.hpp"

namespace symcore {

/// A substitution that the oracle, a tree in normal form, nearly obeys. How nearly is drawn at
/// random, since its error is not known; so the substitution may be wrong, or change nothing.
[[nodiscard]] Substitution guess_substitution(const Tree& oracle, const Outer& outer,
                                              Objective& objective, Random& random);

}  // namespace symcore

// Formulas that come from outside, with numbers that may be far from right.
#pragma once

#include <optional>

#include "infer/refiner.hpp"

namespace symcore {

/// Fits the free numbers of a tree in normal form: from where they are and from random starts, and
/// under each noise model. Nothing is snapped.
[[nodiscard]] std::optional<Candidate> fit_guess(const Tree& normal, Refiner& refiner,
                                                 Random& random);

}  // namespace symcore

// Epsilon-lexicase selection (La Cava, Spector and Danai, 2016).
#pragma once

#include <cstddef>
#include <span>

#include "formula/random.hpp"

namespace symcore {

/// Picks an index of `errors`, which holds each candidate's errors on the same cases. The cases
/// come in a random order, and each keeps the candidates that are within epsilon of the best one
/// left. A case's epsilon is the median absolute deviation of all the candidates' errors on it.
[[nodiscard]] std::size_t select_lexicase(std::span<const std::span<const float>> errors,
                                          Random& random);

}  // namespace symcore

// Finds the valley that holds a model's best fit, from any start or none.
#pragma once

#include <cstdint>

#include "model/likelihood.hpp"
#include "model/sweep.hpp"

namespace symcore {

/// What the values that a model comes with are worth.
enum class Trust : std::uint8_t {
    whole,  // a descent from them is all there is
    much,   // they choose the valley, unless the descent from them loses its way
    little  // they are one start among others
};

/// For a model in which no constant varies, and rows without groups. Of fits that are as good, it
/// gives the nearest to the model's values. It fills in unknown values even if no start is finite.
[[nodiscard]] Model explore(const Model& model, Trust trust, const Observations& all_rows,
                            const Likelihood& likelihood, OwnOperators own, Labour& labour);

}  // namespace symcore

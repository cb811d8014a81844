// The priors of a model's constants, scaled by the data so that units and origins do not matter.
//
// A constant's part in the formula says what is to be expected of it. An exponent is near 1. A
// function's argument changes by about 1 over the rows. A term is about as large as the rest of its
// sum, or puts that sum's zero among the rows. A phase is anything, but a wave seldom turns more
// than once from row to row.
#pragma once

#include <cstddef>

#include "model/sweep.hpp"

namespace symcore {

/// The prior is as dense at its peak as a Gaussian of this width, and less dense at the constant's
/// value by so many nats.
struct Scale {
    double width;
    double surprise;
};

[[nodiscard]] bool is_exponent(const Model& model, std::size_t constant);

/// Of a constant that is not linear, in a model in which none varies.
[[nodiscard]] Scale scale_of(const Model& model, std::size_t constant, const Observations& rows,
                             OwnOperators own, Labour& labour);

}  // namespace symcore

// Turns fitted numbers into exact ones, for as long as that shortens the description.
#pragma once

#include "formula/tree.hpp"
#include "model/objective.hpp"

namespace symcore {

/// A tree, with its loss on some sample.
struct Fitted {
    Tree tree;
    double loss = no_fit;
};

/// Exponents and powers go to 0, whole numbers, halves and thirds, and terms that do not earn their
/// place go. With `always`, no exponent stays free. The result is in normal form.
[[nodiscard]] Fitted snap_exponents(Fitted fitted, Objective& objective, Sample sample,
                                    bool always);

/// Coefficients, and their ratios, go to exact numbers. The result is in normal form.
[[nodiscard]] Fitted snap_coefficients(Fitted fitted, Objective& objective, Sample sample);

}  // namespace symcore

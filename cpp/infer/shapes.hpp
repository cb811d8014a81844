// Gives formulas their evidence, summed over all the ways in which each can be written.
#pragma once

#include <cstddef>
#include <vector>

#include "infer/evidence.hpp"

namespace symcore {

/// What an exponent that is shown as simple comes to, when it is fitted.
struct Exponent {
    std::size_t column;
    double simple;
    double estimate;
    double error;
};

struct Shape {
    Fit fit;  // the form that is shown
    bool is_guess = false;
    Evidence evidence{};
    std::vector<Exponent> exponents{};
};

/// The shapes have been fitted to the judge's rows. Each that may lead is tried with measured
/// numbers and with exact ones, and shows an exact one only if that is all but certain. Those that
/// are one function become one. The leader's exponents are freed, and compete too.
[[nodiscard]] std::vector<Shape> weigh(std::vector<Shape> shapes, const Judge& judge,
                                       Labour& labour);

}  // namespace symcore

// The same shape with other numbers: all of them measured, or some of them exact.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "formula/domain.hpp"
#include "model/model.hpp"

namespace symcore {

/// With one of its constants made this exact number.
[[nodiscard]] Model with_exact(const Model& model, std::size_t constant, double number,
                               const Domain& domain);

/// With every coefficient fitted, but those that others can stand in for. A template's own
/// constants may stand in for any that is 1, so there it `keeps_ones`.
[[nodiscard]] Model loosened(const Model& model, const Domain& domain, bool keeps_ones = false);

/// A loosened model in which one exact exponent of a column is fitted too.
struct Freed {
    Model model;
    std::size_t constant;  // which is the size of that exponent
    std::size_t column;
    double simple;  // its value before
};

[[nodiscard]] std::vector<Freed> with_each_exponent_freed(const Model& model, const Domain& domain);

/// An exact number, and the logarithm of the odds that a measurement gives it.
struct Match {
    double number;
    double gain;
};

/// The likeliest, by Savage and Dickey's ratio, if the measurement is consistent with any.
[[nodiscard]] std::optional<Match> likeliest_exact(double value, double error);

}  // namespace symcore

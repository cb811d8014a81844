// What the algebra and the random trees may assume about each input column.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "formula/tree.hpp"

namespace symcore {

struct Column {
    bool positive = false;  // only a column above zero can take an exponent that is not whole
    bool has_zero = false;
    double centre = 0;  // the mean of log|x|
};

using Domain = std::vector<Column>;

[[nodiscard]] inline Column describe_column(std::span<const double> values) {
    Column column{.positive = true};
    double count = 0;
    for (const double value : values) {
        column.positive = column.positive && value > 0;
        column.has_zero = column.has_zero || value == 0;
        if (value != 0) {
            column.centre += std::log(std::abs(value));
            ++count;
        }
    }
    column.centre /= count > 0 ? count : 1;
    return column;
}

/// The logarithm of the size that prod(x_j ** a_j) has on a typical row.
[[nodiscard]] inline double log_size(std::span<const Parameter> exponents, const Domain& domain) {
    double sum = 0;
    for (const Parameter& exponent : exponents) {
        sum += exponent.value * domain[exponent.variable].centre;
    }
    return sum;
}

/// The same for a whole monomial, given its parameters.
[[nodiscard]] inline double log_typical(std::span<const Parameter> monomial, const Domain& domain) {
    return std::log(std::abs(monomial.front().value)) + log_size(monomial.subspan(1), domain);
}

}  // namespace symcore

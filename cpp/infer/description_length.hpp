// What a search ranks formulas by: the nats that it takes to state one, and then the data given it.
// It is a cheap stand-in for the evidence, which its leaders are given at the end.
#pragma once

#include <cstddef>
#include <optional>

#include "formula/tree.hpp"
#include "model/likelihood.hpp"

namespace symcore {

/// Where a formula's fitted numbers are not simply those of its tree, being tied or each group's.
struct Numbers {
    std::size_t count;
    std::size_t spare_rows;  // that they must leave
};

/// The variance of the noise, if a formula with so many free numbers and this loss is the law.
[[nodiscard]] double noise_variance(double loss, std::size_t free_numbers, Baseline baseline);

/// The nats for the digits of one free number: it is stated as precisely as the data fix it.
[[nodiscard]] double digits_length(double variance, Baseline baseline);

/// The negative log-likelihood, plus the digits of the free numbers, plus the formula's code. It
/// can be compared between noise models. It is infinite unless the numbers leave spare rows: by
/// default two, or one if the fit is exact.
[[nodiscard]] double description_length(const Tree& normal, double loss, Baseline baseline,
                                        std::size_t variables, std::optional<Numbers> given = {});

/// Whether only rounding errors are left, on far more distinct rows than the formula has parts.
[[nodiscard]] bool is_exact(double loss, Baseline baseline, std::size_t distinct_rows,
                            std::size_t parts);

/// Unless it is exact, a formula must fit much better to be worth a pole, or more than a line.
[[nodiscard]] double awkwardness(std::size_t size, bool has_pole, std::size_t rows);

}  // namespace symcore

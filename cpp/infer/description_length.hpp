// The one score of a formula: the nats that it takes to state it, and then the data given it.
#pragma once

#include <cstddef>
#include <optional>

#include "formula/tree.hpp"
#include "model/problem.hpp"

namespace symcore {

/// The variance of the noise, if a formula with so many free numbers and this loss is the law.
[[nodiscard]] double noise_variance(double loss, std::size_t free_numbers, Sample sample);

/// The nats for the digits of one free number: it is stated as precisely as the data fix it.
[[nodiscard]] double digits_length(double variance, Sample sample);

/// The negative log-likelihood, plus the digits of the free numbers, plus the formula's code. It
/// can be compared between noise models. It is infinite unless rows outnumber the free numbers,
/// which are the tree's own unless they are given.
[[nodiscard]] double description_length(const Tree& normal, double loss, Sample sample,
                                        std::size_t variables,
                                        std::optional<std::size_t> given_numbers = {});

}  // namespace symcore

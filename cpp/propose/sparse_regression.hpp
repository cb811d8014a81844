// Finds a few columns, among many that are much alike, whose sum gives a target.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/block.hpp"

namespace symcore {

struct Summand {
    std::size_t column;
    double coefficient;
};

struct SparseProblem {
    std::size_t rows;                 // within one block; the padding is zero
    std::span<const double> lengths;  // the nats that it takes to name each column
    std::size_t most_steps;
    std::size_t most_summands;
    std::size_t kept = 0;  // so many of the first columns are in every answer

    /// About how long it takes, as rows of one formula.
    [[nodiscard]] std::size_t work() const {
        return (most_steps + 2) * (lengths.size() + most_steps) * padded<double>(rows) / 20;
    }
};

/// The columns of `library` are those that `lengths` lists, and then the target. They are used up.
///
/// Greedy choice alone goes wrong among like columns. So it takes far more than it needs, by
/// orthogonal least squares, until the true ones are likely to be among them. It then drops them
/// one at a time, and returns the set with the shortest description.
[[nodiscard]] std::vector<Summand> sparse_regression(Block<double>& library,
                                                     const SparseProblem& problem);

}  // namespace symcore

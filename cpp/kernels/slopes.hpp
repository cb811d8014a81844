// A formula in written form, with its derivatives by its named constants.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/interpreter.hpp"

namespace symcore {

/// It holds working memory, so each thread needs its own. Row counts must be `padded`.
class Slopes {
public:
    /// The variables of `plain` are so many columns, and then the constants. Each of those
    /// has its place among the values that are given, and among the slopes.
    Slopes(const Tree& plain, std::size_t columns, std::span<const std::size_t> places);

    /// Those that it reads. The caller puts the rows of the k-th in `input(k)`.
    [[nodiscard]] std::span<const std::size_t> columns() const { return columns_; }
    [[nodiscard]] double* input(std::size_t k) { return inputs_[k]; }

    /// The formula's values, which hold until the next call.
    const double* run(std::size_t rows, std::span<const double> constants);

    /// After `run`: sets each column k of `jacobian` to seed * d value / d constant k, or to 0
    /// where that is not finite.
    void pull_back(std::size_t rows, const double* seed, Block<double>& jacobian);

private:
    std::vector<std::size_t> columns_;
    Program program_;
    Interpreter<double> interpreter_;
    Block<double> inputs_{1};
    std::span<const double> values_;
};

}  // namespace symcore

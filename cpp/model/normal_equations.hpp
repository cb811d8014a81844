// The small symmetric systems of least squares.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/block.hpp"

namespace symcore {

/// (J'J) step = J'r, for a Jacobian J and residuals r.
class NormalEquations {
public:
    /// Sets every entry to zero.
    void reset(std::size_t size);

    /// Adds a `padded` number of rows of J and r.
    void add_rows(const Block<double>& jacobian, const double* residuals, std::size_t rows);

    [[nodiscard]] std::size_t size() const { return size_; }

    /// Row `k` of J'J. Only its entries up to the diagonal are read.
    [[nodiscard]] double* gram_row(std::size_t k) { return &gram_[k * size_]; }
    [[nodiscard]] double diagonal(std::size_t k) const { return gram_[k * size_ + k]; }
    [[nodiscard]] std::span<double> gradient() { return gradient_; }

    /// Factors J'J with its diagonal multiplied by 1 + damping. False if that cannot be done.
    [[nodiscard]] bool factor(double damping);

    /// After `factor`. Returns how much the step should take off the sum of squares.
    [[nodiscard]] double solve(std::span<double> step) const;

    /// After `factor`: the whole inverse, row after row.
    void invert(std::vector<double>& inverse) const;

private:
    std::size_t size_ = 0;
    double damping_ = 0;
    std::vector<double> gram_;
    std::vector<double> gradient_;
    std::vector<double> factor_;
};

}  // namespace symcore

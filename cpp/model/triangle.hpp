// Least squares by orthogonal factors, which lose half as many digits as the normal equations.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/block.hpp"

namespace symcore {

/// R in [J r] = QR, for the rows added so far. Its last column is the right-hand side.
class Triangle {
public:
    explicit Triangle(std::size_t unknowns = 0) { reset(unknowns); }

    void reset(std::size_t unknowns) {
        size_ = unknowns;
        cells_.assign(unknowns * (unknowns + 1), 0);
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::span<const double> row(std::size_t k) const {
        return std::span(cells_).subspan(k * (size_ + 1), size_ + 1);
    }

    /// Adds a `padded` number of rows, by Householder reflections. It uses the columns up.
    void add_rows(Block<double>& columns, std::size_t rows);

    /// Adds one row, by Givens rotations, which are safe however heavy it is. It uses the row up.
    void add_row(std::span<double> row);

    /// Adds what another's rows say of its last unknowns, which are all of this one's, once its
    /// first ones have done what they can. That is the Schur complement.
    void add_tail_of(const Triangle& other);

    /// Says that unknown k is `value`, with this weight.
    void pull(std::size_t k, double weight, double value = 0);

    /// Of column k of J: its squared length, and its product with r.
    [[nodiscard]] double square(std::size_t k) const { return dot(k, k); }
    [[nodiscard]] double gradient(std::size_t k) const { return dot(k, size_); }

    /// Finds the first `count` unknowns, given the others, for a multiple of the right-hand side.
    void solve(std::span<double> unknowns, std::size_t count, double side = 1) const;

    /// What these unknowns take off the sum of squares.
    [[nodiscard]] double gain(std::span<const double> unknowns) const;

private:
    [[nodiscard]] double& at(std::size_t k, std::size_t column) {
        return cells_[k * (size_ + 1) + column];
    }
    [[nodiscard]] double dot(std::size_t k, std::size_t column) const;

    std::size_t size_ = 0;
    std::vector<double> cells_;
    std::vector<double> scratch_;
};

}  // namespace symcore

// An orthonormal basis that grows one vector at a time.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/block.hpp"

namespace symcore {

class Basis {
public:
    /// Starts afresh, for vectors of this `padded` length, within one block.
    void reset(std::size_t rows) {
        rows_ = rows;
        rank_ = 0;
    }

    /// Adds what is new in the vector, unless that is only rounding error.
    void add(const double* vector);

    /// Keeps the first vectors alone.
    void truncate(std::size_t rank) { rank_ = rank; }

    /// Takes the span out of `vector`, and returns its squared length.
    double project(double* vector);

    [[nodiscard]] std::size_t rank() const { return rank_; }

private:
    const Kernels* kernels_ = &chosen_kernels();
    std::size_t rows_ = 0;
    std::size_t rank_ = 0;
    Block<double> vectors_{1};
    std::vector<double> shares_;
};

}  // namespace symcore

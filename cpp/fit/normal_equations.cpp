#include "fit/normal_equations.hpp"

#include <algorithm>
#include <cmath>

// These systems have about ten unknowns. At that size a library of linear algebra spends several
// times as long on choosing its loops as these plain ones take.

namespace symcore {
namespace {

constexpr double least_diagonal = 1e-100;  // an unknown without effect stays where it is

/// x -= by * row, on entries from `begin` to `end`.
void subtract_multiple(double* x, double by, const double* row, std::size_t begin,
                       std::size_t end) {
    for (std::size_t k = begin; k < end; ++k) {
        x[k] -= by * row[k];
    }
}

}  // namespace

void NormalEquations::reset(std::size_t size) {
    size_ = size;
    gram_.assign(size * size, 0);
    gradient_.assign(size, 0);
}

// L D L', in place: L below the diagonal, 1/D on it, and L' above it.
bool NormalEquations::factor(double damping) {
    damping_ = damping;
    factor_.resize(size_ * size_);
    for (std::size_t i = 0; i < size_; ++i) {
        double* const row = &factor_[i * size_];
        std::copy_n(&gram_[i * size_], i + 1, row);
        double pivot = row[i] * (1 + damping) + least_diagonal;
        for (std::size_t j = 0; j < i; ++j) {
            double* const above = &factor_[j * size_];
            const double entry = row[j];
            subtract_multiple(row, entry, above, j + 1, i);
            row[j] = above[i] = entry * above[j];
            pivot -= entry * row[j];
        }
        if (!(pivot > 0 && std::isfinite(pivot))) {
            return false;
        }
        row[i] = 1 / pivot;
    }
    return true;
}

void NormalEquations::substitute(double* x) const {
    for (std::size_t i = 0; i < size_; ++i) {
        subtract_multiple(x, x[i], &factor_[i * size_], i + 1, size_);
        x[i] *= factor_[i * size_ + i];
    }
    for (std::size_t i = size_; i-- > 0;) {
        subtract_multiple(x, x[i], &factor_[i * size_], 0, i);
    }
}

double NormalEquations::solve(std::vector<double>& step) const {
    step = gradient_;
    substitute(step.data());
    double gain = 0;
    for (std::size_t k = 0; k < size_; ++k) {
        gain += step[k] * (gradient_[k] + damping_ * diagonal(k) * step[k]);
    }
    return gain;
}

void NormalEquations::invert(std::vector<double>& inverse) const {
    inverse.assign(size_ * size_, 0);
    for (std::size_t k = 0; k < size_; ++k) {
        inverse[k * size_ + k] = 1;
        substitute(&inverse[k * size_]);
    }
}

}  // namespace symcore

#include "evolve/lookahead.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "fit/levenberg_marquardt.hpp"

namespace symcore {
namespace {

constexpr double dependent = 1e-14;  // the share of a squared length that rounding could leave
constexpr std::size_t stride = Block<double>::stride;

}  // namespace

bool Lookahead::set_parent(const Tree& relaxed, Objective& objective, Sample sample) {
    const std::size_t unknowns = relaxed.free_count();
    if (unknowns > most_unknowns || objective.loss(relaxed, sample) == no_fit) {
        return false;
    }
    sample_ = sample;
    rows_ = padded<double>(sample.rows);
    std::copy_n(objective.residuals(), rows_, residual_[0]);

    const Block<double>& jacobian = objective.jacobian(sample);
    basis_.reserve(unknowns + 1);
    rank_ = 0;
    for (std::size_t k = 0; k < unknowns; ++k) {
        double* const column = basis_[rank_];
        std::copy_n(jacobian[k], rows_, column);
        const double before = square(column);
        if (const double after = project(column); after > dependent * before) {
            multiply_rows(column, 1 / std::sqrt(after), column, rows_);
++rank_;
        }
    }
    std::copy_n(residual_[0], rows_, basis_[rank_]);
    project(basis_[rank_]);
    return true;
}

double Lookahead::promise(const Tree& child, Objective& objective) {
    if (objective.loss(child, sample_) == no_fit) {
        return -1;
    }
    double* const change = objective.residuals();
    std::transform(change, change + rows_, residual_[0], change, std::minus{});
    shares_.assign(rank_ + 1, 0);
    kernels_->add_dots(change, basis_[0], stride, rank_ + 1, shares_.data(), rows_);

    const double whole = square(change);
    double outside = whole;
    for (std::size_t k = 0; k < rank_; ++k) {
        outside -= shares_[k] * shares_[k];
    }
    return outside > 1e3 * dependent * whole ? shares_[rank_] * shares_[rank_] / outside : 0;
}

double Lookahead::project(double* vector) {
    shares_.assign(rank_, 0);
    kernels_->add_dots(vector, basis_[0], stride, rank_, shares_.data(), rows_);
    kernels_->subtract_columns(shares_.data(), basis_[0], stride, rank_, vector, rows_);
    return square(vector);
}

}  // namespace symcore

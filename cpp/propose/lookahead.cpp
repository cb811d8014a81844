#include "propose/lookahead.hpp"

#include <algorithm>
#include <functional>

#include "infer/levenberg_marquardt.hpp"

namespace symcore {

bool Lookahead::set_parent(const Tree& relaxed, Objective& objective, Sample sample) {
    const std::size_t unknowns = relaxed.free_count();
    if (unknowns > most_unknowns || objective.loss(relaxed, sample) == no_fit) {
        return false;
    }
    sample_ = sample;
    rows_ = padded<double>(sample.rows);
    std::copy_n(objective.residuals(), rows_, residuals_[0]);
    std::copy_n(objective.residuals(), rows_, residuals_[1]);

    const Block<double>& jacobian = objective.jacobian(sample);
    tangents_.reset(rows_);
    for (std::size_t k = 0; k < unknowns; ++k) {
        tangents_.add(jacobian[k]);
    }
    tangents_.project(residuals_[1]);
    return true;
}

double Lookahead::promise(const Tree& child, Objective& objective) {
    constexpr double rounding = 1e-11;  // of the change's squared length
    if (objective.loss(child, sample_) == no_fit) {
        return -1;
    }
    double* const change = objective.residuals();
    std::transform(change, change + rows_, residuals_[0], change, std::minus{});
    const double whole = dot_product(change, change, rows_);
    const double outside = whole - tangents_.square_within(change);
    const double along = dot_product(change, residuals_[1], rows_);
    return outside > rounding * whole ? along * along / outside : 0;
}

}  // namespace symcore

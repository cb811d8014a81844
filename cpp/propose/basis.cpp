#include "propose/basis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace symcore {
namespace {

constexpr std::size_t stride = Block<double>::stride;
constexpr double dependent = 1e-22;  // the share of a squared length that rounding could leave
constexpr double cancelled = 1e-4;   // below this share, one projection is not orthogonal enough

}  // namespace

void Basis::add(const double* vector) {
    vectors_.reserve(rank_ + 1);
    double* const added = vectors_[rank_];
    std::copy_n(vector, rows_, added);
    const double before = dot_product(added, added, rows_);
    double after = project(added);
    if (after < cancelled * before) {
        after = project(added);
    }
    if (after > dependent * before) {
        multiply_rows(added, 1 / std::sqrt(after), added, rows_);
        ++rank_;
    }
}

double Basis::project(double* vector) {
    shares_.assign(rank_, 0);
    kernels_->add_dots(vector, vectors_[0], stride, rank_, shares_.data(), rows_);
    kernels_->subtract_columns(shares_.data(), vectors_[0], stride, rank_, vector, rows_);
    return dot_product(vector, vector, rows_);
}

}  // namespace symcore

#include "model/normal_equations.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace symcore {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double least_diagonal = 1e-100;  // an unknown without effect stays where it is

}  // namespace

void NormalEquations::reset(std::size_t size) {
    size_ = size;
    gram_.assign(size * size, 0);
    gradient_.assign(size, 0);
}

void NormalEquations::add_rows(const Block<double>& jacobian, const double* residuals,
                               std::size_t rows) {
    constexpr std::size_t stride = Block<double>::stride;
    const Kernels& kernels = chosen_kernels();
    kernels.add_dots(residuals, jacobian[0], stride, size_, gradient_.data(), rows);
    for (std::size_t k = 0; k < size_; ++k) {
        kernels.add_dots(jacobian[k], jacobian[0], stride, k + 1, gram_row(k), rows);
    }
}

bool NormalEquations::factor(double damping) {
    const auto n = static_cast<Eigen::Index>(size_);
    damping_ = damping;
    factor_ = gram_;
    Eigen::Map<Matrix> matrix(factor_.data(), n, n);
    matrix.diagonal().array() = matrix.diagonal().array() * (1 + damping) + least_diagonal;
    const Eigen::LLT<Eigen::Ref<Matrix>> cholesky(matrix);
    return cholesky.info() == Eigen::Success && std::isfinite(matrix.trace());
}

double NormalEquations::solve(std::span<double> step) const {
    const auto n = static_cast<Eigen::Index>(size_);
    std::ranges::copy(gradient_, step.begin());
    const Eigen::Map<const Matrix> lower(factor_.data(), n, n);
    Eigen::Map<Eigen::VectorXd> x(step.data(), n);
    lower.triangularView<Eigen::Lower>().solveInPlace(x);
    lower.transpose().triangularView<Eigen::Upper>().solveInPlace(x);
    double gain = 0;
    for (std::size_t k = 0; k < size_; ++k) {
        gain += step[k] * (gradient_[k] + damping_ * diagonal(k) * step[k]);
    }
    return gain;
}

void NormalEquations::invert(std::vector<double>& inverse) const {
    const auto n = static_cast<Eigen::Index>(size_);
    inverse.resize(size_ * size_);
    const Eigen::Map<const Matrix> lower(factor_.data(), n, n);
    Eigen::Map<Matrix> x(inverse.data(), n, n);
    x.setIdentity();
    lower.triangularView<Eigen::Lower>().solveInPlace(x);
    lower.transpose().triangularView<Eigen::Upper>().solveInPlace(x);
}

}  // namespace symcore

#include "neural/regression.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <utility>

namespace symcore::portraiture {

using Eigen::MatrixXf;
using Eigen::VectorXf;

Polynomials::Polynomials(const std::vector<ArrayXXf>& columns, std::vector<Degrees> pairs)
    : count_(std::ssize(columns)), degree_(columns[0].cols()), pairs_(std::move(pairs)) {
    const Index size = 1 + count_ * degree_ + count_ * (count_ - 1) / 2 * std::ssize(pairs_);
    values_.setOnes(columns[0].rows(), size);
    degrees_.setZero(size);
    for (Index i = 0; i < count_; ++i) {
        const ArrayXXf& own = columns[static_cast<std::size_t>(i)];
        values_.middleCols(term(i, 1), degree_) = own;
        degrees_.segment(term(i, 1), degree_).setLinSpaced(1, static_cast<float>(degree_));
        for (Index j = 0; j < i; ++j) {
            for (const auto& [a, b] : pairs_) {
                values_.col(term(i, j, {a, b})) =
                    own.col(a - 1) * columns[static_cast<std::size_t>(j)].col(b - 1);
                degrees_[term(i, j, {a, b})] = static_cast<float>(a + b);
            }
        }
    }
}

Index Polynomials::term(Index i, Index j, Degrees pair) const {
    if (i < j) {
        std::swap(i, j);
        std::swap(pair[0], pair[1]);
    }
    return 1 + count_ * degree_ + (i * (i - 1) / 2 + j) * std::ssize(pairs_) +
           (std::ranges::find(pairs_, pair) - pairs_.begin());
}

Regression::Regression(const Polynomials& basis, const ArrayXf& scale, const ArrayXf& target,
                       bool with_scores) {
    constexpr float first_error = 0.03F;
    const MatrixXf design = basis.values().colwise() * scale;
    const auto rows = static_cast<float>(design.rows());
    const auto terms = static_cast<float>(design.cols());
    MatrixXf gram = MatrixXf::Zero(design.cols(), design.cols());
    gram.selfadjointView<Eigen::Lower>().rankUpdate(design.transpose());
    const VectorXf moments = design.transpose() * target.matrix();
    const ArrayXf diagonal = gram.diagonal().array() * (1 + 10 * tiny) + tiny;
    const ArrayXf precision = basis.degrees().pow(4) * (basis.degrees() > 1).cast<float>();

    // The ridge depends on the error, so a first fit estimates that.
    Eigen::LLT<MatrixXf> cholesky;
    const float unit = root_mean_square(scale);
    error = first_error * unit;
    for (int pass = 0; pass < 2; ++pass) {
        gram.diagonal() = diagonal + error * error * precision;
        coefficients = VectorXf(cholesky.compute(gram).solve(moments));
        residuals = target - (design * coefficients.matrix()).array();
        error = std::sqrt(residuals.square().sum() / std::max(rows - terms, rows / 4)) +
                least_error * unit;
    }
    if (with_scores) {
        MatrixXf inverse = MatrixXf::Identity(gram.rows(), gram.cols());
        cholesky.matrixL().solveInPlace(inverse);
        scores = coefficients / (error * inverse.colwise().norm().transpose().array());
    }
    error /= unit;
}

}  // namespace symcore::portraiture

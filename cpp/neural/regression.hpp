// Polynomial regression in single precision, which is all that a portrait needs.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <vector>

namespace symcore::portraiture {

using Eigen::ArrayXf;
using Eigen::ArrayXXf;
using Eigen::Index;

inline constexpr float tiny = 1e-6F;
inline constexpr float least_error = 1e-4F;  // that single precision can still tell from none

inline float root_mean_square(const ArrayXf& values) { return std::sqrt(values.square().mean()); }

/// The degrees of one term, in each of two columns.
using Degrees = std::array<Index, 2>;

/// A basis with one term for each degree of each column, and a few for each pair.
class Polynomials {
public:
    /// Each of `columns` has its polynomials of degree 1, 2, ... With each of `pairs`, its mirror
    /// image must be listed too.
    Polynomials(const std::vector<ArrayXXf>& columns, std::vector<Degrees> pairs);

    [[nodiscard]] Index term(Index column, Index degree) const { return column * degree_ + degree; }
    [[nodiscard]] Index term(Index i, Index j, Degrees pair) const;

    [[nodiscard]] const ArrayXXf& values() const { return values_; }  // a column for each term
    [[nodiscard]] const ArrayXf& degrees() const { return degrees_; }

private:
    Index count_;
    Index degree_;
    std::vector<Degrees> pairs_;
    ArrayXXf values_;
    ArrayXf degrees_;
};

/// Ridge regression, with a prior under which higher degrees are smaller.
struct Regression {
    /// Rows of the basis are multiplied by `scale`; those of the target already are.
    Regression(const Polynomials& basis, const ArrayXf& scale, const ArrayXf& target,
               bool with_scores);

    /// A coefficient, shrunk if it may be chance.
    [[nodiscard]] float effect(Index term) const {
        const float square = scores[term] * scores[term];
        return coefficients[term] * square / (square + 1);
    }

    /// Its score, on a scale like that of the effects.
    [[nodiscard]] float evidence(Index term) const { return scores[term] / 30; }

    ArrayXf coefficients;
    ArrayXf scores;  // the coefficients, in standard errors
    ArrayXf residuals;
    float error = 0;
};

}  // namespace symcore::portraiture

// How well the data fix a fit's constants, if its formula is the law.
#pragma once

#include <optional>
#include <vector>

#include "infer/judge.hpp"

namespace symcore {

/// The values are in the order of `Model::values`.
struct Posterior {
    std::vector<double> root;        // row after row; the covariance is root * root'
    std::vector<bool> undetermined;  // of each value: whether others can stand in for it
    double freedom = 1;              // degrees, for Student's t; infinite if the errors are known
    double deviation = 0;            // of the noise on a typical row, where it is of size 1
    double power = 0;                // the noise is in proportion to (|value| + knee) ** power
    double knee = 0;
    double correlation = 0;  // of each residual with the next, if that is clear
    std::optional<double> reduced_chi2;

    /// The standard error of a value.
    [[nodiscard]] double error(std::size_t value) const;
};

/// That of the rows whose noise a Posterior gives.
[[nodiscard]] double typical_weight(const Observations& rows);

/// From the judge's rows, to which it was fitted. The errors allow for any correlation, unless the
/// task names its loss: they are then the textbook's, whatever the order of the rows.
[[nodiscard]] Posterior posterior_of(const Fit& fit, const Judge& judge, Labour& labour);

}  // namespace symcore

// How probable a formula makes the data: its prior, times its likelihood averaged over the priors
// of its constants and of the noise. The average is taken by Laplace's method.
#pragma once

#include "infer/judge.hpp"

namespace symcore {

/// In nats, so that less is better. They can be compared between noise models.
struct Evidence {
    double as_law = no_fit;

    /// If no formula is the law, one is chosen for its error and its length. Errors under a
    /// thousandth of the target's spread then count as none, and a few rows are no reason to leave
    /// an evident curve unexplained.
    double as_approximation = no_fit;
};

/// Of a fit to the judge's rows.
[[nodiscard]] Evidence evidence_of(const Fit& fit, const Judge& judge, Labour& labour);

/// The part of it that is the formula's prior.
[[nodiscard]] double formula_length(const Fit& fit, const Judge& judge);

}  // namespace symcore

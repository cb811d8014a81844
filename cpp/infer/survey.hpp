// What the rows say of a fit: sums over its scaled errors, and the factors of its slopes.
#pragma once

#include <span>

#include "infer/judge.hpp"
#include "model/arrowhead.hpp"

namespace symcore {

struct Survey {
    double squares = 0;
    double energy = 0;  // the same, with wild errors clipped,
    double echo = 0;    // and each of those times the next
    Arrowhead slopes;
};

/// The fit and the judge must outlive it, and it must outlive its surveys.
class Surveyor {
public:
    Surveyor(const Fit& fit, const Judge& judge, Labour& labour);

    [[nodiscard]] const Unknowns& unknowns() const { return unknowns_; }
    [[nodiscard]] const Likelihood& likelihood() const { return likelihood_; }

    /// With a correlation r, the slopes J are filtered so that their products are those of J'CJ,
    /// where C[i, j] = r ** |i - j|.
    [[nodiscard]] Survey survey(double correlation = 0);

    /// Of each of these rows, scaled.
    [[nodiscard]] std::vector<double> errors(const Observations& rows);

private:
    const Fit& fit_;
    const Observations& rows_;
    Likelihood likelihood_;
    Unknowns unknowns_;
    Sweep sweep_;
};

}  // namespace symcore

// The real models of a search so far, each fitted to the same rows.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "infer/judge.hpp"

namespace symcore {

/// By which the answer is chosen: a barred fit is behind every other.
[[nodiscard]] double rank_of(const Fit& fit);

class Contest {
public:
    /// The judge must outlive it.
    explicit Contest(const Judge& judge) : judge_(&judge) {}

    /// Fits those whose formulas are new, and returns their fits. When time is up it takes the
    /// first alone, unless their values are not trusted.
    std::vector<Fit> enter(std::span<const Model> models, Trust trust, Labour& labour);

    /// Adds one that is fitted already.
    void add(Fit fit);

    /// Takes more care of the best: over its constants, their sharing, and the noise.
    void crown(Labour& labour);

    /// The best first.
    [[nodiscard]] const std::vector<Fit>& fits() const { return fits_; }

    /// The best that is finite, and that says what fills the template. It may be null.
    [[nodiscard]] const Fit* champion() const;

    /// The fit of this model under the likelier noise.
    [[nodiscard]] Fit refined(const Fit& fit, Labour& labour) const;

private:
    [[nodiscard]] double shortest_up_to(std::size_t size) const;

    const Judge* judge_;
    std::vector<Fit> fits_;
};

}  // namespace symcore

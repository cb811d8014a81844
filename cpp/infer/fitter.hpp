// Fits a model's constants to observations, under one likelihood, within all that the user knows.
#pragma once

#include <cstddef>

#include "infer/exploration.hpp"
#include "infer/surface.hpp"

namespace symcore {

/// A fit stops when it has less than so many nats to gain, or has taken so many steps.
struct Care {
    int steps;
    double nats;
};

inline constexpr Care in_haste{3, 0.1};
inline constexpr Care roughly{20, 0.1};
inline constexpr Care closely{60, 1e-4};
inline constexpr Care fully{2000, 1e-10};

struct Fit {
    Model model;
    Loss loss = Loss::squared;
    double misfit = no_fit;  // the mean deviance, or under heavy tails what it is worth
    double deviation = 1;    // of the scaled errors, under heavy tails
    bool has_converged = false;

    // What a Judge makes of it.
    double length = no_fit;  // of its description in a search, and then of its evidence
    std::size_t size = 0;
    bool is_exact = false;
    bool is_barred = false;     // from being the answer
    bool is_consistent = true;  // in its units
    double units_length = 0;    // of the constants that need units, or of going against them
    bool has_pole = false;
};

/// It never changes, so threads may share it.
class Fitter {
public:
    /// The rows' table, the operators and the examiner must outlive it.
    Fitter(Observations rows, Likelihood likelihood, OwnOperators own, const Examiner& examiner);

    [[nodiscard]] const Likelihood& likelihood() const { return likelihood_; }

    /// With values that suit all the groups together. No constant may vary.
    [[nodiscard]] Model start_together(const Model& model, Trust trust, Labour& labour) const;

    /// With every constant fitted to each group on its own.
    [[nodiscard]] Model start_apart(const Model& model, Trust trust, Labour& labour) const;

    /// Descends from the model's values. If its shape is then wrong, it is bent to be right.
    [[nodiscard]] Fit fit(const Model& model, Care care, Labour& labour) const;

    [[nodiscard]] bool has_right_shape(const Model& model) const;

private:
    [[nodiscard]] const Observations& rows_for(const Model& model) const;
    [[nodiscard]] Fit settle(Surface& surface, const Model& start, Care care,
                             const Bending& bending, Labour& labour) const;
    [[nodiscard]] Fit bend(Surface& surface, Fit fit, Care care, Labour& labour) const;
    [[nodiscard]] double tail_misfit(const Model& model, const Likelihood& likelihood,
                                     Labour& labour) const;

    Observations rows_;
    Observations pooled_;
    Likelihood likelihood_;
    OwnOperators own_;
    const Examiner* examiner_;
};

}  // namespace symcore

#include "infer/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "formula/normal_form.hpp"
#include "formula/prior.hpp"
#include "infer/description_length.hpp"
#include "infer/scales.hpp"
#include "infer/survey.hpp"

namespace symcore {
namespace {

constexpr double amplitude = 1.5;   // of what a linear constant adds, in spreads of the target
constexpr double noise_range = 12;  // of the logarithm of its deviation, which is uniform

// The priors of fitted constants are scaled by the target. A formula with none foretells that
// scale.
constexpr double magnitude_length = 2.5;

constexpr double negligible_variance = 1e-6;
constexpr double few_rows = 10;  // with which an approximation's formula counts half

/// The likelihood of one fit, averaged over its constants.
class Integral {
public:
    Integral(const Fit& fit, const Judge& judge, Labour& labour)
        : surveyor_(fit, judge, labour),
          survey_(surveyor_.survey()),
          rows_(static_cast<double>(judge.rows().size())),
          squares_(rows_ * fit.misfit) {
        const Unknowns& unknowns = surveyor_.unknowns();
        const Model first = fit.model.in(0);
        const std::vector<bool> linear = first.linear_constants();
        for (std::size_t k = 0; k < linear.size(); ++k) {
            scales_.push_back(
                linear[k] ? Scale{} : scale_of(first, k, judge.rows(), judge.task().own, labour));
        }
        freedom_ = std::max(rows_ - static_cast<double>(unknowns.size()), 0.5);
    }

    [[nodiscard]] const Likelihood& likelihood() const { return surveyor_.likelihood(); }

    /// For noise of this deviation.
    double given(double deviation) {
        return constants_length(deviation) + squares_ / (2 * deviation * deviation) +
               rows_ * (std::log(deviation) - likelihood().baseline().log_density);
    }

    /// For noise of any deviation, but with no less than this variance.
    double over_noise(double least) {
        const double deviation = std::sqrt(std::max(squares_ / freedom_, least));
        return given(deviation) + (freedom_ - squares_ / (deviation * deviation)) / 2 +
               std::log(noise_range * std::sqrt(freedom_ / std::numbers::pi));
    }

private:
    /// The logarithm of the prior's volume over the posterior's. The linear constants have
    /// Zellner's prior, which is the same however their terms overlap.
    double constants_length(double deviation) {
        const Unknowns& unknowns = surveyor_.unknowns();
        std::vector<Arrowhead::Pull> pulls(unknowns.size());
        for (std::size_t k = 0; k < pulls.size(); ++k) {
            const double weight =
                deviation * unknowns.unit(k) / scales_[unknowns.constant(k)].width;
            pulls[k].weight = unknowns.is_linear(k) ? 0 : std::isnan(weight) ? infinity : weight;
        }
        survey_.slopes.factor(pulls);
        double length = pulls.empty() ? 0 : magnitude_length;
        for (std::size_t k = 0; k < pulls.size(); ++k) {
            if (unknowns.is_linear(k)) {
                const bool varies = unknowns.column(k) < unknowns.varying();
                const double rows = rows_ / (varies ? static_cast<double>(unknowns.groups()) : 1);
                length += 0.5 * std::log1p(rows * std::pow(amplitude / deviation, 2));
                continue;
            }
            const double narrowing = survey_.slopes.pivot(k) / pulls[k].weight;
            length += scales_[unknowns.constant(k)].surprise +
                      (narrowing > 1 && std::isfinite(narrowing) ? std::log(narrowing) : 0);
        }
        return length;
    }

    Surveyor surveyor_;
    Survey survey_;
    double rows_;
    double squares_;
    double freedom_ = 0;
    std::vector<Scale> scales_;
};

/// A sum may be written with its common part taken out, or not.
double grammar_length(const Model& model, const Domain& domain, std::size_t columns,
                      const Rules& rules) {
    const auto length = [&](Factoring factoring) {
        return prior_length(normal_form(model.with_numbers(), domain, factoring), columns,
                            rules.functions());
    };
    return std::min(length(Factoring::if_shorter), length(Factoring::never));
}

}  // namespace

double formula_length(const Fit& fit, const Judge& judge) {
    const Task& task = judge.task();
    const Model& model = fit.model;
    double length = fit.units_length + awkwardness(0, fit.has_pole, 0);
    if (model.chance > 0) {
        return length - std::log(model.chance);
    }
    if (!task.form || model.fillings.size() != task.holes()) {
        return length +
               grammar_length(model, judge.domain(), model.columns + task.left_out, task.rules);
    }
    for (const Model& function : task.form->functions_in(model)) {
        length += grammar_length(function, Domain(function.columns, {.positive = true}),
                                 function.columns, task.rules);
    }
    return length;
}

Evidence evidence_of(const Fit& fit, const Judge& judge, Labour& labour) {
    if (fit.length == no_fit) {
        return {};
    }
    Integral integral(fit, judge, labour);
    const Likelihood& likelihood = integral.likelihood();
    // Counts say how large their noise is, as the user may. Either could be mistaken.
    const bool is_counted = fit.loss == Loss::poisson || fit.loss == Loss::bernoulli;
    const double known = is_counted ? likelihood.gain() : likelihood.known_deviation();
    const auto data_length = [&](double least) {
        if (fit.loss == Loss::bernoulli) {
            return integral.given(known);
        }
        const double unknown =
            integral.over_noise(std::max(least, likelihood.baseline().exact_loss));
        return known > 0 && !has_tails(fit.loss)
                   ? std::numbers::ln2 + either(unknown, integral.given(known))
                   : unknown;
    };
    const std::size_t rows = judge.rows().size();
    const double formula = formula_length(fit, judge);
    const double caution = static_cast<double>(rows) / (static_cast<double>(rows) + few_rows);
    const Evidence evidence{formula + data_length(0),
                            caution * formula + data_length(negligible_variance) +
                                awkwardness(judge.task().form ? 0 : fit.size, fit.has_pole, rows)};
    return std::isfinite(evidence.as_law + evidence.as_approximation) ? evidence : Evidence{};
}

}  // namespace symcore

#include "infer/posterior.hpp"

#include <algorithm>
#include <cmath>

#include "infer/survey.hpp"

namespace symcore {
namespace {

constexpr std::size_t sampled_rows = 16384;
constexpr double least_share = 0.01;  // in a move that changes nothing, of an undetermined value
constexpr std::size_t fewest_correlated_rows = 20;
constexpr double clear_correlation = 2.5;  // standard errors
constexpr double strongest_correlation = 0.99;

using Directions = std::vector<std::vector<double>>;

/// The columns of the inverse of the slopes' triangle, without any that are redundant.
Directions invert(Arrowhead& slopes, std::vector<bool>& undetermined) {
    slopes.factor();
    Directions directions;
    for (std::size_t k = 0; k < undetermined.size(); ++k) {
        std::vector<double> direction = slopes.direction(k);
        for (std::size_t other = 0; other < direction.size(); ++other) {
            const double share = std::abs(direction[other]) * slopes.length(other);
            if (slopes.is_redundant(k) && (other == k || share > least_share * slopes.length(k))) {
                undetermined[other] = true;
            }
            direction[other] /= slopes.pivot(k);
        }
        if (!slopes.is_redundant(k)) {
            directions.push_back(std::move(direction));
        }
    }
    return directions;
}

/// Less the bias of a short series (Marriott and Pope, 1954). Rounding errors have none.
double correlation_of(const Survey& survey, const Baseline& baseline, double constants) {
    const auto rows = static_cast<double>(baseline.rows);
    const double found = survey.echo / survey.energy;
    if (baseline.rows < fewest_correlated_rows || survey.energy < rows * baseline.exact_loss ||
        !(found > clear_correlation / std::sqrt(rows))) {
        return 0;
    }
    return std::min(found + (constants * (1 + found) + 2 * found) / rows, strongest_correlation);
}

/// The sandwich estimator, whose middle is the `filtered` slopes. Returns the degrees of freedom
/// that the fit has then taken.
double widen(Directions& directions, const Arrowhead& filtered, const Unknowns& unknowns) {
    const std::size_t count = directions.size();
    Triangle middle(count);
    std::vector<double> row(count + 1);
    for (std::size_t group = 0; group < unknowns.groups(); ++group) {
        const Triangle& own = filtered.of_group(group);
        for (std::size_t k = 0; k < own.size(); ++k) {
            std::ranges::fill(row, 0);
            for (std::size_t column = k; column < own.size(); ++column) {
                for (std::size_t j = 0; j < count; ++j) {
                    row[j] += own.row(k)[column] * directions[j][unknowns.at(group, column)];
                }
            }
            middle.add_row(row);
        }
    }
    double taken = 0;
    Directions wider(count, std::vector<double>(unknowns.size()));
    for (std::size_t k = 0; k < count; ++k) {
        taken += middle.square(k);
        for (std::size_t j = k; j < count; ++j) {
            for (std::size_t value = 0; value < unknowns.size(); ++value) {
                wider[k][value] += middle.row(k)[j] * directions[j][value];
            }
        }
    }
    directions = std::move(wider);
    return taken;
}

}  // namespace

double typical_weight(const Observations& rows) {
    const Observations sample = rows.thinned(sampled_rows);
    std::vector<double> weights(sample.size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
        weights[k] = sample.weight(k);
    }
    return quantile(weights, 0.5);
}

double Posterior::error(std::size_t value) const {
    const std::size_t size = undetermined.size();
    double length = 0;
    for (const double entry : std::span(root).subspan(value * size, size)) {
        length = std::hypot(length, entry);
    }
    return undetermined[value] ? infinity : length;
}

Posterior posterior_of(const Fit& fit, const Judge& judge, Labour& labour) {
    Surveyor surveyor(fit, judge, labour);
    const Unknowns& unknowns = surveyor.unknowns();
    const Likelihood& likelihood = surveyor.likelihood();
    const std::size_t size = unknowns.size();
    Survey survey = surveyor.survey();
    std::vector<bool> undetermined(size);
    Directions directions = invert(survey.slopes, undetermined);

    const auto rows = static_cast<double>(judge.rows().size());
    auto taken = static_cast<double>(directions.size());
    const double known = likelihood.known_deviation();
    Posterior posterior;
    posterior.power = likelihood.power();
    posterior.knee = likelihood.knee();
    posterior.correlation = correlation_of(survey, likelihood.baseline(), taken);
    posterior.freedom = rows - taken;
    if (known > 0) {
        posterior.reduced_chi2 =
            std::min(survey.squares / (known * known), 1e300) / std::max(rows - taken, 1.0);
    }
    if (const double r = posterior.correlation; r != 0 && !judge.task().loss) {
        posterior.freedom *= (1 - r) / (1 + r);
        taken = widen(directions, surveyor.survey(r).slopes, unknowns);
    }
    posterior.freedom = known > 0 ? infinity : std::max(posterior.freedom, 1.0);

    double deviation = has_tails(fit.loss)
                           ? fit.deviation
                           : std::sqrt(survey.squares / std::max(rows - taken, 0.5));
    deviation = known > 0 ? known : deviation;
    posterior.deviation = deviation / likelihood.gain() / std::sqrt(typical_weight(judge.rows()));
    if (has_tails(fit.loss)) {
        std::vector<double> errors = surveyor.errors(judge.rows().thinned(sampled_rows));
        deviation *= std::sqrt(likelihood.inefficiency(errors));
    }

    posterior.root.resize(size * size);
    posterior.undetermined.resize(size);
    for (std::size_t k = 0; k < size; ++k) {
        const std::size_t place = fit.model.place(unknowns.constant(k), unknowns.group(k));
        posterior.undetermined[place] = undetermined[k] || (rows <= taken && known == 0);
        for (std::size_t j = 0; j < directions.size(); ++j) {
            const double entry = directions[j][k] * deviation * unknowns.unit(k);
            posterior.root[place * size + j] = std::isfinite(entry) ? entry : 0;
        }
    }
    return posterior;
}

}  // namespace symcore

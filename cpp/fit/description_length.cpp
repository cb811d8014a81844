#include "fit/description_length.hpp"

#include <algorithm>
#include <cmath>

#include "expression/code_length.hpp"
#include "expression/sites.hpp"
#include "fit/linear_models.hpp"
#include "fit/objective.hpp"
#include "evolve/knob.hpp"

namespace symcore {

double noise_variance(double loss, std::size_t free_numbers, Sample sample) {
    const auto rows = static_cast<double>(sample.rows);
    const double left = std::max(rows - static_cast<double>(free_numbers), 1.0);
    return std::max(loss * rows / left, sample.target->exact_loss);
}

// The residuals are scaled so that y has deviation 1. A number that moves y that far is known to
// about sqrt(variance / rows). So a free number that merely absorbs one row saves nothing, and a
// handful of rows is not interpolated.
double digits_length(double variance, Sample sample) {
    return 0.5 * std::log(static_cast<double>(sample.rows) / std::min(variance, 1.0));
}

double description_length(const Tree& normal, double loss, Sample sample, const Domain& domain) {
    const std::size_t free_numbers = normal.free_count();
    if (loss == no_fit || (free_numbers > 1 && free_numbers + 2 > sample.rows)) {
        return no_fit;
    }
    const auto rows = static_cast<double>(sample.rows);
    const auto count = static_cast<double>(free_numbers);
    const double variance = noise_variance(loss, free_numbers, sample);
    const double misfit =
        rows * (0.5 * std::log(variance) - sample.target->log_density) - 0.5 * count;
    const double digits = digits_length(variance, sample);
    // The less a formula explains, the less likely that it is a law, with exact coefficients.
    const double doubt = std::clamp(std::log10(variance / K(DOUBT0, 0.02)), 0.0, 1.0);
    const double exact = static_cast<double>(count_terms(normal)) - count;
    double length = count * digits + (1 + K(FEWROWS, 5) / rows + K(DSCALE, 0.5) * doubt) * code_length(normal, domain.size()) + doubt * K(DEXACT, 3) * std::max(exact, 0.0);
    if (is_linear_model(normal)) {
        const auto columns = static_cast<double>(domain.size());
        const double choices = std::lgamma(columns + 1) - std::lgamma(count) - std::lgamma(columns - count + 2);
        length = std::min(length, K(LFEE, 4) + K(LALPHA, 0.8) * choices + count * (digits - K(LBETA, 0.5) * std::log(count)));
    }
    return misfit + length;
}

}  // namespace symcore

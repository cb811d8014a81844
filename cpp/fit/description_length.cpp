#include "fit/description_length.hpp"

#include <algorithm>
#include <cmath>

#include "expression/code_length.hpp"
#include "fit/objective.hpp"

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

double description_length(const Tree& normal, double loss, Sample sample, std::size_t variables) {
    const std::size_t free_numbers = normal.free_count();
    if (loss == no_fit || (free_numbers > 1 && free_numbers + 2 > sample.rows)) {
        return no_fit;
    }
    const auto rows = static_cast<double>(sample.rows);
    const auto count = static_cast<double>(free_numbers);
    const double variance = noise_variance(loss, free_numbers, sample);
    const double misfit =
        rows * (0.5 * std::log(variance) - sample.target->log_density) - 0.5 * count;
    return misfit + count * digits_length(variance, sample) + code_length(normal, variables);
}

}  // namespace symcore

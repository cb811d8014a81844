#include "infer/description_length.hpp"

#include <algorithm>
#include <cmath>

#include "formula/code_length.hpp"
#include "formula/sites.hpp"
#include "infer/linear_models.hpp"

namespace symcore {
namespace {

// A large search fits a few rows by chance. With this many rows, a formula's code counts twice.
constexpr double few_rows = 5;
constexpr double few_doubtful_rows = 27;

constexpr double lawful_variance = 0.02;   // doubt starts here, and is full at ten times this
constexpr double coincidence_length = 3;   // of an exact coefficient, when in doubt
constexpr double linear_model_length = 4;  // of saying that the formula is one
constexpr double no_law_length = 1;        // of saying that the target is a constant and noise
constexpr double subset_weight = 0.8;

constexpr std::size_t rows_per_part = 4;  // before an exact fit is believed

// A length of 0.05 nats for each row is a tenth of the loss.
constexpr std::size_t line_size = 48;
constexpr double excess_row_length = 0.25;  // for each node beyond the line
constexpr double pole_row_length = 0.05;
constexpr double pole_length = 10;

/// As a law. The less it explains, the more doubt that there is one, and the more that its exact
/// coefficients are coincidences and its terms those of a regression.
double length_as_law(const Tree& normal, double numbers, double variance, Baseline baseline,
                     std::size_t variables) {
    const double doubt = std::clamp(std::log10(variance / lawful_variance), 0.0, 1.0);

    double code = code_length(normal, variables);
    double coincidences = 0;
    if (doubt > 0) {
        code -= doubt * regression_saving(normal);
        coincidences = std::max(static_cast<double>(count_terms(normal)) - numbers, 0.0);
    }
    const double caution =
        1 + std::lerp(few_rows, few_doubtful_rows, doubt) / static_cast<double>(baseline.rows);
    return caution * code + numbers * digits_length(variance, baseline) +
           doubt * coincidence_length * coincidences;
}

/// As a subset of the columns. They share the target's variance, so each slope has fewer digits.
double length_as_linear_model(double numbers, double variance, Baseline baseline,
                              std::size_t variables) {
    double subsets = 0;
    for (int taken = 1; taken < numbers; ++taken) {
        subsets += std::log((static_cast<double>(variables) + 1 - taken) / taken);
    }
    return linear_model_length + subset_weight * subsets +
           numbers * (digits_length(variance, baseline) - 0.5 * std::log(numbers));
}

}  // namespace

double noise_variance(double loss, std::size_t free_numbers, Baseline baseline) {
    const auto rows = static_cast<double>(baseline.rows);
    const double left = std::max(rows - static_cast<double>(free_numbers), 1.0);
    return std::max(loss * rows / left, baseline.exact_loss);
}

// The residuals are scaled so that y has deviation 1. A number that moves y that far is known to
// about sqrt(variance / rows). So a free number that merely absorbs one row saves nothing, and a
// handful of rows is not interpolated.
double digits_length(double variance, Baseline baseline) {
    return 0.5 * std::log(static_cast<double>(baseline.rows) / std::min(variance, 1.0));
}

double description_length(const Tree& normal, double loss, Baseline baseline, std::size_t variables,
                          std::optional<Numbers> given) {
    const std::size_t free_numbers = given ? given->count : normal.free_count();
    const std::size_t spare_rows = loss <= baseline.exact_loss ? 1 : given ? given->spare_rows : 2;
    if (loss == no_fit || (free_numbers > 1 && free_numbers + spare_rows > baseline.rows)) {
        return no_fit;
    }
    const auto rows = static_cast<double>(baseline.rows);
    const auto numbers = static_cast<double>(free_numbers);
    const double variance = noise_variance(loss, free_numbers, baseline);
    const double misfit = rows * (0.5 * std::log(variance) - baseline.log_density) - 0.5 * numbers;
    if (normal.size() == 1 && normal.parameters().size() == 1 && free_numbers == 1) {
        return misfit + no_law_length + digits_length(variance, baseline);
    }
    const double as_law = length_as_law(normal, numbers, variance, baseline, variables);
    if (!is_linear_model(normal) || free_numbers > variables + 1) {
        return misfit + as_law;
    }
    return misfit +
           std::min(as_law, length_as_linear_model(numbers, variance, baseline, variables));
}

bool is_exact(double loss, Baseline baseline, std::size_t distinct_rows, std::size_t parts) {
    return loss <= baseline.exact_loss && distinct_rows >= rows_per_part * parts;
}

double awkwardness(std::size_t size, bool has_pole, std::size_t rows) {
    const auto excess = static_cast<double>(size - std::min(size, line_size));
    const double pole = has_pole ? 1 : 0;
    return pole * pole_length +
           (pole * pole_row_length + excess * excess_row_length) * static_cast<double>(rows);
}

}  // namespace symcore

#include "model/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace symcore {
namespace {

constexpr std::size_t sampled_rows = 16384;  // that set the scales
constexpr double exact_error = 1e-12;        // relative to the spread of y
constexpr double count_knee = 1e-6;          // of the mean count

constexpr double mixed_knee = 0.2;  // of the largest value
constexpr double least_chance = 1e-3;
constexpr double stirling_count = 1.0 / 6;  // in a count's density (Nelder and Pregibon, 1987)

constexpr double sharpness = 1e-3;
constexpr double rough_count_knee = 0.1;

constexpr double huber_bend = 1.345;  // deviations
constexpr double huber_efficiency = 0.95;
constexpr double absolute_bend = 1e-3;
constexpr double deviations_per_median = 1.4826;
constexpr double most_wild_share = 0.3;

/// Well below most values if y keeps its sign. Otherwise its zeros would dominate the fit.
double relative_knee(std::span<const double> y, bool is_soft) {
    std::vector<double> sizes;
    for (const double value : y) {
        if (value != 0) {
            sizes.push_back(std::abs(value));
        }
    }
    if (sizes.empty()) {
        return 1;
    }
    const auto [lowest, highest] = std::ranges::minmax(y);
    const double median = quantile(sizes, 0.5);
    if (lowest <= 0 && highest >= 0) {
        return 0.3 * median;
    }
    return (is_soft ? 1 : sharpness) * std::min(0.1 * median, quantile(sizes, 0.05));
}

double mean_of(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The weighted deviation, or for a constant its size.
double spread_of(std::span<const double> values, std::span<const double> weights) {
    const double largest = std::abs(farthest_from_zero(values));
    if (largest == 0) {
        return 1;
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const double mean =
        std::inner_product(values.begin(), values.end(), weights.begin(), 0.0) / total;
    double variance = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        variance += weights[i] * std::pow((values[i] - mean) / largest, 2) / total;
    }
    return std::sqrt(variance) > rounding_share ? largest * std::sqrt(variance) : largest;
}

/// Wild values go to the nearest that are not, unless all would then be alike.
void tame(std::vector<double>& values) {
    std::vector<double> sorted = values;
    const double low = quantile(sorted, most_wild_share / 2);
    const double high = quantile(sorted, 1 - most_wild_share / 2);
    for (double& value : values) {
        value = low < high ? std::clamp(value, low, high) : value;
    }
}

/// The mean of log(|y| + knee), over every row.
double mean_log_size(const Observations& rows, double knee) {
    Block<double> block(1);
    double sum = 0;
    for (std::size_t first = 0; first < rows.size(); first += Block<double>::rows) {
        const std::size_t count = std::min(Block<double>::rows, rows.size() - first);
        for (std::size_t k = 0; k < padded<double>(count); ++k) {
            block[0][k] = k < count ? std::abs(rows.y(first + k)) + knee : 1;
        }
        apply_to_rows(Op::log, block[0], padded<double>(count));
        sum += std::accumulate(block[0], block[0] + count, 0.0);
    }
    return sum / static_cast<double>(rows.size());
}

/// u - log(1 + u), which keeps its digits near 0.
double excess_over_log(double u) {
    return std::abs(u) < 1e-3 ? u * u * (1. / 2 - u * (1. / 3 - u * (1. / 4 - u / 5)))
                              : u - std::log1p(u);
}

double bent_square(double size, double bend) {
    return size <= bend ? size * size : bend * (2 * size - bend);
}

}  // namespace

double quantile(std::span<double> values, double share) {
    const auto rank = static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
    const auto place = values.begin() + std::min(rank, std::ssize(values) - 1);
    std::ranges::nth_element(values, place);
    return *place;
}

Likelihood::Likelihood(Loss loss, const Observations& rows, double unit_error, bool is_soft)
    : loss_(loss), unit_error_(unit_error) {
    const Observations sample = rows.thinned(sampled_rows);
    std::vector<double> y(sample.size());
    std::vector<double> weights(sample.size());
    for (std::size_t k = 0; k < y.size(); ++k) {
        y[k] = sample.y(k);
        weights[k] = sample.weight(k);
    }
    if (loss_ == Loss::relative) {
        power_ = 1;
        knee_ = relative_knee(y, is_soft);
    } else if (loss_ == Loss::both) {
        power_ = 1;
        knee_ = std::max(mixed_knee * std::abs(farthest_from_zero(y)), relative_knee(y, true));
    } else if (loss_ == Loss::poisson || loss_ == Loss::bernoulli) {
        power_ = 0.5;
        knee_ =
            loss_ == Loss::poisson ? count_knee * std::max(mean_of(y), count_knee) : least_chance;
    }
    std::ranges::transform(y, y.begin(), [&](double value) { return link(value); });
    if (has_tails(loss_)) {
        tame(y);
    }
    gain_ = 1 / (spread_of(y, weights) * std::sqrt(mean_of(weights)));

    const bool is_weighted = !rows.data().weights.empty();
    for (std::size_t k = 0; k < y.size(); ++k) {
        y[k] = std::pow(rounding_share * gain_ * y[k], 2) * weights[k];
        weights[k] = is_weighted ? 0.5 * std::log(weights[k]) : 0;
    }
    double log_density = std::log(gain_) + mean_of(weights);
    if (loss_ == Loss::bernoulli) {  // the deviance is all there is to its likelihood
        log_density += 0.5 * std::log(2 * std::numbers::pi);
    } else if (power_ > 0) {
        log_density -= power_ * mean_log_size(rows, power_ == 1 ? knee_ : stirling_count);
    }
    baseline_ = {.rows = rows.size(),
                 .log_density = log_density,
                 .exact_loss = std::max(exact_error * exact_error, mean_of(y))};
}

Likelihood Likelihood::rough() const {
    Likelihood rough = *this;
    rough.is_rough_ = power_ > 0;
    rough.loss_ = has_tails(loss_) ? Loss::huber : Loss::squared;
    rough.knee_ *= loss_ == Loss::poisson ? rough_count_knee / count_knee : 1;
    return rough;
}

double Likelihood::precision(double weight, double value) const {
    const double size = std::abs(value) + knee_;
    const double scaled = weight == 1 ? gain_ : gain_ * std::sqrt(weight);
    if (loss_ == Loss::bernoulli) {
        return scaled * std::sqrt(1 / size + 1 / (std::abs(1 - value) + knee_));
    }
    return power_ == 0 ? scaled : scaled / (power_ == 1 ? size : std::sqrt(size));
}

double Likelihood::link(double y) const {
    if (power_ == 0) {
        return y;
    }
    return std::copysign(
        power_ == 1 ? std::log(1 + std::abs(y) / knee_) : 2 * std::sqrt(std::abs(y) + knee_), y);
}

void Likelihood::set_deviation(double deviation) {
    deviation_ = std::max(deviation, std::sqrt(baseline_.exact_loss) / 10);
}

double Likelihood::usual_deviance() const {
    return deviation_ * deviation_ * (loss_ == Loss::absolute ? 2 * absolute_bend : 1);
}

double Likelihood::least_deviance() const {
    return baseline_.exact_loss * (loss_ == Loss::absolute ? absolute_bend : 1);
}

// A fit can pass through as many rows as it has values, so those are not counted.
double Likelihood::robust_deviation(std::span<double> errors, std::size_t fitted) const {
    std::ranges::transform(errors, errors.begin(), [](double error) { return std::abs(error); });
    const double passed = static_cast<double>(fitted) / static_cast<double>(errors.size());
    return std::max(deviations_per_median * quantile(errors, (1 + passed) / 2),
                    quantile(errors, 1 - most_wild_share) / wild_deviations);
}

/// For a row of weight 1, before the gain.
double Likelihood::deviance(double y, double value) const {
    const double size = std::abs(value) + knee_;
    if (y * value < 0) {  // the integral in two parts, on each side of 0
        const double inverse = std::abs(value) / (knee_ * size);  // of V, from the value to 0
        const double between = power_ == 1 ? inverse : std::log(size / knee_);
        return deviance(0, value) + 2 * std::abs(y) * between + deviance(y, 0);
    }
    const double u = (std::abs(y) - std::abs(value)) / size;
    if (u < -0.5) {  // where 1 + u has lost its digits
        const double ratio = (std::abs(y) + knee_) / size;
        return 2 * (power_ == 1 ? u - std::log(ratio) : size * (ratio * std::log(ratio) - u));
    }
    if (power_ == 1) {
        return 2 * excess_over_log(u);
    }
    return 2 * size * (u < 1 ? u * u - (1 + u) * excess_over_log(u) : (1 + u) * std::log1p(u) - u);
}

double Likelihood::weigh(std::span<const double> y, const double* weights, const double* values,
                         double* residuals, double* slopes) const {
    const std::size_t rows = y.size();
    std::fill(residuals + rows, residuals + padded<double>(rows), 0);
    std::fill(slopes + rows, slopes + padded<double>(rows), 0);
    for (std::size_t k = 0; k < rows; ++k) {
        slopes[k] = precision(weights == nullptr ? 1 : weights[k], is_rough_ ? y[k] : values[k]);
        residuals[k] = slopes[k] * (y[k] - values[k]);
    }
    if (loss_ == Loss::squared) {
        return dot_product(residuals, residuals, padded<double>(rows));
    }
    const double bend = deviation_ * (loss_ == Loss::huber ? huber_bend : absolute_bend);
    double sum = 0;
    for (std::size_t k = 0; k < rows; ++k) {
        if (power_ > 0) {
            const double noes = loss_ == Loss::bernoulli ? deviance(1 - y[k], 1 - values[k]) : 0;
            sum += gain_ * gain_ * (weights == nullptr ? 1 : weights[k]) *
                   (deviance(y[k], values[k]) + noes);
            continue;
        }
        const double size = std::abs(residuals[k]);
        sum += bent_square(size, bend);
        if (size > bend) {
            const double shrink = std::sqrt(bend / size);
            residuals[k] *= shrink;
            slopes[k] *= shrink;
        }
    }
    return sum;
}

double Likelihood::tail_length(double error) const {
    const double size = std::abs(error) / deviation_;
    const double tame = std::min(size, wild_deviations);
    return (loss_ == Loss::huber ? bent_square(tame, huber_bend) / 2 : tame) +
           (size > tame ? std::log(size / tame) : 0);
}

double Likelihood::inefficiency(std::span<double> errors) const {
    const auto rows = static_cast<double>(errors.size());
    if (unit_error_ > 0) {  // the errors are then taken to be Gaussian
        return loss_ == Loss::absolute ? std::numbers::pi / 2 : 1 / huber_efficiency;
    }
    if (loss_ == Loss::absolute) {  // from the density at the median
        const double share = std::min(std::pow(rows, -0.25), 0.45);
        const double low = quantile(errors, 0.5 - share);
        return std::pow((quantile(errors, 0.5 + share) - low) / (4 * share * deviation_), 2);
    }
    double squares = 0;
    double inside = 0;
    for (const double error : errors) {
        const double size = std::abs(error) / deviation_;
        squares += std::pow(std::min(size, huber_bend), 2);
        inside += size < huber_bend ? 1 : 0;
    }
    return rows * squares / std::pow(std::max(inside, 1.0), 2);
}

std::vector<double> scaled_errors(Sweep& sweep, const Model& model, const Observations& rows,
                                  const Likelihood& likelihood) {
    std::vector<double> errors(rows.size());
    sweep.run(model, rows, [&](Sweep::Rows& block) {
        for (std::size_t k = 0; k < block.count; ++k) {
            errors[block.first + k] = likelihood.error(block, k);
        }
    });
    return errors;
}

}  // namespace symcore

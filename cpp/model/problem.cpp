#include "model/problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "formula/hash.hpp"
#include "kernels/program.hpp"

namespace symcore {
namespace {

constexpr double exact_error = 1e-12;     // relative to the spread of y
constexpr double rounding_error = 2e-15;  // relative to y itself, which matters on a large offset

struct Link {
    double knee;

    [[nodiscard]] double value(double y) const {
        return knee > 0 ? std::copysign(std::log(1 + std::abs(y) / knee), y) : y;
    }
    [[nodiscard]] double slope(double y) const { return knee > 0 ? 1 / (std::abs(y) + knee) : 1; }
};

/// Well below most values if y keeps its sign. Otherwise its zeros would dominate the fit.
double choose_knee(std::span<const double> y) {
    std::vector<double> sizes;
    for (const double value : y) {
        if (value != 0) {
            sizes.push_back(std::abs(value));
        }
    }
    if (sizes.empty()) {
        return 1;
    }
    std::ranges::sort(sizes);
    const auto [lowest, highest] = std::ranges::minmax(y);
    const double median = sizes[sizes.size() / 2];
    return lowest > 0 || highest < 0 ? std::min(0.1 * median, sizes[sizes.size() / 20])
                                     : 0.3 * median;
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
    return std::sqrt(variance) > rounding_error ? largest * std::sqrt(variance) : largest;
}

Target make_target(std::span<const double> y, std::span<const double> weights, Link noise,
                   Link link) {
    std::vector<double> on_noise_scale(y.size());
    std::ranges::transform(y, on_noise_scale.begin(), [&](double v) { return noise.value(v); });
    const double spread = spread_of(on_noise_scale, weights);
    const auto rows = static_cast<double>(y.size());
    const double mean_weight = std::accumulate(weights.begin(), weights.end(), 0.0) / rows;

    Target target;
    target.knee = link.knee;
    double rounding = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
        const double precision = std::sqrt(weights[i] / mean_weight) / spread;
        target.value.push_back(link.value(y[i]));
        target.weight.push_back(precision * noise.slope(y[i]) / link.slope(y[i]));
        target.log_density += std::log(precision * noise.slope(y[i])) / rows;
        rounding += std::pow(rounding_error * precision * on_noise_scale[i], 2) / rows;
    }
    target.exact_loss = std::max(exact_error * exact_error, rounding);
    target.value.resize(padded<double>(y.size()), 0);
    target.weight.resize(padded<double>(y.size()), 0);
    return target;
}

std::size_t count_distinct(const TableView<double>& inputs, std::span<const std::size_t> rows) {
    std::unordered_set<std::uint64_t> hashes;
    for (const std::size_t row : rows) {
        std::uint64_t hash = 0;
        for (std::size_t column = 0; column < inputs.columns; ++column) {
            hash = extend_hash(hash, std::bit_cast<std::uint64_t>(inputs(row, column)));
        }
        hashes.insert(hash);
    }
    return hashes.size();
}

}  // namespace

double farthest_from_zero(std::span<const double> values) {
    return std::ranges::max(values, {}, [](double value) { return std::abs(value); });
}

Domain describe_columns(const TableView<double>& inputs, std::span<const std::size_t> sample) {
    Domain domain;
    std::vector<double> values(sample.size());
    for (std::size_t column = 0; column < inputs.columns; ++column) {
        std::ranges::transform(sample, values.begin(),
                               [&](std::size_t row) { return inputs(row, column); });
        domain.push_back(describe_column(values));
    }
    for (std::size_t row = 0; row < inputs.rows; ++row) {
        for (std::size_t column = 0; column < inputs.columns; ++column) {
            if (const double value = inputs(row, column); value <= 0) {
                domain[column].positive = false;
                domain[column].has_zero = domain[column].has_zero || value == 0;
            }
        }
    }
    return domain;
}

Problem::Problem(const Data& data, std::span<const std::size_t> rows, Domain domain)
    : domain_(std::move(domain)),
      noise_(data.noise),
      own_(data.own),
      examiner_(data.examiner),
      choices_(domain_.size() + data.left_out),
      rows_(rows.size()),
      distinct_rows_(count_distinct(data.inputs, rows)) {
    lay_out_inputs(data.inputs, rows);
    std::vector<double> y;
    std::vector<double> scaled_weights;
    const double largest_scale = data.scales.empty() ? 1 : std::ranges::max(data.scales);
    for (const std::size_t row : rows) {
        y.push_back(data.y[row]);
        weights_.push_back(data.weights.empty() ? 1 : data.weights[row]);
        const double scale = data.scales.empty() ? 1 : data.scales[row] / largest_scale;
        scaled_weights.push_back(weights_.back() * std::max(scale * scale, 1e-100));
    }
    const std::array links{Link{0}, Link{choose_knee(y)}};
    for (std::size_t noise = 0; noise < links.size(); ++noise) {
        for (std::size_t link = 0; link < links.size(); ++link) {
            targets_[noise][link] =
                make_target(y, noise == index(Noise::absolute) ? scaled_weights : weights_,
                            links[noise], links[link]);
        }
    }
}

void Problem::lay_out_inputs(const TableView<double>& inputs, std::span<const std::size_t> rows) {
    constexpr std::size_t block_rows = Block<double>::rows;
    blocks_.assign((rows_ + block_rows - 1) / block_rows,
                   Block<double>(inputs.columns * view_count));
    for (std::size_t variable = 0; variable < inputs.columns; ++variable) {
        const double scale = std::exp(domain_[variable].centre);
        // Rows past the end repeat the first, so that they are in every formula's domain.
        for (std::size_t i = 0; i < padded<double>(rows_); ++i) {
            const double x = inputs(rows[i < rows_ ? i : 0], variable) / scale;
            const auto set = [&](View view, double value) {
                blocks_[i / block_rows][input_column(variable, view)][i % block_rows] = value;
            };
            set(View::scaled, x);
            set(View::reciprocal, 1 / x);
            set(View::logarithm, std::log(std::abs(x)));
            set(View::sign, x < 0 ? -1 : 1);
        }
    }
}

}  // namespace symcore

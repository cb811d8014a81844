#include "model/problem.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/program.hpp"

namespace symcore {
namespace {

/// The errors of `noise`, with residuals on the scale of `link`.
Target make_target(const Data& data, const Likelihood& noise, const Likelihood& link) {
    Target target{noise.baseline(), {}, {}, link.knee()};
    for (std::size_t row = 0; row < data.y.size(); ++row) {
        const double y = data.y[row];
        target.value.push_back(link.link(y));
        target.weight.push_back(noise.precision(data.weight(row), y) *
                                (link.knee() > 0 ? std::abs(y) + link.knee() : 1));
    }
    target.value.resize(padded<double>(data.y.size()), 0);
    target.weight.resize(padded<double>(data.y.size()), 0);
    return target;
}

/// On the scale of the hole's own target, so that the two agree to first order.
Target surrounded_target(const Surround& surround, const Likelihood& hole) {
    const std::size_t rows = hole.baseline().rows;
    Target target{hole.baseline(), {}, {}, 0, true};
    for (std::size_t row = 0; row < rows; ++row) {
        target.value.push_back(surround.y[row]);
        target.weight.push_back(hole.gain() * surround.precisions[row]);
        target.exact_loss += std::pow(rounding_share * target.weight.back() * surround.y[row], 2) /
                             static_cast<double>(rows);
    }
    target.value.resize(padded<double>(rows), 0);
    target.weight.resize(padded<double>(rows), 0);
    return target;
}

}  // namespace

Domain describe_columns(const TableView<double>& inputs, std::span<const std::size_t> sample) {
    Domain domain;
    std::vector<double> values(sample.size());
    for (std::size_t column = 0; column < inputs.columns; ++column) {
        std::ranges::transform(sample, values.begin(),
                               [&](std::size_t row) { return inputs(row, column); });
        domain.push_back(describe_column(values));
    }
    return domain;
}

Problem::Problem(const View& view, std::size_t rows, Domain domain, OwnOperators own,
                 const Examiner* examiner)
    : domain_(std::move(domain)),
      noise_(view.noise),
      own_(own),
      examiner_(examiner),
      surround_(view.surround.formula.empty() ? nullptr : &view.surround),
      choices_(domain_.size() + view.left_out),
      rows_(rows),
      weights_(view.weights) {
    TableView<double> inputs = view.inputs.view();
    inputs.rows = rows;
    distinct_rows_ = Observations({inputs, {}}).count_distinct();
    lay_out_inputs(inputs);
    weights_.resize(rows, 1);
    std::vector<double> scaled_weights = weights_;
    const double largest_scale = view.scales.empty() ? 1 : std::ranges::max(view.scales);
    for (std::size_t row = 0; row < std::min(rows, view.scales.size()); ++row) {
        scaled_weights[row] *= std::max(std::pow(view.scales[row] / largest_scale, 2), 1e-100);
    }
    const auto y = std::span(view.y).first(rows);
    const std::array data{Data{inputs, y, scaled_weights}, Data{inputs, y, weights_}};
    const std::array likelihoods{Likelihood(Loss::squared, Observations(data[0])),
                                 Likelihood(Loss::relative, Observations(data[1]))};
    for (std::size_t noise = 0; noise < data.size(); ++noise) {
        for (std::size_t link = 0; link < data.size(); ++link) {
            targets_[noise][link] = make_target(data[noise], likelihoods[noise], likelihoods[link]);
        }
    }
    if (surround_ != nullptr) {
        surrounded_ = surrounded_target(*surround_, likelihoods[0]);
    }
}

void Problem::lay_out_inputs(const TableView<double>& inputs) {
    constexpr std::size_t block_rows = Block<double>::rows;
    blocks_.assign((rows_ + block_rows - 1) / block_rows,
                   Block<double>(inputs.columns * layer_count));
    for (std::size_t variable = 0; variable < inputs.columns; ++variable) {
        const double scale = std::exp(domain_[variable].centre);
        // Rows past the end repeat the first, so that they are in every formula's domain.
        for (std::size_t i = 0; i < padded<double>(rows_); ++i) {
            const double x = inputs(i < rows_ ? i : 0, variable) / scale;
            const auto set = [&](Layer layer, double value) {
                blocks_[i / block_rows][input_column(variable, layer)][i % block_rows] = value;
            };
            set(Layer::scaled, x);
            set(Layer::reciprocal, 1 / x);
            set(Layer::logarithm, std::log(std::abs(x)));
            set(Layer::sign, x < 0 ? -1 : 1);
        }
    }
}

}  // namespace symcore

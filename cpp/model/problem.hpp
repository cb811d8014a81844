// The data of one search, laid out for fitting. It never changes, so all threads share it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formula/domain.hpp"
#include "kernels/block.hpp"
#include "model/knowledge.hpp"
#include "model/likelihood.hpp"
#include "model/view.hpp"

namespace symcore {

/// What a fit aims at: residuals are weight * (value - link(formula)). See ResidualInputs.
struct Target : Baseline {
    std::vector<double> value;
    std::vector<double> weight;  // such that the best constant leaves a mean square of 1
    double knee = 0;
    bool is_surrounded = false;  // whether the link is the problem's surround
};

/// The first `rows` rows of a problem, which are a random sample of them.
struct Sample {
    const Target* target;
    std::size_t rows;

    [[nodiscard]] Baseline baseline() const {
        return {rows, target->log_density, target->exact_loss};
    }
};

/// The sample should hold each column's extremes, so that a formula keeps its meaning on all rows.
[[nodiscard]] Domain describe_columns(const TableView<double>& inputs,
                                      std::span<const std::size_t> sample);

class Problem {
public:
    /// Of the view's first rows. Any examiner must outlive it, and so must a view with a surround.
    Problem(const View& view, std::size_t rows, Domain domain, OwnOperators own = {},
            const Examiner* examiner = nullptr);

    [[nodiscard]] const Domain& domain() const { return domain_; }
    [[nodiscard]] std::optional<Noise> noise() const { return noise_; }
    [[nodiscard]] OwnOperators own() const { return own_; }
    [[nodiscard]] const Examiner* examiner() const { return examiner_; }  // or null
    [[nodiscard]] const Surround* surround() const { return surround_; }  // or null
    /// The columns that a formula's were chosen from, for which its description pays.
    [[nodiscard]] std::size_t choices() const { return choices_; }
    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] std::size_t distinct_rows() const { return distinct_rows_; }
    [[nodiscard]] const Block<double>& block(std::size_t index) const { return blocks_[index]; }
    [[nodiscard]] std::span<const double> y() const {
        return target(Noise::absolute, Noise::absolute).value;
    }

    [[nodiscard]] std::span<const double> weights() const { return weights_; }

    /// One value of an input column; see `input_column`.
    [[nodiscard]] double input(std::size_t row, std::size_t column) const {
        return blocks_[row / Block<double>::rows][column][row % Block<double>::rows];
    }

    [[nodiscard]] const Target& target(Noise noise) const {
        return surround_ == nullptr ? target(noise, noise) : surrounded_;
    }

    /// The errors of `noise`, to first order, with residuals taken on the scale of `link`. On the
    /// absolute scale a sum's coefficients are linear; on the relative one, a product's exponents.
    [[nodiscard]] const Target& target(Noise noise, Noise link) const {
        return targets_[static_cast<std::size_t>(noise)][static_cast<std::size_t>(link)];
    }

private:
    void lay_out_inputs(const TableView<double>& inputs);

    Domain domain_;
    std::optional<Noise> noise_;
    OwnOperators own_;
    const Examiner* examiner_;
    const Surround* surround_;
    std::size_t choices_;
    std::size_t rows_;
    std::size_t distinct_rows_ = 0;
    std::vector<double> weights_;
    std::vector<Block<double>> blocks_;
    std::array<std::array<Target, 2>, 2> targets_;
    Target surrounded_;
};

}  // namespace symcore

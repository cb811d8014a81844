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
#include "kernels/evaluate.hpp"
#include "model/knowledge.hpp"

namespace symcore {

/// Errors are Gaussian in y itself, or in its logarithm. So that y may cross zero, that logarithm
/// is sign(y) * log(1 + |y|/knee).
enum class Noise : std::uint8_t { absolute, relative };
inline constexpr std::array noise_models{Noise::absolute, Noise::relative};

/// What a fit aims at: residuals are weight * (value - link(formula)). See ResidualInputs.
struct Target {
    std::vector<double> value;
    std::vector<double> weight;  // such that the best constant leaves a mean square of 1
    double knee = 0;
    double log_density =
        0;                  // the mean of log(d residual / dy), which makes noise models comparable
    double exact_loss = 0;  // a mean square that rounding errors could explain
};

/// The first `rows` rows of a problem, which are a random sample of them.
struct Sample {
    const Target* target;
    std::size_t rows;
};

/// The user's table. `weights` is empty, or has one positive weight for each row.
struct Data {
    TableView<double> inputs;
    std::span<const double> y;
    std::span<const double> weights;

    /// If y stands for another quantity: what an error in y is worth in that one, on each row.
    std::span<const double> scales{};

    std::optional<Noise> noise{};  // if the user has chosen it
    OwnOperators own{};
    const Examiner* examiner = nullptr;
    std::size_t left_out = 0;  // columns of the table that a screening has set aside
};

[[nodiscard]] double farthest_from_zero(std::span<const double> values);

/// The signs are those of all the rows, so that a formula keeps its meaning on each of them.
[[nodiscard]] Domain describe_columns(const TableView<double>& inputs,
                                      std::span<const std::size_t> sample);

class Problem {
public:
    Problem(const Data& data, std::span<const std::size_t> rows, Domain domain);

    [[nodiscard]] const Domain& domain() const { return domain_; }
    [[nodiscard]] std::optional<Noise> noise() const { return noise_; }
    [[nodiscard]] OwnOperators own() const { return own_; }
    [[nodiscard]] const Examiner* examiner() const { return examiner_; }  // or null
    /// The columns that a formula's were chosen from, for which its description pays.
    [[nodiscard]] std::size_t choices() const { return choices_; }
    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] std::size_t distinct_rows() const { return distinct_rows_; }
    [[nodiscard]] const Block<double>& block(std::size_t index) const { return blocks_[index]; }
    [[nodiscard]] std::span<const double> y() const { return target(Noise::absolute).value; }

    [[nodiscard]] std::span<const double> weights() const { return weights_; }

    /// One value of an input column; see `input_column`.
    [[nodiscard]] double input(std::size_t row, std::size_t column) const {
        return blocks_[row / Block<double>::rows][column][row % Block<double>::rows];
    }

    [[nodiscard]] const Target& target(Noise noise) const { return target(noise, noise); }

    /// The errors of `noise`, to first order, with residuals taken on the scale of `link`. On the
    /// absolute scale a sum's coefficients are linear; on the relative one, a product's exponents.
    [[nodiscard]] const Target& target(Noise noise, Noise link) const {
        return targets_[static_cast<std::size_t>(noise)][static_cast<std::size_t>(link)];
    }

private:
    void lay_out_inputs(const TableView<double>& inputs, std::span<const std::size_t> rows);

    Domain domain_;
    std::optional<Noise> noise_;
    OwnOperators own_;
    const Examiner* examiner_;
    std::size_t choices_;
    std::size_t rows_;
    std::size_t distinct_rows_;
    std::vector<double> weights_;
    std::vector<Block<double>> blocks_;
    std::array<std::array<Target, 2>, 2> targets_;
};

}  // namespace symcore

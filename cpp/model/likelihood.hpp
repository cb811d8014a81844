// What the errors are taken to be like.
//
// Each loss is a deviance, d(y, f) = 2 * integral from f to y of (y - t) / V(t), where V is the
// variance at a value t (Wedderburn, 1974): 1 for squared errors, |t| for counts and t**2 for
// relative errors, the last two with a small knee added to |t|. A yes or no is a count of each. Its
// slope by f is -2*(y - f)/V(f), and its expected curvature 2/V(f). So one Gauss-Newton solver
// serves them all. Heavy tails bend the square into a line (Huber, 1964).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/observations.hpp"
#include "model/sweep.hpp"

namespace symcore {

/// The loss of a formula that is not finite on some row.
inline constexpr double no_fit = infinity;

/// `both` is relative errors on top of absolute ones, and `bernoulli` is for a y of 0 and 1.
enum class Loss : std::uint8_t { squared, relative, poisson, huber, absolute, both, bernoulli };

constexpr bool has_tails(Loss loss) { return loss == Loss::huber || loss == Loss::absolute; }

/// Deviations past which a row counts as wild, under a loss with heavy tails.
inline constexpr double wild_deviations = 4;

/// The share of a value that may be rounding, which matters on a large offset.
inline constexpr double rounding_share = 2e-15;

/// What makes the losses of different noise models comparable.
struct Baseline {
    std::size_t rows = 0;
    double log_density = 0;  // the mean of log(d residual / dy)
    double exact_loss = 0;   // a mean loss that rounding errors could explain
};

class Likelihood {
public:
    /// Scaled so that the best constant leaves a mean deviance of about 1 on these rows.
    /// `unit_error` is that of a row with weight 1, if it is known. A `soft` relative error has a
    /// wider knee, which forgives a formula that is far out where y is small.
    Likelihood(Loss loss, const Observations& rows, double unit_error = 0, bool is_soft = true);

    /// A stand-in that needs no good values to start from: its weights come from y itself.
    [[nodiscard]] Likelihood rough() const;

    [[nodiscard]] Loss loss() const { return loss_; }
    [[nodiscard]] const Baseline& baseline() const { return baseline_; }

    /// The noise is in proportion to (|value| + knee) ** power.
    [[nodiscard]] double power() const { return power_; }
    [[nodiscard]] double knee() const { return knee_; }

    /// What the error of a row is multiplied by, at this value, to make all errors alike.
    [[nodiscard]] double precision(double weight, double value) const;

    /// The scaled error of a block's row.
    [[nodiscard]] double error(const Sweep::Rows& block, std::size_t k) const {
        return precision(block.weight(k), block.values[k]) * (block.y[k] - block.values[k]);
    }

    /// The function of y whose noise is of one size.
    [[nodiscard]] double link(double y) const;

    /// The scaled error that an error of 1 is, where the noise is of size 1.
    [[nodiscard]] double gain() const { return gain_; }

    /// Of the scaled errors: the user's, or else 0.
    [[nodiscard]] double known_deviation() const { return unit_error_ * gain_; }

    /// Where the tails begin depends on the deviation of the scaled errors.
    [[nodiscard]] double deviation() const { return deviation_; }
    void set_deviation(double deviation);

    /// Of a row that is out by the deviation, and of one that is out by rounding.
    [[nodiscard]] double usual_deviance() const;
    [[nodiscard]] double least_deviance() const;

    /// The deviation that wild rows do not sway, after a fit of so many values. It reorders them.
    [[nodiscard]] double robust_deviation(std::span<double> errors, std::size_t fitted) const;

    /// Writes each row's residual and slope: their product is the deviance's slope by the value,
    /// over -2, and the slope's square is half its curvature. Returns the deviance of all.
    double weigh(std::span<const double> y, const double* weights, const double* values,
                 double* residuals, double* slopes) const;

    /// Nats for a scaled error under heavy tails, beyond the logarithm of the deviation. A wild one
    /// costs only its digits, so that no formula gains much by chasing it.
    [[nodiscard]] double tail_length(double error) const;

    /// The variance of an estimate, over that of least squares, given the scaled errors.
    [[nodiscard]] double inefficiency(std::span<double> errors) const;

private:
    [[nodiscard]] double deviance(double y, double value) const;

    Loss loss_;
    double unit_error_;
    double power_ = 0;
    double knee_ = 0;
    double gain_ = 1;
    double deviation_ = 1;
    bool is_rough_ = false;
    Baseline baseline_;
};

/// A model's error at each position, times its precision.
[[nodiscard]] std::vector<double> scaled_errors(Sweep& sweep, const Model& model,
                                                const Observations& rows,
                                                const Likelihood& likelihood);

/// Of the values, which it reorders.
[[nodiscard]] double quantile(std::span<double> values, double share);

}  // namespace symcore

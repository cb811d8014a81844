#include "neural/portrait.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "neural/regression.hpp"

namespace symcore {
namespace {

using namespace portraiture;

using Eigen::ArrayXd;

constexpr double least_size = 1e-4;  // of a value against its column's median, under a logarithm
constexpr float one_sided = 0.93F;   // the share of the target's energy that has its usual sign
constexpr int power_law_steps = 5;
constexpr int logarithmic_steps = 3;

double median(ArrayXd values) {
    const auto middle = values.begin() + values.size() / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

/// One input, on the two scales that the regressions use.
struct Axis {
    explicit Axis(const ArrayXd& x) : signs((x < 0).select(-1.0F, ArrayXf::Ones(x.size()))) {
        const ArrayXd sizes = x.abs() / std::max(x.abs().maxCoeff(), 1e-300);
        logs = sizes.max(std::max(least_size * median(sizes), 1e-30)).cast<float>().log();
        const ArrayXf plain = unit_range((sizes * signs.cast<double>()).cast<float>());
        const ArrayXf logarithmic = unit_range(logs);
        is_logarithmic = x.minCoeff() > 0 && std::abs(logarithmic.mean()) < -plain.mean() - 0.1F;
        even = is_logarithmic ? logarithmic : plain;
        offset = static_cast<float>(x.minCoeff() / std::max(x.abs().maxCoeff(), 1e-300));
    }

    static ArrayXf unit_range(const ArrayXf& values) {
        const float low = values.minCoeff();
        const float high = values.maxCoeff();
        return (2 * values - low - high) / std::max(high - low, tiny);
    }

    /// Hermite polynomials of the logarithm, standardised under the weights. Sets `spread`.
    ArrayXXf hermite(const ArrayXf& weights, Index degree) {
        const ArrayXf centred = logs - (weights * logs).sum() / weights.sum();
        spread = std::sqrt((weights * centred.square()).sum() / weights.sum()) + least_error;
        const ArrayXf z = (centred / spread).max(-3.0F).min(3.0F);
        ArrayXXf terms(z.size(), 3);
        terms << centred / spread, (z.square() - 1) / 2, z * (z.square() - 3) / 6;
        return terms.leftCols(degree);
    }

    /// Legendre polynomials, each with a mean square of 1.
    [[nodiscard]] ArrayXXf legendre(Index degree) const {
        ArrayXXf terms(even.size(), degree + 1);
        terms.col(0) = 1;
        terms.col(1) = even;
        for (Index k = 1; k < degree; ++k) {
            const auto n = static_cast<float>(k);
            terms.col(k + 1) = ((2 * n + 1) * even * terms.col(k) - n * terms.col(k - 1)) / (n + 1);
        }
        for (Index k = 1; k <= degree; ++k) {
            terms.col(k) *= std::sqrt(static_cast<float>(2 * k + 1));
        }
        return terms.rightCols(degree);
    }

    ArrayXf signs;
    ArrayXf logs;
    ArrayXf even;  // from -1 to 1, on whichever scale the values fill more evenly
    bool is_logarithmic = false;
    float offset = 0;
    float spread = 1;
};

/// Fits exp(polynomial of the logarithms) to a target that is positive but for its noise. The
/// noise has a variance in proportion to value**2 + knee**2, so it may be absolute or relative.
struct Envelope {
    explicit Envelope(ArrayXf sizes)
        : target(std::move(sizes)), values(target.abs().max(0.03F * target.abs().mean() + tiny)) {}

    [[nodiscard]] ArrayXf noise() const { return (values.square() + knee * knee).sqrt(); }

    /// Gauss-Newton steps. The first of all is a fit to the logarithms.
    Regression fit(const Polynomials& basis, int steps) {
        for (int step = 1;; ++step) {
            const ArrayXf deviations = noise();
            const ArrayXf scale = values / deviations;
            const ArrayXf logs = values.log();
            const ArrayXf misfit = ((target - values) / deviations).max(-2.0F).min(2.0F);
            Regression regression(basis, scale, scale * logs + misfit, step == steps);
            const ArrayXf fitted = basis.values().matrix() * regression.coefficients.matrix();
            values = fitted.min(logs.maxCoeff() + 1).max(-25.0F).exp();
            choose_knee();
            if (step == steps) {
                return regression;
            }
        }
    }

    void choose_knee() {
        const ArrayXf squares = (target - values).square();
        float best = std::numeric_limits<float>::infinity();
        for (const float trial : {10.0F, 2.0F, 0.4F, 0.08F, 0.01F, 0.001F}) {
            const ArrayXf variances = values.square() + trial * trial;
            const float cost = variances.log().mean() + std::log((squares / variances).mean());
            if (cost < best) {
                best = cost;
                knee = trial;
            }
        }
    }

    ArrayXf target;
    ArrayXf values;
    float knee = 0.4F;
};

/// The mean of the signs, where each value counts with its square.
float mean_sign(const ArrayXf& values) {
    return (values * values.abs()).sum() / (values.square().sum() + tiny);
}

/// The product of the signs of those columns that best explain the target's.
ArrayXf explain_signs(const std::vector<Axis>& axes, const ArrayXf& y) {
    std::vector<const ArrayXf*> signs;
    for (const Axis& axis : axes) {
        if (axis.signs.minCoeff() < axis.signs.maxCoeff()) {
            signs.push_back(&axis.signs);
        }
    }
    ArrayXf trial = ArrayXf::Ones(y.size());
    ArrayXf best = trial;
    for (unsigned subset = 1; subset < 1U << signs.size(); ++subset) {  // in Gray's order
        trial *= *signs[static_cast<std::size_t>(std::countr_zero(subset))];
        if (std::abs(mean_sign(y * trial)) > std::abs(mean_sign(y * best)) + 0.02F) {
            best = trial;
        }
    }
    return mean_sign(y * best) < 0 ? ArrayXf(-best) : best;
}

template <class Terms>
std::vector<ArrayXXf> for_each_axis(std::vector<Axis>& axes, Terms terms) {
    std::vector<ArrayXXf> columns;
    columns.reserve(axes.size());
    for (Axis& axis : axes) {
        columns.push_back(terms(axis));
    }
    return columns;
}

/// Gathers the traits, in the table's own order of columns.
class Painter {
public:
    Painter(std::vector<Axis> axes, ArrayXf y)
        : axes_(std::move(axes)),
          y_(std::move(y)),
          signs_(explain_signs(axes_, y_)),
          one_sidedness_(mean_sign(y_ * signs_)),
          envelope_(one_sidedness_ > one_sided ? ArrayXf(y_ * signs_) : ArrayXf(y_.abs())),
          own_(axes_.size()),
          pairs_(axes_.size() * axes_.size()),
          bends_(axes_.size()) {}

    Portrait paint() {
        add_ranges();
        add_power_law();
        const ArrayXf power_law = envelope_.values;
        add_logarithmic_fit();
        const Polynomials basis(
            for_each_axis(axes_, [](const Axis& axis) { return axis.legendre(legendre_degree); }),
            {{1, 1}, {2, 1}, {1, 2}, {2, 2}});
        add_plain_fit(basis, power_law * signs_, true);
        add_plain_fit(basis, ArrayXf::Ones(y_.size()), false);
        add_to_all({std::log10(static_cast<float>(y_.size()) / 100), std::log10(envelope_.knee) / 2,
                    mean_sign(y_), 1 - one_sidedness_, y_.abs().mean()});
        return arranged();
    }

private:
    static constexpr Index legendre_degree = 6;

    template <class Visit>
    void for_each_pair(Visit visit) {
        for (std::size_t i = 0; i < axes_.size(); ++i) {
            for (std::size_t j = 0; j < axes_.size(); ++j) {
                if (i != j) {
                    visit(i, j, pairs_[i * axes_.size() + j]);
                }
            }
        }
    }

    static void add(std::vector<float>& traits, std::initializer_list<float> more) {
        traits.insert(traits.end(), more);
    }

    void add_to_all(std::initializer_list<float> more) {
        for (std::vector<float>& traits : own_) {
            add(traits, more);
        }
    }

    Polynomials in_logarithms(Index degree, std::vector<Degrees> pairs) {
        const ArrayXf weights = envelope_.values / envelope_.noise();
        return {for_each_axis(axes_, [&](Axis& axis) { return axis.hermite(weights, degree); }),
                std::move(pairs)};
    }

    void add_ranges() {
        for (std::size_t i = 0; i < axes_.size(); ++i) {
            const Axis& axis = axes_[i];
            add(own_[i], {axis.is_logarithmic ? 1.0F : 0.0F, axis.offset});
        }
    }

    void add_power_law() {
        const Polynomials basis = in_logarithms(1, {});
        const Regression fit = envelope_.fit(basis, power_law_steps);
        for (std::size_t i = 0; i < axes_.size(); ++i) {
            add(own_[i], {fit.effect(basis.term(static_cast<Index>(i), 1)) / axes_[i].spread});
        }
        add_to_all({fit.error});
    }

    /// Derivatives of log y in the log x. For a function of one group, x**a * y**b, those of the
    /// second order are in the ratio a*a : a*b : b*b.
    void add_logarithmic_fit() {
        const Polynomials basis = in_logarithms(3, {{1, 1}, {2, 1}, {1, 2}});
        const Regression fit = envelope_.fit(basis, logarithmic_steps);
        std::vector<float> curvatures;
        for (std::size_t i = 0; i < axes_.size(); ++i) {
            const float s = axes_[i].spread;
            const Index first = basis.term(static_cast<Index>(i), 1);
            const float slope = fit.effect(first) / s;
            add(own_[i], {s, slope, slope - std::round(slope), fit.effect(first + 1) / (s * s),
                          fit.effect(first + 2) / (s * s * s), fit.evidence(first),
                          fit.evidence(first + 1), fit.evidence(first + 2)});
            curvatures.push_back(std::abs(fit.effect(first + 1)));
        }
        for_each_pair([&](std::size_t i, std::size_t j, std::vector<float>& traits) {
            const auto term = [&](Degrees pair) {
                return basis.term(static_cast<Index>(i), static_cast<Index>(j), pair);
            };
            const float s = axes_[i].spread;
            const float t = axes_[j].spread;
            const float mixed = fit.effect(term({1, 1}));
            add(traits, {mixed / (s * t), fit.effect(term({2, 1})) / (s * s * t),
                         fit.effect(term({1, 2})) / (s * t * t), fit.evidence(term({1, 1})),
                         fit.evidence(term({2, 1})), fit.evidence(term({1, 2})),
                         mixed / (std::sqrt(curvatures[i] * curvatures[j]) + std::abs(mixed) / 4 +
                                  least_error)});
        });
        add_to_all({fit.error});
    }

    /// The target as `factor` times a polynomial.
    void add_plain_fit(const Polynomials& basis, const ArrayXf& factor, bool ranks_columns) {
        const ArrayXf noise = envelope_.noise();
        const ArrayXf scale = factor / noise / (root_mean_square(factor / noise) + tiny);
        const ArrayXf target = y_ / noise / (root_mean_square(y_ / noise) + tiny);
        const Regression fit(basis, scale, target, true);
        for (std::size_t i = 0; i < axes_.size(); ++i) {
            const Index first = basis.term(static_cast<Index>(i), 1);
            for (Index term = first; term < first + legendre_degree; ++term) {
                add(own_[i], {fit.effect(term), fit.evidence(term)});
                bends_[i] += ranks_columns ? fit.effect(term) * fit.effect(term) : 0;
            }
            if (ranks_columns) {  // where the polynomial fails
                const ArrayXf failure = fit.residuals.abs() / fit.error;
                const ArrayXf excess = failure - failure.mean();
                add(own_[i], {(excess * basis.values().col(first)).mean()});
            }
        }
        for_each_pair([&](std::size_t i, std::size_t j, std::vector<float>& traits) {
            const auto term = [&](Degrees pair) {
                return basis.term(static_cast<Index>(i), static_cast<Index>(j), pair);
            };
            add(traits,
                {fit.effect(term({1, 1})), fit.effect(term({2, 1})), fit.effect(term({1, 2})),
                 fit.effect(term({2, 2})), fit.evidence(term({1, 1}))});
            bends_[i] += ranks_columns ? fit.effect(term({1, 1})) * fit.effect(term({1, 1})) : 0;
        });
        add_to_all({fit.error});
    }

    [[nodiscard]] Portrait arranged() const {
        const auto finite = [](float trait) { return std::isfinite(trait) ? trait : 0; };
        Portrait portrait{std::vector<std::size_t>(axes_.size()),
                          std::vector<float>(portrait_columns * portrait_width,
                                             std::numeric_limits<float>::quiet_NaN())};
        std::iota(portrait.order.begin(), portrait.order.end(), 0);
        std::ranges::stable_sort(portrait.order, std::greater{},
                                 [&](std::size_t column) { return finite(bends_[column]); });
        float* row = portrait.traits.data();
        for (const std::size_t i : portrait.order) {
            float* next = std::ranges::transform(own_[i], row, finite).out;
            *next++ = finite(std::sqrt(bends_[i]));
            for (const std::size_t j : portrait.order) {
                std::ranges::transform(pairs_[i * axes_.size() + j], next, finite);
                next += pair_traits;
            }
            row += portrait_width;
        }
        return portrait;
    }

    std::vector<Axis> axes_;
    ArrayXf y_;  // with a mean square of 1
    ArrayXf signs_;
    float one_sidedness_;
    Envelope envelope_;
    std::vector<std::vector<float>> own_;
    std::vector<std::vector<float>> pairs_;
    std::vector<float> bends_;
};

}  // namespace

Portrait draw_portrait(const TableView<double>& inputs, std::span<const double> y) {
    const auto rows = static_cast<Index>(inputs.rows);
    std::vector<Axis> axes;
    axes.reserve(inputs.columns);
    for (std::size_t column = 0; column < inputs.columns; ++column) {
        axes.emplace_back(Eigen::Map<const ArrayXd, 0, Eigen::InnerStride<>>(
            &inputs(0, column), rows, Eigen::InnerStride<>(inputs.row_stride)));
    }
    const Eigen::Map<const ArrayXd> values(y.data(), rows);
    const ArrayXf target = (values / std::max(values.abs().maxCoeff(), 1e-300)).cast<float>();
    return Painter(std::move(axes), target / (root_mean_square(target) + tiny)).paint();
}

}  // namespace symcore

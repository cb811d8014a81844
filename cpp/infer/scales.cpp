#include "infer/scales.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "formula/prior.hpp"

namespace symcore {
namespace {

// Places, and the logarithms of sizes, have Cauchy priors. People choose the range of a column so
// that a function's argument changes over it, so that is better known than the size of a term.
constexpr double cauchy_width = 1.25;  // of the Gaussian with the same peak
constexpr double term_spread = 2;
constexpr double argument_spread = 1.2;
constexpr double usual_sign = 0.7;

constexpr std::size_t most_rows = 128;
constexpr double exponent_width = 1.5;
constexpr double large_exponent = 3;
constexpr double phase_width = 1.25;  // half a turn, since the amplitude has either sign
constexpr double place_spread = 1.2;  // in deviations of the rest of the sum
constexpr double wave_change = 6;     // the usual deviation of a wave's argument

/// The product that a constant is a factor of, and what that stands in.
class Part {
public:
    Part(const Model& model, std::size_t constant) : model_(model), tree_(model.formula) {
        const auto is_it = [&](Node node) {
            return node.op == Op::variable && node.variable == model.columns + constant;
        };
        while (term + 1 < tree_.size() && !is_it(tree_[term])) {
            ++term;
        }
        while (term > 0 && is_factor(term)) {
            term = parent(term);
        }
        for (sum = term; sum > 0 && is_sum(parent(sum));) {
            sum = parent(sum);
        }
        around = sum == 0 ? Op::mul : tree_[parent(sum)].op;
    }

    [[nodiscard]] bool has_column(std::size_t node) const {
        return std::ranges::any_of(tree_.nodes().subspan(node, tree_[node].length), [&](Node leaf) {
            return leaf.op == Op::variable && leaf.variable < model_.columns;
        });
    }

    [[nodiscard]] bool is_power() const { return around == Op::pow && parent(sum) + 1 != sum; }

    /// Whether the sum is the argument of a function that has a scale of its own.
    [[nodiscard]] bool is_argument() const {
        return is_power() || (arity(around) == 1 && around >= Op::exp && around != Op::abs &&
                              around != Op::log && around != Op::log10 && around != Op::log2);
    }

    std::size_t term = 0;
    std::size_t sum = 0;  // the term itself, if it stands alone
    Op around = Op::mul;

private:
    [[nodiscard]] std::size_t parent(std::size_t node) const {
        std::size_t above = node - 1;
        while (tree_.end(above) <= node) {
            --above;
        }
        return above;
    }

    /// The lesser or the greater of two parts turns where their difference is 0.
    [[nodiscard]] bool is_sum(std::size_t node) const {
        const Op op = tree_[node].op;
        return op == Op::add || op == Op::sub || op == Op::min || op == Op::max;
    }

    [[nodiscard]] bool is_factor(std::size_t node) const {
        const std::size_t above = parent(node);
        const Op op = tree_[above].op;
        return op == Op::pow ? node == above + 1
                             : op == Op::mul || op == Op::div || op == Op::neg || op == Op::sqrt ||
                                   !has_column(above);
    }

    const Model& model_;
    const Tree& tree_;
};

struct Moments {
    explicit Moments(const std::vector<double>& values) {
        const auto count = static_cast<double>(values.size());
        mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
        for (const double value : values) {
            deviation = std::hypot(deviation, (value - mean) / std::sqrt(count));
        }
    }

    [[nodiscard]] double size() const { return std::hypot(mean, deviation); }

    double mean = 0;
    double deviation = 0;
};

double surprise_at(double distance) {
    return std::isnan(distance) ? 0 : std::log1p(std::min(distance * distance, 1e3));
}

double length_of(Scale scale) { return std::log(scale.width) + scale.surprise; }

}  // namespace

bool is_exponent(const Model& model, std::size_t constant) {
    const Part part(model, constant);
    return part.is_power() && !part.has_column(part.sum);
}

Scale scale_of(const Model& model, std::size_t constant, const Observations& rows, OwnOperators own,
               Labour& labour) {
    const double value = model.constants[constant].in(0);
    if (is_exponent(model, constant)) {
        return {exponent_width, surprise_at(value / large_exponent)};
    }
    const Part part(model, constant);
    const Observations few = rows.thinned(most_rows).pooled();
    const auto run = [&](const Tree& tree, double factor = 1) {
        Model piece{tree, model.columns, model.constants};
        piece.constants[constant].in(0) *= factor;
        return Moments(Sweep(piece, own, labour).tabulate(piece, few));
    };
    const Tree own_term = model.formula.subtree(part.term);
    const Moments term = run(own_term);
    constexpr double nudge = 1.001;
    double power = std::abs(std::log(run(own_term, nudge).size() / term.size()) / std::log(nudge));
    power = power > 0.1 && power < 10 ? power : 1;
    const auto as_size = [&](double ratio, double spread = term_spread) {
        return Scale{cauchy_width * spread / usual_sign * std::abs(value) / power,
                     surprise_at(std::log(ratio) / spread)};
    };

    const bool is_wave = part.around == Op::sin || part.around == Op::cos;
    if (part.is_argument() && part.has_column(part.term)) {
        Scale scale = as_size(term.deviation / (is_wave ? wave_change : 1), argument_spread);
        const double turns_per_row = term.deviation * std::numbers::sqrt3 / std::numbers::pi /
                                     static_cast<double>(rows.size());
        scale.surprise += is_wave ? std::pow(turns_per_row, 2) : 0;
        return scale;
    }
    if (part.sum == part.term) {
        return as_size(1);
    }
    const Tree sum = model.formula.subtree(part.sum);
    const Op joint = sum[0].op;
    const Tree others = sum.replaced(part.term - part.sum, Tree::constant({0}));
    const Moments rest = run(others);
    if (part.has_column(part.term)) {
        return as_size(term.size() / rest.size());
    }
    const double unit = term.size() > 0 ? std::abs(value) / (power * term.size()) : 1;
    if (is_wave) {
        return {phase_width * unit, 0};
    }
    const double reach = place_spread * rest.deviation;
    const double from_middle = joint == Op::min || joint == Op::max ? 0 : run(sum).mean;
    const Scale place{cauchy_width * reach * unit, surprise_at(from_middle / reach)};
    const Scale size = as_size(term.size() / rest.size());
    if (const bool has_place = reach > 0; !has_place || value == 0) {
        return has_place ? place : size;
    }
    const double width = (length_of(place) < length_of(size) ? place : size).width;
    const double length = std::numbers::ln2 + either(length_of(place), length_of(size));
    return {width, length - std::log(width)};
}

}  // namespace symcore

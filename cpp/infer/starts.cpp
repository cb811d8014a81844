#include "infer/starts.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formula/editing.hpp"
#include "model/likelihood.hpp"

namespace symcore {
namespace {

constexpr double positive_share = 0.7;
constexpr double change_share = 0.7;  // of the arguments, that are sized by their change
constexpr std::size_t most_tones = 6;
constexpr std::size_t offset_rows = 32;  // on which the range of a sum is found

bool is_sum(Op op) { return op == Op::add || op == Op::sub || op == Op::min || op == Op::max; }

/// Whether its value grows with a power of its argument's.
bool keeps_scale(Op op) {
    return op == Op::neg || op == Op::abs || op == Op::sqrt || op == Op::cbrt;
}

double within_bounds(double value, const Constant& constant, Random& random) {
    if (value >= constant.low && value <= constant.high) {
        return value;
    }
    if (std::isfinite(constant.high - constant.low)) {
        return random.uniform(constant.low, constant.high);
    }
    return value < constant.low ? constant.low + std::abs(value) : constant.high - std::abs(value);
}

}  // namespace

Starts::Starts(const Model& shape, OwnOperators own, const Observations& rows, Random& random)
    : tree_(expand(shape.formula, own)),
      linear_(shape.linear_constants()),
      rows_(&rows),
      random_(&random) {
    for (std::size_t position = 0; position < rows.size(); ++position) {
        residuals_.push_back(rows.y(position));
    }
    std::vector<double> sorted = residuals_;
    const double median = quantile(sorted, 0.5);
    for (double& residual : residuals_) {
        residual -= median;
    }
}

void Starts::set_residuals(std::vector<double> residuals) {
    residuals_ = std::move(residuals);
    tones_.clear();
}

Model Starts::draw(Model partial) {
    model_ = std::move(partial);
    const Probe probe = draw_probe(0, false);
    fill(0, std::abs(rows_->y(probe.other)), probe);
    for (Constant& unused : model_.constants) {
        unused.in(0) = unused.is_unknown() ? within_bounds(1, unused, *random_) : unused.in(0);
    }
    return std::move(model_);
}

Model Starts::all_but_a_part(const Model& best, Model blank) {
    const auto is_constant = [&](std::size_t node) {
        return tree_[node].op == Op::variable && tree_[node].variable >= best.columns;
    };
    std::vector<std::vector<bool>> parts;  // the constants in each
    for (std::size_t node = 1; node < tree_.size(); ++node) {
        std::vector<bool> held(best.constants.size());
        for (std::size_t leaf = node; leaf < tree_.end(node); ++leaf) {
            if (is_constant(leaf)) {
                held[tree_[leaf].variable - best.columns] =
                    !linear_[tree_[leaf].variable - best.columns];
            }
        }
        if (std::ranges::count(held, true) > 0) {
            parts.push_back(std::move(held));
        }
    }
    const std::vector<bool> part = parts.empty() ? linear_ : random_->pick(parts);
    for (std::size_t k = 0; k < part.size(); ++k) {
        if (!part[k] && !linear_[k]) {
            blank.constants[k] = best.constants[k];
        }
    }
    return blank;
}

/// Draws the unknown constants of a subtree, so that it has this size if it can be scaled.
void Starts::fill(std::size_t node, Size size, const Probe& probe) {
    if (!has_unknown(node)) {
        return;
    }
    size = size && std::isnormal(*size) ? size : std::nullopt;
    const Op op = tree_[node].op;
    if (op == Op::variable) {
        last_ = &model_.constants[tree_[node].variable - model_.columns];
        const double magnitude = size ? *size : random_->log_uniform(0.5, 2);
        const double sign = random_->chance(positive_share) ? 1 : -1;
        last_->in(0) = within_bounds(sign * magnitude, *last_, *random_);
    } else if (is_sum(op)) {
        fill_sum(node, size, probe);
    } else if (op == Op::mul || op == Op::div) {
        fill_product(node, size, probe);
    } else if (op == Op::pow) {
        fill_power(node, size, probe);
    } else if (keeps_scale(op)) {
        const double power = op == Op::sqrt ? 2 : op == Op::cbrt ? 3 : 1;
        fill(node + 1, size ? Size(std::pow(*size, power)) : size, probe);
    } else if (op == Op::log || op == Op::log10 || op == Op::log2) {
        fill(node + 1, 1, {probe.anchor, probe.anchor, false});
    } else if (op == Op::sin || op == Op::cos) {
        fill_wave(node + 1);
    } else {
        fill_argument(node + 1);
    }
}

void Starts::fill_product(std::size_t node, Size size, const Probe& probe) {
    const bool first_scales = is_scalable(node + 1) || !is_scalable(tree_.second(node));
    const std::size_t scaled = first_scales ? node + 1 : tree_.second(node);
    const std::size_t other = first_scales ? tree_.second(node) : node + 1;
    fill(other, {}, probe);
    if (size) {
        const double by = size_of(other, probe);
        size = tree_[node].op == Op::mul ? *size / by : first_scales ? *size * by : by / *size;
    }
    fill(scaled, size, probe);
}

void Starts::fill_power(std::size_t node, Size size, const Probe& probe) {
    const std::size_t base = node + 1;
    const std::size_t power = tree_.second(node);
    if (!column_of(power)) {
        fill(power, random_->log_uniform(0.3, 4), probe);
        fill(base, size ? Size(std::pow(*size, 1 / value(power, 0))) : size, probe);
    } else if (has_unknown(power) || column_of(base)) {
        fill(base, {}, probe);
        fill_argument(power, std::abs(std::log(std::abs(value(base, probe.other)))));
    } else {
        const double rate = random_->either_sign() / size_of(power, draw_probe(power, true));
        fill_exactly(base, std::exp(rate), probe);
    }
}

/// An argument that counts in this `unit`.
void Starts::fill_argument(std::size_t node, double unit) {
    const Probe probe = draw_probe(node, random_->chance(change_share));
    fill(node, random_->log_uniform(0.3, 4) / unit, probe);
}

void Starts::fill_wave(std::size_t node) {
    const std::optional<std::size_t> column = column_of(node);
    if (column && !tones_.contains(*column)) {
        std::vector<double> times(rows_->size());
        for (std::size_t position = 0; position < rows_->size(); ++position) {
            times[position] = cell(position, *column);
        }
        tones_[*column] = find_tones(times, residuals_, most_tones);
    }
    if (!column || tones_[*column].empty()) {
        fill_argument(node);
        return;
    }
    const Probe probe = draw_probe(node, true);
    const double lapse = std::abs(cell(probe.other, *column) - cell(probe.anchor, *column));
    fill(node, random_->pick_by_weight(tones_[*column]).frequency * lapse, probe);
}

void Starts::fill_sum(std::size_t node, Size size, const Probe& probe) {
    std::vector<Term> terms;
    list_terms(node, 1, terms);
    // First those that have a size of their own, and last those that are only a constant.
    std::ranges::stable_sort(terms, {}, [&](const Term& term) {
        return is_scalable(term.node) ? (column_of(term.node) ? 1 : 2) : 0;
    });
    for (std::size_t k = 0; k < terms.size(); ++k) {
        const auto [term, sign] = terms[k];
        const auto others = std::span(terms).first(k);
        const bool has_varied = std::ranges::any_of(
            others, [&](const Term& other) { return column_of(other.node).has_value(); });
        if (is_scalable(term) && !column_of(term) && has_varied) {
            const double offset = draw_offset(others, probe);
            const bool is_squared = tree_[term].op == Op::pow && value(tree_.second(term), 0) == 2;
            fill_exactly(term, is_squared ? std::abs(offset) : sign * offset, probe);
            continue;
        }
        // A wave's frequency holds for its first term on its own probe.
        const Probe own = k == 0 && size ? probe : draw_probe(term, probe.by_change);
        Size wanted = size;
        if (k > 0) {
            const double before = size_of(others[random_->below(k)].node, own);
            wanted = random_->log_uniform(0.1, 3) * (size && probe.by_change ? *size : before);
        }
        fill(term, wanted, own);
    }
}

/// Of a part that has no column.
void Starts::fill_exactly(std::size_t node, double wanted, const Probe& probe) {
    last_ = nullptr;
    fill(node, std::abs(wanted), probe);
    if (last_ != nullptr && !(value(node, 0) * wanted >= 0)) {
        last_->in(0) = within_bounds(-last_->in(0), *last_, *random_);
    }
}

/// What to add to the other terms of a sum.
double Starts::draw_offset(std::span<const Term> others, const Probe& probe) {
    const auto sum_at = [&](std::size_t position) {
        double sum = 0;
        for (const auto& [node, sign] : others) {
            sum += sign * value(node, position);
        }
        return sum;
    };
    const double kind = random_->uniform();
    if (kind < 0.55) {
        return -std::lerp(sum_at(probe.anchor), sum_at(probe.other), random_->uniform(-0.1, 0.1));
    }
    if (kind < 0.7) {
        return sum_at(probe.other) * random_->log_uniform(0.1, 10);
    }
    double lowest = std::min(sum_at(0), sum_at(rows_->size() - 1));
    double highest = std::max(sum_at(0), sum_at(rows_->size() - 1));
    for (std::size_t k = 0; k < offset_rows; ++k) {
        const double sum = sum_at(random_->below(rows_->size()));
        lowest = std::min(lowest, sum);
        highest = std::max(highest, sum);
    }
    const double gap = (highest - lowest) * random_->log_uniform(0.01, 10);
    return random_->chance(positive_share) ? gap - lowest : -gap - highest;
}

/// The anchor tends to be fitted badly. The other is at any distance from it, on a log scale.
Starts::Probe Starts::draw_probe(std::size_t node, bool by_change) {
    const auto best_of_some = [&](auto merit) {
        const double entrants = random_->log_uniform(1, 2 * static_cast<double>(rows_->size()));
        std::size_t best = random_->below(rows_->size());
        for (auto left = static_cast<std::size_t>(entrants); left > 1; --left) {
            const std::size_t rival = random_->below(rows_->size());
            best = merit(rival) > merit(best) ? rival : best;
        }
        return best;
    };
    const std::size_t anchor = best_of_some([&](std::size_t k) { return std::abs(residuals_[k]); });
    const std::size_t column = column_of(node).value_or(0);
    const std::size_t other =
        random_->chance(0.4) ? random_->below(rows_->size()) : best_of_some([&](std::size_t k) {
            const double gap = cell(k, column) - cell(anchor, column);
            return gap == 0 ? -infinity : -std::abs(gap);
        });
    return {anchor, other, by_change};
}

/// The lesser or the greater of two parts turns where their difference is 0.
void Starts::list_terms(std::size_t node, double sign, std::vector<Term>& terms) const {
    if (const Op op = tree_[node].op; is_sum(op)) {
        list_terms(node + 1, sign, terms);
        list_terms(tree_.second(node), op == Op::add ? sign : -sign, terms);
    } else {
        terms.push_back({node, sign});
    }
}

double Starts::value(std::size_t node, std::size_t position) const {
    const auto [op, length, first, variable] = tree_[node];
    if (op == Op::variable) {
        return variable < model_.columns ? cell(position, variable)
                                         : model_.constants[variable - model_.columns].in(0);
    }
    if (is_leaf(op)) {
        return constant_value(tree_, node);
    }
    return compute(op, value(node + 1, position),
                   arity(op) == 2 ? value(tree_.second(node), position) : 0);
}

double Starts::size_of(std::size_t node, const Probe& probe) const {
    const bool by_change = probe.by_change && column_of(node);
    return std::abs(value(node, probe.other) - (by_change ? value(node, probe.anchor) : 0));
}

std::optional<std::size_t> Starts::column_of(std::size_t node) const {
    for (const Node& leaf : tree_.nodes().subspan(node, tree_[node].length)) {
        if (leaf.op == Op::variable && leaf.variable < model_.columns) {
            return leaf.variable;
        }
    }
    return std::nullopt;
}

bool Starts::has_unknown(std::size_t node) const {
    return std::ranges::any_of(tree_.nodes().subspan(node, tree_[node].length), [&](Node leaf) {
        return leaf.op == Op::variable && leaf.variable >= model_.columns &&
               model_.constants[leaf.variable - model_.columns].is_unknown();
    });
}

/// Whether its unknown constants can give it any size.
bool Starts::is_scalable(std::size_t node) const {
    const Op op = tree_[node].op;
    if (is_leaf(op)) {
        return has_unknown(node);
    }
    if (is_sum(op)) {
        return is_scalable(node + 1) && is_scalable(tree_.second(node));
    }
    if (op == Op::mul || op == Op::div) {
        return is_scalable(node + 1) || is_scalable(tree_.second(node));
    }
    return (keeps_scale(op) || (op == Op::pow && !column_of(tree_.second(node)))) &&
           is_scalable(node + 1);
}

double Starts::cell(std::size_t position, std::size_t column) const {
    return rows_->data().inputs(rows_->row(position), column);
}

}  // namespace symcore

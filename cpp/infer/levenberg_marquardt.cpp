#include "infer/levenberg_marquardt.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace symcore {
namespace {

constexpr double damping_rise = 12;
constexpr double damping_fall = 8;
constexpr double least_damping = 1e-14;
constexpr double least_damping_after_failure = 1e-6;
constexpr int tries_per_step = 5;
constexpr double largest_exponent = 16;
constexpr double beyond_exact = 1e-4;  // go this far below an exact loss, for the last digits
constexpr int steps_before_giving_up = 4;
constexpr double hoped_for_steps = 12;  // at the present rate, within which the goal must lie

/// Whether the numbers can be printed, and no exponent has run away.
bool is_tame(const Tree& tree) {
    for (std::size_t node = 0; node < tree.size(); ++node) {
        if (!is_leaf(tree[node].op)) {
            continue;
        }
        auto numbers = tree.parameters(node);
        if (tree[node].op == Op::monomial) {
            if (!std::isfinite(numbers.front().value)) {
                return false;
            }
            numbers = numbers.subspan(1);
        }
        if (!std::ranges::all_of(numbers, [](Parameter exponent) {
                return std::abs(exponent.value) <= largest_exponent;
            })) {
            return false;
        }
    }
    return true;
}

class Descent {
public:
    Descent(Objective& objective, Sample sample, Effort effort)
        : objective_(objective), sample_(sample), effort_(effort), damping_(effort.damping) {}

    double run() {
        loss_ = objective_.loss(sample_);
        const double good_enough = beyond_exact * sample_.target->exact_loss;
        int slow_steps = 0;
        for (int step = 0; step < effort_.steps && slow_steps < 2; ++step) {
            const double before = loss_;
            if (loss_ == no_fit || loss_ < good_enough || objective_.unknowns().empty() ||
                !take_step()) {
                break;
            }
            if (step >= steps_before_giving_up &&
                loss_ * std::pow(loss_ / before, hoped_for_steps) > effort_.goal) {
                break;
            }
            slow_steps = loss_ > before * (1 - effort_.tolerance) ? slow_steps + 1 : 0;
        }
        return loss_;
    }

private:
    /// Damps the step more and more until it lowers the loss.
    bool take_step() {
        NormalEquations& equations = objective_.linearise(sample_);
        std::vector<double>& unknowns = objective_.unknowns();
        const double negligible =
            0.02 * effort_.tolerance * loss_ * static_cast<double>(sample_.rows);
        std::ranges::copy(unknowns, start_.begin());
        for (int attempt = 0; attempt < tries_per_step; ++attempt) {
            if (equations.factor(damping_)) {
                if (equations.solve(std::span(step_).first(unknowns.size())) < negligible &&
                    damping_ < 1e-4) {
                    break;
                }
                std::transform(start_.begin(), start_.begin() + std::ssize(unknowns), step_.begin(),
                               unknowns.begin(), std::plus{});
                if (const double loss = objective_.loss(sample_); loss < loss_) {
                    loss_ = loss;
                    damping_ = std::max(damping_ / damping_fall, least_damping);
                    return true;
                }
            }
            damping_ = std::max(damping_ * damping_rise, least_damping_after_failure);
        }
        std::copy_n(start_.begin(), unknowns.size(), unknowns.begin());
        return false;
    }

    Objective& objective_;
    Sample sample_;
    Effort effort_;
    double damping_;
    double loss_ = no_fit;
    std::array<double, most_unknowns> start_{};
    std::array<double, most_unknowns> step_{};
};

}  // namespace

double fit(Tree& tree, Objective& objective, Sample sample, Effort effort) {
    if (tree.free_count() > most_unknowns || !is_tame(tree)) {
        return no_fit;
    }
    objective.load(tree);
    const double loss = Descent(objective, sample, effort).run();
    if (loss == no_fit || effort.steps == 0 || objective.unknowns().empty()) {
        return loss;
    }
    Tree fitted = tree;
    assign_unknowns(objective.unknowns(), objective.domain(), fitted);
    if (!is_tame(fitted)) {
        return no_fit;
    }
    tree = std::move(fitted);
    return loss;
}

}  // namespace symcore

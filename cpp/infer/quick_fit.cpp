#include "infer/quick_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace symcore {
namespace {

constexpr double largest_exponent = 16;
constexpr double slight_damping = 1e-4;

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

/// As Descendible.
class QuickSurface {
public:
    QuickSurface(Objective& objective, Sample sample)
        : objective_(objective), unknowns_(objective.unknowns()), sample_(sample) {}

    double start() { return objective_.loss(sample_); }

    [[nodiscard]] bool is_over(double loss) const {
        return unknowns_.empty() || loss < beyond_exact * sample_.target->exact_loss;
    }

    void linearise() {
        equations_ = &objective_.linearise(sample_);
        std::ranges::copy(unknowns_, start_.begin());
    }

    Plan plan(double damping, double negligible) {
        if (!equations_->factor(damping)) {
            return Plan::none;
        }
        const double gain = equations_->solve(std::span(step_).first(unknowns_.size()));
        return gain < negligible * static_cast<double>(sample_.rows) && damping < slight_damping
                   ? Plan::flat
                   : Plan::step;
    }

    double attempt() {
        std::transform(start_.begin(), start_.begin() + std::ssize(unknowns_), step_.begin(),
                       unknowns_.begin(), std::plus{});
        return objective_.loss(sample_);
    }

    void settle(bool moves) {
        if (!moves) {
            std::copy_n(start_.begin(), unknowns_.size(), unknowns_.begin());
        }
    }

private:
    Objective& objective_;
    std::vector<double>& unknowns_;
    Sample sample_;
    NormalEquations* equations_ = nullptr;
    std::array<double, most_unknowns> start_{};
    std::array<double, most_unknowns> step_{};
};

}  // namespace

double fit(Tree& tree, Objective& objective, Sample sample, Effort effort) {
    if (tree.free_count() > most_unknowns || !is_tame(tree)) {
        return no_fit;
    }
    objective.load(tree);
    QuickSurface surface(objective, sample);
    const double loss = descend(surface, effort).loss;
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

// The loss of one formula as a function of its free numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/interpreter.hpp"
#include "model/normal_equations.hpp"
#include "model/problem.hpp"

namespace symcore {

/// One evaluation, the unit of a search's budget, is one pass of a formula over this many rows.
inline constexpr std::size_t rows_per_evaluation = 96;

/// It holds working memory, so each thread needs its own. A sample has all the problem's rows, or a
/// `padded` number of them.
class Objective {
public:
    explicit Objective(const Problem& problem);

    [[nodiscard]] const Problem& problem() const { return *problem_; }
    [[nodiscard]] const Domain& domain() const { return problem_->domain(); }

    /// Makes `tree` the formula, with the unknowns at which it has its present numbers.
    void load(const Tree& tree);
    [[nodiscard]] std::vector<double>& unknowns() { return unknowns_; }

    /// The mean squared residual, or `no_fit`.
    double loss(Sample sample);

    double loss(const Tree& tree, Sample sample) {
        load(tree);
        return loss(sample);
    }

    /// The normal equations for a step from the unknowns. It must follow `loss` on that sample.
    NormalEquations& linearise(Sample sample);

    /// For a sample within one block: the values and residuals that `loss` found, and the Jacobian
    /// of the residuals, negated. `jacobian` must follow `loss` too, and uses the values up.
    [[nodiscard]] const double* values() const { return values_; }
    [[nodiscard]] double* residuals() { return scratch_[0]; }
    Block<double>& jacobian(Sample sample);

    /// The values of a formula on the first rows, finite or not.
    [[nodiscard]] std::vector<double> predict(const Tree& tree, std::size_t rows);

    [[nodiscard]] std::uint64_t evaluations() const { return work_ / rows_per_evaluation; }

    /// Counts work done elsewhere, as so many rows of one formula.
    void charge(std::size_t rows) { work_ += rows; }

private:
    double run_block(Sample sample, std::size_t block);
    void pull_back_block(Sample sample, std::size_t block);

    const Problem* problem_;
    const Kernels* kernels_ = &chosen_kernels();
    Interpreter<double> interpreter_;
    Program program_;
    std::vector<double> unknowns_;
    std::optional<Filler> filler_;
    const double* values_ = nullptr;
    Block<double> scratch_{2};  // residuals and their slopes
    Block<double> jacobian_;
    NormalEquations equations_;
    std::uint64_t work_ = 0;
};

}  // namespace symcore

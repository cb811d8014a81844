#include "model/objective.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace symcore {
namespace {

constexpr std::size_t block_rows = Block<double>::rows;
constexpr std::size_t unknowns_per_pass = 6;  // so many Jacobian columns cost about one pass

std::size_t count_blocks(Sample sample) { return (sample.rows + block_rows - 1) / block_rows; }

std::size_t rows_in(Sample sample, std::size_t block) {
    return padded<double>(std::min(block_rows, sample.rows - block * block_rows));
}

}  // namespace

void Objective::load(const Tree& tree) {
    is_expanded_ = !problem_->own().empty() && std::ranges::any_of(tree.nodes(), is_own, &Node::op);
    if (is_expanded_) {
        sources_.clear();
        const OwnOperators own = problem_->own();
        compile_for_fitting(
            can_expand(tree, own) ? expand(tree, own, &sources_) : Tree::constant({no_fit}),
            domain(), program_);
    } else {
        compile_for_fitting(tree, domain(), program_);
    }
    initial_unknowns(tree, unknowns_);
}

double Objective::loss(Sample sample) {
    double squares = 0;
    for (std::size_t block = 0; block < count_blocks(sample); ++block) {
        squares += run_block(sample, block);
        if (!std::isfinite(squares)) {
            return no_fit;
        }
    }
    return squares / static_cast<double>(sample.rows);
}

NormalEquations& Objective::linearise(Sample sample) {
    equations_.reset(unknowns_.size());
    // Backwards, because `loss` has left the values of the last block in place.
    for (std::size_t block = count_blocks(sample); block-- > 0;) {
        if (block + 1 < count_blocks(sample)) {
            run_block(sample, block);
        }
        pull_back_block(sample, block);
        equations_.add_rows(jacobian_, residuals(), rows_in(sample, block));
    }
    return equations_;
}

Block<double>& Objective::jacobian(Sample sample) {
    pull_back_block(sample, 0);
    return jacobian_;
}

std::vector<double> Objective::predict(const Tree& tree, std::size_t rows) {
    const Sample sample{&problem_->target(Noise::absolute), rows};
    load(tree);
    std::vector<double> values;
    for (std::size_t block = 0; block < count_blocks(sample); ++block) {
        run_block(sample, block);
        values.insert(values.end(), values_, values_ + std::min(block_rows, rows - values.size()));
    }
    return values;
}

double Objective::run_block(Sample sample, std::size_t block) {
    const std::size_t rows = rows_in(sample, block);
    const Target& target = *sample.target;
    charge(std::max(rows, rows_per_evaluation));
    if (is_expanded_) {
        copies_.resize(sources_.size());
        std::ranges::transform(sources_, copies_.begin(),
                               [&](std::size_t k) { return unknowns_[k]; });
    }
    values_ = interpreter_.run(program_, problem_->block(block), rows,
                               is_expanded_ ? copies_ : unknowns_);
    return kernels_->residual({.value = values_,
                               .target = &target.value[block * block_rows],
                               .weight = &target.weight[block * block_rows],
                               .knee = target.knee},
                              scratch_[0], scratch_[1], rows);
}

void Objective::pull_back_block(Sample sample, std::size_t block) {
    const std::size_t rows = rows_in(sample, block);
    charge(std::max(rows, rows_per_evaluation) * (1 + unknowns_.size() / unknowns_per_pass));
    interpreter_.pull_back(program_, problem_->block(block), rows,
                           is_expanded_ ? copies_ : unknowns_, scratch_[1],
                           is_expanded_ ? copies_jacobian_ : jacobian_);
    if (is_expanded_) {
        jacobian_.reserve(unknowns_.size());
        for (std::size_t k = 0; k < unknowns_.size(); ++k) {
            std::fill_n(jacobian_[k], rows, 0);
        }
        for (std::size_t copy = 0; copy < sources_.size(); ++copy) {
            double* const column = jacobian_[sources_[copy]];
            std::transform(column, column + rows, copies_jacobian_[copy], column, std::plus{});
        }
    }
}

}  // namespace symcore

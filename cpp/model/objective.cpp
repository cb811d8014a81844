#include "model/objective.hpp"

#include <algorithm>
#include <cmath>

namespace symcore {
namespace {

constexpr std::size_t block_rows = Block<double>::rows;
constexpr std::size_t unknowns_per_pass = 6;  // so many Jacobian columns cost about one pass
constexpr std::size_t passes_per_surround = 2;

std::size_t count_blocks(Sample sample) { return (sample.rows + block_rows - 1) / block_rows; }

std::size_t count_in(Sample sample, std::size_t block) {
    return std::min(block_rows, sample.rows - block * block_rows);
}

std::size_t rows_in(Sample sample, std::size_t block) {
    return padded<double>(count_in(sample, block));
}

}  // namespace

Objective::Objective(const Problem& problem) : problem_(&problem) {
    if (problem.surround() != nullptr) {
        filler_.emplace(*problem.surround());
    }
}

void Objective::load(const Tree& tree) {
    initial_unknowns(tree, unknowns_);
    const OwnOperators own = problem_->own();
    if (own.empty() || std::ranges::none_of(tree.nodes(), is_own, &Node::op)) {
        compile_for_fitting(tree, domain(), program_);
        return;
    }
    std::vector<std::size_t> sources;  // since an unknown may now stand in several places
    compile_for_fitting(
        can_expand(tree, own) ? expand(tree, own, &sources) : Tree::constant({no_fit}), domain(),
        program_);
    tie_unknowns(program_, sources, unknowns_.size());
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
    const Sample sample{&problem_->target(Noise::absolute, Noise::absolute), rows};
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
    values_ = interpreter_.run(program_, problem_->block(block), rows, unknowns_);
    const double* values = values_;
    const std::size_t count = count_in(sample, block);
    if (filler_ && target.is_surrounded) {
        values = filler_->run(block * block_rows, count, values_);
        charge(std::max(rows, rows_per_evaluation) / passes_per_surround);
    }
    return kernels_->residual({.value = values,
                               .target = &target.value[block * block_rows],
                               .weight = &target.weight[block * block_rows],
                               .knee = target.knee},
                              scratch_[0], scratch_[1], rows);
}

void Objective::pull_back_block(Sample sample, std::size_t block) {
    const std::size_t rows = rows_in(sample, block);
    charge(std::max(rows, rows_per_evaluation) * (1 + unknowns_.size() / unknowns_per_pass));
    const double* const seed = filler_ && sample.target->is_surrounded
                                   ? filler_->pull_back(count_in(sample, block), scratch_[1])
                                   : scratch_[1];
    interpreter_.pull_back(program_, problem_->block(block), rows, unknowns_, seed, jacobian_);
}

}  // namespace symcore

#include "evolve/product_solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "evolve/parts.hpp"
#include "expression/code_length.hpp"
#include "expression/sites.hpp"
#include "fit/sparse_regression.hpp"

namespace symcore {
namespace {

constexpr std::size_t rows_used = 96;
constexpr double largest_power = 8;
constexpr std::size_t greedy_steps = 16;
constexpr double natural_share = 0.75;  // of the arguments

}  // namespace

Tree ProductSolver::propose(const Tree& parent, std::size_t most_factors) {
    Objective& objective = refiner_.objective();
    const std::span<const double> y = objective.problem().y();
    sample_ = refiner_.screen(Noise::absolute);
    sample_.rows = std::min(sample_.rows, rows_used);
    const std::size_t rows = padded<double>(sample_.rows);
    for (std::size_t row = 0; row < rows; ++row) {
        weights_[0][row] = row < sample_.rows ? sample_.target->weight[row] * std::abs(y[row]) : 0;
    }

    entries_.clear();
    lengths_.clear();
    add(one(), true);
    for (const std::uint16_t variable : refiner_.variables()) {
        add(variable_power(variable, 1));
    }
    const std::size_t kept = entries_.size();
    for (const std::size_t factor : Sites(parent).factors) {
        add(parent.subtree(base_of(parent, factor)));
    }
    std::vector<Tree> arguments;
    for (int tries = random_.one_of({6, 12, 24}); tries > 0; --tries) {
        if (Tree argument = draw_argument(); std::ranges::count(arguments, argument) == 0) {
            add_bases_on(arguments.emplace_back(std::move(argument)));
        }
    }

    columns_.reserve(entries_.size() + 1);
    for (std::size_t row = 0; row < rows; ++row) {
        const double weight = weights_[0][row];
        columns_[entries_.size()][row] = weight == 0 ? 0 : weight * std::log(std::abs(y[row]));
    }
    const std::size_t steps = std::min(sample_.rows / 2, kept + greedy_steps);
    const SparseProblem problem{sample_.rows, lengths_, steps, kept + most_factors, kept};
    objective.charge(problem.work());
    Tree product;
    for (const auto [column, power] : sparse_regression(columns_, problem)) {
        const Tree part = factor(entries_[column], power);
        product = product.empty() ? part : product * part;
    }
    return product;
}

/// Most have the coefficient 1, since a base only stands out from the crowd if it is exact.
Tree ProductSolver::draw_argument() {
    const Domain& domain = sampler_.domain();
    const double kind = random_.uniform();
    Tree argument = kind < 0.25 ? variable_power(random_.below(domain.size()), 1)
                    : kind < 0.35 && domain.size() > 1 ? sampler_.difference()
                                                       : sampler_.monomial();
    const auto numbers = argument.parameters(monomial_of(argument, 0));
    const bool is_natural =
        std::abs(log_size(numbers.subspan(1), domain)) < 7 && random_.chance(natural_share);
    numbers.front() =
        is_natural ? Parameter{1}
                   : Parameter{std::abs(sampler_.coefficient(numbers.subspan(1)).value), true};
    if (random_.chance(0.15) && rules_.allows(Op::cos)) {
        const Op wave = rules_.allows(Op::sin) && random_.chance(0.3) ? Op::sin : Op::cos;
        return argument * Tree::apply(wave, variable_power(random_.below(domain.size()), 1));
    }
    return argument;
}

void ProductSolver::add_bases_on(const Tree& argument) {
    add(one() + argument);
    add(one() - argument);
    if (argument.size() > 1 && argument[argument.second(0)].op != Op::add) {
        return;  // it has a function already
    }
    for (const Op op : rules_.functions()) {
        if (op == Op::exp) {
            add(argument, true);
            const Tree rising = Tree::apply(op, argument);
            add(one() + rising);
            add(one() - rising);
        } else if (op == Op::sin || op == Op::cos) {
            add(Tree::apply(op, argument));
            add(Tree::apply(op, Tree::monomial({0.5}) * argument));
        } else if (op == Op::log) {
            add(Tree::apply(op, argument));
            add(Tree::apply(op, one() + argument));
        } else if (arity(op) == 1 && random_.chance(0.3)) {
            add(Tree::apply(op, argument));
        }
    }
}

void ProductSolver::add(Tree tree, bool is_exponent) {
    Objective& objective = refiner_.objective();
    if (objective.loss(tree, sample_) == no_fit) {
        return;
    }
    const std::size_t rows = padded<double>(sample_.rows);
    const std::span values(objective.values(), rows);
    columns_.reserve(entries_.size() + 1);
    double* const column = columns_[entries_.size()];
    std::ranges::copy(values, column);
    if (!is_exponent) {
        apply_to_rows(Op::abs, column, rows);
        apply_to_rows(Op::log, column, rows);
    }
    multiply_rows(column, weights_[0], column, rows);
    if (std::isfinite(dot_product(column, column, rows))) {
        const auto [lowest, highest] = std::ranges::minmax(values);
        if (highest < 0 && !is_exponent) {
            tree = Tree::monomial({-1}) * tree;
        }
        lengths_.push_back(static_cast<double>(tree.size() + tree.free_count()));
        entries_.push_back({std::move(tree), is_exponent, lowest < 0 && highest >= 0});
    }
}

Tree ProductSolver::factor(const Entry& entry, double power) const {
    if (entry.is_exponent) {
        return Tree::apply(Op::exp, Tree::monomial({power, true}) * entry.tree);
    }
    const double step = entry.is_signed ? 1 : 0.5;
    const double plain = std::clamp(step * std::round(power / step), -largest_power, largest_power);
    const bool is_variable = entry.tree.size() == 1;
    return raised(entry.tree, plain != 0 || is_variable ? plain : std::copysign(step, power));
}

}  // namespace symcore

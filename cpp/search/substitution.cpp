#include "search/substitution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace symcore {
namespace {

Tree in_columns(const Tree& tree, std::size_t node, const std::vector<Tree>& variables) {
    const Op op = tree[node].op;
    if (op == Op::constant) {
        return tree.subtree(node);
    }
    if (op != Op::monomial) {
        return Tree::apply(
            op, in_columns(tree, node + 1, variables),
            arity(op) == 2 ? in_columns(tree, tree.second(node), variables) : Tree{});
    }
    Tree product = Tree::monomial(tree.parameters(node).front());
    for (const Parameter& exponent : tree.parameters(node).subspan(1)) {
        product = product * Tree::apply(Op::pow, variables[exponent.variable],
                                        Tree::constant({exponent.value, exponent.free}));
    }
    return product;
}

bool are_finite(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace

std::optional<Problem> Substitution::reduce(Objective& objective) const {
    const Problem& problem = objective.problem();
    const std::size_t rows = problem.rows();
    const std::vector<double> by = objective.predict(multiplier, rows);
    std::vector<double> target(rows);
    std::vector<double> scales(rows);
    for (std::size_t row = 0; row < rows; ++row) {
        const std::optional<Outer::Peeled> peeled = outer.peel(problem.y()[row]);
        if (!peeled) {
            return std::nullopt;
        }
        target[row] = peeled->z / by[row];
        scales[row] = peeled->scale * std::abs(by[row]);
    }
    std::vector<double> cells;
    for (const Tree& variable : variables) {
        const std::vector<double> column = objective.predict(variable, rows);
        cells.insert(cells.end(), column.begin(), column.end());
    }
    if (!are_finite(target) || !are_finite(scales) || !are_finite(cells)) {
        return std::nullopt;
    }

    const TableView<double> inputs{cells.data(), rows, variables.size(), 1,
                                   static_cast<std::ptrdiff_t>(rows)};
    std::vector<std::size_t> all(rows);
    std::iota(all.begin(), all.end(), 0);
    return Problem({inputs, target, problem.weights(), scales, problem.noise(), problem.own()}, all,
                   describe_columns(inputs, all));
}

Tree Substitution::restore(const Tree& reduced) const {
    return outer.apply(multiplier * in_columns(reduced, 0, variables));
}

}  // namespace symcore

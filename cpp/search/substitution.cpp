#include "search/substitution.hpp"

#include <algorithm>
#include <cmath>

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
    View view{
        {rows}, {}, {problem.weights().begin(), problem.weights().end()}, {}, problem.noise()};
    for (std::size_t row = 0; row < rows; ++row) {
        const std::optional<Outer::Peeled> peeled = outer.peel(problem.y()[row]);
        if (!peeled) {
            return std::nullopt;
        }
        view.y.push_back(peeled->z / by[row]);
        view.scales.push_back(peeled->scale * std::abs(by[row]));
    }
    for (const Tree& variable : variables) {
        view.inputs.add(objective.predict(variable, rows));
    }
    if (!are_finite(view.y) || !are_finite(view.scales) || !are_finite(view.inputs.cells)) {
        return std::nullopt;
    }
    return Problem(view, rows, describe_columns(view.inputs.view(), first_rows(rows)),
                   problem.own());
}

Tree Substitution::restore(const Tree& reduced) const {
    return outer.apply(multiplier * in_columns(reduced, 0, variables));
}

}  // namespace symcore

#include "formula/editing.hpp"

#include <algorithm>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <string>

#include "formula/text.hpp"

namespace symcore {
namespace {

Tree substitute_below(const Tree& tree, std::size_t node, std::span<const Tree> values) {
    Op op = tree[node].op;
    if (is_leaf(op)) {
        return op == Op::variable ? values[tree[node].variable] : tree.subtree(node);
    }
    const Tree first = substitute_below(tree, node + 1, values);
    Tree second = arity(op) == 2 ? substitute_below(tree, tree.second(node), values) : Tree{};
    if (first.size() + second.size() >= most_parsed_nodes) {
        throw std::invalid_argument("the formula would pass the limit of " +
                                    std::to_string(most_parsed_nodes) + " nodes");
    }
    if (op == Op::neg && first[0].op == Op::neg) {
        return first.subtree(1);
    }
    if (op == Op::add || op == Op::sub) {
        std::size_t lead = 0;
        while (second[lead].op == Op::mul || second[lead].op == Op::div) {
            ++lead;
        }
        if (second[lead].op == Op::neg) {
            second = second.replaced(lead, second.subtree(lead + 1));
            op = op == Op::add ? Op::sub : Op::add;
        }
    }
    return Tree::apply(op, first, second);
}

}  // namespace

Tree lift_numbers(Tree written, std::size_t first) {
    for (std::size_t node = 0; node < written.size(); ++node) {
        if (written[node].op == Op::constant && written.parameters(node).front().free) {
            written = written.replaced(node, Tree::variable(first++));
        }
    }
    return written;
}

Tree fitted_number(double value) {
    const Tree size = Tree::constant({std::abs(value), true});
    return value < 0 ? Tree::apply(Op::neg, size) : size;
}

std::vector<Tree> first_variables(std::size_t count) {
    std::vector<Tree> trees;
    trees.reserve(count);
    for (std::size_t k = 0; k < count; ++k) {
        trees.push_back(Tree::variable(k));
    }
    return trees;
}

Tree substitute(const Tree& written, std::span<const Tree> values) {
    return substitute_below(written, 0, values);
}

std::vector<Tree> find_divisors(const Tree& written) {
    std::vector<Tree> divisors;
    std::vector<bool> divides(written.size());  // whether a zero there is a zero of a divisor
    for (std::size_t node = 0; node < written.size(); ++node) {
        const Op op = written[node].op;
        if (op == Op::mul || op == Op::div) {
            divides[node + 1] = divides[node];
            divides[written.second(node)] = divides[node] || op == Op::div;
        } else if (op == Op::pow) {
            divides[node + 1] = divides[node] || constant_value(written, written.second(node)) < 0;
        } else if (op == Op::abs || op == Op::sqrt) {
            divides[node + 1] = divides[node];
        } else if (divides[node]) {
            divisors.push_back(written.subtree(node));
        }
        if (op == Op::tan) {
            divisors.push_back(Tree::apply(Op::cos, written.subtree(node + 1)));
        }
    }
    return divisors;
}

bool has_pole(const Tree& written, const Domain& domain,
              const std::function<std::vector<double>(const Tree&)>& values) {
    return std::ranges::any_of(find_divisors(written), [&](const Tree& divisor) {
        const Node& root = divisor[0];
        if (root.op == Op::variable ? domain[root.variable].positive : is_leaf(root.op)) {
            return false;
        }
        const auto [lowest, highest] = std::ranges::minmax(values(divisor));
        return lowest < 0 && highest > 0;
    });
}

double constant_value(const Tree& written, std::size_t node) {
    switch (const Op op = written[node].op) {
        case Op::constant:
            return written.parameters(node).front().value;
        case Op::pi:
            return std::numbers::pi;
        case Op::variable:
            return std::numeric_limits<double>::quiet_NaN();
        default:
            return compute(op, constant_value(written, node + 1),
                           arity(op) == 2 ? constant_value(written, written.second(node)) : 0);
    }
}

}  // namespace symcore

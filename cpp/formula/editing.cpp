#include "formula/editing.hpp"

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

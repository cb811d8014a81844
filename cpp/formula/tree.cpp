#include "formula/tree.hpp"

#include <algorithm>

namespace symcore {
namespace {

std::uint16_t narrow(std::size_t value) { return static_cast<std::uint16_t>(value); }

}  // namespace

Tree Tree::constant(Parameter number) {
    Tree tree;
    tree.add_constant(number);
    return tree;
}

Tree Tree::with_room() {
    Tree tree;
    tree.reserve(24, 40);
    return tree;
}

Tree Tree::pi() {
    Tree tree;
    tree.open(Op::pi);
    return tree;
}

Tree Tree::variable(std::size_t column) {
    Tree tree;
    tree.open(Op::variable);
    tree.nodes_.back().variable = narrow(column);
    return tree;
}

Tree Tree::monomial(Parameter coefficient, std::span<const Parameter> exponents) {
    Tree tree;
    tree.reserve(1, 1 + exponents.size());
    tree.add_monomial(coefficient, exponents);
    return tree;
}

Tree Tree::apply(Op op, const Tree& argument) { return apply(op, argument, Tree{}); }

Tree Tree::apply(Op op, const Tree& left, const Tree& right) {
    Tree tree;
    tree.reserve(1 + left.size() + right.size(),
                 left.parameters_.size() + right.parameters_.size());
    const std::size_t root = tree.open(op);
    tree.append(left, 0, left.size());
    tree.append(right, 0, right.size());
    tree.close(root);
    return tree;
}

std::size_t Tree::count(Op op) const {
    return static_cast<std::size_t>(std::ranges::count(nodes_, op, &Node::op));
}

std::size_t Tree::free_count() const {
    return static_cast<std::size_t>(std::ranges::count(parameters_, true, &Parameter::free));
}

Tree Tree::subtree(std::size_t node) const {
    Tree tree;
    tree.reserve(nodes_[node].length, parameter_count(node));
    tree.append(*this, node, end(node));
    return tree;
}

Tree Tree::replaced(std::size_t node, const Tree& replacement) const {
    Tree tree;
    tree.reserve(size() + replacement.size(), parameters_.size() + replacement.parameters_.size());
    tree.append(*this, 0, node);
    tree.append(replacement, 0, replacement.size());
    tree.append(*this, end(node), size());
    for (std::size_t above = 0; above < node; ++above) {
        if (end(above) > node) {
            tree.nodes_[above].length =
                narrow(nodes_[above].length + replacement.size() - nodes_[node].length);
        }
    }
    return tree;
}

std::size_t Tree::open(Op op) {
    nodes_.push_back({.op = op, .first = narrow(parameters_.size())});
    return nodes_.size() - 1;
}

void Tree::close(std::size_t node) { nodes_[node].length = narrow(nodes_.size() - node); }

void Tree::add_constant(Parameter number) {
    open(Op::constant);
    parameters_.push_back({number.value, number.free});
}

void Tree::add_monomial(Parameter coefficient, std::span<const Parameter> exponents) {
    open(Op::monomial);
    parameters_.push_back({coefficient.value, coefficient.free});
    parameters_.insert(parameters_.end(), exponents.begin(), exponents.end());
}

void Tree::reserve(std::size_t nodes, std::size_t parameters) {
    nodes_.reserve(nodes);
    parameters_.reserve(parameters);
}

void Tree::append(const Tree& source, std::size_t begin, std::size_t end) {
    const std::size_t from = source.parameters_before(begin);
    for (Node node : source.nodes().subspan(begin, end - begin)) {
        node.first = narrow(node.first - from + parameters_.size());
        nodes_.push_back(node);
    }
    const auto numbers = source.parameters().subspan(from, source.parameters_before(end) - from);
    parameters_.insert(parameters_.end(), numbers.begin(), numbers.end());
}

}  // namespace symcore

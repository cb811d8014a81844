// A formula as a flat array of nodes in prefix order, beside a table of its numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "formula/operators.hpp"

namespace symcore {

/// A number in a formula. A free one is fitted to the data; any other is exact, such as 3/2.
struct Parameter {
    double value = 0;
    bool free = false;
    std::uint16_t variable = 0;  // for a monomial's exponent, the column that it raises

    bool operator==(const Parameter&) const = default;
};

struct Node {
    Op op = Op::constant;
    std::uint16_t length = 1;    // nodes in this subtree
    std::uint16_t first = 0;     // where this subtree's parameters begin
    std::uint16_t variable = 0;  // for a variable, its column

    bool operator==(const Node&) const = default;
};

/// Parameters are stored in the order of their nodes, so a subtree is one run of each array. A
/// constant owns one parameter. A monomial, c * prod(x_j ** a_j), owns c and then its exponents.
class Tree {
public:
    Tree() = default;

    static Tree constant(Parameter number);
    static Tree pi();
    static Tree with_room();  // empty, but it can grow to a usual size without allocating again
    static Tree variable(std::size_t column);
    static Tree monomial(Parameter coefficient, std::span<const Parameter> exponents = {});
    static Tree apply(Op op, const Tree& argument);
    static Tree apply(Op op, const Tree& left, const Tree& right);

    [[nodiscard]] bool empty() const { return nodes_.empty(); }
    [[nodiscard]] std::size_t size() const { return nodes_.size(); }
    [[nodiscard]] const Node& operator[](std::size_t node) const { return nodes_[node]; }
    [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }

    /// The node after the subtree of `node`. A first operand is at `node + 1`.
    [[nodiscard]] std::size_t end(std::size_t node) const { return node + nodes_[node].length; }
    [[nodiscard]] std::size_t second(std::size_t node) const { return end(node + 1); }

    [[nodiscard]] std::span<const Parameter> parameters() const { return parameters_; }
    [[nodiscard]] std::span<Parameter> parameters() { return parameters_; }

    /// The parameters of the subtree at `node`.
    [[nodiscard]] std::span<const Parameter> parameters(std::size_t node) const {
        return parameters().subspan(nodes_[node].first, parameter_count(node));
    }
    [[nodiscard]] std::span<Parameter> parameters(std::size_t node) {
        return parameters().subspan(nodes_[node].first, parameter_count(node));
    }

    [[nodiscard]] std::size_t count(Op op) const;
    [[nodiscard]] std::size_t free_count() const;

    [[nodiscard]] Tree subtree(std::size_t node) const;
    [[nodiscard]] Tree replaced(std::size_t node, const Tree& replacement) const;

    /// To write a tree in prefix order: `open` an operator, add its operands, then `close` it.
    std::size_t open(Op op);
    void close(std::size_t node);
    void add_constant(Parameter number);
    void add_monomial(Parameter coefficient, std::span<const Parameter> exponents);

    bool operator==(const Tree&) const = default;
    void transfer(auto& wire) { wire(nodes_, parameters_); }

private:
    [[nodiscard]] std::size_t parameters_before(std::size_t node) const {
        return node < nodes_.size() ? nodes_[node].first : parameters_.size();
    }
    [[nodiscard]] std::size_t parameter_count(std::size_t node) const {
        return parameters_before(end(node)) - nodes_[node].first;
    }
    void reserve(std::size_t nodes, std::size_t parameters);
    void append(const Tree& source, std::size_t begin, std::size_t end);

    std::vector<Node> nodes_;
    std::vector<Parameter> parameters_;
};

inline Tree operator+(const Tree& a, const Tree& b) { return Tree::apply(Op::add, a, b); }
inline Tree operator-(const Tree& a, const Tree& b) { return Tree::apply(Op::sub, a, b); }
inline Tree operator*(const Tree& a, const Tree& b) { return Tree::apply(Op::mul, a, b); }
inline Tree operator/(const Tree& a, const Tree& b) { return Tree::apply(Op::div, a, b); }

/// `base ** exponent`, with an exact exponent.
inline Tree raised(const Tree& base, double exponent) {
    return exponent == 1 ? base : Tree::apply(Op::pow, base, Tree::constant({exponent}));
}

/// Whether `node` raises its first operand to a plain number.
inline bool is_constant_power(const Tree& tree, std::size_t node) {
    return tree[node].op == Op::pow && tree[tree.second(node)].op == Op::constant;
}

}  // namespace symcore

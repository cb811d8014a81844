// Where the sums, terms and factors of a tree in normal form are.
#pragma once

#include <cstddef>
#include <vector>

#include "formula/tree.hpp"

namespace symcore {

/// Nodes of the tree, each list in prefix order.
struct Sites {
    explicit Sites(const Tree& normal);

    std::vector<std::size_t> sums;         // the root, each bracket and each function's argument
    std::vector<std::size_t> terms;        // a lone term is both a sum and a term
    std::vector<std::size_t> outer_terms;  // those of the root
    std::vector<std::size_t> factors;      // with their powers
    std::vector<std::size_t> anchors;      // the first monomial of each bracket

private:
    void visit_sum(const Tree& tree, std::size_t node, bool outer);
    void visit_term(const Tree& tree, std::size_t node);
};

/// The monomial that a term starts with.
[[nodiscard]] inline std::size_t monomial_of(const Tree& normal, std::size_t term) {
    while (normal[term].op != Op::monomial) {
        ++term;
    }
    return term;
}

/// A factor without its power: a bracket or a function.
[[nodiscard]] inline std::size_t base_of(const Tree& normal, std::size_t factor) {
    return is_constant_power(normal, factor) ? factor + 1 : factor;
}

[[nodiscard]] inline bool is_bracket(const Tree& normal, std::size_t base) {
    const Op op = normal[base].op;
    return op == Op::add || op == Op::mul || op == Op::monomial;
}

/// Smaller exponents are an approximation's small change.
inline constexpr double sizeable_exponent = 0.12;

/// Marks the variables that have an exponent of at least that size in the subtree at `node`.
void mark_variables(const Tree& normal, std::size_t node, std::vector<bool>& marks,
                    double least = sizeable_exponent);

/// How many monomials can be chosen freely: all but one for each bracket.
[[nodiscard]] std::size_t count_terms(const Tree& normal);

}  // namespace symcore

#include "formula/sites.hpp"

namespace symcore {

Sites::Sites(const Tree& normal) {
    for (auto* list : {&sums, &terms, &outer_terms, &factors, &anchors}) {
        list->reserve(normal.size() / 2 + 1);
    }
    sums.push_back(0);
    visit_sum(normal, 0, true);
}

void Sites::visit_sum(const Tree& tree, std::size_t node, bool outer) {
    if (tree[node].op == Op::add) {
        visit_sum(tree, node + 1, outer);
        node = tree.second(node);
    }
    terms.push_back(node);
    if (outer) {
        outer_terms.push_back(node);
    }
    visit_term(tree, node);
}

void Sites::visit_term(const Tree& tree, std::size_t node) {
    if (tree[node].op == Op::monomial) {
        return;
    }
    visit_term(tree, node + 1);
    factors.push_back(tree.second(node));
    const std::size_t base = base_of(tree, tree.second(node));
    if (is_bracket(tree, base)) {
        anchors.push_back(monomial_of(tree, base));
        sums.push_back(base);
        visit_sum(tree, base, false);
        return;
    }
    for (std::size_t argument = base + 1; argument < tree.end(base);
         argument = tree.end(argument)) {
        sums.push_back(argument);
        visit_sum(tree, argument, false);
    }
}

void mark_variables(const Tree& normal, std::size_t node, std::vector<bool>& marks, double least) {
    for (std::size_t leaf = node; leaf < normal.end(node); ++leaf) {
        if (normal[leaf].op == Op::monomial) {
            for (const Parameter& exponent : normal.parameters(leaf).subspan(1)) {
                marks[exponent.variable] =
                    marks[exponent.variable] || std::abs(exponent.value) >= least;
            }
        }
    }
}

std::size_t count_terms(const Tree& normal) {
    std::size_t count = normal.count(Op::monomial);
    for (std::size_t node = 0; node < normal.size(); ++node) {
        if (normal[node].op == Op::mul &&
            normal[base_of(normal, normal.second(node))].op == Op::add) {
            --count;
        }
    }
    return count;
}

}  // namespace symcore

#include "formula/terms.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "formula/exact_number.hpp"
#include "formula/sites.hpp"

namespace symcore {
namespace {

bool is_close(double a, double b) {
    return std::abs(a - b) <= exact_tolerance * std::max(std::abs(a), std::abs(b));
}

std::weak_ordering compare_numbers(double a, double b) {
    if (is_close(a, b)) {
        return std::weak_ordering::equivalent;
    }
    return a > b ? std::weak_ordering::less : std::weak_ordering::greater;
}

template <class T, class Compare>
std::weak_ordering compare_lists(const std::vector<T>& a, const std::vector<T>& b,
                                 Compare compare) {
    std::weak_ordering order = a.size() <=> b.size();
    for (std::size_t i = 0; i < a.size() && std::is_eq(order); ++i) {
        order = compare(a[i], b[i]);
    }
    return order;
}

// Shapes decide before coefficients do, so that a shape has one order whatever its numbers.
std::weak_ordering compare_sums(const Sum& a, const Sum& b) {
    const auto order = compare_lists(a, b, compare_terms);
    return std::is_neq(order) ? order : compare_lists(a, b, [](const Term& s, const Term& t) {
        return compare_numbers(s.coefficient.value, t.coefficient.value);
    });
}

void write_sum(std::span<const Term> sum, Tree& tree);

void write_factor(const Factor& factor, Tree& tree) {
    const bool has_power = factor.power.free || factor.power.value != 1;
    const std::size_t power = has_power ? tree.open(Op::pow) : 0;
    if (factor.op == bracket) {
        write_sum(factor.argument, tree);
    } else {
        const std::size_t function = tree.open(factor.op);
        write_sum(factor.argument, tree);
        if (arity(factor.op) == 2) {
            write_sum(factor.second_argument, tree);
        }
        tree.close(function);
    }
    if (has_power) {
        tree.add_constant(factor.power);
        tree.close(power);
    }
}

void write_term(const Term& term, std::size_t factors, Tree& tree) {
    if (factors == 0) {
        tree.add_monomial(term.coefficient, term.exponents);
        return;
    }
    const std::size_t product = tree.open(Op::mul);
    write_term(term, factors - 1, tree);
    write_factor(term.factors[factors - 1], tree);
    tree.close(product);
}

void write_sum(std::span<const Term> sum, Tree& tree) {
    if (sum.empty()) {
        tree.add_monomial({0}, {});
    } else if (sum.size() == 1) {
        write_term(sum.front(), sum.front().factors.size(), tree);
    } else {
        const std::size_t addition = tree.open(Op::add);
        write_sum(sum.first(sum.size() - 1), tree);
        write_sum(sum.last(1), tree);
        tree.close(addition);
    }
}

Factor read_factor(const Tree& tree, std::size_t node) {
    Factor factor;
    if (is_constant_power(tree, node)) {
        factor.power = tree.parameters(tree.second(node)).front();
        ++node;
    }
    const Op op = tree[node].op;
    if (is_bracket(tree, node)) {
        factor.argument = unflatten(tree, node);
        return factor;
    }
    factor.op = op;
    factor.argument = unflatten(tree, node + 1);
    if (arity(op) == 2) {
        factor.second_argument = unflatten(tree, tree.second(node));
    }
    return factor;
}

Term read_term(const Tree& tree, std::size_t node) {
    if (tree[node].op == Op::monomial) {
        const auto numbers = tree.parameters(node);
        return {numbers.front(), {numbers.begin() + 1, numbers.end()}, {}};
    }
    Term term = read_term(tree, node + 1);
    term.factors.push_back(read_factor(tree, tree.second(node)));
    return term;
}

}  // namespace

Parameter Term::exponent(std::uint16_t variable) const {
    const auto found = std::ranges::find(exponents, variable, &Parameter::variable);
    return found == exponents.end() ? Parameter{0, false, variable} : *found;
}

void Term::raise_variable(Parameter exponent) {
    auto place = std::ranges::lower_bound(exponents, exponent.variable, {}, &Parameter::variable);
    if (place == exponents.end() || place->variable != exponent.variable) {
        place = exponents.insert(place, {0, false, exponent.variable});
    }
    *place = settled_power(*place + exponent);
    if (place->value == 0) {
        exponents.erase(place);
    }
}

Parameter settled_coefficient(Parameter coefficient) {
    if (coefficient.free || coefficient.value == 0) {
        return coefficient;
    }
    const ExactNumber* exact = find_exact_number(coefficient.value);
    return exact != nullptr ? Parameter{std::copysign(exact->value, coefficient.value)}
                            : Parameter{coefficient.value, true};
}

Parameter settled_power(Parameter power) {
    if (std::abs(power.value) < exact_tolerance) {
        return {0, false, power.variable};
    }
    if (power.free || is_whole(power.value)) {
        return power;
    }
    const int denominator = exponent_denominator(power.value);
    if (denominator == 0) {
        return {power.value, true, power.variable};
    }
    return {std::round(power.value * denominator) / denominator, false, power.variable};
}

bool is_whole_power(Parameter power) { return !power.free && is_whole(power.value); }

void scale(Sum& sum, Parameter by) {
    for (Term& term : sum) {
        term.coefficient = term.coefficient * by;
    }
}

std::weak_ordering compare_terms(const Term& a, const Term& b) {
    const auto order = compare_lists(a.factors, b.factors, [](const Factor& f, const Factor& g) {
        const auto by_base = compare_bases(f, g);
        return std::is_neq(by_base) ? by_base : compare_numbers(f.power.value, g.power.value);
    });
    if (std::is_neq(order)) {
        return order;
    }
    return compare_lists(a.exponents, b.exponents, [](Parameter p, Parameter q) {
        return p.variable != q.variable ? std::weak_ordering(p.variable <=> q.variable)
                                        : compare_numbers(p.value, q.value);
    });
}

std::weak_ordering compare_bases(const Factor& a, const Factor& b) {
    if (a.op != b.op) {
        return a.op <=> b.op;
    }
    const auto order = compare_sums(a.argument, b.argument);
    return std::is_neq(order) ? order : compare_sums(a.second_argument, b.second_argument);
}

void collect_terms(Sum& sum) {
    // An insertion sort: sums are short, and an order with a tolerance is not safe for std::sort.
    Sum sorted;
    sorted.reserve(sum.size());
    for (Term& term : sum) {
        const auto place = std::ranges::find_if(
            sorted, [&](const Term& other) { return std::is_gteq(compare_terms(other, term)); });
        if (place == sorted.end() || std::is_neq(compare_terms(*place, term))) {
            sorted.insert(place, std::move(term));
        } else if (is_close(place->coefficient.value, -term.coefficient.value)) {
            place->coefficient = {0};
        } else {
            place->coefficient = place->coefficient + term.coefficient;
        }
    }
    std::erase_if(sorted, [](const Term& term) { return term.coefficient.value == 0; });
    sum = std::move(sorted);
}

Tree flatten(const Sum& sum) {
    Tree tree = Tree::with_room();
    write_sum(sum, tree);
    return tree;
}

Sum unflatten(const Tree& tree, std::size_t node) {
    const bool adds = tree[node].op == Op::add;
    Sum sum = adds ? unflatten(tree, node + 1) : Sum{};
    sum.push_back(read_term(tree, adds ? tree.second(node) : node));
    return sum;
}

}  // namespace symcore

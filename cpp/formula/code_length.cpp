#include "formula/code_length.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <vector>

#include "formula/exact_number.hpp"
#include "formula/sites.hpp"

namespace symcore {
namespace {

constexpr double sum_length = 2.0;      // a sign, and where the new term goes
constexpr double bracket_length = 1.0;  // a sum that is multiplied or raised
constexpr double root_length = 0.8;     // of a bracket, which has one as often as a square
constexpr double dividing_bracket_length = 0.3;
constexpr double dividing_function_length = 2.2;
constexpr double nesting_length = 2.0;   // a fraction within a bracket that is raised
constexpr double variable_length = 0.5;  // beyond saying which column it is
constexpr double free_coefficient_length = 2.0;
constexpr double free_power_length = 6.0;  // laws seldom have one
constexpr double reuse_length = 1.0;       // of naming a group that has been used already
constexpr double repeated_exponent_saving = 3.0;
constexpr double repeated_term_saving = 4.0;

/// A power that all the variables have, as in (v/c)**2, is stated once.
double monomial_length(std::span<const Parameter> numbers, std::size_t variables) {
    const auto exponents = numbers.subspan(1);
    double length = coefficient_length(numbers.front());
    for (const Parameter& exponent : exponents) {
        length += exponent_length(exponent, variables);
    }
    const auto is_like_first = [&](Parameter exponent) {
        return !exponent.free && std::abs(exponent.value) == std::abs(exponents[0].value);
    };
    if (exponents.size() > 1 && exponents[0].value != 0 &&
        std::ranges::all_of(exponents, is_like_first)) {
        length -= static_cast<double>(exponents.size() - 1) * power_length(exponents[0]);
    }
    return length;
}

/// Whether a monomial is c*x, c*x**2 or c*x*y, with c free.
bool is_regressor(std::span<const Parameter> numbers) {
    double degree = 0;
    for (const Parameter& exponent : numbers.subspan(1)) {
        degree += exponent.value == 1 || exponent.value == 2 ? exponent.value : 3;
    }
    return numbers.front().free && degree > 0 && degree <= 2;
}

bool is_divisor(const Tree& tree, std::size_t node) {
    return is_constant_power(tree, node) && tree.parameters(tree.second(node)).front().value < 0;
}

/// Of a factor's power and brackets, without what is inside them.
double factor_length(const Tree& tree, std::size_t factor) {
    const std::size_t base = base_of(tree, factor);
    const Parameter power =
        base == factor ? Parameter{1} : tree.parameters(tree.second(factor)).front();
    if (!is_bracket(tree, base)) {
        return power_length(power) + (power.value < 0 ? dividing_function_length : 0);
    }
    const bool is_root = !power.free && std::abs(power.value) == 0.5;
    const bool is_nested =
        base != factor &&
        std::ranges::any_of(std::views::iota(base, tree.end(base)),
                            [&](std::size_t inner) { return is_divisor(tree, inner); });
    return bracket_length + (is_root ? root_length : power_length(power)) +
           (power.value < 0 ? dividing_bracket_length : 0) + (is_nested ? nesting_length : 0);
}

/// The exponents of a monomial, or of the ratio of two.
struct Group {
    std::span<const Parameter> above;
    std::span<const Parameter> below;

    [[nodiscard]] double dot(const Group& other) const {
        const auto part = [](std::span<const Parameter> a, std::span<const Parameter> b) {
            double sum = 0;
            for (const Parameter& exponent : a) {
                const auto like = std::ranges::find(b, exponent.variable, &Parameter::variable);
                sum += like == b.end() ? 0 : exponent.value * like->value;
            }
            return sum;
        };
        return part(above, other.above) + part(below, other.below) - part(above, other.below) -
               part(below, other.above);
    }

    [[nodiscard]] bool is_power_of(const Group& other) const {
        const double both = dot(other);
        return both != 0 && both * both > (1 - 1e-12) * dot(*this) * other.dot(other);
    }

    [[nodiscard]] std::size_t variables() const {
        const auto cancels = [&](Parameter exponent) {
            return std::ranges::count(below, exponent) > 0;
        };
        const auto is_shared = [&](Parameter exponent) {
            return std::ranges::count(below, exponent.variable, &Parameter::variable) > 0;
        };
        return above.size() + below.size() -
               static_cast<std::size_t>(std::ranges::count_if(above, cancels) +
                                        std::ranges::count_if(above, is_shared));
    }
};

/// Laws depend on few dimensionless groups, and so use each more than once. The groups of a formula
/// are the arguments of its functions, and the ratio of each term to the first of its sum.
double reuse_saving(const Tree& tree, double naming_length) {
    const auto exponents = [&](std::size_t term) {
        return tree.parameters(monomial_of(tree, term)).subspan(1);
    };
    std::vector<Group> groups;
    double saving = 0;
    for (std::size_t node = 0; node < tree.size(); ++node) {
        const Op op = tree[node].op;
        if (op == Op::add) {
            groups.push_back({exponents(tree.second(node)), exponents(node)});
        } else if (arity(op) == 1) {
            groups.push_back({exponents(node + 1), {}});
        } else {
            continue;
        }
        const Group& group = groups.back();
        if (std::any_of(groups.begin(), groups.end() - 1,
                        [&](const Group& earlier) { return group.is_power_of(earlier); })) {
            saving += std::max(
                0.0, static_cast<double>(group.variables()) * naming_length - reuse_length);
        }
    }
    return saving;
}

}  // namespace

double coefficient_length(Parameter coefficient) {
    const ExactNumber* exact = coefficient.free ? nullptr : find_exact_number(coefficient.value);
    return exact != nullptr ? exact->cost : free_coefficient_length;
}

double power_length(Parameter power) {
    const double size = std::abs(power.value);
    switch (power.free ? 0 : exponent_denominator(size)) {
        case 1:
            return size <= 2 ? 0.8 * (size - 1) : 1.0 + 0.4 * size;
        case 2:
            return 1.2 + 0.9 * size;
        case 3:
            return 3.5 + size;
        default:
            return free_power_length;
    }
}

double exponent_length(Parameter exponent, std::size_t variables) {
    if (exponent.value == 0 && !exponent.free) {
        return 0;
    }
    return variable_length + std::log(static_cast<double>(variables)) + power_length(exponent);
}

double code_length(const Tree& tree, std::size_t variables) {
    double length = 0;
    for (std::size_t node = 0; node < tree.size(); ++node) {
        const Op op = tree[node].op;
        if (op == Op::monomial) {
            length += monomial_length(tree.parameters(node), variables);
        } else if (op == Op::mul) {
            length += factor_length(tree, tree.second(node));
        } else if (op == Op::add) {
            length += sum_length;
        } else if (!is_leaf(op) && !is_constant_power(tree, node)) {
            length += about(op).cost;
        }
    }
    return length - reuse_saving(tree, exponent_length({1}, variables));
}

double regression_saving(const Tree& tree) {
    int exponents = 0;
    int terms = 0;
    double saving = 0;
    const auto count_in = [&](int& count, double each) {
        saving += ++count > 1 ? each + std::log(std::min(count, 4)) : 0;
    };
    for (std::size_t node = 0; node < tree.size(); ++node) {
        if (tree[node].op == Op::monomial) {
            for (const Parameter& exponent : tree.parameters(node).subspan(1)) {
                if (exponent.free) {
                    count_in(exponents, repeated_exponent_saving);
                }
            }
        } else if (tree[node].op == Op::add) {
            for (const std::size_t term : {node + 1, tree.second(node)}) {
                if (tree[term].op == Op::monomial && is_regressor(tree.parameters(term))) {
                    count_in(terms, repeated_term_saving);
                }
            }
        }
    }
    return saving;
}

}  // namespace symcore

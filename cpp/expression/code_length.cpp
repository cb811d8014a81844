#include "expression/code_length.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <vector>
#include "evolve/knob.hpp"

#include "expression/exact_number.hpp"
#include "expression/sites.hpp"

namespace symcore {
namespace {

constexpr double sum_length = 2.0;       // a sign, and where the new term goes
constexpr double bracket_length = 1.0;   // a sum that is multiplied or raised
constexpr double nesting_length = 2.0;  // a fraction within a bracket that is raised
constexpr double variable_length = 0.5;  // beyond saying which column it is
constexpr double free_coefficient_length = 2.0;
#define free_power_length K(FREEPOW, 6.0)  // laws seldom have one
#define reuse_length K(REUSE, 1.0)  // of naming a group that has been used already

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
        return part(above, other.above) + part(below, other.below) - part(above, other.below) - part(below, other.above);
    }

    [[nodiscard]] bool is_power_of(const Group& other) const {
        const double both = dot(other);
        return both != 0 && both * both > (1 - 1e-12) * dot(*this) * other.dot(other);
    }

    [[nodiscard]] std::size_t variables() const {
        const auto cancels = [&](Parameter exponent) { return std::ranges::count(below, exponent) > 0; };
        const auto is_shared = [&](Parameter exponent) { return std::ranges::count(below, exponent.variable, &Parameter::variable) > 0; };
        return above.size() + below.size() - static_cast<std::size_t>(std::ranges::count_if(above, cancels) + std::ranges::count_if(above, is_shared));
    }
};

/// A formula with one fitted exponent, or one fitted linear term, is probably a regression rather
/// than a law. So each further one costs less, and so does their order, which says nothing.
double regression_saving(const Tree& tree) {
    double exponents = 0;
    double slopes = 0;
    for (std::size_t node = 0; node < tree.size(); ++node) {
        if (tree[node].op == Op::monomial) {
            const auto numbers = tree.parameters(node);
            exponents += static_cast<double>(std::ranges::count_if(numbers.subspan(1), &Parameter::free));
        }
        if (tree[node].op != Op::add) {
            continue;
        }
        for (const std::size_t term : {node + 1, tree.second(node)}) {
            const auto numbers = tree.parameters(term);
            const bool is_linear = tree[term].op == Op::monomial && numbers.size() == 2 && numbers[1].value == 1;
            slopes += is_linear && numbers.front().free ? 1 : 0;
        }
    }
    const auto saving = [](double count, double each) {
        double total = 0;
        for (double k = 2; k <= count; ++k) {
            total += each + K(ORDER, 1) * std::log(std::min(k, 4.0));
        }
        return total;
    };
    return saving(exponents, K(SEXP, 3)) + saving(slopes, K(SLIN, 3));
}

/// Laws depend on few dimensionless groups, and so use each more than once. The groups of a formula
/// are the arguments of its functions, and the ratio of each term to the first of its sum.
double reuse_saving(const Tree& tree, double naming_length) {
    const auto exponents = [&](std::size_t term) { return tree.parameters(monomial_of(tree, term)).subspan(1); };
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
        if (std::any_of(groups.begin(), groups.end() - 1, [&](const Group& earlier) { return group.is_power_of(earlier); })) {
            saving += std::max(0.0, static_cast<double>(group.variables()) * naming_length - reuse_length);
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
            length += coefficient_length(tree.parameters(node).front());
            for (const Parameter& exponent : tree.parameters(node).subspan(1)) {
                length += exponent_length(exponent, variables);
            }
        } else if (op == Op::constant) {
            const Parameter power = tree.parameters(node).front();
            length += power_length(power) + (power.value < 0 ? variable_length : 0);
        } else if (op == Op::mul) {
            if (const std::size_t base = base_of(tree, tree.second(node)); is_bracket(tree, base)) {
                const auto divides = [&](std::size_t inner) { return is_constant_power(tree, inner) && tree.parameters(tree.second(inner)).front().value < 0; };
                const bool is_nested = base != tree.second(node) && std::ranges::any_of(std::views::iota(base, tree.end(base)), divides);
                length += bracket_length + (is_nested ? nesting_length : 0);
            }
        } else if (op == Op::add) {
            length += sum_length;
        } else if (!is_leaf(op) && !is_constant_power(tree, node)) {
            length += about(op).cost;
        }
    }
    return length - regression_saving(tree) - K(RSCALE, 1) * reuse_saving(tree, exponent_length({1}, variables));
}

}  // namespace symcore

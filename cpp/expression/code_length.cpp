#include "expression/code_length.hpp"

#include <cmath>

#include "expression/exact_number.hpp"
#include "expression/sites.hpp"

namespace symcore {
namespace {

constexpr double sum_length = 2.0;       // a sign, and where the new term goes
constexpr double bracket_length = 1.0;   // a sum that is multiplied or raised
constexpr double variable_length = 0.5;  // beyond saying which column it is
constexpr double free_coefficient_length = 2.0;
constexpr double free_power_length = 5.0;  // laws seldom have one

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
            length += is_bracket(tree, base_of(tree, tree.second(node))) ? bracket_length : 0;
        } else if (op == Op::add) {
            length += sum_length;
        } else if (!is_leaf(op) && !is_constant_power(tree, node)) {
            length += about(op).cost;
        }
    }
    return length;
}

}  // namespace symcore

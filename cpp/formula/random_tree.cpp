#include "formula/random_tree.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "formula/sites.hpp"

namespace symcore {
namespace {

constexpr double base_reuse = 0.12;
constexpr double unit_coefficients = 0.6;  // how often the columns' own units are tried
constexpr double function_share = 0.55;    // of factors, against brackets

}  // namespace

TreeSampler::TreeSampler(const Domain& domain, std::span<const Op> functions, Random& random)
    : domain_(domain), random_(random) {
    for (const Op op : functions) {
        functions_.push_back({op, std::exp(-0.7 * about(op).cost)});
    }
}

void TreeSampler::add_variable(Exponents& exponents, double size) {
    const auto variable = static_cast<std::uint16_t>(random_.below(domain_.size()));
    const double value = random_.chance(domain_[variable].positive ? 0.62 : 0.92) ? size : -size;
    const auto found = std::ranges::find(exponents, variable, &Parameter::variable);
    if (found == exponents.end()) {
        exponents.push_back({value, false, variable});
    } else if (found->value == -value) {
        exponents.erase(found);
    } else {
        found->value += value;
    }
}

Exponents TreeSampler::exponents() {
    Exponents exponents;
    int additions = 0;
    if (!groups_.empty() && random_.chance(group_reuse_)) {
        exponents = random_.pick(groups_);
        const double power = random_.one_of({1.0, 1.0, 1.0, -1.0, -1.0, 2.0, -2.0});
        for (Parameter& exponent : exponents) {
            exponent.value *= power;
        }
        additions = random_.chance(0.25) ? 1 : 0;
    } else {
        additions = random_.one_of({1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4});
    }
    const double size = random_.chance(0.2) ? 2 : 1;
    for (; additions > 0 || exponents.empty(); --additions) {
        add_variable(exponents, size);
    }
    const auto is_positive = [&](Parameter exponent) {
        return domain_[exponent.variable].positive;
    };
    if (random_.chance(0.08) && std::ranges::all_of(exponents, is_positive)) {
        for (Parameter& exponent : exponents) {
            exponent.value /= 2;
        }
    }
    return exponents;
}

Parameter TreeSampler::coefficient(std::span<const Parameter> exponents) {
    const double natural = log_size(exponents, domain_);
    double size = 0;
    if (natural > -6 && natural < 4 && random_.chance(unit_coefficients)) {
        constexpr double pi = std::numbers::pi;
        size = random_.chance(0.7) ? 1 : random_.one_of({0.5, 0.5, 2.0, 2.0, pi, 2 * pi});
    } else {
        size = random_.log_uniform(0.07, 5) * std::exp(-natural);
    }
    return {random_.either_sign(size), true};
}

Tree TreeSampler::monomial() {
    const Exponents powers = exponents();
    return Tree::monomial(coefficient(powers), powers);
}

Tree TreeSampler::difference() {
    const std::size_t first = random_.below(domain_.size());
    const std::size_t second = (first + 1 + random_.below(domain_.size() - 1)) % domain_.size();
    const std::array x{Parameter{1, false, static_cast<std::uint16_t>(first)}};
    const std::array y{Parameter{1, false, static_cast<std::uint16_t>(second)}};
    const double imbalance = domain_[first].centre - domain_[second].centre;
    const double balance = std::abs(imbalance) < 3 ? 1 : std::exp(imbalance);

    Exponents outer;
    if (random_.chance(0.4)) {
        add_variable(outer, 1);
    }
    Exponents whole = outer;
    whole.push_back(x[0]);
    return Tree::monomial(coefficient(whole), outer) *
           (Tree::monomial({1}, x) + Tree::monomial({-balance, true}, y));
}

Tree TreeSampler::argument() {
    if (!bases_.empty() && random_.chance(base_reuse)) {
        const Tree& base = random_.pick(bases_);
        Exponents outer = random_.chance(0.5) ? exponents() : Exponents{};
        Parameter scale = coefficient(outer);
        if (const double size = log_typical(base.parameters(monomial_of(base, 0)), domain_);
            is_bracket(base, 0) && std::abs(size) > 3) {
            scale.value *= std::exp(-size);
        }
        return Tree::monomial(scale, outer) * base;
    }
    if (domain_.size() > 1 && random_.chance(0.1)) {
        return difference();
    }
    Tree first = monomial();
    if (random_.chance(0.1)) {
        return first + (random_.chance(0.5) ? Tree::monomial(coefficient({})) : monomial());
    }
    return first;
}

Op TreeSampler::function() { return random_.pick_by_weight(functions_).op; }

Tree TreeSampler::call(Op function, const Tree& argument) {
    if (arity(function) == 2) {
        return Tree::apply(function, argument,
                           random_.chance(0.5) ? Tree::monomial(coefficient({})) : monomial());
    }
    if (function == Op::log && argument.size() == 1) {
        Tree positive = argument;
        positive.parameters().front().value = std::abs(positive.parameters().front().value);
        return Tree::apply(function, random_.chance(0.3) ? one() + positive : positive);
    }
    return Tree::apply(function, argument);
}

double TreeSampler::bracket_power() {
    return random_.one_of({1.0, 1.0, -1.0, -1.0, -1.0, 2.0, -2.0, 0.5, 0.5, -0.5, -0.5});
}

double TreeSampler::function_power(Op function) {
    return function == Op::exp || random_.chance(0.65) ? 1 : random_.one_of({2.0, 2.0, -1.0, -2.0});
}

Tree TreeSampler::factor() {
    if (has_functions() && random_.chance(function_share)) {
        const Op op = function();
        const Tree base = call(op, argument());
        return raised(base, function_power(op));
    }
    const Tree base = one() + monomial();
    return raised(base, bracket_power());
}

Tree TreeSampler::tree(std::size_t leaves) {
    if (leaves <= 1) {
        return monomial();
    }
    const Tree rest = tree(leaves - 1);
    if (random_.chance(0.3)) {
        return rest + monomial();
    }
    if (leaves > 2 && has_functions() && random_.chance(0.2)) {
        const Tree wrapped = call(function(), rest);
        return monomial() * wrapped;
    }
    return rest * factor();
}

}  // namespace symcore

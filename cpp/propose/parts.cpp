#include "propose/parts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "formula/sites.hpp"
#include "formula/terms.hpp"

namespace symcore {
namespace {

void add_nearest_group(const Exponents& exponents, std::vector<Exponents>& groups) {
    double largest = 0;
    for (const Parameter& exponent : exponents) {
        largest = std::max(largest, std::abs(exponent.value));
    }
    if (largest < sizeable_exponent) {
        return;
    }
    Exponents best;
    double least_error = std::numeric_limits<double>::infinity();
    for (const double top : {1.0, 2.0, 3.0}) {
        Exponents group;
        double error = 0.1 * top;
        for (const Parameter& exponent : exponents) {
            const double scaled = exponent.value / largest * top;
            error += std::abs(scaled - std::round(scaled));
            if (std::round(scaled) != 0) {
                group.push_back({std::round(scaled), false, exponent.variable});
            }
        }
        if (error < least_error) {
            least_error = error;
            best = std::move(group);
        }
    }
    groups.push_back(std::move(best));

    Exponents as_it_stands;
    for (const Parameter& exponent : exponents) {
        if (std::round(exponent.value) != 0) {
            as_it_stands.push_back({std::round(exponent.value), false, exponent.variable});
        }
    }
    if (largest > 1.5 && as_it_stands != groups.back()) {
        groups.push_back(std::move(as_it_stands));
    }
}

void add_groups_of(const Sum& sum, bool is_argument, std::vector<Exponents>& groups) {
    for (const Term& term : sum) {
        if (is_argument) {
            add_nearest_group(term.exponents, groups);
        }
        if (&term != sum.data()) {
            Term ratio{{1}, term.exponents, {}};
            for (const Parameter& exponent : sum.front().exponents) {
                ratio.raise_variable(-exponent);
            }
            add_nearest_group(ratio.exponents, groups);
        }
        for (const Factor& factor : term.factors) {
            add_groups_of(factor.argument, factor.op != bracket, groups);
        }
    }
}

double nearest_plain(double value) {
    const double whole = std::round(value);
    return std::abs(value - whole) < 0.38 ? whole : std::round(2 * value) / 2;
}

}  // namespace

void add_groups(const Tree& normal, std::vector<Exponents>& groups) {
    add_groups_of(unflatten(normal), false, groups);
}

void add_bases(const Tree& normal, const Domain& domain, std::vector<Tree>& bases) {
    constexpr std::size_t largest_base = 9;
    for (const std::size_t factor : Sites(normal).factors) {
        if (const std::size_t base = base_of(normal, factor); normal[base].length <= largest_base) {
            bases.push_back(with_plain_exponents(normal.subtree(base), domain));
        }
    }
}

Tree with_plain_exponents(Tree normal, const Domain& domain) {
    for (std::size_t node = 0; node < normal.size(); ++node) {
        if (normal[node].op != Op::monomial) {
            continue;
        }
        const auto numbers = normal.parameters(node);
        for (Parameter& exponent : numbers.subspan(1)) {
            const double plain = nearest_plain(exponent.value);
            if (plain != exponent.value) {
                numbers.front() = {
                    numbers.front().value *
                        std::exp((exponent.value - plain) * domain[exponent.variable].centre),
                    true};
            }
            exponent = {plain, false, exponent.variable};
        }
    }
    return normal;
}

}  // namespace symcore

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "formula/terms.hpp"
#include "propose/parts.hpp"
#include "propose/variation.hpp"

namespace symcore {
namespace {

constexpr double same_ratio = 0.05;  // a fit will say whether the ratios are truly the same

/// `term * by ** power`, for the monomial of `by` alone.
Term times_monomial(Term term, const Term& by, double power) {
    term.coefficient =
        term.coefficient * Parameter{std::pow(by.coefficient.value, power), by.coefficient.free};
    for (const Parameter& exponent : by.exponents) {
        term.raise_variable(exponent * Parameter{power});
    }
    return term;
}

/// A pair of terms A and B in the chosen sum, which differ only by a monomial.
struct Pair {
    Sum sum;
    std::size_t first;
    std::size_t second;
    Term ratio;  // B / A

    /// The term that is like `term * ratio`, and not taken.
    [[nodiscard]] std::optional<std::size_t> next(const Term& term) const {
        const Term wanted = times_monomial(term, ratio, 1);
        const auto found = std::ranges::find_if(sum, [&](const Term& other) {
            return other.coefficient.value != 0 && std::is_eq(compare_terms(other, wanted));
        });
        return found == sum.end() ? std::nullopt : std::optional<std::size_t>(found - sum.begin());
    }

    /// (A + share*B) / A, as a bracket without a pole at A = 0.
    [[nodiscard]] Tree bracket_with(double share) const {
        Term divisor;
        for (const Parameter& exponent : ratio.exponents) {
            if (exponent.value < 0) {
                divisor.raise_variable(-exponent);
            }
        }
        Term other = times_monomial(ratio, divisor, 1);
        other.coefficient = other.coefficient * Parameter{share};
        return flatten({divisor, other}) / flatten({divisor});
    }
};

/// Tries the pairs of one sum in a random order, until `rewrite` gives a tree to take its place.
Tree rewrite_some_pair(const Breeding& b, Tree (*rewrite)(Pair)) {
    for (const std::size_t site : b.random.permutation(b.sites.sums.size())) {
        const std::size_t node = b.sites.sums[site];
        const Sum sum = b.parent[node].op == Op::add ? unflatten(b.parent, node) : Sum{};
        if (sum.size() < 3) {
            continue;
        }
        for (const std::size_t pair : b.random.permutation(sum.size() * sum.size())) {
            const std::size_t first = pair / sum.size();
            const std::size_t second = pair % sum.size();
            const Term ratio = times_monomial(times_monomial({}, sum[second], 1), sum[first], -1);
            if (first == second ||
                std::is_neq(compare_terms(times_monomial(sum[first], ratio, 1), sum[second]))) {
                continue;
            }
            if (const Tree result = rewrite({sum, first, second, ratio}); !result.empty()) {
                return b.parent.replaced(node, result);
            }
        }
    }
    return {};
}

/// A + B + C becomes A*(1 + B/(2*A))**2, plus what is left of C, where C is like B**2/A.
Tree complete_square(Pair pair) {
    const std::optional<std::size_t> third = pair.next(pair.sum[pair.second]);
    if (!third) {
        return {};
    }
    const Tree square = flatten({pair.sum[pair.first]}) * raised(pair.bracket_with(0.5), 2);
    Parameter& left = pair.sum[*third].coefficient;
    const double used = pair.sum[pair.second].coefficient.value * pair.ratio.coefficient.value / 4;
    left = {std::abs(left.value - used) < 1e-6 * std::abs(used) ? 0 : left.value - used, true};
    pair.sum[pair.first].coefficient = pair.sum[pair.second].coefficient = {0};
    return square + flatten(pair.sum);
}

/// A + B + C + D becomes (A + C)*(1 + B/A), where D/C is B/A.
Tree factor_by_grouping(Pair pair) {
    Sum quotient;
    for (Term& term : pair.sum) {
        const auto partner = term.coefficient.value == 0 ? std::nullopt : pair.next(term);
        if (partner && std::abs(pair.sum[*partner].coefficient.value /
                                    (term.coefficient.value * pair.ratio.coefficient.value) -
                                1) < same_ratio) {
            quotient.push_back(term);
            term.coefficient = pair.sum[*partner].coefficient = {0};
        }
    }
    return quotient.size() < 2 ? Tree{}
                               : flatten(quotient) * pair.bracket_with(1) + flatten(pair.sum);
}

/// Exponents that are nearly whole become so.
Tree round_exponents(const Breeding& b) {
    return b.parent.free_count() > b.parent.count(Op::monomial) / 2
               ? with_plain_exponents(b.parent, b.sampler.domain())
               : Tree{};
}

Tree multiplied_out(const Tree& scale, const Sum& left, const Sum& right) {
    Tree sum = Tree::monomial({0});
    for (const Term& term : left) {
        for (const Term& other : right) {
            sum = sum + scale * flatten({term}) * flatten({other});
        }
    }
    return sum;
}

/// A bracket, or its square, is multiplied out.
Tree multiply_out(const Breeding& b) {
    if (b.factor == 0 || b.parent[base_of(b.parent, b.factor)].op != Op::add) {
        return {};
    }
    const std::size_t base = base_of(b.parent, b.factor);
    std::size_t owner = 0;
    for (const std::size_t term : b.sites.terms) {
        owner = term < b.factor && b.parent.end(term) > b.factor ? term : owner;
    }
    const Tree rest = b.parent.replaced(b.factor, one()).subtree(owner);
    const double power = base == b.factor ? 1 : b.parent.parameters(b.factor).back().value;
    if (power != 1 && power != 2) {
        return {};
    }
    const Sum terms = unflatten(b.parent, base);
    return b.parent.replaced(owner, multiplied_out(rest, terms, power == 2 ? terms : Sum{Term{}}));
}

/// A**p * B**p becomes (A*B)**p, multiplied out.
Tree join_brackets(const Breeding& b) {
    Sum whole = unflatten(b.parent, b.term);
    std::vector<Factor>& factors = whole.front().factors;
    for (const std::size_t pair : b.random.permutation(factors.size() * factors.size())) {
        Factor& first = factors[pair / factors.size()];
        Factor& second = factors[pair % factors.size()];
        if (&first == &second || first.op != bracket || second.op != bracket ||
            first.power.value != second.power.value) {
            continue;
        }
        const Tree product = multiplied_out(one(), first.argument, second.argument);
        const Tree joined = Tree::apply(Op::pow, product, Tree::constant(first.power));
        first.power = second.power = {0};
        return b.parent.replaced(b.term, flatten(whole) * joined);
    }
    return {};
}

constexpr std::array variations{
    Variation{"join two brackets", 0.4, false, join_brackets},
    Variation{"complete a square", 0.5, false,
              [](const Breeding& b) { return rewrite_some_pair(b, complete_square); }},
    Variation{"factor by grouping", 0.5, false,
              [](const Breeding& b) { return rewrite_some_pair(b, factor_by_grouping); }},
    Variation{"round the exponents", 0.7, false, round_exponents},
    Variation{"multiply out", 0.4, false, multiply_out},
};

}  // namespace

std::span<const Variation> rewrites() { return variations; }

}  // namespace symcore

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "propose/variation.hpp"

namespace symcore {
namespace {

/// * (1 + M) ** p
Tree times_bracket(const Breeding& b) {
    const Tree inner = b.random.chance(0.9) ? b.sampler.monomial() : b.sampler.argument();
    return b.with_term_times(raised(one() + inner, b.bracket_power));
}

/// * f(M) ** p
Tree times_function(const Breeding& b) {
    return b.has_function() ? b.with_term_times(b.call(b.sampler.argument())) : Tree{};
}

/// * (1 + M * f(M)) ** p, where the first M is often just a sign
Tree times_bracketed_function(const Breeding& b) {
    if (!b.has_function()) {
        return {};
    }
    const Tree scale = b.random.chance(0.65)
                           ? Tree::monomial({b.random.one_of({1.0, -1.0, -1.0, 0.5, -0.5}), true})
                           : b.sampler.monomial();
    const Tree function = b.sampler.call(b.function, b.sampler.argument());
    return b.with_term_times(raised(one() + scale * function, b.bracket_power));
}

/// + M, where M is new, or is a term that is there with a few variables more or fewer
Tree plus_monomial(const Breeding& b) {
    const double kind = b.random.uniform();
    if (kind < 0.08) {
        return b.with_sum_plus(Tree::monomial(b.sampler.coefficient({})));
    }
    if (kind < 0.55) {
        return b.with_sum_plus(b.sampler.argument());
    }
    const Tree like = b.at(monomial_of(b.parent, b.sum));
    return b.with_sum_plus(b.sampler.monomial() * like);
}

/// + M * f(M), or + M * (1 + M) ** p
Tree plus_shape(const Breeding& b) {
    const Tree shape = b.has_function() && b.bracket_power != -1 && b.bracket_power != 2
                           ? b.call(b.sampler.argument())
                           : raised(one() + b.sampler.monomial(), b.bracket_power);
    const double kind = b.random.uniform();
    const Tree scale = kind < 0.4    ? Tree::monomial(b.sampler.coefficient({}))
                       : kind < 0.65 ? b.at(monomial_of(b.parent, b.sum))
                                     : b.sampler.monomial();
    return b.with_sum_plus(scale * shape);
}

/// + a term that is there, on other variables
Tree plus_like_term(const Breeding& b) {
    const Domain& domain = b.sampler.domain();
    std::vector<std::uint16_t> renamed(domain.size());
    std::iota(renamed.begin(), renamed.end(), 0);
    for (int swaps = b.random.one_of({1, 2, 2, 3}); swaps > 0; --swaps) {
        const std::size_t i = b.random.below(domain.size());
        const std::size_t j = b.random.below(domain.size());
        if (domain[i].positive == domain[j].positive) {
            std::swap(renamed[i], renamed[j]);
        }
    }
    Tree copy = b.at(b.term);
    for (std::size_t node = 0; node < copy.size(); ++node) {
        if (copy[node].op == Op::monomial) {
            for (Parameter& exponent : copy.parameters(node).subspan(1)) {
                exponent.variable = renamed[exponent.variable];
            }
        }
    }
    const Tree scale = Tree::monomial({b.random.one_of({1.0, 1.0, -1.0}), true});
    return b.parent.replaced(b.term, b.at(b.term) + scale * copy);
}

Tree substitute(const Tree& tree, std::size_t node, std::uint16_t variable, const Tree& ratio) {
    const Op op = tree[node].op;
    if (op == Op::constant) {
        return tree.subtree(node);
    }
    if (op != Op::monomial) {
        return Tree::apply(
            op, substitute(tree, node + 1, variable, ratio),
            arity(op) == 2 ? substitute(tree, tree.second(node), variable, ratio) : Tree{});
    }
    const auto exponents = tree.parameters(node).subspan(1);
    const auto found = std::ranges::find(exponents, variable, &Parameter::variable);
    if (found == exponents.end()) {
        return tree.subtree(node);
    }
    const double power =
        std::abs(found->value) < 0.75 ? std::copysign(1.0, found->value) : std::round(found->value);
    return tree.subtree(node) * raised(ratio, power);
}

/// A variable x becomes x + c or x + c*y, in one term or everywhere.
Tree shift_variable(const Breeding& b) {
    const Domain& domain = b.sampler.domain();
    const auto exponents = b.parent.parameters(monomial_of(b.parent, b.term)).subspan(1);
    if (exponents.empty()) {
        return {};
    }
    const std::array x{Parameter{1, false, b.random.pick(exponents).variable}};
    Exponents y;
    if (const auto other = static_cast<std::uint16_t>(b.random.below(domain.size()));
        other != x[0].variable) {
        y.push_back({1, false, other});
    }
    const double imbalance = log_size(x, domain) - log_size(y, domain);
    const double size = std::abs(imbalance) < 3 && b.random.chance(0.7)
                            ? 1
                            : b.random.log_uniform(0.1, 3) * std::exp(imbalance);
    const Tree shift = Tree::monomial({b.random.chance(0.7) ? -size : size, true}, y);
    const Tree ratio = (Tree::monomial({1}, x) + shift) / Tree::monomial({1}, x);
    const std::size_t node = b.bracket_power < 0 ? 0 : b.term;
    return b.parent.replaced(node, substitute(b.parent, node, x[0].variable, ratio));
}

/// A factor F becomes f(M * F), or (1 + M * F) ** p.
Tree wrap_factor(const Breeding& b) {
    if (b.factor == 0) {
        return {};
    }
    const Tree scale = b.random.chance(0.5)
                           ? Tree::monomial({b.random.one_of({1.0, -1.0, 0.3, -0.3}), true})
                           : b.sampler.monomial();
    const Tree inner = scale * b.at(b.factor);
    return b.parent.replaced(b.factor,
                             b.has_function() && b.function_power != 2 && b.bracket_power > 0
                                 ? b.call(inner)
                                 : raised(one() + inner, b.bracket_power));
}

/// A sum S becomes f(c * S), for an outer function.
Tree wrap_sum(const Breeding& b) {
    if (!b.has_function()) {
        return {};
    }
    const std::size_t sum = b.random.chance(0.7) ? 0 : b.sum;
    const auto leading = b.parent.parameters(monomial_of(b.parent, sum));
    const double scale = b.sampler.coefficient(leading.subspan(1)).value / leading.front().value;
    const double inner =
        b.random.one_of({1.0, 1 / std::abs(leading.front().value), scale, scale, scale});
    return b.parent.replaced(
        sum, Tree::monomial({1 / inner, true}) * b.call(Tree::monomial({inner, true}) * b.at(sum)));
}

/// A + B becomes A * (1 + B/(p*A)) ** p, which is the same to first order.
Tree raise_sum(const Breeding& b) {
    if (b.parent[b.sum].op != Op::add && (b.sum != 0 || b.factor == 0)) {
        return {};
    }
    const std::size_t term =
        b.sum == 0 ? b.random.pick(b.sites.outer_terms) : b.parent.second(b.sum);
    const Tree lead = b.at(monomial_of(b.parent, term));
    const double power = b.bracket_power == 1 ? 0.5 : b.bracket_power;
    const Tree share = Tree::monomial({1 / power, true});
    const Tree inner = one() + share * (b.at(b.sum) / lead - one());
    return b.parent.replaced(b.sum, lead * raised(inner, power));
}

/// A sum or a term that is there comes back as a function's argument.
Tree reuse_argument(const Breeding& b) {
    if (!b.has_function() || b.factor == 0) {
        return {};
    }
    const std::size_t source = b.random.pick(b.random.chance(0.6) ? b.sites.sums : b.sites.terms);
    if (source == 0) {
        return {};
    }
    const Tree scale = b.random.chance(0.7)
                           ? Tree::monomial({b.random.one_of({1.0, 1.0, -1.0, 2.0, 0.5}), true})
                           : b.sampler.monomial();
    const Tree factor = b.call(scale * b.at(source));
    if (b.bracket_power == 1) {
        return b.with_sum_plus(b.at(monomial_of(b.parent, b.sum)) * factor);
    }
    return b.bracket_power < 0 ? b.parent.replaced(b.factor, factor) : b.with_term_times(factor);
}

constexpr std::array variations{
    Variation{"times a bracket", 5, true, times_bracket},
    Variation{"times a function", 4, true, times_function},
    Variation{"times a bracketed function", 3, true, times_bracketed_function},
    Variation{"plus a monomial", 4.5, true, plus_monomial},
    Variation{"plus a shape", 3, true, plus_shape},
    Variation{"plus a like term", 1, true, plus_like_term},
    Variation{"shift a variable", 2, true, shift_variable},
    Variation{"wrap a factor", 1.2, true, wrap_factor},
    Variation{"wrap a sum", 1, true, wrap_sum},
    Variation{"raise a sum", 1, false, raise_sum},
    Variation{"reuse an argument", 2, true, reuse_argument},
};

}  // namespace

std::span<const Variation> shape_variations() { return variations; }

}  // namespace symcore

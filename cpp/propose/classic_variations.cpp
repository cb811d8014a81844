#include <array>
#include <cmath>

#include "propose/variation.hpp"

namespace symcore {
namespace {

/// A factor or a term of the mate takes the place of one of the parent's, or joins them.
Tree crossover(const Breeding& b) {
    const Tree& donor = b.random.chance(0.15) ? b.parent : b.mate;
    const Sites gifts(donor);
    if (gifts.factors.empty() || b.random.chance(0.4)) {
        Tree term = donor.subtree(b.random.pick(gifts.terms));
        return b.random.chance(0.25) ? b.parent.replaced(b.term, term)
                                     : b.with_sum_plus(std::move(term));
    }
    const std::size_t gift = b.random.pick(gifts.factors);
    const Tree factor = b.random.chance(0.6)
                            ? donor.subtree(gift)
                            : raised(donor.subtree(base_of(donor, gift)), b.bracket_power);
    return b.factor != 0 && b.random.chance(0.3) ? b.parent.replaced(b.factor, factor)
                                                 : b.with_term_times(factor);
}

/// One exponent goes up or down by one.
Tree point_exponent(const Breeding& b) {
    const auto variable = static_cast<std::uint16_t>(b.random.below(b.sampler.domain().size()));
    const std::array step{Parameter{b.random.either_sign(), false, variable}};
    const double scale = std::exp(-log_size(step, b.sampler.domain()));
    return b.with_term_times(Tree::monomial({scale, true}, step));
}

/// A bracket gets another power, or a function gives way to another.
Tree point_operator(const Breeding& b) {
    if (b.factor == 0) {
        return {};
    }
    const std::size_t base = base_of(b.parent, b.factor);
    if (is_bracket(b.parent, base) || !b.has_function() || b.random.chance(0.2)) {
        return b.parent.replaced(b.factor, raised(b.at(base), b.bracket_power));
    }
    const Tree scale = Tree::monomial({b.random.one_of({1.0, 1.0, -1.0, 0.5, 2.0}), true});
    return b.parent.replaced(b.factor, b.call(scale * b.at(base + 1)));
}

/// A monomial keeps its variables, and starts its fit from another coefficient.
Tree point_coefficient(const Breeding& b) {
    Tree child = b.parent;
    const auto numbers = child.parameters(monomial_of(child, b.random.pick(b.sites.terms)));
    numbers.front() = b.random.chance(0.5)
                          ? b.sampler.coefficient(numbers.subspan(1))
                          : Parameter{numbers.front().value * b.random.log_uniform(0.2, 10), true};
    return child;
}

Tree subtree(const Breeding& b) {
    if (b.factor != 0 && b.random.chance(0.4)) {
        return b.parent.replaced(b.factor, b.sampler.factor());
    }
    const std::size_t leaf = monomial_of(b.parent, b.term);
    return b.parent.replaced(leaf, b.random.chance(0.8) ? b.sampler.argument() : b.sampler.tree(2));
}

/// A part takes the place of the whole, or a function's argument takes that of the function.
Tree hoist(const Breeding& b) {
    if (b.factor == 0 || b.random.chance(0.3)) {
        return b.term == 0 ? Tree{} : b.at(b.random.chance(0.5) && b.sum != 0 ? b.sum : b.term);
    }
    const std::size_t base = base_of(b.parent, b.factor);
    return b.parent.replaced(b.factor, b.at(is_bracket(b.parent, base) ? base : base + 1));
}

/// A factor or a term goes.
Tree shrink(const Breeding& b) {
    if (b.factor != 0 && b.random.chance(0.5)) {
        return b.parent.replaced(b.factor, one());
    }
    return b.term == 0 ? Tree{} : b.parent.replaced(b.term, Tree::monomial({0}));
}

constexpr std::array variations{
    Variation{"crossover", 2.5, true, crossover},
    Variation{"point exponent", 1.2, true, point_exponent},
    Variation{"point operator", 2, false, point_operator},
    Variation{"point coefficient", 0.7, true, point_coefficient},
    Variation{"subtree", 1.5, true, subtree},
    Variation{"hoist", 0.5, false, hoist},
    Variation{"shrink", 2.5, false, shrink},
};

}  // namespace

std::span<const Variation> classic_variations() { return variations; }

}  // namespace symcore

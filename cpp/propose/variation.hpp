// The ways to make a child from a parent.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "formula/random_tree.hpp"
#include "formula/sites.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// A parent in normal form, with the places and parts that a variation may use.
struct Breeding {
    Breeding(const Tree& normal, const Tree& normal_mate, TreeSampler& tree_sampler);

    const Tree& parent;
    const Tree& mate;
    TreeSampler& sampler;
    Random& random;
    Sites sites;

    std::size_t sum;  // a node of each list of `sites`
    std::size_t term;
    std::size_t factor;  // 0 if the parent has none
    Op function;         // Op::constant if none is allowed
    double function_power = 1;
    double bracket_power;

    [[nodiscard]] bool has_function() const { return function != Op::constant; }
    [[nodiscard]] Tree at(std::size_t node) const { return parent.subtree(node); }

    /// `function(argument) ** function_power`
    [[nodiscard]] Tree call(const Tree& argument) const {
        return raised(sampler.call(function, argument), function_power);
    }
    [[nodiscard]] Tree with_term_times(const Tree& by) const {
        return parent.replaced(term, at(term) * by);
    }

    /// The parent with a term added to `sum`, scaled to be a modest part of it.
    [[nodiscard]] Tree with_sum_plus(Tree addition) const;
};

struct Variation {
    std::string_view name;
    double weight;
    bool adds_parts;  // drawn at random, which seldom shorten a formula

    /// Returns a tree in any form, or an empty one if this parent cannot be varied so.
    Tree (*apply)(const Breeding&);
};

/// Subtree crossover, and point, subtree, hoist and shrink mutation.
[[nodiscard]] std::span<const Variation> classic_variations();

/// Other ways to write the parent, which may be shorter or may open other paths.
[[nodiscard]] std::span<const Variation> rewrites();

}  // namespace symcore

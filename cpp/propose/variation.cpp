#include "propose/variation.hpp"

#include <cmath>

namespace symcore {

Breeding::Breeding(const Tree& normal, const Tree& normal_mate, TreeSampler& tree_sampler)
    : parent(normal),
      mate(normal_mate),
      sampler(tree_sampler),
      random(tree_sampler.random()),
      sites(normal),
      sum(random.pick(sites.sums)),
      term(random.chance(0.3) ? random.pick(sites.outer_terms) : random.pick(sites.terms)),
      factor(sites.factors.empty() ? 0 : random.pick(sites.factors)),
      function(sampler.has_functions() ? sampler.function() : Op::constant),
      bracket_power(sampler.bracket_power()) {
    if (has_function()) {
        function_power = sampler.function_power(function);
    }
}

Tree Breeding::with_sum_plus(Tree addition) const {
    const auto added = addition.parameters(monomial_of(addition, 0));
    const double imbalance =
        log_typical(parent.parameters(monomial_of(parent, sum)), sampler.domain()) -
        log_typical(added, sampler.domain());
    // Inside a bracket or a function, a coefficient that is natural in the columns' units is kept.
    if (sum == 0 || std::abs(imbalance) > 3 || random.chance(0.3)) {
        added.front().value *= random.log_uniform(0.05, 1) * std::exp(imbalance);
    }
    added.front().free = true;
    return parent.replaced(sum, at(sum) + addition);
}

}  // namespace symcore

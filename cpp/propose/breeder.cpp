#include "propose/breeder.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "formula/normal_form.hpp"
#include "propose/parts.hpp"

namespace symcore {
namespace {

constexpr int starts_per_coefficient = 4;  // of a seed
constexpr std::size_t most_new_terms = 12;

constexpr double first_share = 0.01;  // of the parent, that a new term starts at

}  // namespace

Breeder::Breeder(Refiner& refiner, TreeSampler& sampler)
    : refiner_(refiner), sampler_(sampler), random_(sampler.random()) {
    std::ranges::copy(rewrites(), std::back_inserter(variations_));
    std::ranges::copy(classic_variations(), std::back_inserter(variations_));
}

void Breeder::learn_from(const Tree& parent, const Tree& other, double group_reuse) {
    std::vector<Exponents> groups;
    std::vector<Tree> bases;
    add_groups(parent, groups);
    add_groups(other, groups);
    if (groups.empty() && parent.parameters(monomial_of(parent, 0)).size() > 1) {
        add_groups(one() + parent, groups);
    }
    add_bases(parent, sampler_.domain(), bases);
    sampler_.set_groups(std::move(groups), group_reuse);
    sampler_.set_bases(std::move(bases));
}

Tree Breeder::vary(const Tree& parent, const Tree& mate) {
    Tree child;
    for (int tries = 0; child.empty() && tries < 4; ++tries) {
        const Variation& variation = random_.pick_by_weight(variations_);
        child = variation.apply(Breeding(parent, mate, sampler_));
    }
    return child;
}

Tree Breeder::rebuild(const Tree& parent) {
    const Tree ruin = ruined(parent);
    const Variation& variation = random_.pick_by_weight(classic_variations());
    return variation.apply(Breeding(ruin, parent, sampler_));
}

Tree Breeder::widen(const Tree& parent) {
    const Domain& domain = sampler_.domain();
    const double size =
        log_typical(parent.parameters(monomial_of(parent, 0)), domain) + std::log(first_share);
    const double kind = random_.uniform();
    Tree child = parent + Tree::monomial({std::exp(size), true});
    std::vector<std::size_t> variables = random_.permutation(domain.size());
    variables.resize(std::min(variables.size(), most_new_terms));
    for (const std::size_t variable : variables) {
        const double power =
            kind < 0.6 ? 1
                       : random_.one_of({1.0, 2.0, 2.0, domain[variable].positive ? -1.0 : 3.0});
        Tree term =
            variable_power(variable, power, std::exp(size - power * domain[variable].centre));
        if (const std::size_t other = random_.below(domain.size()); kind > 0.8 && power == 1) {
            term = term * variable_power(other, 1, std::exp(-domain[other].centre));
        }
        child = child + term;
    }
    return child;
}

Tree Breeder::rewrite(const Tree& exact) {
    const Variation* variation =
        &random_.pick_by_weight(random_.chance(0.4) ? rewrites() : variations_);
    while (variation->adds_parts && random_.chance(0.7)) {
        variation = &random_.pick_by_weight(variations_);
    }
    return variation->apply(Breeding(exact, exact, sampler_));
}

Tree Breeder::with_best_start(const Tree& shape) {
    Objective& objective = refiner_.objective();
    const Domain& domain = objective.domain();
    Tree best;
    double least = no_fit;
    const auto consider = [&](Tree trial) {
        if (const double loss = fit(trial, objective, refiner_.first_rows(), linear_solve);
            loss < least) {
            least = loss;
            best = std::move(trial);
        }
    };
    const auto redraw = [&](Tree& trial, std::size_t monomial, double typical) {
        const auto numbers = trial.parameters(monomial);
        const double size = typical > 0 ? typical * std::exp(-log_size(numbers.subspan(1), domain))
                                        : sampler_.coefficient(numbers.subspan(1)).value;
        numbers.front().value = std::copysign(size, numbers.front().value);
    };

    // The columns' own units come first. Then a bracket's first term is 1, and its others smaller.
    const Tree natural = relax(shape, Freedom::outer_coefficients, domain);
    consider(natural);
    const Sites sites(shape);
    std::vector<std::size_t> inner;
    for (const std::size_t term : sites.terms) {
        if (std::ranges::count(sites.outer_terms, term) == 0) {
            inner.push_back(monomial_of(shape, term));
        }
    }
    const int tries = starts_per_coefficient * static_cast<int>(inner.size());
    for (int start = 0; start < tries; ++start) {
        Tree trial = best.empty() || start < tries / 2 ? natural : best;
        if (best.empty() || start < tries / 2) {
            for (const std::size_t term : sites.terms) {
                const std::size_t monomial = monomial_of(shape, term);
                const bool leads = std::ranges::count(sites.anchors, monomial) > 0;
                const bool is_negative = trial.parameters(monomial).front().value < 0;
                redraw(trial, monomial,
                       start % 3 == 2 ? 0
                       : leads        ? 1
                                      : random_.log_uniform(0.1, is_negative ? 1.5 : 4));
            }
        } else {
            trial.parameters(random_.pick(inner)).front().value *= random_.log_uniform(0.2, 5);
        }
        consider(std::move(trial));
    }
    return best.empty() ? shape : best;
}

/// The parent without some factors or terms that share a variable, for others to take their place.
Tree Breeder::ruined(const Tree& parent) {
    const Domain& domain = sampler_.domain();
    Tree tree = parent;
    std::vector<bool> lost(domain.size());
    for (int cuts = random_.one_of({1, 1, 2, 4}), tries = 0; cuts > 0 && tries < 8; ++tries) {
        const Sites sites(tree);
        const bool is_factor = !sites.factors.empty() && random_.chance(0.65);
        const std::size_t node = random_.pick(is_factor ? sites.factors : sites.terms);
        std::vector<bool> held(domain.size());
        mark_variables(tree, node, held);
        bool related = tries == 0;
        for (std::size_t variable = 0; variable < held.size(); ++variable) {
            related = related || (held[variable] && lost[variable]);
        }
        if (related && (is_factor || std::ranges::count(sites.sums, node) == 0)) {
            mark_variables(tree, node, lost);
            tree =
                normal_form(tree.replaced(node, Tree::monomial({is_factor ? 1.0 : 0.0})), domain);
            --cuts;
        }
    }
    Tree scaled = relax(tree, Freedom::outer_coefficients, domain);
    fit(scaled, refiner_.objective(), refiner_.screen(Noise::absolute), linear_solve);
    return normal_form(scaled, domain);
}

}  // namespace symcore

#include "search/island.hpp"

#include <algorithm>
#include <utility>

#include "formula/normal_form.hpp"
#include "propose/power_law.hpp"

namespace symcore {
namespace {

constexpr std::size_t random_founders = 2;

}  // namespace

void Island::run(std::uint64_t evaluations, const Front& shared, Cancellation& cancellation) {
    Population& own = population_;
    own.shared = &shared;
    while (own.evaluations() < evaluations && !cancellation.requested()) {
        own.refiner.objective().charge(rows_per_evaluation);  // even a child that is stillborn
        const Candidate& best = shared.best();
        const bool has_better =
            !own.discoveries.empty() && own.discoveries.best().length < best.length;
        if (best.exact && (own.island % 2 == 0 || best.terms < 4)) {
            const Candidate exact = has_better ? own.discoveries.best() : best;
            own.start_afresh(Regime::simplifying(exact, own.random));
            own.archive.offer(exact);
        } else if (!best.exact && !own.discoveries.empty() && own.discoveries.best().exact) {
            return;
        } else if (own.regime.most_terms == 0) {
            restart(Regime::first(own.island, own.random));
        } else if (own.regime.simplifies || (!rota_.is_urgent() && own.is_spent())) {
            restart(Regime::draw(best, own.random));
        }
        rota_.take_turn();
    }
}

void Island::found(const std::vector<Tree>& seeds, std::size_t size, const Front& shared) {
    Population& own = population_;
    own.shared = &shared;
    restart(Regime::seeded(shared.best(), own.random));
    own.founders.clear();
    for (const Tree& seed : seeds) {
        Tree shape = normal_form(seed, own.sampler.domain(), Factoring::never);
        own.regime.most_terms = std::max(own.regime.most_terms, count_terms(shape));
        own.founders.push_back({std::move(shape), true});
    }
    while (own.founders.size() < size) {
        own.founders.push_back({own.sampler.tree(1 + own.random.below(own.regime.most_terms))});
    }
}

Front Island::take_discoveries() { return std::exchange(population_.discoveries, {}); }

void Island::restart(const Regime& regime) {
    Population& own = population_;
    const Problem& problem = own.refiner.objective().problem();
    own.start_afresh(regime);
    own.founders.clear();
    own.refiner.choose_variables(own.random);
    if (own.rules.uses(Part::relaxation)) {
        own.founders.push_back({power_law(problem, own.refiner.variables())});
    }
    own.founders.push_back({Tree::monomial({problem.y()[0], true})});
    for (std::size_t k = 0; k < random_founders; ++k) {
        own.founders.push_back({own.sampler.tree(1 + k)});
    }
    if (regime.takes_migrant) {
        take_migrant();
    }
}

void Island::take_migrant() {
    const Candidate* migrant = nullptr;
    for (const auto& [size, candidate] : population_.shared->by_size()) {
        if (candidate.terms <= population_.regime.most_terms + 1 &&
            (migrant == nullptr || candidate.length < migrant->length)) {
            migrant = &candidate;
        }
    }
    if (migrant != nullptr) {
        population_.keep(population_.refiner.assess(migrant->tree, from_nearby));
    }
}

}  // namespace symcore

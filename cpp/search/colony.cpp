#include "search/colony.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formula/normal_form.hpp"
#include "search/symmetry.hpp"

namespace symcore {
namespace {

constexpr std::uint64_t evaluations_per_round = 1024;
constexpr std::size_t founding_cost = 10;  // passes over all the rows
constexpr double least_progress = 0.1;     // nats for each row
constexpr double unpeeled_share = 0.3;     // of the stays, beyond what Outer::draw gives
constexpr double dimensional_share = 0.7;  // of the stays, where units are known
constexpr double best_oracle_share = 0.6;
constexpr double close_lag = 1;                 // nats for each row, behind the best formula
constexpr std::uint64_t long_patience = 60000;  // evaluations without progress
constexpr std::uint64_t short_patience = 12000;

}  // namespace

Colony::Stay::Stay(Substitution change, Problem reduced, const Rules& rules, Random& random)
    : substitution(std::move(change)),
      problem(std::move(reduced)),
      island{problem, rules, random.below(std::size_t{1} << 31U), random.below(16)},
      front(front_of_mean(problem, rules)) {}

Colony::Colony(const Problem& problem, const Rules& rules, std::uint64_t seed, std::size_t number)
    : rules_(&rules), random_(seed, number + 1), refiner_(problem, rules) {}

void Colony::run(std::uint64_t evaluations, const Front& shared, Cancellation& cancellation) {
    while (this->evaluations() < evaluations && !cancellation.requested()) {
        if (!discoveries_.empty() && discoveries_.best().exact && !shared.best().exact) {
            return;
        }
        if (!stay_ || is_spent(shared)) {
            move_on(shared);
            continue;
        }
        Island& island = stay_->island;
        const std::uint64_t round =
            std::min(evaluations_per_round, evaluations - this->evaluations());
        island.run(island.evaluations() + round, stay_->front, cancellation);
        const Front found = island.take_discoveries();
        for (const auto& [size, candidate] : found.by_size()) {
            if (candidate.length < stay_->front.shortest_up_to(size) - 0.1) {
                bring_back(candidate, shared);
            }
            stay_->front.offer(candidate);
        }
        const Candidate& best = stay_->front.best();
        const double progress =
            best.exact ? 0.1 : least_progress * static_cast<double>(stay_->problem.rows());
        if (best.length < stay_->length_at_last_progress - progress) {
            stay_->length_at_last_progress = best.length;
            stay_->last_progress = island.evaluations();
        }
    }
}

Front Colony::take_discoveries() { return std::exchange(discoveries_, {}); }

std::uint64_t Colony::evaluations() const {
    return earlier_evaluations_ + refiner_.objective().evaluations() +
           (stay_ ? stay_->island.evaluations() : 0);
}

void Colony::move_on(const Front& shared) {
    earlier_evaluations_ += stay_ ? stay_->island.evaluations() : 0;
    stay_.reset();
    Objective& objective = refiner_.objective();
    objective.charge(founding_cost * std::max(objective.problem().rows(), rows_per_evaluation));

    const Examiner* examiner = objective.problem().examiner();
    std::optional<Substitution> substitution;
    if (examiner != nullptr && examiner->units() && random_.chance(dimensional_share)) {
        substitution = by_dimensions(*examiner->units());
    }
    substitution = substitution ? substitution : by_oracle(shared);
    if (std::optional<Problem> reduced =
            substitution ? substitution->reduce(objective) : std::nullopt) {
        stay_ =
            std::make_unique<Stay>(std::move(*substitution), std::move(*reduced), *rules_, random_);
    }
}

/// Every formula in the dimensionless groups is consistent, whatever its exponents.
std::optional<Substitution> Colony::by_dimensions(const Units& units) {
    const Groups groups = draw_groups(units, random_);
    if (!groups.scale || groups.dimensionless.empty()) {
        return std::nullopt;
    }
    Substitution substitution{{}, Tree::monomial({1}, *groups.scale), {}};
    for (const Exponents& group : groups.dimensionless) {
        substitution.variables.push_back(Tree::monomial({1}, group));
    }
    return substitution;
}

std::optional<Substitution> Colony::by_oracle(const Front& shared) {
    Objective& objective = refiner_.objective();
    const Outer outer = random_.chance(unpeeled_share) ? Outer{} : Outer::draw(random_);
    if (!rules_->allows(outer)) {
        return std::nullopt;
    }
    // A smaller formula is a coarser oracle, but has fewer accidents.
    const Candidate& oracle =
        random_.chance(best_oracle_share)
            ? shared.best()
            : shared.best_up_to(shared.best().size / 2 + random_.below(shared.best().size / 2 + 1));
    Tree rest = normal_form(oracle.tree, objective.domain());
    const Tree known = outer.function == Op::pow ? take_plain_factors(rest) : one();
    Substitution substitution = guess_substitution(rest, outer, objective, random_);
    substitution.multiplier =
        normal_form(substitution.multiplier * raised(known, outer.power), objective.domain());
    for (Tree& variable : substitution.variables) {
        variable = normal_form(variable, objective.domain());
    }
    return substitution;
}

/// A factor that has no fitted number is probably the law's own. Takes some out, and returns them.
Tree Colony::take_plain_factors(Tree& normal) {
    Tree taken = one();
    const double share = random_.one_of({0.0, 0.6, 1.0});
    for (std::size_t node = 0; normal[node].op == Op::mul;) {
        const Tree factor = normal.subtree(normal.second(node));
        if (normal.count(Op::mul) > 1 && factor.free_count() == 0 && random_.chance(share)) {
            taken = taken * factor;
            normal = normal.replaced(node, normal.subtree(node + 1));
        } else {
            ++node;
        }
    }
    return taken;
}

/// A substitution that comes near the best formula is probably right, and gets more time.
bool Colony::is_spent(const Front& shared) const {
    const double lag = (stay_->restored_length - shared.best().length) /
                       static_cast<double>(stay_->problem.rows());
    const std::uint64_t patience = lag < close_lag ? long_patience : short_patience;
    return stay_->front.empty() || stay_->island.evaluations() - stay_->last_progress > patience;
}

void Colony::bring_back(const Candidate& found, const Front& shared) {
    const bool keeps_noise = stay_->substitution.outer.function == Op::pow;
    refiner_.set_noise(keeps_noise && !shared.best().exact ? found.noise : shared.best().noise);
    Tree tree = normal_form(stay_->substitution.restore(found.tree), refiner_.objective().domain());
    if (const std::optional<Candidate> restored = refiner_.finish(std::move(tree))) {
        stay_->restored_length = std::min(stay_->restored_length, restored->length);
        discoveries_.offer(*restored);
    }
}

}  // namespace symcore

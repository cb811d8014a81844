#include "evolve/island.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#include "evolve/knob.hpp"
#include "evolve/lexicase.hpp"
#include "evolve/parts.hpp"
#include "expression/normal_form.hpp"
#include "fit/power_law.hpp"

namespace symcore {
namespace {

// Most populations stay small. Otherwise a bloated approximation crowds the law out.
constexpr std::array<std::size_t, 16> term_limits{2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6, 6, 8, 11};

constexpr std::size_t random_founders = 2;
constexpr int starts_per_seed = 24;

}  // namespace

Island::Island(const Problem& problem, const Rules& rules, std::uint64_t seed, std::size_t number)
    : rules_(&rules),
      number_(number),
      random_(seed, number + 1),
      sampler_(problem.domain(), rules.functions(), random_),
      refiner_(problem, rules), solver_(refiner_, sampler_, rules) {
 std::ranges::copy(rewrites(), std::back_inserter(variations_));
    std::ranges::copy(classic_variations(), std::back_inserter(variations_));
    std::ranges::copy(shape_variations(), std::back_inserter(variations_));
}

void Island::run(std::uint64_t evaluations, const Front& shared, Cancellation& cancellation) {
    while (this->evaluations() < evaluations && !cancellation.requested()) {
        refiner_.objective().charge(rows_per_evaluation);  // even a child that is stillborn
        if (!shared.empty() && shared.best().exact && (number_ % 2 == 0 || shared.best().terms < 4)) {
            const bool improved =
                !discoveries_.empty() && discoveries_.best().length < shared.best().length;
            simplify(Candidate(improved ? discoveries_.best() : shared.best()));
        } else if (!discoveries_.empty() && discoveries_.best().exact && !shared.best().exact) {
            return;
        } else if (!founders_.empty()) {
            settle(std::move(founders_.front()));
            founders_.pop_front();
        } else if (archive_.empty() || idle_children_ > K(PATIENCE, 40) * regime_.most_terms) {
            restart(shared);
        } else if (solver_evaluations_ < K(DIRECT, 0.2) * this->evaluations()) {
            solve_directly(shared);
        } else {
            breed(shared);
        }
    }
}

void Island::found(const std::vector<Tree>& seeds, std::size_t size, const Front& shared) {
    restart(shared);
    founders_.resize(std::min<std::size_t>(1, size - seeds.size()));  // the power law
    for (const Tree& seed : seeds) {
        Tree shape = normal_form(seed, sampler_.domain(), Factoring::never);
        regime_.most_terms = std::max(regime_.most_terms, count_terms(shape));
        founders_.push_back({std::move(shape), true});
    }
    while (founders_.size() < size) {
        founders_.push_back({sampler_.tree(1 + random_.below(regime_.most_terms))});
    }
}

Front Island::take_discoveries() { return std::exchange(discoveries_, {}); }

void Island::restart(const Front& shared) {
    if (shared.empty() || lives_ == 0) {
        refiner_.set_noise(number_ % 2 == 0 ? Noise::relative : Noise::absolute);
    } else {
        refiner_.set_noise(random_.chance(K(LEADER, 0.6)) ? shared.best().noise
                                                          : random_.pick(noise_models));
    }
    regime_.most_terms =
        lives_ == 0 ? term_limits[number_ * 5 % term_limits.size()] : random_.pick(term_limits);
    regime_.relaxes_inside = random_.chance(K(INSIDE, 0.45));
    regime_.plain = !regime_.relaxes_inside && random_.chance(K(PLAIN, 0.6));
 regime_.group_reuse = random_.chance(K(FOCUS, 0.4)) ? 0.85 : 0.3;
 regime_.careful = random_.chance(K(CAREFUL, 0.5));
    ++lives_;
    archive_.clear();
    finished_.clear();
    founders_.clear();
    idle_children_ = 0;
    length_at_last_progress_ = no_fit;
    refiner_.choose_variables(random_);

    founders_.push_back({power_law(refiner_.objective().problem(), refiner_.variables())});
    founders_.push_back({Tree::monomial({refiner_.objective().problem().y()[0], true})});
    for (std::size_t k = 0; k < random_founders; ++k) {
        founders_.push_back({sampler_.tree(1 + k)});
    }
    if (!shared.empty() && random_.chance(K(MIGRATE, 0.3))) {
        const Candidate* migrant = nullptr;
        for (const auto& [size, candidate] : shared.by_size()) {
            if (candidate.terms <= regime_.most_terms + 1 &&
                (migrant == nullptr || candidate.length < migrant->length)) {
                migrant = &candidate;
            }
        }
        if (auto settled = migrant ? refiner_.assess(migrant->tree, from_nearby) : std::nullopt) {
            keep(std::move(*settled));
        }
    }
}

void Island::settle(Founder founder) {
    offer(founder.is_seed ? with_best_start(founder.tree) : founder.tree);
    idle_children_ = 0;
}

void Island::breed(const Front& shared) {
    ++idle_children_;
    Tree parent = select_parent().tree;
    const Tree& mate = random_.pick(archive_.members()).candidate.tree;
    std::vector<Exponents> groups;
    std::vector<Tree> bases;
    add_groups(parent, groups);
    add_groups(random_.chance(0.7) ? shared.best().tree : mate, groups);
    if (groups.empty() && parent.parameters(monomial_of(parent, 0)).size() > 1) {
        add_groups(Tree::monomial({1}) + parent, groups);
    }
    add_bases(parent, sampler_.domain(), bases);
    sampler_.set_groups(std::move(groups), regime_.group_reuse);
    sampler_.set_bases(std::move(bases));
    if (count_terms(parent) > 1 && random_.chance(count_terms(parent) >= regime_.most_terms ? K(RUIN1, 0.5) : K(RUIN, 0.1))) {
        parent = ruined(parent);
        offer(vary(parent, mate, random_.pick_by_weight(shape_variations())));
        return;
    }
    offer(vary(parent, mate, random_.pick_by_weight(variations_)));
}

/// The parent without some factors or terms that share a variable, for a shape to take their place.
Tree Island::ruined(const Tree& parent) {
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
            tree = normal_form(tree.replaced(node, Tree::monomial({is_factor ? 1.0 : 0.0})), domain);
            --cuts;
        }
    }
    Tree scaled = relax(tree, Freedom::outer_coefficients, domain);
    fit(scaled, refiner_.objective(), refiner_.screen(Noise::absolute), linear_solve);
    return normal_form(scaled, domain);
}

void Island::solve_directly(const Front& shared) {
    const std::uint64_t before = evaluations();
    const Tree& parent = random_.chance(0.4) ? shared.best().tree : select_parent().tree;
    const Tree child = solver_.propose(parent, random_.one_of({4, 7, 10, 14}));
    if (!child.empty()) {
        offer(normal_form(child, sampler_.domain(), Factoring::never), Freedom::coefficients);
    }
    solver_evaluations_ += 1 + evaluations() - before;
}

/// Looks for a shorter way to write a formula that already fits exactly.
void Island::simplify(const Candidate& exact) {
    refiner_.set_noise(exact.noise);
    regime_ = {.most_terms = exact.terms, .relaxes_inside = random_.chance(0.5), .careful = false, .plain = false};
    archive_.clear();
    if (exact.terms > 2 && solver_evaluations_ < K(DIRECT, 0.2) * evaluations()) {
        const std::uint64_t before = evaluations();
        offer(solver_.propose(exact.tree, exact.terms + 1));
        solver_evaluations_ += 1 + evaluations() - before;
        return;
    }
    archive_.offer(exact);
    std::vector<Exponents> groups;
    add_groups(exact.tree, groups);
    sampler_.set_groups(std::move(groups), 0.7);
    sampler_.set_bases({});
    if (random_.chance(0.3)) {
        offer(vary(ruined(exact.tree), exact.tree, random_.pick_by_weight(shape_variations())));
        return;
    }
    const Variation* variation = &random_.pick_by_weight(random_.chance(0.4) ? rewrites() : variations_);
    while (variation->many_starts && random_.chance(0.7)) {
        variation = &random_.pick_by_weight(variations_);
    }
    offer(variation->apply(Breeding(exact.tree, exact.tree, sampler_)));
}

const Candidate& Island::select_parent() {
    // The contest is among the best few that are no larger than a random size.
    const std::size_t most_terms = 1 + random_.below(regime_.most_terms);
    const auto entrants =
        static_cast<std::size_t>(random_.log_uniform(K(POOL0, 1.5), K(POOL1, 24)));
    const std::size_t cases = std::min(most_cases, refiner_.screen().rows);
    std::vector<const Candidate*> pool;
    std::vector<std::span<const float>> errors;
    for (const Archive::Member& member : archive_.members()) {
        if (member.kind.terms <= most_terms && pool.size() < entrants) {
            pool.push_back(&member.candidate);
            errors.emplace_back(member.candidate.errors.data(), cases);
        }
    }
    return pool.empty() ? archive_.members().front().candidate
                        : *pool[select_lexicase(errors, random_)];
}

Tree Island::vary(const Tree& parent, const Tree& mate, const Variation& variation) {
    const Breeding breeding(parent, mate, sampler_);
    if (!variation.many_starts) {
        return variation.apply(breeding);
    }
    Objective& objective = refiner_.objective();
    const Noise link =
        parent[0].op != Op::add && random_.chance(K(LOGS, 0.6)) ? Noise::relative : Noise::absolute;
    const Freedom freedom =
        random_.chance(K(TANGENT, 0)) ? Freedom::exponents : Freedom::outer_exponents;
    if (!lookahead_.set_parent(relax(parent, freedom, objective.domain(), refiner_.variables()),
                               objective, refiner_.screen(link))) {
        return {};
    }
    Tree best;
    double most = -1;
    for (int starts = random_.chance(K(FEW, 0.2)) ? 2 : K(STARTS, 24); starts > 0; --starts) {
        Tree child = variation.apply(breeding);
        if (child.empty()) {
            continue;
        }
        if (const double promise = lookahead_.promise(child, objective); promise > most) {
            most = promise;
            best = std::move(child);
        }
    }
    return best;
}

/// A seed has no numbers. Tries random ones, and keeps those that fit best once scaled.
Tree Island::with_best_start(const Tree& shape) {
    Objective& objective = refiner_.objective();
    const Tree loose = relax(shape, Freedom::coefficients, objective.domain());
    Tree best;
    double least = no_fit;
    for (int start = 0; start < starts_per_seed; ++start) {
        Tree trial = loose;
        for (std::size_t node = 0; node < trial.size(); ++node) {
            if (trial[node].op == Op::monomial) {
                const auto numbers = trial.parameters(node);
                numbers.front() = sampler_.coefficient(numbers.subspan(1));
            }
        }
        trial = relax(trial, Freedom::outer_coefficients, objective.domain());
        if (const double loss =
                fit(trial, objective, refiner_.screen(Noise::absolute), linear_solve);
            loss < least) {
            least = loss;
            best = std::move(trial);
        }
    }
    return best;
}

void Island::offer(const Tree& child) {
    if (child.empty()) {
        return;
    }
    const Tree normal = normal_form(child, sampler_.domain(), Factoring::never);
    if (count_terms(normal) > regime_.most_terms) {
        return;
    }
    Freedom freedom = Freedom::outer_exponents;
    if (regime_.relaxes_inside) {
        freedom = random_.chance(K(POWERS, 0.35)) ? Freedom::powers : Freedom::exponents;
    } else if (normal[0].op == Op::add && random_.chance(K(RIGID, 0.3))) {
        freedom = Freedom::coefficients;
    }
    offer(normal, freedom);
}

void Island::offer(const Tree& normal, Freedom freedom) {
    const Kind kind(normal);
    Fitted screened = refiner_.screen_child(normal, freedom, random_);
    if (screened.loss == no_fit) {
        return;
    }

    // Each free number lowers the loss a little by chance alone.
    const Sample screen = refiner_.screen();
    const auto rows = static_cast<double>(screen.rows);
    const double spare =
        std::max(rows - 0.7 * static_cast<double>(screened.tree.free_count()), 0.4 * rows);
    const double loss = screened.loss * rows / spare;
    if (loss > 1e4 * screen.target->exact_loss) {
        const auto fingerprint =
            static_cast<std::uint64_t>(std::llround(300 * std::log(screened.loss)));
        if (loss > archive_.bar(kind) ||
            !finished_.insert((fingerprint * 1000003 + kind.factors) * 31 + kind.terms).second) {
            return;
        }
    }
    if (auto candidate = refiner_.finish(std::move(screened), regime_.careful, regime_.plain)) {
        keep(std::move(*candidate));
    }
}

void Island::keep(Candidate candidate) {
    const double progress = 0.02 * static_cast<double>(refiner_.all_rows().rows);
    if (candidate.terms <= regime_.most_terms && candidate.length < length_at_last_progress_ - progress) {
        length_at_last_progress_ = candidate.length;
        idle_children_ = 0;
    }
    discoveries_.offer(candidate);
    if (candidate.terms <= regime_.most_terms + 1) {
 archive_.offer(std::move(candidate));
}
}

}  // namespace symcore

#include "evolve/island.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "evolve/knob.hpp"
#include "evolve/lexicase.hpp"
#include "expression/normal_form.hpp"
#include "fit/linear_models.hpp"
#include "fit/power_law.hpp"

namespace symcore {
namespace {

// Most populations stay small. Otherwise a bloated approximation crowds the law out.
constexpr std::array<std::size_t, 16> term_limits{2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6, 6, 8, 11};

constexpr std::size_t random_founders = 2;

}  // namespace

Island::Island(const Problem& problem, const Rules& rules, std::uint64_t seed, std::size_t number)
    : rules_(&rules),
      number_(number),
      random_(seed, number + 1),
      sampler_(problem.domain(), rules.functions(), random_),
      refiner_(problem, rules),
      breeder_(refiner_, sampler_, rules),
      sum_solver_(refiner_, sampler_, rules),
      product_solver_(refiner_, sampler_, rules) {}

void Island::run(std::uint64_t evaluations, const Front& shared, Cancellation& cancellation) {
    shared_ = &shared;
    while (this->evaluations() < evaluations && !cancellation.requested()) {
        refiner_.objective().charge(rows_per_evaluation);  // even a child that is stillborn
        if (shared.best().exact && (number_ % 2 == 0 || shared.best().terms < 4)) {
            const bool improved =
                !discoveries_.empty() && discoveries_.best().length < shared.best().length;
            simplify(Candidate(improved ? discoveries_.best() : shared.best()));
        } else if (!discoveries_.empty() && discoveries_.best().exact && !shared.best().exact) {
            return;
        } else if (!founders_.empty()) {
            settle(founders_.front());
            founders_.pop_front();
        } else if (archive_.empty() || idle_children_ > K(PATIENCE, 40) * regime_.most_terms) {
            restart();
        } else if (regime_.careful && random_.chance(K(WIDEN, 0.02))) {
            widen();
        } else if (is_solvers_turn()) {
            solve(random_.chance(0.4) ? shared.best().tree : select_parent().tree, random_.one_of<std::size_t>({4, 7, 10, 14}));
        } else {
            breed();
        }
    }
}

void Island::found(const std::vector<Tree>& seeds, std::size_t size, const Front& shared) {
    shared_ = &shared;
    restart();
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

void Island::restart() {
    const Candidate& champion = shared_->best();
    if (lives_ == 0) {
        refiner_.set_noise(number_ % 2 == 0 ? Noise::relative : Noise::absolute);
    } else {
        refiner_.set_noise(random_.chance(K(LEADER, 0.6)) ? champion.noise : random_.pick(noise_models));
    }
    regime_.most_terms =
        lives_ == 0 ? term_limits[number_ * 5 % term_limits.size()] : random_.pick(term_limits);
    regime_.relaxes_inside = random_.chance(K(INSIDE, 0.45));
    regime_.plain = !regime_.relaxes_inside && random_.chance(K(PLAIN, 0.6));
    regime_.group_reuse = random_.chance(K(FOCUS, 0.4)) ? 0.85 : 0.3;
    regime_.careful = lives_ > 0 && champion.loss > K(NOISY, 1e-6) && random_.chance(K(CAREFUL, 0.5));
    refiner_.set_screen_rows(regime_.careful ? K(CROWS, 256) : rows_per_evaluation);
    ++lives_;
    archive_.clear();
    tried_.clear();
    founders_.clear();
    idle_children_ = 0;
    length_at_last_progress_ = no_fit;
    refiner_.choose_variables(random_);

    if (rules_->uses(Part::relaxation)) {
        founders_.push_back({power_law(refiner_.objective().problem(), refiner_.variables())});
    }
    founders_.push_back({Tree::monomial({refiner_.objective().problem().y()[0], true})});
    for (std::size_t k = 0; k < random_founders; ++k) {
        founders_.push_back({sampler_.tree(1 + k)});
    }
    if (regime_.careful && refiner_.noise() == Noise::absolute && champion.loss > 1e-3 && random_.chance(0.3)) {
        try_linear_models();
    }
    if (random_.chance(K(MIGRATE, 0.3))) {
        const Candidate* migrant = nullptr;
        for (const auto& [size, candidate] : shared_->by_size()) {
            if (candidate.terms <= regime_.most_terms + 1 &&
                (migrant == nullptr || candidate.length < migrant->length)) {
                migrant = &candidate;
            }
        }
        if (auto settled = migrant != nullptr ? refiner_.assess(migrant->tree, from_nearby) : std::nullopt) {
            keep(std::move(*settled));
        }
    }
}

void Island::try_linear_models() {
    std::vector<std::size_t> variables = random_.permutation(sampler_.domain().size());
    variables.resize(std::min(variables.size(), most_unknowns - 1));
    for (const Tree& model : linear_models(refiner_.objective(), variables, term_limits.back())) {
        if (auto candidate = refiner_.assess(normal_form(model, sampler_.domain(), Factoring::never), linear_solve)) {
            keep(std::move(*candidate));
        }
    }
}

void Island::settle(const Founder& founder) {
    offer(founder.is_seed ? breeder_.with_best_start(founder.tree) : founder.tree);
    idle_children_ = 0;
}

void Island::breed() {
    ++idle_children_;
    const Tree& parent = select_parent().tree;
    const Tree& mate = random_.pick(archive_.members()).candidate.tree;
    breeder_.learn_from(parent, random_.chance(0.7) ? shared_->best().tree : mate, regime_.group_reuse);
    const std::size_t terms = count_terms(parent);
    const bool rebuilds = terms > 1 && random_.chance(terms >= regime_.most_terms ? K(RUIN1, 0.5) : K(RUIN, 0.1));
    offer(rebuilds ? breeder_.rebuild(parent) : breeder_.vary(parent, mate));
}

/// Stepwise regression on all rows, which finds the many weak effects of a real table.
void Island::widen() {
    const Candidate& parent = random_.chance(0.5) ? shared_->best_up_to(1 + random_.below(shared_->best().size + 1)) : select_parent();
    const Domain& domain = sampler_.domain();
    refiner_.choose_variables(random_);
    const bool by_terms = random_.chance(0.7);
    const Tree child = normal_form(by_terms ? breeder_.widen(parent.tree) : parent.tree, domain, Factoring::never);
    const Freedom freedom = by_terms || !rules_->uses(Part::relaxation) ? Freedom::coefficients : Freedom::outer_exponents;
    Tree relaxed = relax(child, freedom, domain, refiner_.variables());
    if (std::optional<Candidate> candidate = refiner_.finish_carefully(std::move(relaxed), false)) {
        keep(std::move(*candidate));
    }
}

bool Island::is_solvers_turn() const {
    return static_cast<double>(solver_evaluations_) < K(DIRECT, 0.4) * static_cast<double>(evaluations()) &&
           (rules_->uses(Part::sums) || rules_->uses(Part::products));
}

void Island::solve(const Tree& parent, std::size_t most_terms) {
    const std::uint64_t before = evaluations();
 breeder_.learn_from(parent, shared_->best().tree, regime_.group_reuse);
    Tree child;
    if (rules_->uses(Part::products) && (!rules_->uses(Part::sums) || random_.chance(K(PRODUCTS, 0.2)))) {
        child = product_solver_.propose(parent, 1 + random_.below(4));
        TRACE("P %s\n", SHOW(child));//DEBUG
    } else {
        child = sum_solver_.propose(parent, most_terms);
        TRACE("D %s\n", SHOW(child));//DEBUG
    }
    if (!child.empty()) {
        offer(normal_form(child, sampler_.domain(), Factoring::never), Freedom::coefficients);
    }
    solver_evaluations_ += 1 + evaluations() - before;
}

/// Looks for a shorter way to write a formula that already fits exactly.
void Island::simplify(const Candidate& exact) {
    refiner_.set_noise(exact.noise);
    regime_ = {.most_terms = exact.terms, .relaxes_inside = random_.chance(0.5), .group_reuse = 0.7};
    archive_.clear();
    archive_.offer(exact);
    if (exact.terms > 2 && is_solvers_turn()) {
        solve(exact.tree, exact.terms + 1);
        return;
    }
    breeder_.learn_from(exact.tree, exact.tree, regime_.group_reuse);
    offer(random_.chance(0.3) ? breeder_.rebuild(exact.tree) : breeder_.rewrite(exact.tree));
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
    if (pool.empty()) {
        return archive_.members().front().candidate;
    }
    return *pool[rules_->uses(Part::lexicase) ? select_lexicase(errors, random_) : random_.below(pool.size())];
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
    offer(normal, rules_->uses(Part::relaxation) ? freedom : Freedom::coefficients);
}

/// Each stage costs more than the last, and most children do not earn the next.
void Island::offer(const Tree& normal, Freedom freedom) {
    const Kind kind(normal);
    const double bar = archive_.bar(kind) * (regime_.careful ? K(LENIENT, 1.02) : 1);
    const Fitted screened = refiner_.screen_child(normal, freedom, bar, random_);
    TRACE("C %lu f%d n%d %s  => %.2g %s\n", evaluations(), int(freedom), int(refiner_.noise()), SHOW(normal), screened.loss, SHOW(screened.tree));//DEBUG
    if (screened.loss == no_fit) {
        return;
    }
    if (const double loss = refiner_.expected_loss(screened); loss > 1e4 * refiner_.screen().target->exact_loss) {
        if (loss > bar || !tried_.insert(fingerprint(screened)).second) {
            return;
        }
    }

    std::optional<Candidate> candidate = refiner_.draft(screened, regime_.plain);
    if (!candidate) {
        return;
    }
    const auto rows = static_cast<double>(refiner_.all_rows().rows);
    const std::size_t size = candidate->size - candidate->size / 4;  // once its numbers are exact
    const double rival = std::min(shared_->shortest_up_to(size), discoveries_.shortest_up_to(size));
    if (candidate->length < rival + K(MARGIN, 0.15) * rows + 10) {
        // Near the noise, only all the rows can tell a weak effect from none.
        const bool careful = regime_.careful && std::abs(candidate->length - shared_->best().length) < K(NEAR, 0.3) * rows;
        candidate = careful ? refiner_.finish_carefully(screened.tree, regime_.plain)
                            : refiner_.finish(std::move(candidate->tree));
    }
    if (candidate && !candidate->is_draft && candidate->length < std::min(shared_->shortest_up_to(candidate->size), discoveries_.shortest_up_to(candidate->size)) - 1) {
        try_other_noise(*candidate);
    }
    if (candidate) {
        keep(std::move(*candidate));
    }
}

/// The noise model that found a formula need not be the one that suits it best.
void Island::try_other_noise(const Candidate& candidate) {
    if (candidate.exact || (candidate.noise == shared_->best().noise && candidate.length > shared_->best().length)) {
        return;
    }
    refiner_.set_noise(candidate.noise == Noise::absolute ? Noise::relative : Noise::absolute);
    if (const std::optional<Candidate> other = refiner_.finish(candidate.tree)) {
        discoveries_.offer(*other);
    }
    refiner_.set_noise(candidate.noise);
}

void Island::keep(Candidate candidate) {
    TRACE("K %lu %d %.2g %s\n", evaluations(), candidate.is_draft, candidate.loss, SHOW(candidate.tree));//DEBUG
    const double progress = 0.02 * static_cast<double>(refiner_.all_rows().rows);
    if (candidate.terms <= regime_.most_terms && candidate.length < length_at_last_progress_ - progress) {
        length_at_last_progress_ = candidate.length;
        idle_children_ = 0;
    }
    if (!candidate.is_draft) {
        discoveries_.offer(candidate);
    }
    if (candidate.terms <= regime_.most_terms + 1) {
        archive_.offer(std::move(candidate));
    }
}

}  // namespace symcore

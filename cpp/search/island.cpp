#include "search/island.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formula/normal_form.hpp"
#include "infer/linear_models.hpp"
#include "propose/lexicase.hpp"
#include "propose/power_law.hpp"

namespace symcore {
namespace {

constexpr std::size_t random_founders = 2;
constexpr std::size_t patience = 40;     // children without progress, for each term allowed
constexpr double least_progress = 0.02;  // nats for each row
constexpr std::size_t most_linear_terms = 11;
constexpr double fewest_entrants = 1.5;  // in a contest for a parent
constexpr double most_entrants = 24;

// Shares of the work, or of the turns.
constexpr double solver_share = 0.5;
constexpr double product_share = 0.45;
constexpr double widening_share = 0.02;

constexpr double rebuilding_share = 0.1;
constexpr double full_rebuilding_share = 0.5;  // for a parent that has no room to grow

// Estimates from the screening rows are allowed to be this far out.
constexpr double careful_leeway = 1.02;  // a ratio of losses

constexpr double seed_leeway = 1.15;       // against the best seed
constexpr double champion_leeway = 1.5;    // of a seed, against the best formula
constexpr double draft_leeway = 0.15;      // nats for each row
constexpr double least_draft_leeway = 10;  // nats

}  // namespace

Island::Island(const Problem& problem, const Rules& rules, std::uint64_t seed, std::size_t number)
    : rules_(&rules),
      number_(number),
      random_(seed, number + 1),
      sampler_(problem.domain(), rules.functions(), random_),
      refiner_(problem, rules),
      breeder_(refiner_, sampler_, rules),
      sum_solver_(refiner_, sampler_, rules),
      product_solver_(refiner_, sampler_, rules),
      owes_linear_models_(number % 4 == 1 && rules.uses(Part::regression)),
      // One island of each noise model.
      owes_scan_((number % 8 == 0 || number % 8 == 5) && rules.uses(Part::products)) {}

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
            settle_next();
        } else if (owes_scan_ && regime_.most_terms > 0) {
            try_principal_group();
        } else if (owes_linear_models_ && regime_.most_terms > 0 &&
                   regime_.noise == Noise::absolute) {
            try_linear_models();
        } else if (archive_.empty() || idle_children_ > patience * regime_.most_terms) {
            restart(regime_.most_terms == 0 ? Regime::first(number_, random_)
                                            : Regime::draw(shared.best(), random_));
        } else if (regime_.careful && rules_->uses(Part::regression) &&
                   random_.chance(widening_share)) {
            widen();
        } else if (is_solvers_turn()) {
            const auto most_terms = random_.one_of<std::size_t>({4, 7, 10, 14});
            solve(random_.chance(0.4) ? shared.best().tree : select_parent().tree, most_terms);
        } else {
            breed();
        }
    }
}

void Island::found(const std::vector<Tree>& seeds, std::size_t size, const Front& shared) {
    shared_ = &shared;
    restart(Regime::seeded(shared.best(), random_));
    founders_.clear();
    least_seed_loss_ = no_fit;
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

void Island::restart(const Regime& regime) {
    set_regime(regime);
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
    if (regime_.takes_migrant) {
        take_migrant();
    }
}

/// The archive goes, since its losses are those of the old regime's rows and noise.
void Island::set_regime(const Regime& regime) {
    regime_ = regime;
    refiner_.set_noise(regime.noise);
    refiner_.set_strict(number_ / 2 % 2 == 0);  // the others may pass through wrong shapes
    refiner_.set_screen_rows(regime.careful ? Block<double>::rows : rows_per_evaluation);
    archive_.clear();
}

void Island::take_migrant() {
    const Candidate* migrant = nullptr;
    for (const auto& [size, candidate] : shared_->by_size()) {
        if (candidate.terms <= regime_.most_terms + 1 &&
            (migrant == nullptr || candidate.length < migrant->length)) {
            migrant = &candidate;
        }
    }
    if (migrant != nullptr) {
        keep(refiner_.assess(migrant->tree, from_nearby));
    }
}

void Island::try_linear_models() {
    owes_linear_models_ = false;
    std::vector<std::size_t> variables = random_.permutation(sampler_.domain().size());
    variables.resize(std::min(variables.size(), most_unknowns - 1));
    for (const Tree& model : linear_models(refiner_.objective(), variables, most_linear_terms)) {
        keep(
            refiner_.assess(normal_form(model, sampler_.domain(), Factoring::never), linear_solve));
    }
}

void Island::try_principal_group() {
    owes_scan_ = false;
    for (const Tree& law : product_solver_.scan_principal_group()) {
        if (discoveries_.empty() || !discoveries_.best().exact) {
            const Tree normal = normal_form(law, sampler_.domain(), Factoring::never);
            consider(refiner_.screen_child(normal, Freedom::coefficients, no_fit, random_), no_fit);
        }
    }
}

void Island::settle_next() {
    const Founder founder = std::move(founders_.front());
    founders_.pop_front();
    idle_children_ = 0;
    if (!founder.is_seed) {
        offer(founder.tree);
        return;
    }
    try_seed(founder.tree);
    // The population grows little beyond its best seed, lest an approximation crowd it out.
    if ((founders_.empty() || !founders_.front().is_seed) && !archive_.empty()) {
        regime_.most_terms = archive_.members().front().candidate.terms + random_.below(2);
    }
}

/// A seed is finished as it stands. On a few rows, snapping would take its weaker parts for noise.
void Island::try_seed(const Tree& shape) {
    const Domain& domain = sampler_.domain();
    const Tree start = breeder_.with_best_start(shape);
    const Fitted fitted = refiner_.screen_child(start, Freedom::coefficients, no_fit, random_);
    if (fitted.loss == no_fit) {
        return;
    }
    least_seed_loss_ = std::min(least_seed_loss_, fitted.loss);
    if (fitted.loss <= seed_leeway * least_seed_loss_ &&
        fitted.loss <= champion_leeway * shared_->best().loss) {
        std::optional<Candidate> finished = refiner_.finish(normal_form(fitted.tree, domain));
        if (!finished) {  // the fit has left its domain on some other row
            finished =
                refiner_.finish(normal_form(relax(start, Freedom::coefficients, domain), domain));
        }
        keep_finished(std::move(finished));
    } else {
        consider(fitted, archive_.bar(Kind(fitted.tree)));
    }
    if (rules_->uses(Part::relaxation)) {
        offer(normal_form(fitted.tree, domain, Factoring::always), Freedom::outer_exponents);
    }
}

void Island::breed() {
    ++idle_children_;
    const Tree& parent = select_parent().tree;
    const Tree& mate = random_.pick(archive_.members()).candidate.tree;
    breeder_.learn_from(parent, random_.chance(0.7) ? shared_->best().tree : mate,
                        regime_.group_reuse);
    const std::size_t terms = count_terms(parent);
    const bool rebuilds =
        terms > 1 &&
        random_.chance(terms >= regime_.most_terms ? full_rebuilding_share : rebuilding_share);
    offer(rebuilds ? breeder_.rebuild(parent) : breeder_.vary(parent, mate));
}

/// Stepwise regression on all rows, which finds the many weak effects of a real table.
void Island::widen() {
    const Candidate& parent = random_.chance(0.5)
                                  ? shared_->best_up_to(1 + random_.below(shared_->best().size + 1))
                                  : select_parent();
    const Domain& domain = sampler_.domain();
    refiner_.choose_variables(random_);
    const bool by_terms = random_.chance(0.7);
    const Tree child =
        normal_form(by_terms ? breeder_.widen(parent.tree) : parent.tree, domain, Factoring::never);
    const Freedom freedom = by_terms || !rules_->uses(Part::relaxation) ? Freedom::coefficients
                                                                        : Freedom::outer_exponents;
    keep(refiner_.finish_carefully(relax(child, freedom, domain, refiner_.variables()), false));
}

bool Island::is_solvers_turn() const {
    return static_cast<double>(solver_evaluations_) <
               solver_share * static_cast<double>(evaluations()) &&
           (rules_->uses(Part::sums) || rules_->uses(Part::products));
}

void Island::solve(const Tree& parent, std::size_t most_terms) {
    const std::uint64_t before = evaluations();
    breeder_.learn_from(parent, shared_->best().tree, regime_.group_reuse);
    Tree child;
    if (rules_->uses(Part::products) &&
        (!rules_->uses(Part::sums) || random_.chance(product_share))) {
        child = product_solver_.propose(parent, 1 + random_.below(4));
    } else {
        child = sum_solver_.propose(parent, most_terms);
    }
    if (!child.empty()) {
        offer(normal_form(child, sampler_.domain(), Factoring::never), Freedom::coefficients);
    }
    solver_evaluations_ += 1 + evaluations() - before;
}

/// Looks for a shorter way to write a formula that already fits exactly.
void Island::simplify(const Candidate& exact) {
    set_regime(Regime::simplifying(exact, random_));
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
        static_cast<std::size_t>(random_.log_uniform(fewest_entrants, most_entrants));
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
    return *pool[rules_->uses(Part::lexicase) ? select_lexicase(errors, random_)
                                              : random_.below(pool.size())];
}

void Island::offer(const Tree& child) {
    if (child.empty()) {
        return;
    }
    const Tree normal = normal_form(child, sampler_.domain(), Factoring::never);
    if (count_terms(normal) > regime_.most_terms) {
        return;
    }
    const Freedom freedom = regime_.draw_freedom(normal[0].op == Op::add, random_);
    offer(normal, rules_->uses(Part::relaxation) ? freedom : Freedom::coefficients);
}

/// Each stage costs more than the last, and most children do not earn the next.
void Island::offer(const Tree& normal, Freedom freedom) {
    const Kind kind(normal);
    const double bar = archive_.bar(kind) * (regime_.careful ? careful_leeway : 1);
    consider(refiner_.screen_child(normal, freedom, bar, random_), bar);
}

void Island::consider(const Fitted& screened, double bar) {
    if (screened.loss == no_fit) {
        return;
    }
    const double loss = refiner_.expected_loss(screened);
    const bool is_nearly_exact = loss <= 1e4 * refiner_.screen().target->exact_loss;
    if (!is_nearly_exact && (loss > bar || !tried_.insert(fingerprint(screened)).second)) {
        return;
    }

    std::optional<Candidate> draft = refiner_.draft(screened, regime_.plain);
    if (!draft) {
        return;
    }
    const double leeway = draft_leeway * static_cast<double>(refiner_.all_rows().rows);
    const std::size_t size = draft->size - draft->size / 4;  // once its numbers are exact
    if (draft->length >= shortest_up_to(size) + leeway + least_draft_leeway) {
        keep(std::move(draft));
        return;
    }
    // Near the noise, only all the rows can tell a weak effect from none.
    const bool careful =
        regime_.careful && std::abs(draft->length - shared_->best().length) < 2 * leeway;
    std::optional<Candidate> finished =
        careful ? refiner_.finish_carefully(screened.tree, regime_.plain)
                : refiner_.finish(std::move(draft->tree));
    keep_finished(std::move(finished));
}

void Island::keep_finished(std::optional<Candidate> finished) {
    if (finished && finished->length < shortest_up_to(finished->size) - 1) {
        try_other_noise(*finished);
    }
    keep(std::move(finished));
}

double Island::shortest_up_to(std::size_t size) const {
    return std::min(shared_->shortest_up_to(size), discoveries_.shortest_up_to(size));
}

/// The noise model that found a formula need not be the one that suits it best.
void Island::try_other_noise(const Candidate& candidate) {
    if (candidate.exact ||
        (candidate.noise == shared_->best().noise && candidate.length > shared_->best().length)) {
        return;
    }
    refiner_.set_noise(candidate.noise == Noise::absolute ? Noise::relative : Noise::absolute);
    if (const std::optional<Candidate> other = refiner_.finish(candidate.tree)) {
        discoveries_.offer(*other);
    }
    refiner_.set_noise(candidate.noise);
}

void Island::keep(std::optional<Candidate> candidate) {
    if (!candidate) {
        return;
    }
    const double progress = least_progress * static_cast<double>(refiner_.all_rows().rows);
    if (candidate->terms <= regime_.most_terms &&
        candidate->length < length_at_last_progress_ - progress) {
        length_at_last_progress_ = candidate->length;
        idle_children_ = 0;
    }
    if (!candidate->is_draft) {
        discoveries_.offer(*candidate);
    }
    if (candidate->terms <= regime_.most_terms + 1) {
        archive_.offer(std::move(*candidate));
    }
}

}  // namespace symcore

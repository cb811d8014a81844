#include "propose/population.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formula/normal_form.hpp"
#include "propose/lexicase.hpp"

namespace symcore {
namespace {

constexpr std::size_t patience = 40;     // children without progress, for each term allowed
constexpr double least_progress = 0.02;  // nats for each row
constexpr double most_gain = 0.5;        // likewise, that counts to one child's credit
constexpr double fewest_entrants = 1.5;  // in a contest for a parent
constexpr double most_entrants = 24;

// Estimates from the screening rows are allowed to be this far out.
constexpr double careful_leeway = 1.02;    // a ratio of losses
constexpr double draft_leeway = 0.15;      // nats for each row
constexpr double least_draft_leeway = 10;  // nats

}  // namespace

Population::Population(const Problem& problem, const Rules& allowed, std::uint64_t seed,
                       std::size_t number)
    : rules(allowed),
      island(number),
      random(seed, number + 1),
      sampler(problem.domain(), allowed.functions(), random),
      refiner(problem, allowed),
      breeder(refiner, sampler) {
    refiner.set_strict(number / 2 % 2 == 0);  // the others may pass through wrong shapes
}

void Population::start_afresh(const Regime& next) {
    regime = next;
    refiner.set_noise(regime.noise);
    refiner.set_screen_rows(regime.careful ? Block<double>::rows : rows_per_evaluation);
    archive.clear();
    if (!regime.simplifies) {
        tried_.clear();
        idle_children = 0;
        length_at_last_progress_ = no_fit;
    }
}

bool Population::is_spent() const {
    return archive.empty() || idle_children > patience * regime.most_terms;
}

void Population::learn_from(const Tree& parent, const Tree* other) {
    breeder.learn_from(parent, other == nullptr ? shared->best().tree : *other, regime.group_reuse);
}

const Candidate& Population::select_parent() {
    // The contest is among the best few that are no larger than a random size.
    const std::size_t most_terms = 1 + random.below(regime.most_terms);
    const auto entrants =
        static_cast<std::size_t>(random.log_uniform(fewest_entrants, most_entrants));
    const std::size_t cases = std::min(most_cases, refiner.screen().rows);
    std::vector<const Candidate*> pool;
    std::vector<std::span<const float>> errors;
    for (const Archive::Member& member : archive.members()) {
        if (member.kind.terms <= most_terms && pool.size() < entrants) {
            pool.push_back(&member.candidate);
            errors.emplace_back(member.candidate.errors.data(), cases);
        }
    }
    if (pool.empty()) {
        return archive.members().front().candidate;
    }
    return *pool[rules.uses(Part::lexicase) ? select_lexicase(errors, random)
                                            : random.below(pool.size())];
}

void Population::offer(const Tree& child) {
    if (child.empty()) {
        return;
    }
    const Tree normal = normal_form(child, sampler.domain(), Factoring::never);
    if (count_terms(normal) > regime.most_terms) {
        return;
    }
    const Freedom freedom = regime.draw_freedom(normal[0].op == Op::add, random);
    offer(normal, rules.uses(Part::relaxation) ? freedom : Freedom::coefficients);
}

void Population::offer(const Tree& normal, Freedom freedom) {
    const Kind kind(normal);
    const double bar = archive.bar(kind) * (regime.careful ? careful_leeway : 1);
    consider(refiner.screen_child(normal, freedom, bar, random), bar);
}

void Population::consider(const Fitted& screened, double bar) {
    if (screened.loss == no_fit) {
        return;
    }
    const double loss = refiner.expected_loss(screened);
    const bool is_nearly_exact = loss <= 1e4 * refiner.screen().target->exact_loss;
    if (!is_nearly_exact && (loss > bar || !tried_.insert(fingerprint(screened)).second)) {
        return;
    }

    std::optional<Candidate> draft = refiner.draft(screened, regime.plain);
    if (!draft) {
        return;
    }
    const double leeway = draft_leeway * static_cast<double>(refiner.all_rows().rows);
    const std::size_t size = draft->size - draft->size / 4;  // once its numbers are exact
    if (draft->length >= shortest_up_to(size) + leeway + least_draft_leeway) {
        keep(std::move(draft));
        return;
    }
    // Near the noise, only all the rows can tell a weak effect from none.
    const bool careful =
        regime.careful && std::abs(draft->length - shared->best().length) < 2 * leeway;
    std::optional<Candidate> finished = careful
                                            ? refiner.finish_carefully(screened.tree, regime.plain)
                                            : refiner.finish(std::move(draft->tree));
    keep_finished(std::move(finished));
}

void Population::keep_finished(std::optional<Candidate> finished) {
    if (finished && finished->length < shortest_up_to(finished->size) - 1) {
        try_other_noise(*finished);
    }
    keep(std::move(finished));
}

double Population::shortest_up_to(std::size_t size) const {
    return std::min(shared->shortest_up_to(size), discoveries.shortest_up_to(size));
}

/// The noise model that found a formula need not be the one that suits it best.
void Population::try_other_noise(const Candidate& candidate) {
    if (candidate.exact ||
        (candidate.noise == shared->best().noise && candidate.length > shared->best().length)) {
        return;
    }
    refiner.set_noise(candidate.noise == Noise::absolute ? Noise::relative : Noise::absolute);
    if (const std::optional<Candidate> other = refiner.finish(candidate.tree)) {
        discoveries.offer(*other);
    }
    refiner.set_noise(candidate.noise);
}

void Population::keep(std::optional<Candidate> candidate) {
    if (!candidate) {
        return;
    }
    const double progress = least_progress * static_cast<double>(refiner.all_rows().rows);
    if (candidate->terms <= regime.most_terms &&
        candidate->length < length_at_last_progress_ - progress) {
        gain_ += std::min(
            least_progress * (length_at_last_progress_ - candidate->length) / progress, most_gain);
        length_at_last_progress_ = candidate->length;
        idle_children = 0;
    }
    if (!candidate->is_draft) {
        discoveries.offer(*candidate);
    }
    if (candidate->terms <= regime.most_terms + 1) {
        archive.offer(std::move(*candidate));
    }
}

}  // namespace symcore

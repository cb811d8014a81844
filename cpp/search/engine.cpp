#include "search/engine.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "formula/normal_form.hpp"
#include "model/row_sample.hpp"

namespace symcore {
namespace {

// Epochs start short, so that an easy law ends the search at once, and grow with the work so far.
// In a long search they grow further, so that distant workers seldom wait for each other.
constexpr std::uint64_t first_epoch = 64;  // evaluations on each island
constexpr std::uint64_t simplifying_epoch = 256;
constexpr std::uint64_t usual_epoch = 4096;
constexpr std::uint64_t longest_epoch = 32768;

// A short search does better on a few islands, and colonies need an oracle. So they wake in turn.
constexpr double waking_evaluations = 7500;  // for each island, by when all are awake
constexpr double first_islands_share = 0.5;
constexpr double first_colonies_share = 0.25;

constexpr Effort in_few_steps{3, 1e-9, 1e-4};

constexpr double least_shortening = 0.1;                 // nats
constexpr std::uint64_t simplifying_evaluations = 3000;  // times the cube of the extra terms

std::uint64_t epoch_length(std::uint64_t so_far) {
    return std::max(std::clamp(so_far / 4, first_epoch, usual_epoch),
                    std::min(so_far / 12, longest_epoch));
}

}  // namespace

Engine::Engine(Stage stage, Rules rules, OwnOperators own)
    : stage_(std::move(stage)),
      rules_(std::move(rules)),
      rows_(first_rows(std::min(stage_.view.y.size(), most_search_rows))),
      examiner_(stage_.view.knowledge, stage_.view.inputs.view(), rows_),
      problem_(stage_.view, rows_.size(),
               describe_columns(stage_.view.inputs.view(), first_rows(stage_.view.y.size())), own,
               &examiner_),
      archipelago_(problem_, rules_, stage_.islands, stage_.seed),
      evaluations_(stage_.islands, 0),
      quotas_(stage_.islands, 0),
      front_(front_of_mean(problem_, rules_)) {}

Orders Engine::plan_epoch(std::uint64_t most_evaluations) {
    const double age = static_cast<double>(stage_.age + evaluations()) /
                       (waking_evaluations * static_cast<double>(quotas_.size()));
    const std::size_t islands = archipelago_.islands();
    std::vector<std::size_t> awake;
    for (std::size_t number = 0; number < quotas_.size(); ++number) {
        const bool is_due =
            number < islands
                ? static_cast<double>(number) <
                      std::max(2 * age, first_islands_share) * static_cast<double>(islands)
                : age >= first_colonies_share &&
                      static_cast<double>(number - islands) <
                          age * static_cast<double>(archipelago_.colonies());
        if (is_due || quotas_[number] > 0 ||
            std::ranges::count(foundings_, number, &Founding::island) > 0) {
            awake.push_back(number);
        }
    }
    const std::uint64_t share = std::clamp<std::uint64_t>(
        most_evaluations / awake.size(), 1,
        front_.best().exact ? simplifying_epoch
                            : epoch_length(stage_.age / awake.size() + quotas_.front()));
    for (const std::size_t number : awake) {
        quotas_[number] += share;
    }
    return {front_, std::exchange(foundings_, {}), share, quotas_};
}

void Engine::conclude_epoch(std::vector<Report> reports) {
    std::ranges::sort(reports, {}, &Report::island);
    for (const Report& report : reports) {
        evaluations_.at(report.island) = report.evaluations;
        front_.merge(report.discoveries);
    }

    if (front_.best().length < length_at_last_shortening_ - least_shortening) {
        length_at_last_shortening_ = front_.best().length;
        last_shortening_ = evaluations();
    }
}

void Engine::seed(const std::vector<Tree>& seeds, std::size_t size, double share) {
    const auto each =
        std::min(size, static_cast<std::size_t>(std::ceil(share * static_cast<double>(size))));
    if (each == 0) {
        return;
    }
    const std::size_t islands = archipelago_.islands();
    const std::size_t populations = std::min((seeds.size() + each - 1) / each, islands);
    for (std::size_t population = 0; population < populations; ++population) {
        std::vector<Tree> dealt;
        for (std::size_t k = population; k < seeds.size() && dealt.size() < each;
             k += populations) {
            dealt.push_back(seeds[k]);
        }
        foundings_.push_back({next_seeded_++ % islands, size, std::move(dealt)});
    }
}

const Problem& Engine::final_problem() const {
    if (!larger_ && stage_.view.y.size() > problem_.rows()) {
        larger_.emplace(stage_.view, stage_.view.y.size(), problem_.domain(), problem_.own(),
                        &examiner_);
    }
    return larger_ ? *larger_ : problem_;
}

void Engine::take(const std::vector<Tree>& formulas, std::size_t threads) {
    std::vector<Front> offers(formulas.size());
    parallel_for(formulas.size(), threads, [&](std::size_t k, std::size_t /*worker*/) {
        Refiner refiner(problem_, rules_);
        const Tree normal = normal_form(formulas[k], problem_.domain());
        for (const Noise noise : noise_models) {
            if (problem_.noise().value_or(noise) != noise) {
                continue;
            }
            refiner.set_noise(noise);
            for (const auto& found :
                 {refiner.assess(normal, from_nearby), refiner.polish(normal)}) {
                if (found) {
                    offers[k].offer(*found);
                }
            }
        }
    });
    for (const Front& offer : offers) {
        front_.merge(offer);
    }
}

Front Engine::polished_front(std::size_t threads, Cancellation& cancellation) const {
    const Problem& last = final_problem();
    std::vector<const Candidate*> contenders;
    for (const auto& [size, candidate] : front_.by_size()) {
        if (candidate.length <= front_.shortest_up_to(size) ||
            (size > front_.best().size && !front_.best().exact)) {
            contenders.push_back(&candidate);
        }
    }
    for (const Candidate& leader : front_.leaders()) {
        const auto is_same = [&](const Candidate* other) { return other->tree == leader.tree; };
        if (!front_.best().exact && std::ranges::none_of(contenders, is_same)) {
            contenders.push_back(&leader);
        }
    }
    std::erase_if(contenders, [](const Candidate* contender) { return contender->is_barred; });
    std::ranges::stable_sort(contenders, {}, &Candidate::length);  // in case time runs out
    std::vector<std::optional<Candidate>> polished(contenders.size());
    parallel_for(contenders.size(), threads, [&](std::size_t k, std::size_t /*worker*/) {
        const Candidate& contender = *contenders[k];
        const double lag = contender.length - front_.best().length;
        // What a much worse formula leaves is not noise. Least squares then suits its listed loss.
        const Noise noise =
            lag > static_cast<double>(problem_.rows()) ? Noise::absolute : contender.noise;
        Refiner refiner(last, rules_);
        refiner.set_noise(noise);
        if (cancellation.requested()) {
            if (k == 0 || &last == &problem_) {
                polished[k] = refiner.assess(contender.tree, linear_solve);
            }
        } else if (&last == &problem_ || lag <= farthest_behind) {
            polished[k] = refiner.polish(contender.tree);
        } else {  // it has not earned the larger sample's snapping
            Refiner first(problem_, rules_);
            first.set_noise(noise);
            if (std::optional<Candidate> rough = first.polish(contender.tree)) {
                polished[k] = refiner.assess(std::move(rough->tree), in_few_steps);
            }
        }
    });
    Front front;
    for (const std::optional<Candidate>& candidate : polished) {
        if (candidate) {
            front.offer(*candidate);
        }
    }
    for (const Candidate& misshapen : front_.worth_bending()) {
        front.offer(misshapen);
    }
    return front;
}

bool Engine::is_solved() const {
    if (!front_.best().exact) {
        return false;
    }
    // A long formula may be a short one in disguise. One that only just passes for exact, with
    // several fitted numbers, may be no more than a series.
    const Candidate& best = front_.best();
    const std::uint64_t extra_terms = std::min<std::size_t>(best.terms - 1, 8);
    const bool is_suspect =
        best.tree.free_count() > 1 && best.loss > 1e-4 * problem_.target(best.noise).exact_loss;
    return evaluations() - last_shortening_ >= simplifying_evaluations * extra_terms * extra_terms *
                                                   extra_terms * (is_suspect ? 10 : 1);
}

std::uint64_t Engine::evaluations() const {
    return std::accumulate(evaluations_.begin(), evaluations_.end(), std::uint64_t{0});
}

}  // namespace symcore

#include "infer/results.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "infer/contest.hpp"
#include "infer/front.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_refitted = 4;  // that earn all the rows, if they are close to the best
constexpr std::size_t most_rivals = 10;
constexpr double refitting_share = 0.6;   // of the time
constexpr double guess_advantage = 1e-3;  // nats: of two forms of one law, the user's is chosen
constexpr double largest = std::numeric_limits<double>::max();

constexpr Care from_a_sample{30, 0.02};

/// Runs formulas on every row of a table.
class Scorer {
public:
    Scorer(const Data& data, OwnOperators own, Labour& labour)
        : rows_(data), pooled_(rows_.pooled()), own_(own), labour_(labour) {
        const double size = std::abs(farthest_from_zero(data.y));
        unit_ = size > 0 ? size : 1;  // in which squares neither overflow nor vanish
        double sum = 0;
        for (std::size_t row = 0; row < data.y.size(); ++row) {
            weight_ += data.weight(row);
            sum += data.weight(row) * (data.y[row] / unit_);
        }
        variance_ = error_of({Tree::constant({sum / weight_ * unit_}), data.inputs.columns, {}});
    }

    [[nodiscard]] Score score(const Model& model) const {
        const double error = error_of(model);
        if (!std::isfinite(error)) {
            return {no_fit, -largest};
        }
        constexpr double none = 1e-30;
        const double r2 = variance_ > none ? 1 - error / variance_ : error <= none ? 1 : 0;
        return {std::min(error * unit_ * unit_, largest), std::max(r2, -largest)};
    }

private:
    [[nodiscard]] double error_of(const Model& model) const {
        const Observations& rows = model.groups() > 1 ? rows_ : pooled_;
        std::vector<double> sums(rows.runs().size());
        Sweep(model, own_, labour_).run(model, rows, [&](Sweep::Rows& block) {
            double* const errors = block.scratch[0];
            double* const weighted = block.scratch[1];
            for (std::size_t k = 0; k < padded<double>(block.count); ++k) {
                errors[k] = k < block.count ? (block.values[k] - block.y[k]) / unit_ : 0;
                weighted[k] = errors[k] * block.weight(k);
            }
            sums[block.run] += dot_product(errors, weighted, padded<double>(block.count));
        });
        return std::accumulate(sums.begin(), sums.end(), 0.0) / weight_;
    }

    Observations rows_;
    Observations pooled_;
    OwnOperators own_;
    Labour& labour_;
    double unit_ = 1;
    double weight_ = 0;
    double variance_ = 0;
};

void rank(std::vector<Result>& results) {
    std::ranges::stable_sort(results, {}, [](const Result& each) { return rank_of(each.fit); });
}

/// The best few are ranked among themselves by all the rows. Their best keeps the length of the
/// sample's, so that the others stay behind.
void refit_on_all_rows(std::vector<Result>& results, const Judge& whole, Labour& labour) {
    const double shortest = results.front().fit.length;
    double least = no_fit;
    for (Result& result : std::span(results).first(std::min(results.size(), most_refitted))) {
        Fit& fit = result.fit;
        if (rank_of(fit) < shortest + farthest_behind && !labour.cancellation.requested()) {
            fit = whole.fit(fit.model, fit.loss, from_a_sample, labour);
            fit.length -= result.is_guess ? guess_advantage : 0;
            result.saw_all_rows = true;
            least = std::min(least, fit.is_barred ? no_fit : fit.length);
        }
    }
    for (Result& result : results) {
        result.fit.length += result.saw_all_rows && least != no_fit ? shortest - least : 0;
    }
    rank(results);
}

std::vector<std::size_t> best_of_each_size(const std::vector<Result>& results) {
    std::vector<std::size_t> order = first_rows(results.size());
    std::erase_if(order, [&](std::size_t k) { return results[k].fit.is_barred; });
    std::ranges::stable_sort(order, {}, [&](std::size_t k) {
        return std::tuple(results[k].fit.size, k != 0, -results[k].score.r2);
    });
    std::vector<std::size_t> kept;
    double best = -infinity;
    for (const std::size_t k : order) {
        const bool is_new_size =
            kept.empty() || results[k].fit.size > results[kept.back()].fit.size;
        if (k == 0 || (is_new_size && results[k].score.r2 > best)) {
            kept.push_back(k);
            best = std::max(best, results[k].score.r2);
        }
    }
    return kept;
}

/// Whether two fits are one function, written in two ways.
bool agree(const Score& a, const Score& b) {
    return std::abs(a.loss - b.loss) <= 1e-7 * a.loss || std::min(a.r2, b.r2) >= 1 - 1e-15;
}

std::vector<std::size_t> find_rivals(const std::vector<Result>& results) {
    std::vector<std::size_t> rivals;
    std::size_t found = 0;
    for (std::size_t k = 0; k < results.size(); ++k) {
        const Result& result = results[k];
        const auto is_alike = [&](std::size_t other) {
            return agree(result.score, results[other].score);
        };
        if (result.is_guess || (rank_of(result.fit) <= results[0].fit.length + farthest_behind &&
                                std::ranges::none_of(rivals, is_alike) && ++found <= most_rivals)) {
            rivals.push_back(k);
        }
    }
    std::ranges::stable_sort(rivals, {}, [&](std::size_t k) { return results[k].fit.length; });
    return rivals;
}

/// A template that cannot be consistent in its units is still the user's word.
void bar_the_inconsistent(std::vector<Result>& results) {
    const auto is_sound = [](const Result& each) {
        return each.fit.is_consistent && rank_of(each.fit) < barred_length / 2;
    };
    if (std::ranges::any_of(results, is_sound)) {
        for (Result& result : results) {
            result.fit.is_barred = result.fit.is_barred || !result.fit.is_consistent;
        }
    }
}

}  // namespace

Results list_results(std::vector<Result> contenders, const Judge& judge, Labour& labour) {
    const Task& task = judge.task();
    bar_the_inconsistent(contenders);
    std::erase_if(contenders, [](const Result& each) {
        return each.fit.length == no_fit || (each.fit.is_barred && !each.is_guess);
    });
    for (Result& result : contenders) {
        result.fit.length -= result.is_guess ? guess_advantage : 0;
    }
    rank(contenders);
    std::optional<Judge> whole;
    if (!contenders.empty() && judge.rows().size() < task.table.y.size() &&
        !contenders.front().fit.is_exact && !labour.cancellation.requested()) {
        Cancellation cancellation = labour.cancellation.part(refitting_share);
        Labour part{labour.threads, cancellation};
        refit_on_all_rows(contenders, whole.emplace(judge.on(Observations(task.table))), part);
    }

    const Scorer scorer(task.table, task.own, labour);
    std::vector<Result> scored;
    for (Result& result : contenders) {
        if (result.is_guess || scored.empty() || !labour.cancellation.requested()) {
            result.score = scorer.score(result.fit.model);
            result.fit.is_barred = result.fit.is_barred || result.score.loss == no_fit;
            if (result.fit.length != no_fit && (result.is_guess || !result.fit.is_barred)) {
                scored.push_back(std::move(result));
            }
        }
    }
    rank(scored);
    if (scored.empty() || scored.front().fit.is_barred) {
        return {};
    }

    Results results{{}, best_of_each_size(scored), find_rivals(scored)};
    std::vector<std::optional<std::size_t>> places(scored.size());
    for (std::vector<std::size_t>* list : {&results.by_size, &results.rivals}) {
        for (std::size_t& k : *list) {
            if (!places[k]) {
                places[k] = results.listed.size();
                results.listed.push_back(std::move(scored[k]));
            }
            k = places[k].value_or(0);
        }
    }
    const auto tester =
        task.held_out ? std::optional<Scorer>({*task.held_out, task.own, labour}) : std::nullopt;
    for (Result& result : results.listed) {
        result.posterior =
            posterior_of(result.fit, whole && result.saw_all_rows ? *whole : judge, labour);
        if (tester) {
            result.holdout_r2 = tester->score(result.fit.model).r2;
        }
    }
    return results;
}

}  // namespace symcore

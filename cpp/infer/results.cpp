#include "infer/results.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "formula/prior.hpp"
#include "infer/contest.hpp"
#include "infer/front.hpp"
#include "infer/scatter.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_refitted = 4;  // that earn all the rows, if they are close to the best
constexpr std::size_t most_rivals = 10;
constexpr double refitting_share = 0.6;  // of the time
constexpr std::size_t doubted_rows = 512;
constexpr double largest = std::numeric_limits<double>::max();

constexpr Care from_a_sample{30, 0.02};

/// Runs formulas on every row of a table.
class Scorer {
public:
    Scorer(Observations rows, OwnOperators own, Labour& labour)
        : rows_(std::move(rows)), pooled_(rows_.pooled()), own_(own), labour_(labour) {
        const double size = std::abs(farthest_from_zero(rows_.data().y));
        unit_ = size > 0 ? size : 1;  // in which squares neither overflow nor vanish
        double sum = 0;
        for (std::size_t k = 0; k < pooled_.size(); ++k) {
            weight_ += pooled_.weight(k);
            sum += pooled_.weight(k) * (pooled_.y(k) / unit_);
        }
        const std::size_t columns = rows_.data().inputs.columns;
        variance_ = error_of({Tree::constant({sum / weight_ * unit_}), columns, {}});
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

void rank_as_laws(std::vector<Result>& results) {
    for (Result& result : results) {
        result.fit.length = result.evidence.as_law;
    }
    rank(results);
}

/// The best few are ranked among themselves by all the rows. Their best keeps the evidence of the
/// sample's, so that the others stay behind. An approximation is only refitted.
void refit_on_all_rows(std::vector<Result>& results, bool is_approximation, const Judge& judge,
                       const Judge& whole, Labour& labour) {
    const double shortest = results.front().fit.length;
    const auto is_close = [&](const Result& each) {
        return rank_of(each.fit) < shortest + farthest_behind;
    };
    const auto close = std::min<std::size_t>(std::ranges::count_if(results, is_close),
                                             is_approximation ? 1 : most_refitted);
    double least = no_fit;
    for (Result& result : std::span(results).first(close)) {
        if (labour.cancellation.requested()) {
            break;
        }
        Fit fit = whole.fit(result.fit.model, result.fit.loss, from_a_sample, labour);
        if (close > 1) {
            result.evidence.as_law += evidence_of(fit, whole, labour).as_law -
                                      evidence_of(result.fit, judge, labour).as_law;
            least = std::min(least, fit.is_barred ? no_fit : result.evidence.as_law);
        }
        fit.length = fit.length == no_fit ? no_fit : result.fit.length;
        result.fit = std::move(fit);
        result.saw_all_rows = true;
    }
    if (least != no_fit) {
        for (Result& result : results) {
            result.evidence.as_law += result.saw_all_rows ? shortest - least : 0;
        }
        rank_as_laws(results);
    }
}

/// A smooth function added to the leader, and one on its own. They are weighed against the leader
/// on some of the rows.
std::vector<Doubt> find_doubts(const Result& leader, const Judge& judge, Labour& labour) {
    const Model& model = leader.fit.model;
    const Judge few = judge.on(judge.rows().pooled().thinned(doubted_rows));
    const Fit best = few.fit(model, leader.fit.loss, roughly, labour);
    const Model level{Tree::variable(model.columns), model.columns, {{{0}}}};
    const Loss loss = few.task().noise_models().front();
    Fit constant = few.fit(level, loss, roughly, labour);
    constant.model.chance = shares::smooth;
    constant.units_length = 0;
    const double own = evidence_of(best, few, labour).as_law;
    const double flat = evidence_of(constant, few, labour).as_law;
    if (own == no_fit || flat == no_fit) {
        return {};
    }
    std::vector<std::size_t> columns = first_rows(model.columns);
    const auto is_unused = [&](std::size_t column) {
        return std::ranges::none_of(model.formula.nodes(), [&](Node node) {
            return node.op == Op::variable && node.variable == column;
        });
    };
    const bool is_constant = std::ranges::all_of(columns, is_unused);
    std::erase_if(columns, [&](std::size_t column) { return !is_constant && is_unused(column); });

    std::vector<Doubt> doubts;
    const auto add = [&](const Fit& base, double length) {
        Doubt doubt{{{base}}, departure_from(base, columns, few, labour)};
        doubt.base.evidence.as_law = length - doubt.departure.gain;
        doubt.base.posterior = posterior_of(base, few, labour);
        if (std::isfinite(doubt.base.evidence.as_law)) {
            doubts.push_back(std::move(doubt));
        }
    };
    add(constant, evidence_of(leader.fit, judge, labour).as_law + flat - own);
    if (!is_constant) {
        add(best, leader.evidence.as_law - std::log(shares::departure));
    }
    return doubts;
}

/// Returns whether the doubts together outweigh every formula.
bool share_weight(std::vector<Result>& results, std::vector<Doubt>& doubts) {
    double none = no_fit;
    for (const Doubt& doubt : doubts) {
        none = either(none, doubt.base.evidence.as_law);
    }
    double all = none;
    for (const Result& result : results) {
        all = either(all, result.evidence.as_law);
    }
    for (Result& result : results) {
        result.weight = std::exp(all - result.evidence.as_law);
    }
    for (Doubt& doubt : doubts) {
        doubt.base.weight = std::exp(all - doubt.base.evidence.as_law);
    }
    return none < results.front().evidence.as_law;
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

/// The first result is the answer, and so is always among them.
std::vector<std::size_t> find_rivals(const std::vector<Result>& results) {
    std::vector<std::size_t> rivals = first_rows(results.size());
    const auto length = [&](std::size_t k) { return results[k].evidence.as_law; };
    std::ranges::stable_sort(rivals, {}, length);
    const double bar = length(rivals.front()) + farthest_behind;
    std::size_t found = 0;
    std::erase_if(rivals, [&](std::size_t k) {
        return k != 0 && !results[k].is_guess && (length(k) > bar || ++found >= most_rivals);
    });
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

Results list_results(std::vector<Shape> shapes, const Judge& judge, std::vector<std::size_t> wild,
                     Labour& labour, bool doubts) {
    const Task& task = judge.task();
    std::vector<Result> contenders;
    contenders.reserve(shapes.size());
    for (Shape& shape : shapes) {
        contenders.push_back({std::move(shape)});
    }
    bar_the_inconsistent(contenders);
    std::erase_if(contenders, [](const Result& each) {
        return each.fit.length == no_fit || (each.fit.is_barred && !each.is_guess);
    });
    rank_as_laws(contenders);
    if (contenders.empty() || contenders.front().fit.is_barred) {
        return {};
    }
    const Fit leader = contenders.front().fit;
    Results results;
    if (doubts && !leader.is_exact && leader.model.groups() == 1 && task.holes() > 0) {
        results.doubts = find_doubts(contenders.front(), judge, labour);
    }
    const bool is_sampled = judge.rows().size() + wild.size() < task.table.y.size();
    if (is_sampled && !wild.empty()) {
        wild = find_wild_rows(leader, judge, Observations(task.table), labour);
    }
    const Observations rows =
        wild.empty() ? Observations(task.table)
                     : Observations(task.table, without(first_rows(task.table.y.size()), wild));
    results.wild = std::move(wild);
    if (share_weight(contenders, results.doubts)) {
        results.is_approximation = true;
        for (Result& result : contenders) {
            result.fit.length = result.evidence.as_approximation;
        }
        rank(contenders);
    }
    std::optional<Judge> whole;
    if (is_sampled && !leader.is_exact && !labour.cancellation.requested()) {
        Cancellation cancellation = labour.cancellation.part(refitting_share);
        Labour part{labour.threads, cancellation};
        refit_on_all_rows(contenders, results.is_approximation, judge,
                          whole.emplace(judge.on(rows)), part);
        share_weight(contenders, results.doubts);
    }

    const Scorer scorer(rows, task.own, labour);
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

    results.by_size = best_of_each_size(scored);
    results.rivals = find_rivals(scored);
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
        task.held_out ? std::optional<Scorer>({Observations(*task.held_out), task.own, labour})
                      : std::nullopt;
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

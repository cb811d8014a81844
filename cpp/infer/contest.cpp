#include "infer/contest.hpp"

#include <algorithm>
#include <utility>

#include "infer/candidate.hpp"
#include "infer/front.hpp"
#include "infer/sharing.hpp"
#include "infer/variants.hpp"

namespace symcore {
namespace {

constexpr std::size_t renoised = 12;  // of the best, when the champion's noise has changed

void keep_better(Fit& holder, Fit rival) {
    if (rank_of(rival) < rank_of(holder)) {
        holder = std::move(rival);
    }
}

/// The islands hold a template's own constants still. So they cannot see that one of those, as in
/// A*f(x) or f(x) + B, can stand in for a number of what fills it.
void drop_spare_numbers(const Judge& judge, const Template& form, Fit& fit, Labour& labour) {
    for (std::size_t hole = 0; hole < form.arguments.size(); ++hole) {
        for (std::size_t k = fit.model.fillings[hole].constants; k-- > 0;) {
            for (const double number : {0.0, 1.0}) {
                std::vector<Model> functions = form.functions_in(fit.model);
                if (k < functions[hole].constants.size()) {
                    functions[hole] =
                        with_exact(functions[hole], k, number, Domain(functions[hole].columns));
                    const Model fewer = form.filled(fit.model.constants, functions);
                    keep_better(fit, judge.fit(fewer, fit.loss, closely, labour));
                }
            }
        }
    }
}

}  // namespace

double rank_of(const Fit& fit) { return fit.length + (fit.is_barred ? barred_length : 0); }

std::vector<Fit> Contest::enter(std::span<const Model> models, Trust trust, Labour& labour) {
    std::vector<const Model*> entrants;
    for (const Model& model : models) {
        const auto is_same = [&](const Fit& fit) {
            return fit.model.formula == model.formula && fit.length != no_fit &&
                   fit.model.fillings.size() == model.fillings.size();
        };
        const auto is_twin = [&](const Model* other) { return other->formula == model.formula; };
        if (trust != Trust::whole ||
            (std::ranges::none_of(fits_, is_same) && std::ranges::none_of(entrants, is_twin))) {
            entrants.push_back(&model);
        }
    }
    const Loss loss = champion() == nullptr ? judge_->task().losses().front() : champion()->loss;
    std::vector<Fit> fitted(entrants.size());
    for_each_part(entrants.size(), labour, [&](std::size_t k, Labour& part) {
        if (k == 0 || trust != Trust::whole || !part.cancellation.requested()) {
            const double bar = shortest_up_to(entrants[k]->formula.size()) + farthest_behind;
            fitted[k] = first_fit(*judge_, *entrants[k], loss, trust, part,
                                  trust == Trust::whole ? bar : no_fit);
        }
    });
    for (const Fit& fit : fitted) {
        add(fit);
    }
    return fitted;
}

void Contest::add(Fit fit) {
    if (fit.misfit != no_fit) {
        const auto place = std::ranges::upper_bound(fits_, rank_of(fit), {}, rank_of);
        fits_.insert(place, std::move(fit));
    }
}

Fit Contest::refined(const Fit& fit, Labour& labour) const {
    Fit best = judge_->fit(fit.model, fit.loss, closely, labour);
    for (const Loss loss : judge_->task().losses()) {
        if (loss != fit.loss) {
            keep_better(best, judge_->fit(fit.model, loss, closely, labour));
        }
    }
    return best;
}

void Contest::crown(Labour& labour) {
    if (champion() == nullptr) {
        return;
    }
    const Fit before = *champion();
    fits_.erase(fits_.begin() + (champion() - fits_.data()));
    Fit best = with_best_sharing(*judge_, refined(before, labour), labour);
    if (const auto& form = judge_->task().form; form) {
        drop_spare_numbers(*judge_, *form, best, labour);
    }
    if (best.loss != before.loss) {
        for_each_part(std::min(fits_.size(), renoised), labour, [&](std::size_t k, Labour& part) {
            keep_better(fits_[k], judge_->fit(fits_[k].model, best.loss, roughly, part));
        });
        std::ranges::stable_sort(fits_, {}, rank_of);
    }
    add(best.misfit == no_fit ? before : best);
}

const Fit* Contest::champion() const {
    const Task& task = judge_->task();
    const auto found = std::ranges::find_if(fits_, [&](const Fit& fit) {
        return !task.form || fit.model.fillings.size() == task.holes();
    });
    return found == fits_.end() ? nullptr : &*found;
}

double Contest::shortest_up_to(std::size_t size) const {
    const auto found =
        std::ranges::find_if(fits_, [&](const Fit& fit) { return fit.size <= size; });
    return found == fits_.end() ? no_fit : rank_of(*found);
}

}  // namespace symcore

#include "infer/exploration.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "infer/starts.hpp"
#include "infer/surface.hpp"
#include "kernels/columns.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_rows = 1024;  // on which starts are compared
constexpr int draws_per_start = 4;       // of which the best descends
constexpr int most_draws = 200;          // in search of those that are finite
constexpr std::size_t most_patience = 300;
constexpr double as_good = 1e-4;  // a share of the loss
constexpr double leeway = 1.05;   // over the best loss, that a descent must be heading for

constexpr Effort to_the_bottom{.steps = 300, .damping = 1e-3, .tolerance = 1e-8, .tries = 12};

struct Valley {
    Model model;
    double loss = no_fit;
    bool is_sound = false;
};

bool is_within_bounds(const Constant& constant) {
    return constant.in(0) >= constant.low && constant.in(0) <= constant.high;
}

/// Heavy tails bound a row's pull, but not what is gained by a formula that can reach it.
Observations tame(const Observations& rows, const Likelihood& likelihood) {
    constexpr double farthest = 100;  // from the median, in spreads of y
    std::vector<std::size_t> kept = rows.rows();
    std::vector<double> y = on_rows(rows.data().y, kept);
    const double median = quantile(y, 0.5);
    std::erase_if(kept, [&](std::size_t row) {
        return likelihood.gain() * std::abs(rows.data().y[row] - median) > farthest;
    });
    return {rows.data(), std::move(kept)};
}

class Explorer {
public:
    Explorer(const Model& given, const Likelihood& likelihood, OwnOperators own, Labour& labour)
        : given_(given),
          linear_(given.linear_constants()),
          likelihood_(likelihood.rough()),
          own_(own),
          labour_(labour),
          surface_(given, own, labour) {}

    /// The best valley in which the known values of `partial` may start.
    Valley wander(const Model& partial, const Observations& rows) {
        const std::size_t open = count_open(partial);
        if (std::ranges::none_of(partial.constants, &Constant::is_unknown)) {
            return nearest_twin(descend_from(partial, rows), rows);
        }
        const Observations few = rows.thinned(most_rows);
        Starts starts(partial, own_, few, random_);
        const std::size_t patience = std::min(open == 0 ? 0 : 8 + 6 * open * open, most_patience);
        Valley best{starts.draw(partial)};
        for (std::size_t idle = 0; idle <= patience; ++idle) {
            const bool is_fresh = best.loss == no_fit || open < 2 || random_.chance(0.5);
            const Model start = best_draw(
                starts, is_fresh ? partial : starts.all_but_a_part(best.model, partial), few);
            Valley found = descend_from(start, few, leeway * best.loss);
            if (is_better(found, best)) {
                starts.set_residuals(surface_.errors());
                idle = 0;
            }
            best = preferred(std::move(best), std::move(found));
            if (labour_.cancellation.requested() || open == 0 ||
                (best.loss <= likelihood_.baseline().exact_loss && idle >= patience / 4)) {
                break;
            }
        }
        return nearest_twin(with_least_phases(descend_from(best.model, rows), rows), rows);
    }

    [[nodiscard]] Valley preferred(Valley first, Valley second) const {
        const bool is_nearer = !is_better(first, second) && second.loss != no_fit &&
                               distance(second.model) < distance(first.model);
        return is_better(second, first) || is_nearer ? std::move(second) : std::move(first);
    }

    [[nodiscard]] std::size_t count_open(const Model& partial) const {
        return static_cast<std::size_t>(std::ranges::count_if(
            first_rows(linear_.size()),
            [&](std::size_t k) { return !linear_[k] && partial.constants[k].is_unknown(); }));
    }

private:
    Model best_draw(Starts& starts, const Model& partial, const Observations& rows) {
        Valley best{starts.draw(partial)};
        for (int draws = 0, finite = 0; draws < most_draws && finite < draws_per_start; ++draws) {
            surface_.place(starts.draw(partial), rows, likelihood_);
            const double loss = surface_.start();
            finite += loss == no_fit ? 0 : 1;
            if (loss < best.loss) {
                best = {surface_.model(), loss};
            }
        }
        return std::move(best.model);
    }

    Valley descend_from(const Model& start, const Observations& rows, double goal = no_fit) {
        Effort effort = to_the_bottom;
        effort.goal = goal;
        surface_.place(start, rows, likelihood_);
        const Descent descent = descend(surface_, effort);
        return {surface_.model(), descent.loss,
                descent.loss != no_fit && descent.has_ended && surface_.is_sound()};
    }

    /// Of those that have no start.
    Valley with_least_phases(Valley valley, const Observations& rows) {
        for (std::size_t k = 0; k < linear_.size() && valley.loss != no_fit; ++k) {
            Valley twin{valley.model};
            double& value = twin.model.constants[k].in(0);
            if (!linear_[k] && given_.constants[k].is_unknown() &&
                std::abs(value) > std::numbers::pi) {
                value = std::remainder(value, 2 * std::numbers::pi);
                surface_.place(twin.model, rows, likelihood_);
                twin.loss = surface_.start();
                if (!is_better(valley, twin) && !is_better(twin, valley) &&
                    is_within_bounds(twin.model.constants[k])) {
                    valley.model = surface_.model();
                }
            }
        }
        return valley;
    }

    /// A width that is only ever squared fits as well with either sign, and like terms may have
    /// traded places on the way.
    Valley nearest_twin(Valley valley, const Observations& rows) {
        for (std::size_t k = 0; k < linear_.size() && valley.loss != no_fit; ++k) {
            for (std::size_t other = k; other < linear_.size() && !linear_[k]; ++other) {
                Model twin = valley.model;
                double& value = twin.constants[k].in(0);
                value = other == k ? -value : std::exchange(twin.constants[other].in(0), value);
                if (!linear_[other] && std::ranges::all_of(twin.constants, is_within_bounds) &&
                    distance(twin) < distance(valley.model)) {
                    Valley found = descend_from(twin, rows, leeway * valley.loss);
                    if (!is_better(found, valley)) {
                        valley = preferred(std::move(valley), std::move(found));
                    }
                }
            }
        }
        return valley;
    }

    [[nodiscard]] bool is_better(const Valley& a, const Valley& b) const {
        return std::max(a.loss, likelihood_.baseline().exact_loss) < (1 - as_good) * b.loss;
    }

    /// From the given values, by their ratios. An unknown one is taken to be positive.
    [[nodiscard]] double distance(const Model& model) const {
        constexpr double other_sign = 10;
        constexpr double grain = 100;
        double sum = 0;
        for (std::size_t k = 0; k < linear_.size(); ++k) {
            const double start = given_.constants[k].in(0);
            const double ratio = model.constants[k].in(0) / (std::isnormal(start) ? start : 1);
            sum += (ratio < 0 ? other_sign : 0) +
                   (std::isnormal(start) ? std::pow(std::log(std::abs(ratio)), 2) : 0);
        }
        return std::round(grain * sum);
    }

    const Model& given_;
    std::vector<bool> linear_;
    Likelihood likelihood_;
    OwnOperators own_;
    Labour& labour_;
    Surface surface_;
    Random random_{0};
};

}  // namespace

Model explore(const Model& model, Trust trust, const Observations& all_rows,
              const Likelihood& likelihood, OwnOperators own, Labour& labour) {
    if (trust == Trust::whole && std::ranges::none_of(model.constants, &Constant::is_unknown)) {
        return model;
    }
    const Observations rows = has_tails(likelihood.loss()) ? tame(all_rows, likelihood) : all_rows;
    Explorer explorer(model, likelihood, own, labour);
    Valley near = explorer.wander(model, rows);
    Model blank = model;
    for (Constant& constant : blank.constants) {
        constant.in(0) = unknown_value;
    }
    const bool has_more = explorer.count_open(blank) > explorer.count_open(model);
    if (!has_more || (trust != Trust::little && near.is_sound)) {
        return std::move(near.model);
    }
    return explorer.preferred(std::move(near), explorer.wander(blank, rows)).model;
}

}  // namespace symcore

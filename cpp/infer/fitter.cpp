#include "infer/fitter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace symcore {
namespace {

constexpr double first_damping = 1e-5;
constexpr int tries_per_step = 12;
constexpr double least_tolerance = 1e-14;
constexpr double unsettled_nats = 0.05;  // that a fit which ran out of steps could still gain

constexpr std::size_t scale_rows = 16384;  // that give the deviation under heavy tails
constexpr int most_rescalings = 40;

constexpr double suspect_group = 2;  // its loss, over that of the group which gave the start

constexpr int most_bendings = 8;
constexpr double stiffening = 10;      // of the penalty, from one to the next
constexpr double overshoot = 3;        // of a margin, over the fault that is expected
constexpr double bound_margin = 2e-5;  // of y's spread, which covers the gaps between probes

/// Returns whether it has converged.
bool go_down(Surface& surface, Care care, double tolerance) {
    const Effort effort{care.steps, first_damping, std::max(tolerance, least_tolerance), no_fit,
                        tries_per_step};
    Descent descent = descend(surface, effort);
    if (descent.loss == no_fit) {
        return false;
    }
    if (descent.has_ended && surface.promise() > effort.tolerance * descent.loss) {
        surface.ease();
        descent = descend(surface, effort);
    }
    return (descent.has_ended && !surface.was_cut()) ||
           surface.promise() * care.nats < unsettled_nats * tolerance * descent.loss;
}

}  // namespace

Fitter::Fitter(Observations rows, Likelihood likelihood, OwnOperators own, const Examiner& examiner)
    : rows_(std::move(rows)),
      pooled_(rows_.pooled()),
      likelihood_(likelihood),
      own_(own),
      examiner_(&examiner) {}

Model Fitter::start_together(const Model& model, Trust trust, Labour& labour) const {
    return explore(model, trust, pooled_, likelihood_, own_, labour);
}

Model Fitter::start_apart(const Model& model, Trust trust, Labour& labour) const {
    const Likelihood rough = likelihood_.rough();
    Surface surface(model, own_, labour);
    const auto loss_in = [&](const Model& start, const Observations& rows) {
        surface.place(start, rows, rough);
        go_down(surface, roughly, roughly.nats / static_cast<double>(rows.size()));
        return surface.start();
    };
    const Observations largest = rows_.of_group(rows_.groups_by_size().front());
    const Model first = explore(model, trust, largest, likelihood_, own_, labour);
    const double usual = std::max(loss_in(first, largest), likelihood_.baseline().exact_loss);

    Model apart = first;
    for (Constant& constant : apart.constants) {
        constant.values.resize(rows_.groups(), constant.in(0));
    }
    for (std::size_t group = 0; group < rows_.groups(); ++group) {
        const Observations rows = rows_.of_group(group);
        const bool is_suspect = !(loss_in(first, rows) < suspect_group * usual);
        Model own = surface.model();
        if (is_suspect && trust != Trust::whole) {
            own = explore(own, Trust::little, rows, likelihood_, own_, labour);
        }
        for (std::size_t k = 0; k < own.constants.size(); ++k) {
            apart.constants[k].in(group) = own.constants[k].in(0);
        }
    }
    return apart;
}

Fit Fitter::fit(const Model& model, Care care, Labour& labour) const {
    Surface surface(model, own_, labour);
    Fit fit = settle(surface, model, care, {}, labour);
    return fit.misfit == no_fit || model.constants.empty() || has_right_shape(fit.model)
               ? fit
               : bend(surface, std::move(fit), care, labour);
}

bool Fitter::has_right_shape(const Model& model) const {
    return examiner_->probes().rows == 0 ||
           std::ranges::all_of(first_rows(model.groups()), [&](std::size_t group) {
               return examiner_->has_right_shape(model.with_numbers(group), own_);
           });
}

const Observations& Fitter::rows_for(const Model& model) const {
    return model.groups() > 1 ? rows_ : pooled_;
}

/// Under heavy tails, where they begin and the fit each depend on the other.
Fit Fitter::settle(Surface& surface, const Model& start, Care care, const Bending& bending,
                   Labour& labour) const {
    const Observations& rows = rows_for(start);
    const double tolerance = care.nats / static_cast<double>(rows.size());
    Fit fit{start, likelihood_.loss()};
    Likelihood likelihood = likelihood_;
    surface.place(start, rows, likelihood, bending);
    if (!has_tails(fit.loss)) {
        fit.has_converged = go_down(surface, care, tolerance);
        fit.model = surface.model();
        fit.misfit = surface.start() - surface.penalty();
        return fit;
    }
    const Observations sample = rows.thinned(scale_rows);
    Sweep sweep(start, own_, labour);
    for (int turn = 0; turn < std::min(care.steps, most_rescalings); ++turn) {
        std::vector<double> errors = scaled_errors(sweep, fit.model, sample, likelihood);
        if (!std::ranges::all_of(errors, [](double error) { return std::isfinite(error); })) {
            return fit;
        }
        likelihood.set_deviation(likelihood.robust_deviation(errors, start.count_values()));
        const double change = std::log(likelihood.deviation() / fit.deviation);
        fit.deviation = likelihood.deviation();
        if (turn > 0 && (change * change < care.nats / 100 || labour.cancellation.requested())) {
            break;
        }
        surface.place(fit.model, rows, likelihood, bending);
        // Wild rows add much to the loss that no step could take off.
        const double tame = likelihood.usual_deviance() / surface.start();
        fit.has_converged = go_down(surface, care, tolerance * std::min(tame, 1.0));
        fit.model = surface.model();
    }
    fit.misfit = tail_misfit(fit.model, likelihood, labour);
    return fit;
}

/// The mean square that would be as likely, if the noise were Gaussian.
double Fitter::tail_misfit(const Model& model, const Likelihood& likelihood, Labour& labour) const {
    const Observations& rows = rows_for(model);
    std::vector<double> sums(rows.runs().size());
    Sweep(model, own_, labour).run(model, rows, [&](Sweep::Rows& block) {
        for (std::size_t k = 0; k < block.count; ++k) {
            sums[block.run] += likelihood.tail_length(likelihood.error(block, k));
        }
    });
    const double mean =
        std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(rows.size());
    return std::isfinite(mean) ? std::pow(likelihood.deviation(), 2) * std::exp(2 * mean - 1)
                               : no_fit;
}

/// A penalty leaves small faults, however stiff it is. So each asks for a margin beyond the last's.
Fit Fitter::bend(Surface& surface, Fit fit, Care care, Labour& labour) const {
    const double spread = 1 / Likelihood(Loss::squared, pooled_).gain();
    Bending bending{examiner_, stiffening / spread, {.bounds = bound_margin * spread}};
    care.steps = std::min(std::max(care.steps, roughly.steps), closely.steps);
    for (int turn = 0; turn < most_bendings && !labour.cancellation.requested(); ++turn) {
        fit = settle(surface, fit.model, care, bending, labour);
        if (fit.misfit == no_fit || has_right_shape(fit.model)) {
            break;
        }
        const double left = surface.worst_fault() * overshoot / (stiffening * stiffening);
        bending.weight *= stiffening;
        bending.margins = {bound_margin * spread + left, left};
    }
    return fit;
}

}  // namespace symcore

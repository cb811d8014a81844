#include "infer/sharing.hpp"

#include <algorithm>
#include <utility>

namespace symcore {
namespace {

void share(Constant& constant) {
    std::vector<double> values = constant.values;
    constant.values = {quantile(values, 0.5)};
}

void separate(Constant& constant, std::size_t groups) {
    constant.values.resize(groups, constant.in(0));
}

/// With the sharing that the user has asked for.
Model as_told(Model model, std::size_t groups) {
    for (Constant& constant : model.constants) {
        if (constant.sharing == Sharing::shared) {
            share(constant);
        } else if (constant.sharing == Sharing::separate) {
            separate(constant, groups);
        }
    }
    return model;
}

}  // namespace

Fit first_fit(const Judge& judge, const Model& model, Loss loss, Trust trust, Labour& labour,
              double bar) {
    const Fitter& fitter = judge.fitter(loss);
    const std::size_t groups = judge.rows().groups();
    const auto fit_from = [&](const Model& start) {
        return judge.fit(as_told(start, groups), loss, roughly, labour);
    };
    if (model.groups() > 1) {
        return fit_from(model);
    }
    Fit together = fit_from(fitter.start_together(model, trust, labour));
    const auto may_vary = [](const Constant& each) { return each.sharing != Sharing::shared; };
    if (groups == 1 || std::ranges::none_of(model.constants, may_vary)) {
        return together;
    }
    Fit apart = fit_from(fitter.start_apart(model, trust, labour));
    if (apart.misfit != no_fit && judge.length_with(apart, model.constants.size()) > bar) {
        return together;
    }
    return with_best_sharing(
        judge, apart.length < together.length ? std::move(apart) : std::move(together), labour);
}

Fit with_best_sharing(const Judge& judge, Fit fit, Labour& labour) {
    const std::size_t groups = judge.rows().groups();
    const std::size_t count = fit.model.constants.size();
    for (std::size_t k = 0, idle = 0; groups > 1 && idle < count; k = (k + 1) % count, ++idle) {
        Model other = fit.model;
        Constant& constant = other.constants[k];
        if (constant.sharing != Sharing::as_the_data_say || labour.cancellation.requested()) {
            continue;
        }
        if (constant.varies()) {
            share(constant);
        } else {
            separate(constant, groups);
        }
        if (Fit trial = judge.fit(other, fit.loss, roughly, labour); trial.length < fit.length) {
            fit = std::move(trial);
            idle = 0;
        }
    }
    return fit;
}

}  // namespace symcore

#include "infer/judge.hpp"

#include <algorithm>
#include <cmath>

#include "formula/editing.hpp"
#include "formula/normal_form.hpp"
#include "formula/sites.hpp"
#include "infer/candidate.hpp"
#include "infer/description_length.hpp"
#include "model/row_sample.hpp"

namespace symcore {
namespace {

constexpr double relative_length = 2;  // of saying that the errors are not of one size

bool is_named(const Constant& constant) { return !constant.name.empty(); }

}  // namespace

Judge::Judge(const Task& task, const Observations& rows, const Domain& domain,
             const Examiner& examiner)
    : task_(&task),
      rows_(rows),
      domain_(&domain),
      examiner_(&examiner),
      distinct_rows_(rows.thinned(most_search_rows).count_distinct()) {
    std::vector<Loss> losses = task.noise_models();
    if (!task.loss) {
        losses.insert(losses.end(), {Loss::squared, Loss::huber});  // Huber's shows the wild rows
    }
    for (const Loss loss : losses) {
        fitters_.try_emplace(loss, rows, Likelihood(loss, rows, task.unit_error, !task.loss),
                             task.own, examiner);
    }
}

Fit Judge::fit(const Model& model, Loss loss, Care care, Labour& labour) const {
    if (!can_expand(model.formula, task_->own)) {
        return {model, loss};
    }
    Fit fit = fitter(loss).fit(model, care, labour);
    if (fit.misfit == no_fit) {
        return fit;
    }
    const Baseline& baseline = fitter(loss).likelihood().baseline();
    const Tree written = fit.model.with_numbers();
    const std::size_t values = fit.model.count_values();
    const std::optional<double> units_length = examiner_->units_length(written);
    fit.size = fit.model.size();
    fit.is_exact =
        is_exact(has_tails(loss) ? fit.deviation * fit.deviation : fit.misfit, baseline,
                 distinct_rows_, std::max(values, count_terms(normal_form(written, *domain_))));
    fit.is_consistent = units_length.has_value();
    fit.is_barred = !obeys_rules(fit.model) || !(fit.is_consistent || task_->form) ||
                    (!model.title.empty() && has_idle_kink(fit.model, labour)) ||
                    !examiner_->missing_columns(written).empty() ||
                    !fitter(loss).has_right_shape(fit.model);
    fit.units_length = units_length.value_or(inconsistent_length);
    fit.has_pole = !fit.is_exact && has_pole(fit.model, labour);
    fit.length =
        length_with(fit, values) + fit.units_length +
        (loss == Loss::relative && !task_->loss ? relative_length : 0) +
        (fit.is_exact ? 0 : awkwardness(task_->form ? 0 : fit.size, fit.has_pole, rows_.size()));
    return fit;
}

/// The user's own formula was not picked from many, so one spare row is enough to test it.
double Judge::length_with(const Fit& fit, std::size_t values) const {
    const bool is_given = std::ranges::all_of(fit.model.constants, is_named);
    return description_length(normal_form(fit.model.with_numbers(), *domain_), fit.misfit,
                              fitter(fit.loss).likelihood().baseline(),
                              domain_->size() + task_->left_out,
                              Numbers{values, is_given ? 1U : 2U});
}

/// A template is the user's own word, so only what fills it must keep to the operators.
bool Judge::obeys_rules(const Model& model) const {
    if (!model.title.empty() && !task_->limits_textbook) {
        return task_->rules.admit_shape(model.with_numbers());
    }
    if (!task_->form) {
        return task_->rules.admit(model.with_numbers());
    }
    return std::ranges::all_of(task_->form->functions_in(model), [&](const Model& function) {
        return task_->rules.admit(function.with_numbers());
    });
}

/// A curve whose threshold is beyond all the rows is not that curve, but a plainer one.
bool Judge::has_idle_kink(const Model& model, Labour& labour) const {
    const Tree& tree = model.formula;
    return std::ranges::any_of(first_rows(tree.size()), [&](std::size_t node) {
        if (tree[node].op != Op::min && tree[node].op != Op::max) {
            return false;
        }
        const Model gap{tree.subtree(node + 1) - tree.subtree(tree.second(node)), model.columns,
                        model.constants};
        const auto [lowest, highest] = std::ranges::minmax(
            Sweep(gap, task_->own, labour).tabulate(gap, rows_.thinned(most_search_rows)));
        return lowest >= 0 || highest <= 0;
    });
}

/// Within any one group.
bool Judge::has_pole(const Model& model, Labour& labour) const {
    Domain domain = *domain_;
    domain.resize(model.columns + model.constants.size(), {.positive = true});
    const Observations rows = rows_.thinned(most_search_rows);
    return symcore::has_pole(model.formula, domain, [&](const Tree& divisor) {
        const Model part{divisor, model.columns, model.constants};
        std::vector<double> values = Sweep(part, task_->own, labour).tabulate(part, rows);
        for (const auto& [group, begin, end] : rows.runs()) {
            const double sign = model.groups() > 1 ? std::copysign(1.0, values[begin]) : 1;
            for (std::size_t k = begin; k < end; ++k) {
                values[k] *= sign;
            }
        }
        return values;
    });
}

}  // namespace symcore

#include "search/textbook.hpp"

#include <algorithm>

#include "formula/prior.hpp"
#include "infer/evidence.hpp"
#include "infer/sharing.hpp"
#include "model/objective.hpp"

namespace symcore {
namespace {

constexpr std::uint64_t first_reading = 10'000;  // evaluations
constexpr std::uint64_t between_curves = 400;
constexpr std::uint64_t timed_pace =
    80;  // evaluations between curves, for each row and a block more
constexpr std::size_t most_rows = 256;
constexpr std::size_t rows_per_group = 16;

}  // namespace

Model recognised(const Model& model, const Task& task) {
    const auto found = std::ranges::find(task.textbook, model.formula, &Model::formula);
    if (found == task.textbook.end() || found->constants.size() != model.constants.size()) {
        return model;
    }
    Model curve = *found;
    curve.chance *= shares::textbook;
    for (std::size_t k = 0; k < curve.constants.size(); ++k) {
        curve.constants[k].values = model.constants[k].values;
    }
    return curve;
}

void Textbook::read(std::uint64_t evaluations, const Judge& judge, Labour& labour) {
    const std::vector<Model>& curves = judge.task().textbook;
    const std::size_t done = fits_.size();
    const std::size_t rows = std::max(most_rows, rows_per_group * judge.rows().groups());
    const std::uint64_t pace =
        is_timed_ ? timed_pace * (rows_per_evaluation + std::min(rows, judge.rows().size()))
                  : between_curves;
    const auto due = static_cast<std::size_t>(std::min<std::uint64_t>(
        (evaluations - std::min(evaluations, first_reading)) / pace, curves.size()));
    if (due <= done) {
        return;
    }
    const Judge few = judge.on(judge.rows().thinned(rows));
    fits_.resize(due);
    for_each_part(due - done, labour, [&](std::size_t k, Labour& part) {
        if (part.cancellation.requested()) {
            return;
        }
        const Model curve = recognised(curves[done + k], few.task());
        Fit& fit = fits_[done + k];
        fit = first_fit(few, curve, few.task().losses().front(), Trust::little, part);
        // Per row, since rows may be set aside between two readings.
        fit.length = fit.is_barred ? no_fit
                                   : evidence_of(fit, few, part).as_law /
                                         static_cast<double>(few.rows().size());
    });
}

std::vector<Model> Textbook::best(std::size_t count) const {
    std::vector<std::size_t> order = first_rows(fits_.size());
    std::ranges::stable_sort(order, {}, [&](std::size_t k) { return fits_[k].length; });
    std::vector<Model> models;
    for (const std::size_t k : order) {
        if (models.size() < count && fits_[k].length != no_fit) {
            models.push_back(fits_[k].model);
        }
    }
    return models;
}

}  // namespace symcore

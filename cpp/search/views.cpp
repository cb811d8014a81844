#include "search/views.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formula/editing.hpp"
#include "formula/written_form.hpp"
#include "infer/relax.hpp"
#include "kernels/evaluate.hpp"

namespace symcore {
namespace {

constexpr double least_slope = 1e-6;  // of the steepest; a row with less says nothing of the hole
constexpr double least_guide = 0.25;  // of |y|, that sets a row's noise if the champion is far out
constexpr double least_size = 1e-3;   // of the mean |y|, likewise

/// A view in the making: every row, and which of them stay.
class Maker {
public:
    Maker(const Judge& judge, std::span<const std::size_t> rows, const Fit& champion)
        : task_(judge.task()),
          rows_(rows),
          model_(champion.model),
          wide_(Columns::of(task_.table.inputs, rows)),
          y_(on_rows(task_.table.y, rows)),
          stays_(rows.size(), true) {
        for (const Constant& constant : model_.constants) {
            wide_.add(for_each_row([&](std::size_t k) { return constant.in(group(k)); }));
        }
        predicted_ = run(model_.formula);
        weigh(champion, judge.fitter(champion.loss).likelihood());
    }

    View for_hole(const Template& form, std::size_t hole) {
        const std::vector<Model> functions = form.functions_in(model_);
        Columns arguments{rows_.size()};
        for (const Tree& argument : form.arguments[hole]) {
            arguments.add(staying_if_finite(run(argument)));
        }
        const std::vector<double> now =
            values_of(expand(functions[hole].with_numbers(), task_.own), arguments.view());
        Surround surround{expand(form.filled(model_.constants, functions, hole).formula, task_.own),
                          wide_, y_, precisions_};
        const std::vector<double> slopes = slopes_of(surround, now);
        const double steepest = std::abs(farthest_from_zero(slopes));
        for (std::size_t k = 0; k < rows_.size(); ++k) {
            const bool tells = std::abs(slopes[k]) > least_slope * steepest;
            y_[k] = now[k] + (tells ? (y_[k] - predicted_[k]) / slopes[k] : 0);
            precisions_[k] *= tells ? std::abs(slopes[k]) / steepest : least_slope;
            surround.precisions[k] /= steepest > 0 ? steepest : 1;
        }
        View view = finish(arguments);
        const std::vector<std::size_t> kept = staying();
        view.surround = {std::move(surround.formula), Columns::of(wide_.view(), kept),
                         on_rows(surround.y, kept), on_rows(surround.precisions, kept)};
        view.noise = Noise::absolute;
        return view;
    }

    View for_formula(Aim aim) {
        if (aim.is_alone) {
            for (std::size_t k = 0; k < rows_.size(); ++k) {
                stays_[k] = stays_[k] && group(k) == aim.group;
            }
        } else if (model_.groups() > 1) {
            transport(aim);
        }
        return finish(Columns::of(task_.table.inputs, rows_));
    }

private:
    [[nodiscard]] std::size_t group(std::size_t k) const { return task_.table.group(rows_[k]); }

    [[nodiscard]] std::vector<double> for_each_row(auto value) const {
        std::vector<double> values(rows_.size());
        std::ranges::transform(first_rows(rows_.size()), values.begin(), value);
        return values;
    }

    [[nodiscard]] std::vector<double> run(const Tree& formula) const {
        return values_of(expand(formula, task_.own), wide_.view());
    }

    std::vector<double> staying_if_finite(std::vector<double> values) {
        for (std::size_t k = 0; k < values.size(); ++k) {
            stays_[k] = stays_[k] && std::isfinite(values[k]);
        }
        return values;
    }

    [[nodiscard]] std::vector<std::size_t> staying() const {
        std::vector<std::size_t> kept = first_rows(rows_.size());
        std::erase_if(kept, [&](std::size_t k) { return !stays_[k]; });
        return kept;
    }

    /// The islands see relative errors for themselves, unless the formula stands in a hole.
    void weigh(const Fit& champion, const Likelihood& likelihood) {
        const bool is_plain = champion.loss == Loss::relative && !task_.form;
        double typical = 0;
        for (const double value : y_) {
            typical += std::abs(value) / static_cast<double>(y_.size());
        }
        precisions_ = for_each_row([&](std::size_t k) {
            const double guide = std::max(
                {std::abs(predicted_[k]), least_guide * std::abs(y_[k]), least_size * typical});
            const double weight = task_.table.weight(rows_[k]);
            return is_plain ? std::sqrt(weight) : likelihood.precision(weight, guide);
        });
        for (std::size_t k = 0; has_tails(champion.loss) && k < rows_.size(); ++k) {
            stays_[k] = std::abs(precisions_[k] * (y_[k] - predicted_[k])) <=
                        wild_deviations * champion.deviation;
        }
        const double most = std::ranges::max(staying_if_finite(precisions_));
        for (double& precision : precisions_) {
            precision /= most;
        }
    }

    static std::vector<double> slopes_of(const Surround& surround, std::span<const double> hole) {
        Filler filler(surround);
        Block<double> ones(1);
        std::fill_n(ones[0], Block<double>::rows, 1);
        std::vector<double> slopes;
        for (std::size_t first = 0; first < hole.size(); first = slopes.size()) {
            const std::size_t count = std::min(Block<double>::rows, hole.size() - first);
            filler.run(first, count, &hole[first]);
            const double* const some = filler.pull_back(count, ones[0]);
            slopes.insert(slopes.end(), some, some + count);
        }
        return slopes;
    }

    /// Each row becomes what it would be in one group: the champion's value there, and the row's
    /// residual on the scale of that group.
    void transport(Aim aim) {
        struct Sums {
            double count = 0, own = 0, there = 0, own_squares = 0, squares_there = 0, products = 0;
        };
        const std::vector<double> there = staying_if_finite(run(model_.with_numbers(aim.group)));
        std::vector<Sums> groups(model_.groups());
        for (const std::size_t k : staying()) {
            Sums& sums = groups[group(k)];  // by Welford's updates
            const double own_step = predicted_[k] - sums.own;
            const double step_there = there[k] - sums.there;
            sums.own += own_step / ++sums.count;
            sums.there += step_there / sums.count;
            sums.own_squares += own_step * (predicted_[k] - sums.own);
            sums.squares_there += step_there * (there[k] - sums.there);
            sums.products += own_step * (there[k] - sums.there);
        }
        for (const std::size_t k : staying()) {
            const Sums& sums = groups[group(k)];
            double scale =
                std::copysign(std::sqrt(sums.own_squares / sums.squares_there), sums.products);
            scale = !std::isnormal(scale) && aim.scales ? sums.own / sums.there : scale;
            scale = std::isnormal(scale) ? scale : 1;
            y_[k] = there[k] + (y_[k] - predicted_[k]) / scale;
            precisions_[k] *= std::clamp(std::abs(scale), least_slope, 1 / least_slope);
        }
    }

    View finish(const Columns& inputs) {
        y_ = staying_if_finite(std::move(y_));
        const std::vector<std::size_t> kept = staying();
        View view{Columns::of(inputs.view(), kept), on_rows(y_, kept), on_rows(precisions_, kept)};
        for (double& weight : view.weights) {
            weight = std::max(weight * weight, 1e-100);
        }
        return view;
    }

    const Task& task_;
    std::span<const std::size_t> rows_;
    const Model& model_;
    Columns wide_;  // the table's, and then each constant's value on each row
    std::vector<double> y_;
    std::vector<bool> stays_;
    std::vector<double> predicted_;
    std::vector<double> precisions_;
};

}  // namespace

bool is_direct(const Task& task) {
    const Loss loss = task.losses().front();
    return !task.form && task.table.group_count == 1 &&
           (loss == Loss::squared || loss == Loss::relative);
}

View make_view(const Judge& judge, std::span<const std::size_t> rows, const Fit* champion,
               Aim aim) {
    const Task& task = judge.task();
    const Data& table = task.table;
    if (task.form) {
        return Maker(judge, rows, *champion).for_hole(*task.form, aim.hole);
    }
    View view = is_direct(task) ? View{Columns::of(table.inputs, rows), on_rows(table.y, rows),
                                       table.weights.empty() ? std::vector<double>{}
                                                             : on_rows(table.weights, rows)}
                                : Maker(judge, rows, *champion).for_formula(aim);
    if (const std::vector<Loss> losses = task.losses(); losses.size() == 1) {
        view.noise = losses.front() == Loss::relative ? Noise::relative : Noise::absolute;
    }
    view.knowledge = task.knowledge;
    view.left_out = task.left_out;
    return view;
}

Tree part_in_view(const Task& task, const Model& model, Aim aim) {
    return task.form ? task.form->functions_in(model)[aim.hole].with_numbers()
                     : model.with_numbers(aim.group);
}

// A number that is exact in one group may be another in the next.
Model bring_back(const Task& task, const Fit* champion, Aim aim, const Tree& normal,
                 const Domain& domain) {
    const bool loosens = !task.form && task.table.group_count > 1;
    Model part =
        Model::of(written_form(loosens ? relax(normal, Freedom::coefficients, domain) : normal),
                  domain.size());
    if (!task.form) {
        return part;
    }
    std::vector<Model> functions = task.form->functions_in(champion->model);
    functions[aim.hole] = std::move(part);
    return task.form->filled(champion->model.constants, functions);
}

}  // namespace symcore

#include "infer/survey.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace symcore {
namespace {

void filter(std::span<double> slopes, double correlation, double& memory, bool is_last) {
    for (double& slope : slopes) {
        memory = slope + correlation * memory;
        slope = std::sqrt(1 - correlation * correlation) * memory;
    }
    slopes.back() = is_last ? memory : slopes.back();
}

}  // namespace

Surveyor::Surveyor(const Fit& fit, const Judge& judge, Labour& labour)
    : fit_(fit),
      rows_(judge.rows()),
      likelihood_(judge.fitter(fit.loss).likelihood()),
      unknowns_(fit.model),
      sweep_(fit.model, judge.task().own, labour, unknowns_.order()) {
    likelihood_.set_deviation(has_tails(fit.loss) ? fit.deviation : std::sqrt(fit.misfit));
}

Survey Surveyor::survey(double correlation) {
    struct Part {
        Triangle slopes;
        std::vector<double> memory;
        double squares = 0, energy = 0, echo = 0, last = 0;
    };
    const std::size_t columns = unknowns_.order().size();
    const double wild = wild_deviations * likelihood_.deviation();
    std::vector<Part> parts(rows_.runs().size(), {Triangle(columns), std::vector<double>(columns)});
    sweep_.run(fit_.model, rows_, [&](Sweep::Rows& block) {
        Part& part = parts[block.run];
        const std::size_t rows = padded<double>(block.count);
        double* const precisions = block.scratch[0];
        std::fill(precisions + block.count, precisions + rows, 0);
        for (std::size_t k = 0; k < block.count; ++k) {
            precisions[k] = likelihood_.precision(block.weight(k), block.values[k]);
            const double error = precisions[k] * (block.y[k] - block.values[k]);
            const double tame = std::clamp(error, -wild, wild);
            part.squares += error * error;
            part.energy += tame * tame;
            part.echo += tame * std::exchange(part.last, tame);
        }
        Block<double>& jacobian = block.jacobian(precisions);
        unknowns_.scale(jacobian, rows);
        std::fill_n(jacobian[columns], rows, 0);
        const bool is_last = block.first + block.count == rows_.runs()[block.run].end;
        for (std::size_t k = 0; correlation != 0 && k < columns; ++k) {
            filter({jacobian[k], block.count}, correlation, part.memory[k], is_last);
        }
        part.slopes.add_rows(jacobian, rows);
    });
    Survey survey;
    std::vector<Triangle> triangles;
    for (Part& part : parts) {
        survey.squares += part.squares;
        survey.energy += part.energy;
        survey.echo += part.echo;
        triangles.push_back(std::move(part.slopes));
    }
    survey.slopes.assign(unknowns_, triangles, rows_.runs());
    return survey;
}

std::vector<double> Surveyor::errors(const Observations& rows) {
    return scaled_errors(sweep_, fit_.model, rows, likelihood_);
}

}  // namespace symcore

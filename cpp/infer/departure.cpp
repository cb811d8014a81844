#include "infer/departure.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "formula/prior.hpp"
#include "formula/random.hpp"
#include "infer/posterior.hpp"

namespace symcore {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigensystem = Eigen::SelfAdjointEigenSolver<MatrixXd>;

constexpr Index waves = 24;
constexpr std::array lengths{2.0, 1.0, 0.5, 0.25, 0.12, 0.06};
constexpr int sizes = 17;              // each twice the last, from that of the noise
constexpr double larger_size = 0.875;  // as likely as the last
constexpr double dependent = 1e-12;

/// It is logarithmic if that spreads the rows more evenly.
Axis axis_of(std::size_t column, std::vector<double> cells) {
    const auto [low, high] = std::ranges::minmax(cells);
    const double median = quantile(cells, 0.5);
    if (low > 0 && median < (std::sqrt(low * high) + (low + high) / 2) / 2 && high > 10 * low) {
        return {column, true, std::log(low * high) / 2, std::log(high / low) / 2};
    }
    return {column, false, low / 2 + high / 2, high > low ? high / 2 - low / 2 : 1};
}

/// A Matérn process has the frequencies of Student's t.
MatrixXd draw_frequencies(Index axes) {
    constexpr int degrees = 5;
    Random random(0);
    MatrixXd frequencies(axes, waves);
    for (Index wave = 0; wave < waves; ++wave) {
        double squares = 0;
        for (int k = 0; k < degrees; ++k) {
            squares += std::pow(random.normal(), 2) / degrees;
        }
        for (Index axis = 0; axis < axes; ++axis) {
            frequencies(axis, wave) =
                random.normal() / std::sqrt(squares * static_cast<double>(axes));
        }
    }
    return frequencies;
}

/// A fit's scaled errors and slopes on each row.
struct Linearised {
    Linearised(const Fit& fit, const Judge& judge, Labour& labour) {
        const Observations& rows = judge.rows();
        const Likelihood& likelihood = judge.fitter(fit.loss).likelihood();
        const auto count = static_cast<Index>(rows.size());
        const Index constants = std::ssize(fit.model.constants);
        const std::vector<double> table =
            Sweep(fit.model, judge.task().own, labour).tabulate(fit.model, rows, true);
        const double typical = typical_weight(rows);
        noise_unit = 1 / (likelihood.gain() * std::sqrt(typical));
        errors.resize(count);
        weights.resize(count);
        MatrixXd slopes = MatrixXd::Map(table.data() + count, count, constants);
        for (Index k = 0; k < count; ++k) {
            const auto position = static_cast<std::size_t>(k);
            const double precision = likelihood.precision(rows.weight(position), table[position]);
            errors[k] = precision * (rows.y(position) - table[position]);
            weights[k] = std::sqrt(rows.weight(position) / typical);
            slopes.row(k) *= precision;
        }
        // By Gram and Schmidt, twice over.
        basis = slopes;
        steps = MatrixXd::Identity(constants, constants);
        for (Index k = 0; k < constants; ++k) {
            for (Index j = 0; j < 2 * k; ++j) {
                const double along = basis.col(j % k).dot(basis.col(k));
                basis.col(k) -= along * basis.col(j % k);
                steps.col(k) -= along * steps.col(j % k);
            }
            const double left = basis.col(k).norm();
            const double scale = left > dependent * slopes.col(k).norm() ? 1 / left : 0;
            basis.col(k) *= scale;
            steps.col(k) *= scale;
        }
        errors -= basis * (basis.transpose() * errors);
    }

    VectorXd errors;
    VectorXd weights;
    MatrixXd basis;  // of the slopes
    MatrixXd steps;  // in the constants, that give each column of that
    double noise_unit;
};

/// The waves of one length, less what the formula's constants can do.
struct Spectrum {
    Spectrum(const MatrixXd& phases, const Linearised& fit) {
        MatrixXd terms(phases.rows(), 2 * waves);
        terms << phases.array().cos(), phases.array().sin();
        terms = fit.weights.asDiagonal() * terms / std::sqrt(waves);
        overlap = fit.basis.transpose() * terms;
        terms -= fit.basis * overlap;
        const Eigensystem system(terms.transpose() * terms);
        modes = system.eigenvectors();
        energies = system.eigenvalues().array().max(0.0);
        along = modes.transpose() * (terms.transpose() * fit.errors);
    }

    /// Of each mode's amplitude after the data, over the noise's, if it was `prior` before.
    [[nodiscard]] ArrayXd variances(double prior) const { return prior / (1 + prior * energies); }

    MatrixXd overlap;
    MatrixXd modes;
    ArrayXd energies;
    ArrayXd along;
};

void describe(Departure& departure, const Spectrum& spectrum, double prior, double deviation,
              const Linearised& fit) {
    const Index constants = fit.steps.rows();
    MatrixXd moves(constants + 2 * waves, 2 * waves);  // of all the terms, for each mode
    moves << -fit.steps * spectrum.overlap * spectrum.modes,
        spectrum.modes * (fit.noise_unit / std::sqrt(waves));
    const ArrayXd variances = spectrum.variances(prior);
    const VectorXd mean = moves * (variances * spectrum.along).matrix();
    MatrixXd root = MatrixXd::Zero(moves.rows(), moves.rows());
    root.topLeftCorner(constants, constants) = fit.steps;
    root.rightCols(2 * waves) = moves * variances.sqrt().matrix().asDiagonal();
    root.transposeInPlace();
    root *= deviation;
    departure.mean.assign(mean.data(), mean.data() + mean.size());
    departure.root.assign(root.data(), root.data() + root.size());
    departure.deviation = deviation * fit.noise_unit;
}

}  // namespace

Departure departure_from(const Fit& fit, const std::vector<std::size_t>& columns,
                         const Judge& judge, Labour& labour) {
    const Observations& rows = judge.rows();
    Departure departure;
    MatrixXd places(rows.size(), columns.size());
    for (const std::size_t column : columns) {
        std::vector<double> cells;
        for (const std::size_t row : rows.rows()) {
            cells.push_back(rows.data().inputs(row, column));
        }
        const Axis axis = departure.axes.emplace_back(axis_of(column, cells));
        const auto raw = ArrayXd::Map(cells.data(), std::ssize(cells));
        places.col(std::ssize(departure.axes) - 1) =
            ((axis.is_logarithmic ? ArrayXd(raw.log()) : ArrayXd(raw)) - axis.centre) / axis.reach;
    }
    const Linearised linear(fit, judge, labour);
    const double squares = linear.errors.squaredNorm();
    const double freedom = std::max(static_cast<double>(places.rows() - linear.steps.rows()), 1.0);
    const MatrixXd frequencies = draw_frequencies(places.cols());

    double all = no_fit;
    double least = no_fit;
    for (const double length : lengths) {
        const MatrixXd scaled = frequencies / length;
        const Spectrum spectrum(places * scaled, linear);
        std::optional<std::pair<double, double>> best;  // its prior and its deviation
        for (int size = 0; size < sizes; ++size) {
            const double prior = std::pow(4, size);
            const double explained = (spectrum.variances(prior) * spectrum.along.square()).sum();
            const double left = std::max(1 - explained / squares, dependent);
            const double own =
                (freedom * std::log(left) + (1 + prior * spectrum.energies).log().sum()) / 2 -
                std::log((1 - larger_size) * std::pow(larger_size, size) / lengths.size());
            all = either(all, own);
            if (own < least) {
                least = own;
                best = {prior, std::sqrt(left * squares / freedom)};
            }
        }
        if (best) {
            departure.frequencies.assign(scaled.data(), scaled.data() + scaled.size());
            describe(departure, spectrum, best->first, best->second, linear);
        }
    }
    const auto is_finite = [](double entry) { return std::isfinite(entry); };
    const bool is_sound =
        least != no_fit && std::isfinite(all) && std::ranges::all_of(departure.root, is_finite);
    departure.gain = is_sound ? -all : -no_fit;
    return departure;
}

}  // namespace symcore

#include "infer/scatter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "formula/prior.hpp"
#include "infer/evidence.hpp"
#include "infer/survey.hpp"

namespace symcore {
namespace {

constexpr std::size_t rows_per_wild_row = 8;  // at the least
constexpr double wild_length = 3;             // of there being any
constexpr double tails_length = 4;            // of the noise having heavy tails instead
constexpr double good_reason = 3;             // nats, to leave least squares on all the rows
constexpr double least_wild_deviations = 6;

constexpr std::size_t most_probed = 32;
constexpr double leaning = 0.2;  // of a wild row's error, in its neighbour's

double noise_length(Loss loss) {
    const double plain = loss == Loss::squared ? 0 : 1;
    return loss == Loss::relative || loss == Loss::both ? plain + good_reason : plain;
}

struct Wild {
    std::vector<std::size_t> positions;
    double length = 0;  // of naming them, and of their scaled errors
};

/// The rest are Gaussian, or have the tails of Student's t with four degrees. A wild error is of
/// any size, from a Cauchy distribution as wide as the target.
Wild sort_out(const std::vector<double>& errors, double deviation) {
    std::vector<std::size_t> order = first_rows(errors.size());
    std::ranges::sort(order, std::greater{}, [&](std::size_t k) { return std::abs(errors[k]); });
    std::vector<double> squares(order.size() + 1);  // of all from each place on
    std::vector<double> tails(order.size() + 1);
    const double width = 0.91 * deviation;  // that gives t the same median
    for (std::size_t k = order.size(); k-- > 0;) {
        const double error = errors[order[k]];
        squares[k] = squares[k + 1] + error * error;
        tails[k] = tails[k + 1] + std::log(width / 0.375) +
                   2.5 * std::log1p(std::pow(error / width, 2) / 4);
    }
    const double gaussian = 0.5 * std::log(2 * std::numbers::pi);
    Wild best;
    double least = no_fit;
    double length = 0;
    for (std::size_t count = 0; count * rows_per_wild_row <= order.size(); ++count) {
        const auto rest = static_cast<double>(order.size() - count);
        const double variance = std::max(squares[count] / rest, deviation * deviation / 4);
        const double total = length + either(rest * (gaussian + (std::log(variance) + 1) / 2),
                                             tails_length + tails[count]);
        if (total < least) {
            least = total;
            best.positions.resize(count);
            best.length = length - gaussian * static_cast<double>(count);
        }
        length += (count == 0 ? wild_length : 0) + std::log(rest / static_cast<double>(count + 1)) +
                  std::log(std::numbers::pi * (1 + std::pow(errors[order[count]], 2)));
    }
    std::copy_n(order.begin(), best.positions.size(), best.positions.begin());
    return best;
}

/// If the nearest rows are out in the same direction, the formula misses something there.
bool are_isolated(std::span<const std::size_t> positions, const std::vector<double>& errors,
                  const Judge& judge) {
    const Observations& rows = judge.rows();
    const Data& data = rows.data();
    const auto probed = positions.first(std::min(positions.size(), most_probed));
    std::vector<std::vector<double>> distances(probed.size(), std::vector<double>(rows.size()));
    std::vector<double> cells(rows.size());
    for (std::size_t column = 0; column < data.inputs.columns; ++column) {
        for (std::size_t k = 0; k < cells.size(); ++k) {
            cells[k] = data.inputs(rows.row(k), column);
        }
        const auto [low, high] = std::ranges::minmax(cells);
        for (std::size_t j = 0; j < probed.size() && high > low; ++j) {
            for (std::size_t k = 0; k < cells.size(); ++k) {
                const double gap = (cells[k] - cells[probed[j]]) / (high - low);
                distances[j][k] += gap * gap;
            }
        }
    }
    std::size_t followed = 0;
    for (std::size_t j = 0; j < probed.size(); ++j) {
        for (std::size_t k = 0; k < rows.size(); ++k) {
            const bool is_near =
                k != probed[j] && data.group(rows.row(k)) == data.group(rows.row(probed[j]));
            distances[j][k] = is_near ? distances[j][k] : infinity;
        }
        const auto nearest = std::ranges::min_element(distances[j]) - distances[j].begin();
        followed += errors.begin()[nearest] / errors[probed[j]] > leaning ? 1 : 0;
    }
    return 3 * followed <= probed.size();
}

struct Account {
    double length = no_fit;
    std::vector<std::size_t> wild{};
};

double length_of(const Fit& fit, const Judge& judge, Labour& labour) {
    return fit.is_barred ? no_fit : evidence_of(fit, judge, labour).as_law + noise_length(fit.loss);
}

/// The better of one model through all the rows, and through all but its wild ones.
Account account_for(const Model& model, Loss loss, const Judge& judge, Labour& labour) {
    const Fit plain = judge.fit(model, loss, roughly, labour);
    Account all{length_of(plain, judge, labour)};
    const Fit robust =
        loss == Loss::squared ? judge.fit(model, Loss::huber, roughly, labour) : plain;
    if (robust.length == no_fit) {
        return all;
    }
    Surveyor surveyor(robust, judge, labour);
    const Baseline& baseline = surveyor.likelihood().baseline();
    const std::vector<double> errors = surveyor.errors(judge.rows());
    std::vector<double> sizes = errors;
    const double deviation =
        surveyor.likelihood().robust_deviation(sizes, robust.model.count_values());
    const Wild wild = sort_out(errors, std::max(deviation, std::sqrt(baseline.exact_loss)));
    if (wild.positions.empty() || !are_isolated(wild.positions, errors, judge)) {
        return all;
    }
    Account most;
    for (const std::size_t position : wild.positions) {
        most.wild.push_back(judge.rows().row(position));
    }
    std::ranges::sort(most.wild);
    const Judge tame = judge.on({judge.rows().data(), without(judge.rows().rows(), most.wild)});
    most.length = length_of(tame.fit(robust.model, loss, roughly, labour), tame, labour) +
                  wild.length + good_reason -
                  baseline.log_density * static_cast<double>(most.wild.size());
    return most.length < all.length ? most : all;
}

}  // namespace

std::vector<std::size_t> find_wild_rows(std::span<const Model> models, const Judge& judge,
                                        Labour& labour) {
    const Task& task = judge.task();
    if (task.loss || task.readings == Readings::yes_or_no || models.empty()) {
        return {};
    }
    const std::vector<Loss> losses = task.losses();
    std::vector<Account> accounts(models.size() * losses.size());
    for_each_part(accounts.size(), labour, [&](std::size_t k, Labour& part) {
        if (k < losses.size() || !part.cancellation.requested()) {
            accounts[k] =
                account_for(models[k / losses.size()], losses[k % losses.size()], judge, part);
        }
    });
    return std::ranges::min(accounts, {}, &Account::length).wild;
}

std::vector<std::size_t> find_wild_rows(const Fit& fit, const Judge& tame, const Observations& rows,
                                        Labour& labour) {
    Surveyor surveyor(fit, tame, labour);
    const Likelihood& likelihood = surveyor.likelihood();
    const double limit = std::max(least_wild_deviations * likelihood.deviation(),
                                  std::abs(farthest_from_zero(surveyor.errors(tame.rows()))));
    std::vector<std::vector<std::size_t>> found(rows.runs().size());
    Sweep(fit.model, tame.task().own, labour).run(fit.model, rows, [&](Sweep::Rows& block) {
        for (std::size_t k = 0; k < block.count; ++k) {
            if (std::abs(likelihood.error(block, k)) > limit) {
                found[block.run].push_back(rows.row(block.first + k));
            }
        }
    });
    std::vector<std::size_t> wild;
    for (const std::vector<std::size_t>& some : found) {
        wild.insert(wild.end(), some.begin(), some.end());
    }
    std::ranges::sort(wild);
    return wild;
}

std::vector<std::size_t> without(std::vector<std::size_t> rows, std::span<const std::size_t> wild) {
    std::erase_if(rows, [&](std::size_t row) { return std::ranges::binary_search(wild, row); });
    return rows;
}

Loss likeliest_noise(std::span<const Model> models, const Judge& judge, Labour& labour) {
    const std::vector<Loss> losses = judge.task().noise_models();
    std::vector<double> lengths(losses.size() > 1 ? models.size() * losses.size() : 0, no_fit);
    for_each_part(lengths.size(), labour, [&](std::size_t k, Labour& part) {
        if (k < losses.size() || !part.cancellation.requested()) {
            const Loss loss = losses[k % losses.size()];
            lengths[k] =
                length_of(judge.fit(models[k / losses.size()], loss, roughly, part), judge, part);
        }
    });
    const auto best = static_cast<std::size_t>(std::ranges::min_element(lengths) - lengths.begin());
    return losses[best % losses.size()];
}

}  // namespace symcore

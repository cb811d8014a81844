#include "infer/periodogram.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "model/likelihood.hpp"

namespace symcore {
namespace {

constexpr double steps_per_cycle = 4;  // over the whole span
constexpr double most_cycles = 4096;
constexpr double close_share = 0.25;  // of the gaps between times, that set the highest frequency

/// Up to the sampling limit, which is higher where some times lie close together.
double count_cycles(std::span<const double> times, double span) {
    std::vector<double> gaps(times.begin(), times.end());
    std::ranges::sort(gaps);
    std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
    gaps.front() = 0;
    std::erase(gaps, 0);
    return std::min(span / (2 * quantile(gaps, close_share)), most_cycles);
}

}  // namespace

std::vector<Tone> find_tones(std::span<const double> times, std::span<const double> signal,
                             std::size_t most) {
    const auto [first, last] = std::ranges::minmax(times);
    if (!(first < last)) {
        return {};
    }
    const double step = 2 * std::numbers::pi / (steps_per_cycle * (last - first));
    const double mean =
        std::accumulate(signal.begin(), signal.end(), 0.0) / static_cast<double>(signal.size());

    // Each row is an arrow, which turns by its own angle from one frequency to the next.
    const std::size_t rows = times.size();
    std::vector<double> across(rows);
    std::vector<double> up(rows);
    std::vector<double> cosines(rows);
    std::vector<double> sines(rows);
    for (std::size_t row = 0; row < times.size(); ++row) {
        across[row] = signal[row] - mean;
        cosines[row] = std::cos(step * (times[row] - first));
        sines[row] = std::sin(step * (times[row] - first));
    }
    std::vector<double> powers{0};
    const auto count =
        static_cast<std::size_t>(steps_per_cycle * count_cycles(times, last - first));
    while (powers.size() <= count) {
        for (std::size_t row = 0; row < rows; ++row) {
            const double turned = across[row] * cosines[row] - up[row] * sines[row];
            up[row] = across[row] * sines[row] + up[row] * cosines[row];
            across[row] = turned;
        }
        powers.push_back(std::pow(std::accumulate(across.begin(), across.end(), 0.0), 2) +
                         std::pow(std::accumulate(up.begin(), up.end(), 0.0), 2));
    }
    powers.push_back(0);

    std::vector<Tone> tones;
    for (std::size_t k = 1; k + 1 < powers.size(); ++k) {
        if (powers[k] > powers[k - 1] && powers[k] >= powers[k + 1]) {
            tones.push_back({step * static_cast<double>(k), powers[k]});
        }
    }
    std::ranges::stable_sort(tones, std::greater{}, &Tone::weight);
    tones.resize(std::min(tones.size(), most));
    return tones;
}

}  // namespace symcore

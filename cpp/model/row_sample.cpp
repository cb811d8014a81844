#include "model/row_sample.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "formula/random.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_polish_rows = 16384;
constexpr std::size_t most_polish_values = std::size_t{1} << 19U;  // rows times columns
constexpr std::size_t rows_per_group = 10;
constexpr std::size_t peaks = 32;  // rows, of those where |y| is largest

/// Distinct rows in a random order, by a shuffle that only stores the places it has touched.
std::vector<std::size_t> sample_rows(const TableView<double>& table, std::uint64_t seed) {
    const std::size_t wanted =
        std::clamp(most_polish_values / table.columns, most_search_rows, most_polish_rows);
    Random random(seed);
    std::unordered_map<std::size_t, std::size_t> moved;
    const auto at = [&](std::size_t place) { return moved.try_emplace(place, place).first; };
    std::vector<std::size_t> rows(std::min(table.rows, wanted));
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::size_t displaced = at(i)->second;
        rows[i] = std::exchange(at(i + random.below(table.rows - i))->second, displaced);
    }
    return rows;
}

/// Starts the sample with a few rows of each group, however small that is.
std::vector<std::size_t> with_every_group(const std::vector<std::size_t>& sample,
                                          const Data& data) {
    if (data.groups.empty()) {
        return sample;
    }
    std::vector<std::size_t> counts(data.group_count);
    std::vector<std::size_t> first;
    std::vector<std::size_t> rest;
    for (const std::size_t row : sample) {
        (++counts[data.groups[row]] <= rows_per_group ? first : rest).push_back(row);
    }
    for (std::size_t row = 0; row < data.groups.size(); ++row) {
        if (std::size_t& count = counts[data.groups[row]];
            count < rows_per_group && std::ranges::count(first, row) == 0) {
            ++count;
            first.push_back(row);
        }
    }
    first.insert(first.end(), rest.begin(), rest.end());
    return first;
}

/// Puts the extreme rows of y and the columns at the end of the search's share of the sample. A
/// formula must hold there too, and a column that is seldom used must be seen in use.
std::vector<std::size_t> with_extremes(std::vector<std::size_t> sample,
                                       std::span<const Extremes> columns) {
    if (sample.size() < most_search_rows) {
        return sample;
    }
    std::vector<std::size_t> extremes;
    for (const Extremes& column : columns.first(std::min(columns.size(), most_search_rows / 8))) {
        extremes.insert(extremes.end(), {column.least, column.greatest, column.smallest});
    }
    auto place = sample.begin() + most_search_rows;
    for (const std::size_t row : extremes) {
        if (const auto found = std::ranges::find(sample, row); found == sample.end()) {
            *--place = row;
        } else if (found >= sample.begin() + most_search_rows / 2 &&
                   (found < place || found >= sample.begin() + most_search_rows)) {
            std::iter_swap(found, --place);
        }
    }
    return sample;
}

/// Where a few rows hold most of y's variance, a random few show little but noise. So those rows
/// are spread through the start of the sample, on which children are first fitted.
std::vector<std::size_t> with_peaks_first(std::vector<std::size_t> sample,
                                          std::span<const double> y) {
    const std::size_t rows = std::min(sample.size(), most_search_rows);

    if (rows < 8 * peaks) {
        return sample;
    }
    std::vector<std::size_t> largest(sample.begin(),
                                     sample.begin() + static_cast<std::ptrdiff_t>(rows));
    std::ranges::stable_sort(largest, std::greater{},
                             [&](std::size_t row) { return std::abs(y[row]); });
    const auto energy = [&](std::size_t count) {
        double sum = 0;
        for (const std::size_t row : std::span(largest).first(count)) {
            sum += std::pow(y[row] / y[largest.front()], 2);
        }
        return sum;
    };
    if (energy(rows / peaks) > energy(rows) / 2) {
        for (std::size_t k = 0; k < peaks; ++k) {
            std::iter_swap(std::ranges::find(sample, largest[k]),
                           sample.begin() + static_cast<std::ptrdiff_t>(4 * k));
        }
    }
    return sample;
}

}  // namespace

std::vector<Extremes> find_extremes(const TableView<double>& table) {
    constexpr std::size_t band = 512;  // rows, which stay in the cache while each column is read
    std::vector<Extremes> all(table.columns);
    for (std::size_t first = 0; first < table.rows; first += band) {
        for (std::size_t column = 0; column < table.columns; ++column) {
            Extremes& rows = all[column];
            double least = table(rows.least, column);
            double greatest = table(rows.greatest, column);
            double smallest = std::abs(table(rows.smallest, column));
            for (std::size_t row = first; row < std::min(first + band, table.rows); ++row) {
                const double value = table(row, column);
                if (value < least || value > greatest || std::abs(value) < smallest) [[unlikely]] {
                    rows = {value < least ? row : rows.least,
                            value > greatest ? row : rows.greatest,
                            std::abs(value) < smallest ? row : rows.smallest};
                    least = std::min(least, value);
                    greatest = std::max(greatest, value);
                    smallest = std::min(smallest, std::abs(value));
                }
            }
        }
    }
    return all;
}

std::vector<std::size_t> choose_rows(const Data& data, std::span<const Extremes> extremes,
                                     std::uint64_t seed) {
    const std::vector<std::size_t> sample = with_every_group(sample_rows(data.inputs, seed), data);
    std::vector<Extremes> all = find_extremes({data.y.data(), data.y.size(), 1, 1, 1});
    all.insert(all.end(), extremes.begin(), extremes.end());
    return with_peaks_first(with_extremes(sample, all), data.y);
}

}  // namespace symcore

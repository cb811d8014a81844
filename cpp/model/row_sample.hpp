// Which rows of a table a search reads, and in what order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/observations.hpp"

namespace symcore {

inline constexpr std::size_t most_search_rows = 2048;

/// The rows where a column is least, greatest and nearest to zero.
struct Extremes {
    std::size_t least = 0, greatest = 0, smallest = 0;
};

[[nodiscard]] std::vector<Extremes> find_extremes(const TableView<double>& table);

/// The rows for the engine's last fits, in a random order but for the most telling ones. The search
/// itself uses the first `most_search_rows`.
[[nodiscard]] std::vector<std::size_t> choose_rows(const Data& data,
                                                   std::span<const Extremes> extremes,
                                                   std::uint64_t seed);

}  // namespace symcore

// What the transformer reads of a table: how the target bends with each column, and each pair.
//
// A small model cannot average the noise out of a thousand points, but three regressions can. They
// fit polynomials to the target's logarithm, to what a power law leaves of it, and to the target.
// Shipped weights depend on every number here, so a change needs a new version of their format.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/evaluate.hpp"

namespace symcore {

inline constexpr std::size_t portrait_columns = 10;
inline constexpr std::size_t column_traits = 46;
inline constexpr std::size_t pair_traits = 17;
inline constexpr std::size_t portrait_width = column_traits + portrait_columns * pair_traits;

struct Portrait {
    /// The table's columns, first those along which the target is least like a power law.
    std::vector<std::size_t> order;

    /// A row for each of those: its own traits, and then those of its pair with each. Rows and
    /// pairs that the table lacks are NaN. No trait depends on the units.
    std::vector<float> traits;
};

/// The table has at most `portrait_columns`, and its values are finite.
[[nodiscard]] Portrait draw_portrait(const TableView<double>& inputs, std::span<const double> y);

}  // namespace symcore

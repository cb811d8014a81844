// Many formulas over a whole table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/program.hpp"
#include "kernels/table_view.hpp"
#include "parallel/parallel_for.hpp"

namespace symcore {

enum class Inputs : std::uint8_t { inside, outside, not_finite };

/// Writes the values of each program, one after another, to `out`. Given the least and then the
/// greatest value of each column, it checks that all of the table is finite, and that the columns
/// that it reads are inside those `ranges`. That costs far less than a pass of its own would.
template <class T>
Inputs evaluate(std::span<const Program* const> programs, const TableView<T>& table, T* out,
                std::size_t threads, Cancellation& cancellation, std::span<const T> ranges = {});

/// The values of one tree without monomials, on one thread.
[[nodiscard]] std::vector<double> values_of(const Tree& plain, const TableView<double>& table);

}  // namespace symcore

// Many formulas over a whole table.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/program.hpp"
#include "kernels/table_view.hpp"
#include "parallel/parallel_for.hpp"

namespace symcore {

/// Writes the values of each program, one after another, to `out`. If it `checks` the table, it
/// returns false unless all of that is finite, which costs far less than a pass of its own would.
template <class T>
bool evaluate(std::span<const Program* const> programs, const TableView<T>& table, T* out,
              std::size_t threads, Cancellation& cancellation, bool checks = false);

/// The values of one tree without monomials, on one thread.
[[nodiscard]] std::vector<double> values_of(const Tree& plain, const TableView<double>& table);

}  // namespace symcore

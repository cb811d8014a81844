// What the errors are like, as the evidence of a few good models says.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "infer/judge.hpp"

namespace symcore {

/// Rows of the table, in its order: a few that are far from the law, each on its own, as a mistyped
/// value is. There are none unless that is far likelier than any model through all the rows.
[[nodiscard]] std::vector<std::size_t> find_wild_rows(std::span<const Model> models,
                                                      const Judge& judge, Labour& labour);

/// Those among more rows that are as far out, given a fit to the `tame` ones.
[[nodiscard]] std::vector<std::size_t> find_wild_rows(const Fit& fit, const Judge& tame,
                                                      const Observations& rows, Labour& labour);

/// The rows in their order, but for the wild ones.
[[nodiscard]] std::vector<std::size_t> without(std::vector<std::size_t> rows,
                                               std::span<const std::size_t> wild);

/// Of the task's noise models.
[[nodiscard]] Loss likeliest_noise(std::span<const Model> models, const Judge& judge,
                                   Labour& labour);

}  // namespace symcore

// Plain linear regression, which is hard to beat on a small, noisy table.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "formula/tree.hpp"
#include "model/objective.hpp"

namespace symcore {

/// The path of forward selection among `variables`: an offset and one term, then two, and so on.
/// The coefficients are free, and yet to be fitted.
[[nodiscard]] std::vector<Tree> linear_models(Objective& objective,
                                              std::span<const std::size_t> variables,
                                              std::size_t most_terms);

/// Whether a tree in normal form is c0 + c1*x1 + c2*x2 + ..., with every coefficient free.
[[nodiscard]] bool is_linear_model(const Tree& normal);

}  // namespace symcore

// A change of variables that leaves a smaller problem: y = g(M * f(u_0, u_1, ...)).
#pragma once

#include <optional>
#include <vector>

#include "formula/outer.hpp"
#include "formula/tree.hpp"
#include "model/objective.hpp"

namespace symcore {

/// M and each u are formulas in the columns, with no free numbers.
struct Substitution {
    Outer outer;
    Tree multiplier;
    std::vector<Tree> variables;

    /// The problem of finding f. There is none if the substitution is not finite on every row.
    [[nodiscard]] std::optional<Problem> reduce(Objective& objective) const;

    /// The formula for y, given one for f in normal form.
    [[nodiscard]] Tree restore(const Tree& reduced) const;
};

}  // namespace symcore

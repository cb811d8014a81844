// Dimensional analysis. A fitted number may carry units; an exact one may not.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "formula/random.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// The power of each base unit. An unknown unit is NaN, and so is any product that holds one.
using Dimension = std::array<double, 16>;

struct Units {
    std::vector<Dimension> columns;
    std::optional<Dimension> target;

    void transfer(auto& wire) { wire(columns, target); }
};

/// An unknown unit may be none, so it passes.
[[nodiscard]] bool is_dimensionless(const Dimension& dimension);

/// The units that the fitted numbers of a written tree need, in order, for it to be consistent.
/// There are none if they cannot make it so.
[[nodiscard]] std::optional<std::vector<Dimension>> units_of_numbers(const Tree& written,
                                                                     const Units& units);

/// A law with no dimensional constant is scale * f(groups) (Buckingham, 1914).
struct Groups {
    std::optional<std::vector<Parameter>> scale;  // the exponents, if the columns can make one
    std::vector<std::vector<Parameter>> dimensionless;
};

/// One of the many ways to choose them, and mostly a short one.
[[nodiscard]] Groups draw_groups(const Units& units, Random& random);

}  // namespace symcore

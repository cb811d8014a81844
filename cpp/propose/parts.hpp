// Reads the pieces of a law out of a formula that only approximates it.
#pragma once

#include <cstdint>
#include <vector>

#include "formula/random_tree.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// Adds the groups of variables that the formula depends on: the arguments of its functions, and
/// the ratios of the terms in each sum. An approximation's exponents point along the law's own
/// groups, so they are rounded: (1.4, 1.3, -1.4) gives (1, 1, -1).
void add_groups(const Tree& normal, std::vector<Exponents>& groups);

/// Adds the formula's functions and brackets, without their powers, and with whole exponents.
void add_bases(const Tree& normal, const Domain& domain, std::vector<Tree>& bases);

/// Moves each exponent to the nearest whole or half, keeping its monomial's typical value.
[[nodiscard]] Tree with_plain_exponents(Tree normal, const Domain& domain);

}  // namespace symcore

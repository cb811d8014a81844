// Frees a formula's exact numbers, so that a fit can move them continuously.
#pragma once

#include <cstdint>
#include <span>

#include "formula/domain.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// Each level frees what those before it do, and holds every other number still.
enum class Freedom : std::uint8_t {
    outer_coefficients,  // the formula is linear in these
    coefficients,
    outer_exponents,
    exponents,
    powers,  // of brackets
};

/// Where exponents are freed, the monomial also gains each of `variables`, with exponent zero. The
/// first monomial of each bracket stays as it is, which fixes the gauge.
[[nodiscard]] Tree relax(const Tree& normal, Freedom freedom, const Domain& domain,
                         std::span<const std::uint16_t> variables = {});

/// Makes the free exponents of columns with negative values whole. Returns whether there were any.
bool round_signed_exponents(Tree& tree, const Domain& domain);

}  // namespace symcore

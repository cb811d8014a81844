// In M * (A + B) ** p a monomial can move in or out of the bracket. Choosing where it stands is
// fixing the gauge. The gauge here is the one with the shortest code, which is how people write:
// x - y rather than x*(1 - y/x), but 1 - v/c rather than (c - v)/c.
#pragma once

#include <cstdint>

#include "formula/domain.hpp"
#include "formula/terms.hpp"

namespace symcore {

enum class Gauge : std::uint8_t {
    shortest,
    pinned,    // some term inside has coefficient 1 or -1, even if that is longer
    cleared,   // pinned, and with no variable that divides or that every term has: c + v
    readable,  // v/sqrt(1 - v**2/c**2), although 1/sqrt(1/v**2 - 1/c**2) is shorter
};

/// Moves variables and a number between a bracket of several terms and the monomial of the term
/// that owns it. Returns the nats saved.
double fix_gauge(Term& owner, Factor& factor, const Domain& domain, Gauge gauge);

/// Takes the factors that all the terms have out of the sum, and returns them.
[[nodiscard]] std::vector<Factor> take_common_factors(Sum& sum);

}  // namespace symcore

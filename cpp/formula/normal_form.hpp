// Rewrites any tree as sums of products (see terms.hpp), tidied and in a fixed order.
#pragma once

#include <cstdint>

#include "formula/domain.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// When a sum that stands alone, or as a function's argument, is written as M * (A + B).
enum class Factoring : std::uint8_t {
    if_shorter,    // the normal form itself
    never,         // the outer coefficients are then linear, which suits a first fit
    always,        // their ratios are then parameters, which can be snapped
    for_spelling,  // always, and each bracket in a gauge that does not depend on what is outside it
    for_reading,   // if shorter, and with no 1/x under a fraction bar or a root where that can be
                   // helped
};

/// The result equals `tree` wherever `tree` is defined on the domain. It has no zero powers, no
/// functions of a number, no like terms or factors and no phase of a quarter turn.
[[nodiscard]] Tree normal_form(const Tree& tree, const Domain& domain,
                               Factoring factoring = Factoring::if_shorter);

}  // namespace symcore

// Turns a tree in normal form into the plain tree that a person would write.
#pragma once

#include "formula/tree.hpp"

namespace symcore {

/// The result has no monomials, only variables, operators and numbers that are not negative. It is
/// the tree that is printed, measured for size and run by `predict`.
[[nodiscard]] Tree written_form(const Tree& normal);

}  // namespace symcore

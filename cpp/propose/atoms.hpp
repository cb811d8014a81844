// Chooses what the terms of a sum may be made of.
#pragma once

#include <vector>

#include "formula/random_tree.hpp"
#include "infer/rules.hpp"
#include "propose/library.hpp"

namespace symcore {

/// Powers of the variables that are `wanted`, and at random also elementary functions of them, or
/// the parent's own bases or groups.
[[nodiscard]] std::vector<Atom> draw_atoms(const Tree& parent, const std::vector<bool>& wanted,
                                           TreeSampler& sampler, const Rules& rules);

}  // namespace symcore

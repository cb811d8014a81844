// Recognises a law whatever its coefficients, and whatever the order of its variables.
#pragma once

#include <cstddef>
#include <cstdint>

#include "formula/tree.hpp"

namespace symcore {

/// Equal for two trees with one normal form, exponents included, once their variables are matched.
/// Other trees collide very seldom.
[[nodiscard]] std::uint64_t shape_key(const Tree& tree, std::size_t variables);

}  // namespace symcore

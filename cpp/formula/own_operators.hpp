// Operators that the user defines, such as gauss(x) = exp(-x**2). The search sees each as one
// function, and the interpreter sees its body.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "formula/tree.hpp"

namespace symcore {

struct OwnOperator {
    Op op;
    std::string name;
    std::string definition;
    Tree body;  // its variables are the operands
};

using OwnOperators = std::span<const OwnOperator>;

/// Throws std::invalid_argument, with the cause.
[[nodiscard]] std::vector<OwnOperator> define_operators(std::span<const std::string> definitions);

[[nodiscard]] const OwnOperator& find_own(OwnOperators own, Op op);

/// Whether `expand` would keep within its limit.
[[nodiscard]] bool can_expand(const Tree& tree, OwnOperators own);

/// The tree with each own operator written out. An operand may then stand several times. If
/// `sources` is given, the bodies' numbers become exact, and it says for each free number of the
/// result which of the tree's that is. Throws std::invalid_argument if the result is too long.
[[nodiscard]] Tree expand(const Tree& tree, OwnOperators own,
                          std::vector<std::size_t>* sources = nullptr);

}  // namespace symcore

// What the user allows a formula to be. Every candidate passes this one check, whatever made it.
#pragma once

#include <bitset>
#include <cstddef>
#include <span>
#include <vector>

#include "expression/tree.hpp"

namespace symcore {

class Rules {
public:
    Rules(std::span<const Op> allowed, std::size_t largest_size);

    /// Whether a tree in written form obeys the rules. A whole power counts as a product.
    [[nodiscard]] bool admit(const Tree& written) const;

    [[nodiscard]] bool allows(Op op) const { return allowed_[static_cast<std::size_t>(op)]; }
    [[nodiscard]] std::size_t largest_size() const { return largest_size_; }

    /// The allowed operators that stand as functions in the normal form.
    [[nodiscard]] std::span<const Op> functions() const { return functions_; }

private:
    std::bitset<operator_count> allowed_;
    std::vector<Op> functions_;
    std::size_t largest_size_;
};

}  // namespace symcore

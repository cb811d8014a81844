// What the user allows a formula to be. Every candidate passes this one check, whatever made it.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "formula/outer.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// The parts of the search that can be switched off, to measure what each is worth.
enum class Part : std::uint8_t {
    relaxation,
    lexicase,
    sums,
    factors,
    products,
    colonies,
    regression
};
inline constexpr std::array<std::string_view, 7> part_names{
    "relaxation", "lexicase", "sums", "factors", "products", "colonies", "regression"};
using Parts = std::bitset<part_names.size()>;

/// `inner` may be nested at most so deep inside `outer`.
struct Nesting {
    Op outer;
    Op inner;
    int most;
};

class Rules {
public:
    Rules(std::span<const Op> allowed, std::size_t largest_size, Parts unused = {},
          std::vector<Nesting> nestings = {});

    /// Whether a tree in written form obeys the rules. A whole power counts as a product.
    [[nodiscard]] bool admit(const Tree& written) const {
        return admit_operators(written) && admit_shape(written);
    }
    [[nodiscard]] bool admit_shape(const Tree& written) const {
        return written.size() <= largest_size_ && admit_nesting(written);
    }
    [[nodiscard]] bool admit_operators(const Tree& written) const;

    [[nodiscard]] bool allows(Op op) const { return allowed_[static_cast<std::size_t>(op)]; }
    [[nodiscard]] bool allows(const Outer& outer) const {
        return outer.function == Op::pow || allows(outer.function);
    }
    [[nodiscard]] bool uses(Part part) const { return !unused_[static_cast<std::size_t>(part)]; }

    /// The allowed operators that stand as functions in the normal form.
    [[nodiscard]] std::span<const Op> functions() const { return functions_; }

private:
    [[nodiscard]] bool admit_nesting(const Tree& written) const;

    std::bitset<all_operators.size()> allowed_;
    std::vector<Op> functions_;
    std::size_t largest_size_;
    Parts unused_;
    std::vector<Nesting> nestings_;
};

}  // namespace symcore

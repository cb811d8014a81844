// A tree opened up as sums of products, for the algebra. It lives only while a tree is rewritten:
//
//     Sum    = Term + Term + ...
//     Term   = monomial * Factor * Factor ...
//     Factor = (Sum) ** p  |  function(Sum, ...) ** p
#pragma once

#include <compare>
#include <vector>

#include "formula/tree.hpp"

namespace symcore {

struct Term;
using Sum = std::vector<Term>;

/// The operator of a factor that is only a sum in brackets.
inline constexpr Op bracket = Op::add;

struct Factor {
    Op op = bracket;
    Sum argument;
    Sum second_argument;  // of min, max and a power that is not a plain number
    Parameter power{1};
};

struct Term {
    Parameter coefficient{1};
    std::vector<Parameter> exponents;  // by column, none of them zero
    std::vector<Factor> factors;

    [[nodiscard]] bool is_number() const { return exponents.empty() && factors.empty(); }
    [[nodiscard]] Parameter exponent(std::uint16_t variable) const;

    /// Multiplies the term by `x ** exponent.value`, where x is column `exponent.variable`.
    void raise_variable(Parameter exponent);
};

/// Arithmetic on parameters: a result is free if an operand is.
inline Parameter operator+(Parameter a, Parameter b) {
    return {a.value + b.value, a.free || b.free, a.variable};
}
inline Parameter operator*(Parameter a, Parameter b) {
    return {a.value * b.value, a.free || b.free, a.variable};
}
inline Parameter operator-(Parameter a) { return {-a.value, a.free, a.variable}; }

/// A number stays exact only if it can still be written exactly, and then loses its rounding error.
[[nodiscard]] Parameter settled_coefficient(Parameter coefficient);
[[nodiscard]] Parameter settled_power(Parameter power);

[[nodiscard]] bool is_whole_power(Parameter power);

void scale(Sum& sum, Parameter by);

/// Orders terms, whatever their coefficients: like terms are equivalent.
[[nodiscard]] std::weak_ordering compare_terms(const Term& a, const Term& b);

/// Orders factors, whatever their powers: like factors are equivalent.
[[nodiscard]] std::weak_ordering compare_bases(const Factor& a, const Factor& b);

/// Sorts the terms, adds like ones together, and drops those that come to zero.
void collect_terms(Sum& sum);

/// A sum as a flat tree. Every term starts with its monomial, even where that is 1.
[[nodiscard]] Tree flatten(const Sum& sum);

/// The inverse of `flatten`.
[[nodiscard]] Sum unflatten(const Tree& tree, std::size_t node = 0);

}  // namespace symcore

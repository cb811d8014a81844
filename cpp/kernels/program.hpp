// A tree compiled to a list of kernel calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "formula/domain.hpp"
#include "formula/tree.hpp"
#include "kernels/kernels.hpp"

namespace symcore {

inline constexpr std::int16_t not_unknown = -1;

struct Instruction {
    Op op = Op::constant;  // `constant` fills its rows with the scalar
    Layout layout = Layout::rows;
    bool varies = false;                 // whether it depends on an unknown
    std::int16_t unknown = not_unknown;  // the unknown that multiplies `scalar`
    Operand left{};
    Operand right{};
    std::uint16_t out = 0;
    std::uint16_t monomial = 0;  // an index of Program::monomials; `scalar` is its coefficient
    std::uint16_t first_link = 0;
    std::uint16_t links = 0;  // if there are any, it stands for that chain of Program::links
    double scalar = 0;
};

/// A program for fitting reads four input columns for each variable x, whose typical size is s.
enum class Layer : std::uint8_t { scaled, reciprocal, logarithm, sign };  // x/s, s/x, log|x/s|, +-1
inline constexpr std::size_t layer_count = 4;

constexpr std::size_t input_column(std::size_t variable, Layer layer) {
    return variable * layer_count + static_cast<std::size_t>(layer);
}

struct Program {
    /// An input column of a monomial: a plain factor, or a logarithm with its exponent.
    struct MonomialPart {
        std::uint16_t column;
        std::int16_t unknown;
        double exponent;
    };
    struct Monomial {
        std::uint16_t first_factor, first_logarithm, end;  // indices of `parts`
    };

    std::vector<Instruction> instructions;  // the last one gives the formula's value
    std::vector<ChainLink> links;
    std::vector<std::uint16_t> inputs;  // the columns that it reads, unless it is for fitting
    std::vector<Monomial> monomials;
    std::vector<MonomialPart> parts;
    std::size_t columns = 0;  // that the interpreter needs for its own use
    std::size_t unknowns = 0;
    bool has_ties = false;  // whether an unknown may stand in several places, or in none
};

/// A program for a tree in written form. Its inputs are the variables as they are.
[[nodiscard]] Program compile(const Tree& tree);

/// The same, but it keeps every intermediate value, and each free number is an unknown.
[[nodiscard]] Program compile_for_slopes(const Tree& tree);

/// A program that keeps every intermediate value, for the Jacobian, and whose monomials work on
/// centred columns. It has one unknown for each free parameter, in order. The unknown of an
/// exponent or a constant is that number. The unknown of a coefficient is the ratio of the
/// monomial's typical value to what it is in `tree`, so it starts at 1 whatever the units. On a
/// column with negative values a free exponent raises |x|, and the sign is that of the nearest
/// whole power.
void compile_for_fitting(const Tree& tree, const Domain& domain, Program& program);

/// Unknown k of the program becomes `sources[k]`, of `count` in all.
void tie_unknowns(Program& program, std::span<const std::size_t> sources, std::size_t count);

/// The unknowns at which that program computes `tree`.
void initial_unknowns(const Tree& tree, std::vector<double>& unknowns);

/// Changes the free parameters of the tree that was compiled to those that `unknowns` stand for.
void assign_unknowns(std::span<const double> unknowns, const Domain& domain, Tree& tree);

}  // namespace symcore

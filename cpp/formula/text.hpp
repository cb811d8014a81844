// Formulas as text, in Python's notation. Printing and then parsing gives back the same tree.
//
// A number with a point or an exponent is a fitted one; a whole number is exact. A name that is not
// an identifier, or is `pi`, stands between backquotes, with any backquote in it doubled.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formula/own_operators.hpp"
#include "formula/tree.hpp"

namespace symcore {

inline constexpr std::size_t most_parsed_nodes = 1000;
inline constexpr int deepest_nesting = 100;
inline constexpr std::size_t most_columns = 10'000;

/// Throws std::invalid_argument, with the cause and its position.
[[nodiscard]] Tree parse(std::string_view text, std::span<const std::string> names,
                         OwnOperators own = {});

/// "gauss(x) = exp(-x**2)"
struct Definition {
    std::string name;
    std::size_t operands = 0;
    Tree body;
};
[[nodiscard]] Definition parse_definition(std::string_view text);

/// A formula in which unknown names are constants, and unknown functions are holes. Each becomes a
/// new variable, after the given ones.
struct ParsedTemplate {
    struct Hole {
        std::size_t variable;
        std::vector<Tree> arguments;
    };
    Tree tree;
    std::vector<std::string> names;
    std::vector<Hole> holes;
};
[[nodiscard]] ParsedTemplate parse_template(std::string_view text,
                                            std::span<const std::string> names, OwnOperators own);

/// Prints a tree without monomials. Its fitted numbers take `digits` in turn, and any that are left
/// over take the last. With none, or 0, they get all that they have.
[[nodiscard]] std::string print(const Tree& tree, std::span<const std::string> names,
                                std::span<const int> digits = {}, OwnOperators own = {});

/// The levels of brackets, calls, signs and powers in a tree as it is printed. A leaf has one.
[[nodiscard]] int nesting(const Tree& tree);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Letters outside ASCII count, so that Greek needs no backquotes.
constexpr bool is_name_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           static_cast<unsigned char>(c) >= 0x80;
}

}  // namespace symcore

// Made-up problems with known answers, on which the transformer is trained.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <vector>

#include "formula/tree.hpp"
#include "neural/grammar.hpp"
#include "neural/portrait.hpp"
#include "neural/table.hpp"

namespace symcore {

/// A tree without monomials, and the range of each variable.
struct Law {
    Tree tree;
    std::vector<Range> ranges;
};

struct Example {
    DrawnTable table;
    Values target;  // with noise, or none
    Portrait portrait;
    Tokens tokens;  // its variables are numbered in the portrait's order
};

class Generator {
public:
    /// Half of the examples come from `taught`, if there are any, and the rest are invented. None
    /// has the shape of a law in `excluded`, unless that is a bare monomial. Throws
    /// std::invalid_argument if a taught law is of no use.
    Generator(std::vector<Law> taught, const std::vector<Law>& excluded);

    /// Example number `index` of the endless sequence that `seed` names.
    [[nodiscard]] Example example(std::uint64_t seed, std::uint64_t index) const;

    [[nodiscard]] bool excludes(const Tree& law, std::size_t variables) const;

private:
    [[nodiscard]] std::optional<Example> attempt(const Law* taught, std::size_t rows,
                                                 Random& random) const;

    std::vector<Law> taught_;
    std::unordered_set<std::uint64_t> excluded_;
};

/// Shapes of invented laws that use just so many variables, from 1 to `portrait_columns`.
[[nodiscard]] std::vector<Tokens> invent_shapes(std::size_t count, std::size_t variables,
                                                std::uint64_t seed);

}  // namespace symcore

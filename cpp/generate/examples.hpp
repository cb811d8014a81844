// Made-up problems with known answers, on which the transformer is trained.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "expression/grammar.hpp"
#include "expression/tree.hpp"

namespace symcore {

struct Example {
    Tree law;  // in normal form
    Tokens tokens;
    std::size_t variables = 0;
    std::vector<double> inputs;  // column after column
    std::vector<double> target;  // with noise, or none
};

/// Example number `index` of the endless sequence that `seed` names.
[[nodiscard]] Example generate_example(std::uint64_t seed, std::uint64_t index, std::size_t rows,
                                       std::size_t most_variables);

}  // namespace symcore

// A formula that has been fitted and scored.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "formula/tree.hpp"
#include "model/objective.hpp"

namespace symcore {

/// Lexicase selection compares candidates on this many rows.
inline constexpr std::size_t most_cases = 32;

/// Nats for going against the units, where that is allowed: in a draft, or in a user's formula.
inline constexpr double inconsistent_length = 24;

/// Nats that put a barred candidate behind every other.
inline constexpr double barred_length = 1e9;

struct Candidate {
    Tree tree;  // in normal form
    Noise noise = Noise::absolute;
    double loss = no_fit;
    double length = no_fit;  // the description length
    bool exact = false;      // whether only rounding errors are left, on far more rows than numbers
    bool is_draft = false;   // whether its loss and length are estimates, from the screening rows
    bool is_barred = false;  // whether it lacks a required column or shape. It may still breed.
    bool may_bend = false;   // whether only its shape bars it, which other constants might mend
    std::size_t size = 0;    // of its written form
    std::size_t terms = 0;
    double screen_loss = no_fit;  // on the rows that children are first fitted to
    std::array<float, most_cases> errors{};

    void transfer(auto& wire) {
        wire(tree, noise, loss, length, exact, is_draft, is_barred, may_bend, size, terms,
             screen_loss, errors);
    }
};

}  // namespace symcore

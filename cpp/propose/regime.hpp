// How one population searches. Populations differ, since no one way suits every law.
#pragma once

#include <cstddef>

#include "formula/random.hpp"
#include "infer/candidate.hpp"
#include "infer/relax.hpp"

namespace symcore {

struct Regime {
    Noise noise = Noise::absolute;
    std::size_t most_terms = 0;
    bool relaxes_inside = false;  // whether exponents inside brackets and functions are freed
    bool plain = false;           // whether no exponent may stay free
    bool careful = false;         // whether it takes more rows, to tell weak effects from noise
    bool takes_migrant = false;   // whether it starts with a formula from the shared front
    bool simplifies = false;      // whether its one formula fits exactly, and is to be shortened
    double group_reuse = 0;       // the share of new monomials that are a known group

    /// An island's first. Between them, the islands cover both noise models and all sizes.
    [[nodiscard]] static Regime first(std::size_t island, Random& random);
    [[nodiscard]] static Regime draw(const Candidate& champion, Random& random);

    /// For seeds, whose exponents are mostly right, and whose size sets the limit.
    [[nodiscard]] static Regime seeded(const Candidate& champion, Random& random);

    /// For finding a shorter way to write a formula that fits exactly.
    [[nodiscard]] static Regime simplifying(const Candidate& exact, Random& random);

    /// Which numbers of a child are fitted.
    [[nodiscard]] Freedom draw_freedom(bool is_sum, Random& random) const;
};

}  // namespace symcore

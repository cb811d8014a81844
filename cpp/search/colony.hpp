// An island that works on a reduced problem, and brings what it finds back to the whole one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "infer/front.hpp"
#include "infer/refiner.hpp"
#include "search/island.hpp"
#include "search/substitution.hpp"

namespace symcore {

/// It guesses a substitution from the best formulas so far, and another whenever that stops paying.
class Colony {
public:
    Colony(const Problem& problem, const Rules& rules, std::uint64_t seed, std::size_t number);

    /// As for Island.
    void run(std::uint64_t evaluations, const Front& shared, Cancellation& cancellation);
    [[nodiscard]] Front take_discoveries();
    [[nodiscard]] std::uint64_t evaluations() const;

private:
    /// The work on one substitution. Its island refers to its problem, so it never moves.
    struct Stay {
        Stay(Substitution change, Problem reduced, const Rules& rules, Random& random);

        Substitution substitution;
        Problem problem;
        Island island;
        Front front;
        std::uint64_t last_progress = 0;
        double length_at_last_progress = no_fit;
        double restored_length = no_fit;
    };

    void move_on(const Front& shared);
    [[nodiscard]] std::optional<Substitution> by_dimensions(const Units& units);
    [[nodiscard]] std::optional<Substitution> by_oracle(const Front& shared);
    [[nodiscard]] Tree take_plain_factors(Tree& normal);
    [[nodiscard]] bool is_spent(const Front& shared) const;
    void bring_back(const Candidate& found, const Front& shared);

    const Rules* rules_;
    Random random_;
    Refiner refiner_;  // of the whole problem
    std::unique_ptr<Stay> stay_;
    std::uint64_t earlier_evaluations_ = 0;
    Front discoveries_;
};

}  // namespace symcore

// Takes a raw child through relax, fit, snap and tidy, and scores it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "evolve/candidate.hpp"
#include "evolve/rules.hpp"
#include "expression/random.hpp"
#include "fit/levenberg_marquardt.hpp"
#include "fit/objective.hpp"
#include "fit/relax.hpp"
#include "fit/snap.hpp"

namespace symcore {

class Refiner {
public:
    Refiner(const Problem& problem, const Rules& rules);

    [[nodiscard]] Objective& objective() { return objective_; }
    [[nodiscard]] const Objective& objective() const { return objective_; }

    [[nodiscard]] Noise noise() const { return noise_; }
    void set_noise(Noise noise) { noise_ = noise; }

    /// The columns that a relaxed monomial may take up: all, or some of a wide table's.
    [[nodiscard]] std::span<const std::uint16_t> variables() const { return variables_; }
    void choose_variables(Random& random);

    /// The few rows that children are first fitted to, with residuals on the scale of `link`.
    [[nodiscard]] Sample screen(Noise link) const;
    [[nodiscard]] Sample screen() const { return screen(noise_); }
    [[nodiscard]] Sample all_rows() const;

    /// Relaxes a tree in normal form, and fits it on the screening rows.
    [[nodiscard]] Fitted screen_child(const Tree& normal, Freedom freedom, Random& random);

    /// Snaps a screened child and fits it to all rows. A `careful` finish snaps on all rows too,
    /// where a weak effect can be told from noise.
    [[nodiscard]] std::optional<Candidate> finish(Fitted child, bool careful, bool plain);

    /// Fits the free numbers of a tree in normal form to all rows, and scores it if it is allowed.
    [[nodiscard]] std::optional<Candidate> assess(Tree normal, Effort effort);

private:
    [[nodiscard]] std::optional<Candidate> score(Tree normal);

    const Rules* rules_;
    Objective objective_;
    Noise noise_ = Noise::relative;
    std::vector<std::uint16_t> variables_;
};

}  // namespace symcore

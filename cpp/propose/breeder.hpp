// Makes children from parents.
#pragma once

#include <vector>

#include "infer/refiner.hpp"
#include "propose/variation.hpp"

namespace symcore {

/// Parents are in normal form. A child is a tree in any form, or an empty one.
class Breeder {
public:
    Breeder(Refiner& refiner, TreeSampler& sampler);

    /// Lets new monomials draw on the groups of both formulas, and the bases of the first.
    void learn_from(const Tree& parent, const Tree& other, double group_reuse);

    [[nodiscard]] Tree vary(const Tree& parent, const Tree& mate);

    /// Takes a part out of the parent, and varies what is left.
    [[nodiscard]] Tree rebuild(const Tree& parent);

    /// Adds a simple term in each of several variables, for snapping to keep those that matter.
    [[nodiscard]] Tree widen(const Tree& parent);

    /// A try at a shorter way to write a formula that fits exactly.
    [[nodiscard]] Tree rewrite(const Tree& exact);

    /// A seed has signs, but no numbers. Tries random ones, and keeps those that fit best once
    /// scaled.
    [[nodiscard]] Tree with_best_start(const Tree& shape);

private:
    [[nodiscard]] Tree ruined(const Tree& parent);

    Refiner& refiner_;
    TreeSampler& sampler_;
    Random& random_;
    std::vector<Variation> variations_;
};

}  // namespace symcore

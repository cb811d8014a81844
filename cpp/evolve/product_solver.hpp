// Solves outright for the laws that are products. The logarithm of
//
//     y = M * B_1**p_1 * B_2**p_2 * ... * exp(S)
//
// is linear in the exponents of M, the powers and the coefficients of S. So sparse regression can
// pick several bases at once, out of hundreds, without knowing their powers.
#pragma once

#include <cstddef>
#include <vector>

#include "evolve/refiner.hpp"
#include "expression/random_tree.hpp"

namespace symcore {

class ProductSolver {
public:
    ProductSolver(Refiner& refiner, TreeSampler& sampler, const Rules& rules)
        : refiner_(refiner), sampler_(sampler), random_(sampler.random()), rules_(rules) {}

    /// A tree in any form, or an empty one. The parent's bases are among those tried.
    [[nodiscard]] Tree propose(const Tree& parent, std::size_t most_factors);

private:
    /// A column of the regression: log|base|, or for an exponential its argument.
    struct Entry {
        Tree tree;
        bool is_exponent;
        bool is_signed;
    };

    [[nodiscard]] Tree draw_argument();
    void add_bases_on(const Tree& argument);
    void add(Tree tree, bool is_exponent = false);
    [[nodiscard]] Tree factor(const Entry& entry, double power) const;

    Refiner& refiner_;
    TreeSampler& sampler_;
    Random& random_;
    const Rules& rules_;
    Sample sample_{};
    std::vector<Entry> entries_;
    std::vector<double> lengths_;
    Block<double> weights_{1};
    Block<double> columns_;
};

}  // namespace symcore

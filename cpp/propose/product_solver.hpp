// Solves outright for the laws that are products. The logarithm of
//
//     y = M * B_1**p_1 * B_2**p_2 * ... * exp(S)
//
// is linear in the exponents of M, the powers and the coefficients of S. So sparse regression can
// pick several bases at once, out of hundreds, without knowing their powers.
#pragma once

#include <cstddef>
#include <vector>

#include "formula/random_tree.hpp"
#include "infer/refiner.hpp"

namespace symcore {

class ProductSolver {
public:
    ProductSolver(Refiner& refiner, TreeSampler& sampler, const Rules& rules)
        : refiner_(refiner), sampler_(sampler), random_(sampler.random()), rules_(rules) {}

    /// A tree in any form, or an empty one. The parent's bases are among those tried.
    [[nodiscard]] Tree propose(const Tree& parent, std::size_t most_factors);

    /// The best few laws of the form M1 * f(c*M2), where M2 is the group that the data bend along.
    [[nodiscard]] std::vector<Tree> scan_principal_group();

private:
    /// A column of the regression: log|base|, or for an exponential its argument.
    struct Entry {
        Tree tree;
        bool is_exponent;
    };

    /// One function of a group, at the scale that suits it best.
    struct Curve {
        Tree group;
        Tree base;
        double squares = no_fit;  // that it leaves
    };

    [[nodiscard]] Tree draw_argument();
    void begin();
    [[nodiscard]] Tree regress(std::size_t most_factors);
    double* put_target(std::size_t column);
    void scan(const Exponents& group, std::vector<Curve>& curves);
    [[nodiscard]] std::vector<Tree> bases_on(const Tree& argument, double rare_share);
    void add(Tree tree, bool is_exponent = false);
    [[nodiscard]] Tree factor(const Entry& entry, double power);

    Refiner& refiner_;
    TreeSampler& sampler_;
    Random& random_;
    const Rules& rules_;
    Sample sample_{};
    std::size_t kept_ = 0;  // entries that are in every answer: the monomial's
    std::vector<Entry> entries_;
    std::vector<double> lengths_;
    Block<double> weights_{1};
    Block<double> columns_;
};

}  // namespace symcore

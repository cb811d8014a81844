// Solves outright for the laws that are linear in disguise:
//
//     y = M * g(P / Q)
//
// M is a monomial or a product taken from a parent, g is a power or a function with an inverse, and P
// and Q are sums of products of atoms. With z the inverse of g at y/M, the law is z*Q = P. That is
// linear in all the coefficients, so sparse regression finds the terms. Each call draws one M, g and
// set of atoms.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "evolve/library.hpp"
#include "evolve/refiner.hpp"
#include "expression/random_tree.hpp"

namespace symcore {

class DirectSolver {
public:
    DirectSolver(Refiner& refiner, TreeSampler& sampler, const Rules& rules)
        : refiner_(refiner), sampler_(sampler), random_(sampler.random()), rules_(rules) {}

    /// A tree in any form, or an empty one.
    [[nodiscard]] Tree propose(const Tree& parent, std::size_t most_terms);

private:
    /// g: either `function`, or if that is Op::pow, the power 1 / `power`.
    struct Outer {
        Op function;
        Op inverse;
        double power;
        double weight;
    };

    struct Split {
        Tree multiplier;
        std::vector<bool> inside;  // the variables that are left for P and Q
    };

    [[nodiscard]] Split split(const Tree& parent);
    [[nodiscard]] bool peel(const Outer& outer, Tree& multiplier);
    [[nodiscard]] std::vector<Atom> choose_atoms(const Tree& parent, std::vector<bool> inside);
    void add_elementary_atoms(const std::vector<std::uint16_t>& variables, std::vector<Atom>& atoms);
    [[nodiscard]] Tree solve(bool is_ratio, std::size_t most_terms);

    Refiner& refiner_;
    TreeSampler& sampler_;
    Random& random_;
    const Rules& rules_;
    Sample sample_{};
    Library library_;
    Block<double> peeled_{2};  // z, and the weight of an error in z
    Block<double> columns_;
};

}  // namespace symcore

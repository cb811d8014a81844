// Solves outright for the laws that are linear in disguise: y = M * g(z), where z is one of
//
//     P        P / Q        P + sqrt(Q)        P + Q*F
//
// M is a monomial or a product taken from a parent, g is a power or a function with an inverse, and
// P and Q are sums of products of atoms. Each form gives an equation that is linear in all their
// coefficients, such as z*Q = P, so sparse regression finds the terms. F comes from a FactorScan.
// Each call draws one M, g, form and set of atoms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "formula/outer.hpp"
#include "formula/random_tree.hpp"
#include "infer/refiner.hpp"
#include "propose/factor_scan.hpp"
#include "propose/library.hpp"

namespace symcore {

class SumSolver {
public:
    SumSolver(Refiner& refiner, TreeSampler& sampler, const Rules& rules)
        : refiner_(refiner),
          sampler_(sampler),
          random_(sampler.random()),
          rules_(rules),
          scan_(refiner.objective(), sampler) {}

    /// A tree in any form, or an empty one.
    [[nodiscard]] Tree propose(const Tree& parent, std::size_t most_terms);

private:
    enum class Form : std::uint8_t { sum, ratio, root, factor };

    struct Split {
        Tree multiplier;
        std::vector<bool> inside;  // the variables that are left for P and Q
    };

    [[nodiscard]] Split split(const Tree& parent);
    [[nodiscard]] bool peel(const Outer& outer, Tree& multiplier);
    [[nodiscard]] Tree solve(Form form, std::size_t most_terms);
    [[nodiscard]] std::pair<Tree, Tree> regress(std::size_t count, std::size_t most_terms);
    [[nodiscard]] Form draw_form(const Outer& outer);
    [[nodiscard]] Tree solve_root(const Tree& centre, std::size_t most_terms);

    Refiner& refiner_;
    TreeSampler& sampler_;
    Random& random_;
    const Rules& rules_;
    FactorScan scan_;
    Sample sample_{};
    Library library_;
    Block<double> peeled_{2};  // z, and the weight of an error in z
    Block<double> columns_;
};

}  // namespace symcore

// Looks for the one nonlinear part of z = P + Q*F, where P and Q are sums from a small library.
//
// F is a function or a raised bracket, with one free number. Whatever that number is, the best P
// and Q follow by projection (Golub and Pereyra, 1973). So each F takes a search along one line.
#pragma once

#include <cstddef>

#include "formula/random_tree.hpp"
#include "model/objective.hpp"
#include "propose/basis.hpp"

namespace symcore {

class FactorScan {
public:
    FactorScan(Objective& objective, TreeSampler& sampler)
        : objective_(objective), sampler_(sampler) {}

    /// The best of so many random factors, or an empty tree. The library is the first `count`
    /// columns. They and the target are weighted, and have the sample's rows.
    [[nodiscard]] Tree best_factor(const Block<double>& library, std::size_t count,
                                   const double* target, Sample sample, int factors);

private:
    [[nodiscard]] Tree draw_factor();
    double tune(Tree& factor);
    double misfit(double ratio, double* residuals);

    Objective& objective_;
    TreeSampler& sampler_;
    const Block<double>* library_ = nullptr;
    std::size_t count_ = 0;
    std::size_t library_rank_ = 0;
    Sample sample_{};
    std::size_t rows_ = 0;
    Basis basis_;
    Block<double> scratch_{4};  // the target outside the library, a column, and two residuals
};

}  // namespace symcore

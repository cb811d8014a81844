// Runs programs over one block of rows. Fitting and prediction share it.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include "kernels/block.hpp"
#include "kernels/kernels.hpp"
#include "kernels/program.hpp"

namespace symcore {

/// It owns its working memory, so each thread needs its own. Row counts must be `padded`.
template <class T>
class Interpreter {
public:
    explicit Interpreter(const Kernels& kernels = chosen_kernels()) : kernels_(&kernels) {}

    /// Returns the formula's values: in `out` if that is given, else valid until the next call.
    const T* run(const Program& program, const Block<T>& inputs, std::size_t rows,
                 std::span<const double> unknowns = {}, T* out = nullptr);

    /// After `run` on a program for fitting, with the same arguments: sets each column k of
    /// `jacobian` to seed * d value / d unknown k, in one reverse sweep. That uses the values up.
    void pull_back(const Program& program, const Block<T>& inputs, std::size_t rows,
                   std::span<const double> unknowns, const T* seed, Block<T>& jacobian)
        requires std::same_as<T, double>;

private:
    void run_monomial(const Program& program, const Instruction& step, const Block<T>& inputs,
                      std::size_t rows, std::span<const double> unknowns, T* out)
        requires std::same_as<T, double>;

    const Kernels* kernels_;
    Block<T> values_;
    Block<T> adjoints_;
    std::vector<const T*> adjoint_of_;
    std::vector<const T*> monomial_columns_;
    std::vector<double> monomial_exponents_;
};

extern template class Interpreter<float>;
extern template class Interpreter<double>;

}  // namespace symcore

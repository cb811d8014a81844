#include "kernels/interpreter.hpp"

#include <algorithm>

namespace symcore {
namespace {

double scalar_of(const Instruction& step, std::span<const double> unknowns) {
    return step.unknown == not_unknown ? step.scalar : step.scalar * unknowns[index(step.unknown)];
}

}  // namespace

template <class T>
const T* Interpreter<T>::run(const Program& program, const Block<T>& inputs, std::size_t rows,
                             std::span<const double> unknowns, T* out) {
    values_.reserve(program.columns);
    const ValueKernels<T>& kernels = value_kernels<T>(*kernels_);
    const std::array<const T*, 2> blocks{values_[0], inputs[0]};
    const auto column = [&](Operand operand) {
        return blocks[operand.is_input ? 1 : 0] + operand.index * Block<T>::stride;
    };

    T* result = nullptr;
    for (const Instruction& step : program.instructions) {
        result = out != nullptr && &step == &program.instructions.back() ? out : values_[step.out];
        const auto scalar = static_cast<T>(scalar_of(step, unknowns));
        if (step.links > 0) {
            kernels.chain({&program.links[step.first_link], step.links, inputs[0], values_[0],
                           Block<T>::stride},
                          result, rows);
        } else if (!is_leaf(step.op)) {
            kernels.of[index(step.op)][index(step.layout)](column(step.left), column(step.right),
                                                           scalar, result, rows);
        } else if (step.op == Op::constant) {
            kernels.fill(nullptr, nullptr, scalar, result, rows);
        } else if constexpr (std::is_same_v<T, double>) {
            run_monomial(program, step, inputs, rows, unknowns, result);
        }
    }
    return result;
}

template <class T>
void Interpreter<T>::run_monomial(const Program& program, const Instruction& step,
                                  const Block<T>& inputs, std::size_t rows,
                                  std::span<const double> unknowns, T* out)
    requires std::same_as<T, double>
{
    const auto [first_factor, first_logarithm, end] = program.monomials[step.monomial];
    if (monomial_columns_.size() < end) {
        monomial_columns_.resize(end);
        monomial_exponents_.resize(end);
    }
    for (std::size_t k = first_factor; k < end; ++k) {
        const Program::MonomialPart& part = program.parts[k];
        monomial_columns_[k] = inputs[part.column];
        monomial_exponents_[k] =
            part.unknown == not_unknown ? part.exponent : unknowns[index(part.unknown)];
    }
    kernels_->monomial({.coefficient = scalar_of(step, unknowns),
                        .factors = monomial_columns_.data() + first_factor,
                        .factor_count = index(first_logarithm - first_factor),
                        .logarithms = monomial_columns_.data() + first_logarithm,
                        .exponents = monomial_exponents_.data() + first_logarithm,
                        .logarithm_count = index(end - first_logarithm)},
                       out, rows);
}

template <class T>
void Interpreter<T>::pull_back(const Program& program, const Block<T>& inputs, std::size_t rows,
                               std::span<const double> unknowns, const T* seed, Block<T>& jacobian)
    requires std::same_as<T, double>
{
    const std::vector<Instruction>& steps = program.instructions;
    jacobian.reserve(program.unknowns);
    adjoints_.reserve(steps.size() + 1);
    for (std::size_t k = 0; program.has_ties && k < program.unknowns; ++k) {
        std::fill_n(jacobian[k], rows, 0);
    }
    const auto give = [&](std::int16_t unknown, const double* slopes, auto factor) {
        double* const sum = jacobian[index(unknown)];
        double* const share = program.has_ties ? adjoints_[steps.size()] : sum;
        multiply_rows(slopes, factor, share, rows);
        if (program.has_ties) {
            kernels_->doubles.of[index(Op::add)][index(Layout::rows)](sum, share, 0, sum, rows);
        }
    };
    adjoint_of_.resize(steps.size());
    adjoint_of_.back() = seed;
    const auto column = [&](Operand operand) -> const double* {
        return operand.is_input ? inputs[operand.index] : values_[operand.index];
    };

    for (std::size_t at = steps.size(); at-- > 0;) {
        const Instruction& step = steps[at];
        if (!step.varies) {
            continue;
        }
        const double* adjoint = adjoint_of_[at];
        const auto pull = [&](std::size_t side, double* out) -> const double* {
            if (step.op == Op::add || step.op == Op::constant) {
                return adjoint;
            }
            kernels_->pull[index(step.op)][index(step.layout)][side](
                column(step.left), column(step.right), scalar_of(step, unknowns), values_[at],
                adjoint, out, rows);
            return out;
        };
        const auto pull_into = [&](std::size_t side, Operand operand) {
            if (!operand.is_input && steps[operand.index].varies) {
                adjoint_of_[operand.index] = pull(side, adjoints_[operand.index]);
            }
        };

        if (step.op == Op::monomial) {
            // Every derivative of a monomial is a multiple of its value.
            double* common = values_[at];
            multiply_rows(adjoint, common, common, rows);
            if (step.unknown != not_unknown) {
                give(step.unknown, common, 1 / unknowns[index(step.unknown)]);
            }
            const Program::Monomial& monomial = program.monomials[step.monomial];
            for (std::size_t k = monomial.first_logarithm; k < monomial.end; ++k) {
                if (const auto& part = program.parts[k]; part.unknown != not_unknown) {
                    give(part.unknown, common, inputs[part.column]);
                }
            }
            continue;
        }
        if (step.unknown != not_unknown) {
            const std::size_t side = step.layout == Layout::scalar_left ? 0 : 1;
            give(step.unknown, pull(side, adjoints_[steps.size()]), step.scalar);
        }
        if (step.op != Op::constant && step.layout != Layout::scalar_left) {
            pull_into(0, step.left);
        }
        if (arity(step.op) == 2 && step.layout != Layout::scalar_right) {
            pull_into(1, step.right);
        }
    }
}

template class Interpreter<float>;
template class Interpreter<double>;

}  // namespace symcore

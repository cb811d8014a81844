#include "propose/power_law.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/program.hpp"
#include "model/normal_equations.hpp"

namespace symcore {

namespace {

constexpr std::size_t most_rows = 256;
constexpr double largest_exponent = 8;
constexpr int power_iterations = 30;

/// The offset, the slope for each variable and, given weights, that for each pair (a, b <= a).
std::vector<double> regress_logs(const Problem& problem, std::span<const std::uint16_t> variables,
                                 std::span<const double> weights = {}) {
    const std::size_t count = variables.size();
    const std::size_t size = 1 + count + (weights.empty() ? 0 : count * (count + 1) / 2);
    const std::size_t rows = std::min(problem.rows(), most_rows);
    Block<double> columns(size + 1);  // and last the target
    for (std::size_t row = 0; row < rows; ++row) {
        const double y = std::abs(problem.y()[row]);
        const auto log_x = [&](std::size_t k) {
            return problem.input(row, input_column(variables[k], Layer::logarithm));
        };
        double sum = std::log(y);
        for (std::size_t k = 0; k < count; ++k) {
            sum += log_x(k);
        }
        if (!std::isfinite(sum)) {
            continue;
        }
        const double weight = weights.empty() ? 1 : weights[row] * y;
        columns[0][row] = weight;
        columns[size][row] = weight * std::log(y);
        for (std::size_t a = 0, pair = 1 + count; a < count; ++a) {
            columns[1 + a][row] = weight * log_x(a);
            for (std::size_t b = 0; b <= a && pair < size; ++b) {
                columns[pair++][row] = weight * log_x(a) * log_x(b);
            }
        }
    }
    NormalEquations equations;
    equations.reset(size);
    equations.add_rows(columns, columns[size], padded<double>(rows));
    std::vector<double> solution(size, 0);
    if (equations.factor(1e-9)) {
        static_cast<void>(equations.solve(solution));
    }
    return solution;
}

double spread_of_logarithm(const Problem& problem, std::uint16_t variable) {
    const double* const logs = problem.block(0)[input_column(variable, Layer::logarithm)];
    return std::sqrt(dot_product(logs, logs, padded<double>(std::min(problem.rows(), most_rows))));
}

}  // namespace

std::vector<Parameter> principal_group(const Problem& problem, const Target& target,
                                       std::span<const std::uint16_t> variables) {
    std::vector<std::uint16_t> usable;
    std::vector<double> spreads;  // in units of which the bends are compared
    for (const std::uint16_t variable : variables) {
        if (const double spread = spread_of_logarithm(problem, variable);
            std::isfinite(spread) && spread > 1e-6) {
            usable.push_back(variable);
            spreads.push_back(spread);
        }
    }
    const std::size_t count = usable.size();
    const std::vector<double> slopes = regress_logs(problem, usable, target.weight);
    const auto bend = [&](std::size_t a, std::size_t b) {
        const std::size_t pair = std::max(a, b) * (std::max(a, b) + 1) / 2 + std::min(a, b);
        return slopes[1 + count + pair] * (a == b ? 2 : 1) * spreads[a] * spreads[b];
    };
    std::vector<double> direction(count);
    for (std::size_t a = 0; a < count; ++a) {
        direction[a] = std::sqrt(static_cast<double>(a + 2));  // at right angles to no likely group
    }
    for (int step = 0; step <= power_iterations && count > 0; ++step) {
        std::vector<double> next(count, 0);
        for (std::size_t a = 0; a < count; ++a) {
            for (std::size_t b = 0; b < count; ++b) {
                next[a] += bend(a, b) * direction[b] / (step == power_iterations ? spreads[a] : 1);
            }
        }
        const double largest = farthest_from_zero(next);
        if (!std::isnormal(largest)) {
            return {};
        }
        std::ranges::transform(next, direction.begin(), [=](double v) { return v / largest; });
    }
    std::vector<Parameter> exponents;
    exponents.reserve(count);
    for (std::size_t a = 0; a < count; ++a) {
        exponents.push_back({direction[a], false, usable[a]});
    }
    return exponents;
}

Tree power_law(const Problem& problem, std::span<const std::uint16_t> variables) {
    const std::vector<double> solution = regress_logs(problem, variables);
    std::vector<Parameter> exponents;
    for (std::size_t k = 0; k < variables.size(); ++k) {
        const double lowest = problem.domain()[variables[k]].has_zero ? 0 : -largest_exponent;
        const double whole = std::clamp(std::round(solution[k + 1]), lowest, largest_exponent);
        if (whole != 0) {
            exponents.push_back({whole, false, variables[k]});
        }
    }
    return Tree::monomial({std::exp(solution[0] - log_size(exponents, problem.domain())), true},
                          exponents);
}

}  // namespace symcore

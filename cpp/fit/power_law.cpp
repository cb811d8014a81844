#include "fit/power_law.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "evaluate/program.hpp"
#include "fit/normal_equations.hpp"

namespace symcore {

Tree power_law(const Problem& problem, std::span<const std::uint16_t> variables) {
    constexpr std::size_t most_rows = 256;
    constexpr double largest_exponent = 8;

    NormalEquations equations;
    equations.reset(variables.size() + 1);
    std::vector<double> logs(equations.size(), 1);
    for (std::size_t row = 0; row < std::min(problem.rows(), most_rows); ++row) {
        const double target = std::log(std::abs(problem.y()[row]));
        for (std::size_t k = 0; k < variables.size(); ++k) {
            logs[k + 1] = problem.input(row, input_column(variables[k], View::logarithm));
        }
        if (!std::isfinite(target) ||
            !std::ranges::all_of(logs, [](double value) { return std::isfinite(value); })) {
            continue;
        }
        for (std::size_t a = 0; a < logs.size(); ++a) {
            equations.gradient()[a] += logs[a] * target;
            for (std::size_t b = 0; b <= a; ++b) {
                equations.gram_row(a)[b] += logs[a] * logs[b];
            }
        }
    }

    std::vector<double> solution(equations.size(), 0);
    if (equations.factor(1e-9)) {
        equations.solve(solution);
    }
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

#include "infer/linear_models.hpp"

#include <algorithm>
#include <cmath>

#include "formula/random_tree.hpp"

namespace symcore {

std::vector<Tree> linear_models(Objective& objective, std::span<const std::size_t> variables,
                                std::size_t most_terms) {
    constexpr double dependent = 1e-10;
    constexpr double faint = 1e-9;  // so that the residuals are the target itself
    const Problem& problem = objective.problem();
    const double size = faint * std::abs(farthest_from_zero(problem.y()));
    std::vector<Tree> terms{Tree::monomial({size, true})};
    Tree all = terms.front();
    for (const std::size_t variable : variables) {
        Tree& term = terms.emplace_back(variable_power(variable, 1));
        term.parameters().front() = {size * std::exp(-problem.domain()[variable].centre), true};
        all = all + term;
    }
    const Sample sample{&problem.target(Noise::absolute, Noise::absolute), problem.rows()};
    if (objective.loss(all, sample) == no_fit) {
        return {};
    }

    // Each step eliminates one column from the normal equations.
    NormalEquations& equations = objective.linearise(sample);
    const auto gram = [&](std::size_t a, std::size_t b) -> double& {
        return equations.gram_row(std::max(a, b))[std::min(a, b)];
    };
    const std::span<double> along = equations.gradient();
    std::vector<double> whole(terms.size());
    std::vector<double> pivot(terms.size());
    for (std::size_t k = 0; k < terms.size(); ++k) {
        whole[k] = gram(k, k);
    }
    std::vector<Tree> path;
    for (std::size_t chosen = 0; chosen < terms.size() && path.size() <= most_terms;) {
        path.push_back(path.empty() ? terms[chosen] : path.back() + terms[chosen]);
        for (std::size_t k = 0; k < terms.size(); ++k) {
            pivot[k] = gram(k, chosen);
        }
        const double own = pivot[chosen];
        const double step = along[chosen] / own;
        double most = 0;
        chosen = terms.size();
        for (std::size_t a = 0; a < terms.size(); ++a) {
            along[a] -= step * pivot[a];
            for (std::size_t b = 0; b <= a; ++b) {
                gram(a, b) -= pivot[a] * pivot[b] / own;
            }
            if (gram(a, a) > dependent * whole[a] && along[a] * along[a] > most * gram(a, a)) {
                most = along[a] * along[a] / gram(a, a);
                chosen = a;
            }
        }
    }
    path.erase(path.begin());
    return path;
}

bool is_linear_model(const Tree& normal) {
    std::size_t offsets = 0;
    for (std::size_t node = 0; node < normal.size(); ++node) {
        if (normal[node].op == Op::add) {
            continue;
        }
        const auto numbers = normal.parameters(node);
        if (normal[node].op != Op::monomial || !numbers.front().free || numbers.size() > 2 ||
            (numbers.size() == 2 && (numbers[1].value != 1 || numbers[1].free))) {
            return false;
        }
        offsets += numbers.size() == 1 ? 1 : 0;
    }
    return offsets == 1 && normal.size() > 1;
}

}  // namespace symcore

#include "kernels/slopes.hpp"

#include <algorithm>

namespace symcore {

Slopes::Slopes(const Tree& plain, std::size_t columns, std::span<const std::size_t> places) {
    Tree tree = plain;
    for (Parameter& number : tree.parameters()) {
        number.free = false;
    }
    std::vector<std::size_t> sources;
    for (std::size_t node = 0; node < tree.size(); ++node) {
        const std::size_t variable = tree[node].variable;
        if (tree[node].op != Op::variable) {
            continue;
        }
        if (variable >= columns) {
            sources.push_back(places[variable - columns]);
            tree = tree.replaced(node, Tree::constant({1, true}));
            continue;
        }
        const auto place = std::ranges::find(columns_, variable) - columns_.begin();
        if (place == std::ssize(columns_)) {
            columns_.push_back(variable);
        }
        tree = tree.replaced(node, Tree::variable(static_cast<std::size_t>(place)));
    }
    inputs_.reserve(columns_.size());
    program_ = compile_for_slopes(tree);
    tie_unknowns(program_, sources, places.size());
}

const double* Slopes::run(std::size_t rows, std::span<const double> constants) {
    values_ = constants;
    return interpreter_.run(program_, inputs_, rows, constants);
}

void Slopes::pull_back(std::size_t rows, const double* seed, Block<double>& jacobian) {
    interpreter_.pull_back(program_, inputs_, rows, values_, seed, jacobian);
}

}  // namespace symcore

#include "kernels/slopes.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/interpreter.hpp"

namespace symcore {
namespace {

/// Adds a free 0 to each use of a constant, whose slope is that use's share of the constant's.
/// Returns the constant behind each.
std::vector<std::size_t> add_nudges(Tree& tree, std::size_t first_constant) {
    for (Parameter& parameter : tree.parameters()) {
        parameter.free = false;
    }
    std::vector<std::size_t> constants;
    for (std::size_t node = 0; node < tree.size(); ++node) {
        if (tree[node].op == Op::variable && tree[node].variable >= first_constant) {
            constants.push_back(tree[node].variable - first_constant);
            tree = tree.replaced(node, tree.subtree(node) + Tree::constant({0, true}));
            ++node;
        }
    }
    return constants;
}

}  // namespace

void differentiate(const Tree& plain, const TableView<double>& inputs,
                   const TableView<double>& constants, double* out) {
    constexpr std::size_t block = Block<double>::rows;
    Tree nudged = plain;
    const std::vector<std::size_t> owners = add_nudges(nudged, inputs.columns);
    const Program program = compile_for_slopes(nudged);
    const std::vector<double> nudges(owners.size(), 0);
    const std::vector<double> ones(block, 1);
    Interpreter<double> interpreter;
    Block<double> columns(program.inputs.empty() ? 1 : std::ranges::max(program.inputs) + 1U);
    Block<double> shares;

    for (std::size_t first = 0; first < inputs.rows; first += block) {
        const std::size_t rows = std::min(block, inputs.rows - first);
        for (const std::size_t column : program.inputs) {
            if (column < inputs.columns) {
                inputs.load(column, first, rows, columns[column]);
            } else {
                constants.load(column - inputs.columns, first, rows, columns[column]);
            }
        }
        const std::size_t all = padded<double>(rows);
        std::copy_n(interpreter.run(program, columns, all, nudges), rows, out + first);
        interpreter.pull_back(program, columns, all, nudges, ones.data(), shares);
        const auto slopes = [&](std::size_t k) { return out + (1 + k) * inputs.rows + first; };
        for (std::size_t k = 0; k < constants.columns; ++k) {
            std::fill_n(slopes(k), rows, 0);
        }
        for (std::size_t use = 0; use < owners.size(); ++use) {
            double* const sum = slopes(owners[use]);
            std::transform(sum, sum + rows, shares[use], sum, std::plus{});
        }
    }
}

}  // namespace symcore

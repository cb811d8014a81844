#include "model/model.hpp"

#include <algorithm>
#include <utility>

#include "formula/editing.hpp"

namespace symcore {
namespace {

/// Of a subtree in the marked variables: 0, 1, or more if it is not linear in them.
int degree(const Tree& tree, std::size_t node, const std::vector<bool>& marked) {
    const Op op = tree[node].op;
    if (is_leaf(op)) {
        return op == Op::variable && marked[tree[node].variable] ? 1 : 0;
    }
    const int first = degree(tree, node + 1, marked);
    const int second = arity(op) == 2 ? degree(tree, tree.second(node), marked) : 0;
    if (op == Op::add || op == Op::sub || op == Op::neg) {
        return std::max(first, second);
    }
    if (op == Op::mul || (op == Op::div && second == 0)) {
        return first + second;
    }
    return first + second > 0 ? 2 : 0;
}

}  // namespace

double farthest_from_zero(std::span<const double> values) {
    return std::ranges::max(values, {}, [](double value) { return std::abs(value); });
}

Model Model::of(const Tree& written, std::size_t columns) {
    Model model{lift_numbers(written, columns), columns, {}};
    for (const Parameter& number : written.parameters()) {
        if (number.free) {
            model.constants.push_back({{number.value}});
        }
    }
    return model;
}

Tree Model::with_numbers(std::size_t group) const {
    std::vector<Tree> values = first_variables(columns);
    for (const Constant& constant : constants) {
        values.push_back(fitted_number(constant.in(group)));
    }
    return substitute(formula, values);
}

std::size_t Model::count_values() const {
    std::size_t count = 0;
    for (const Constant& constant : constants) {
        count += constant.values.size();
    }
    return count;
}

Model Model::in(std::size_t group) const {
    Model model = *this;
    for (Constant& constant : model.constants) {
        constant.values = {constant.in(group)};
    }
    return model;
}

std::vector<double> Model::values() const {
    std::vector<double> all(count_values());
    for (std::size_t k = 0; k < constants.size(); ++k) {
        std::ranges::copy(constants[k].values, &all[place(k, 0)]);
    }
    return all;
}

std::size_t Model::place(std::size_t constant, std::size_t group) const {
    const bool varies = constants[constant].varies();
    std::size_t before = varies ? group : 0;
    for (std::size_t k = 0; k < constants.size(); ++k) {
        if (std::pair(constants[k].varies(), k) < std::pair(varies, constant)) {
            before += constants[k].values.size();
        }
    }
    return before;
}

std::size_t Model::groups() const {
    const auto varying = std::ranges::find_if(constants, &Constant::varies);
    return varying == constants.end() ? 1 : varying->values.size();
}

std::size_t Model::size() const {
    Model named = *this;
    for (Constant& constant : named.constants) {
        constant.values = {constant.varies() ? 1 : constant.in(0)};
    }
    return named.with_numbers().size();
}

std::vector<bool> Model::linear_constants() const {
    std::vector<bool> marked(columns + constants.size());
    for (std::size_t k = columns; k < marked.size(); ++k) {
        marked[k] = true;
        marked[k] = degree(formula, 0, marked) == 1;
    }
    return {marked.end() - std::ssize(constants), marked.end()};
}

Model Template::filled(std::span<const Constant> constants, std::span<const Model> functions,
                       std::optional<std::size_t> open) const {
    const auto own = constants.first(body.constants.size());
    Model model{{}, body.columns, {own.begin(), own.end()}};
    std::vector<Tree> values = first_variables(body.columns + own.size());
    for (std::size_t hole = 0; hole < arguments.size(); ++hole) {
        const Model& function = functions[hole];
        std::vector<Tree> inner = arguments[hole];
        for (const Constant& constant : function.constants) {
            inner.push_back(Tree::variable(body.columns + model.constants.size()));
            model.constants.push_back(constant);
            model.constants.back().sharing = Sharing::shared;
        }
        values.push_back(substitute(function.formula, inner));
        model.fillings.push_back({function.formula, function.constants.size()});
    }
    if (open) {
        values[body.columns + own.size() + *open] =
            Tree::variable(body.columns + model.constants.size());
    }
    model.formula = substitute(body.formula, values);
    return model;
}

std::vector<Model> Template::functions_in(const Model& model) const {
    std::vector<Model> functions;
    auto next = model.constants.begin() + std::ssize(body.constants);
    for (std::size_t hole = 0; hole < model.fillings.size(); ++hole) {
        const auto end = next + static_cast<std::ptrdiff_t>(model.fillings[hole].constants);
        functions.push_back({model.fillings[hole].formula, arguments[hole].size(), {next, end}});
        next = end;
    }
    return functions;
}

}  // namespace symcore

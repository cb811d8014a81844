#include "formula/editing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <variant>

#include "bindings/bindings.hpp"
#include "formula/text.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;
using Names = std::vector<std::string>;

std::vector<double> numbers(const Expression& formula) {
    std::vector<double> values;
    for (const Parameter& parameter : formula.tree.parameters()) {
        if (parameter.free) {
            values.push_back(parameter.value);
        }
    }
    return values;
}

Expression lift(const Expression& formula, const Names& constants) {
    if (constants.size() != formula.tree.free_count()) {
        throw py::value_error("each fitted number needs one name");
    }
    Names names = formula.names;
    names.insert(names.end(), constants.begin(), constants.end());
    return {lift_numbers(formula.tree, formula.names.size()), names, formula.own};
}

/// A variable that has no value keeps its name, which must be among `names` if it is used.
Expression substitute_by_name(const Expression& formula,
                              const std::map<std::string, std::variant<double, Expression>>& values,
                              const Names& names) {
    std::vector<Tree> trees(formula.names.size());
    for (const Node& node : formula.tree.nodes()) {
        if (node.op != Op::variable || !trees[node.variable].empty()) {
            continue;
        }
        const std::string& name = formula.names[node.variable];
        const auto value = values.find(name);
        if (value == values.end()) {
            const auto kept = std::ranges::find(names, name);
            if (kept == names.end()) {
                throw py::value_error("there is no value for '" + name + "'");
            }
            trees[node.variable] = Tree::variable(static_cast<std::size_t>(kept - names.begin()));
        } else if (const double* number = std::get_if<double>(&value->second)) {
            trees[node.variable] = fitted_number(*number);
        } else if (const auto& part = std::get<Expression>(value->second); part.names == names) {
            trees[node.variable] = part.tree;
        } else {
            throw py::value_error("the value of '" + name + "' is in other variables");
        }
    }
    Tree result = substitute(formula.tree, trees);
    if (nesting(result) > deepest_nesting) {  // so that it could not be read back
        throw py::value_error("the formula would be nested deeper than the limit of " +
                              std::to_string(deepest_nesting));
    }
    return {std::move(result), names, formula.own};
}

std::vector<Expression> divisors(const Expression& formula) {
    std::vector<Expression> found;
    for (Tree& divisor : find_divisors(formula.expanded())) {
        found.emplace_back(std::move(divisor), formula.names);
    }
    return found;
}

std::pair<Expression, std::map<std::string, std::vector<Expression>>> template_of(
    std::string_view text, const Names& names, const Names& definitions) {
    const std::vector<OwnOperator> own = define_operators(definitions);
    const ParsedTemplate parsed = parse_template(text, names, own);
    std::map<std::string, std::vector<Expression>> holes;
    for (const auto& [variable, arguments] : parsed.holes) {
        for (const Tree& argument : arguments) {
            holes[parsed.names[variable]].emplace_back(argument, parsed.names, own);
        }
    }
    return {{parsed.tree, parsed.names, own}, holes};
}

Dimension dimension_of(const std::optional<std::vector<double>>& powers) {
    Dimension dimension{};
    if (!powers) {
        dimension.fill(std::nan(""));
        return dimension;
    }
    if (powers->size() > dimension.size()) {
        throw py::value_error("there are more base units than the limit of " +
                              std::to_string(dimension.size()));
    }
    std::ranges::copy(*powers, dimension.begin());
    return dimension;
}

}  // namespace

Units units_of(const UnitRows& columns, const std::optional<std::vector<double>>& target) {
    Units units{std::vector<Dimension>(columns.size()),
                target ? std::optional(dimension_of(target)) : std::nullopt};
    std::ranges::transform(columns, units.columns.begin(), dimension_of);
    return units;
}

void bind_editing(py::module_& module) {
    module.def("numbers", &numbers, "formula"_a);
    module.def("lift", &lift, "formula"_a, "constants"_a);
    module.def("substitute", &substitute_by_name, "formula"_a, "values"_a, "names"_a);
    module.def(
        "rename",
        [](const Expression& formula, const Names& names) {
            if (names.size() != formula.names.size()) {
                throw py::value_error("each variable needs one name");
            }
            return Expression(formula.tree, names, formula.own);
        },
        "formula"_a, "names"_a);
    module.def("divisors", &divisors, "formula"_a);
    module.def("parse_template", &template_of, "text"_a, "variables"_a, "operators"_a);
    module.def(
        "read_definition",
        [](std::string_view text) {
            Definition definition = parse_definition(text);
            return std::pair(std::move(definition.name), definition.operands);
        },
        "text"_a);
    module.def(
        "units_of_numbers",
        [](const Expression& formula, const UnitRows& columns,
           const std::optional<std::vector<double>>& target) {
            if (columns.size() != formula.names.size()) {
                throw py::value_error("each variable needs one unit");
            }
            return units_of_numbers(formula.tree, units_of(columns, target));
        },
        "formula"_a, "columns"_a, "target"_a);
    module.attr("MOST_BASE_UNITS") = Dimension{}.size();
}

}  // namespace symcore

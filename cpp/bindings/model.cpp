#include "model/model.hpp"

#include <algorithm>
#include <string>

#include "bindings/task.hpp"
#include "formula/text.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;
using Names = std::vector<std::string>;

Constant make_constant(std::vector<double> values, std::pair<double, double> bounds,
                       std::optional<bool> is_shared, std::string name) {
    if (values.empty()) {
        throw py::value_error("a constant needs a value, if only NaN");
    }
    for (double& value : values) {
        value = std::isnan(value) ? value : std::clamp(value, bounds.first, bounds.second);
    }
    const Sharing told = is_shared.value_or(false) ? Sharing::shared : Sharing::separate;
    return {std::move(values), bounds.first, bounds.second,
            is_shared ? told : Sharing::as_the_data_say, std::move(name)};
}

/// The last variables of the formula are the constants, and then so many holes.
Model make_model(const Expression& formula, std::vector<Constant> constants, std::size_t holes) {
    if (formula.names.size() < constants.size() + holes) {
        throw py::value_error("each constant needs a variable");
    }
    return {formula.tree, formula.names.size() - constants.size() - holes, std::move(constants)};
}

Template make_template(const Expression& body, std::vector<Constant> constants,
                       const std::vector<std::vector<Expression>>& holes) {
    Template form{make_model(body, std::move(constants), holes.size()), {}};
    for (const std::vector<Expression>& arguments : holes) {
        form.arguments.emplace_back();
        for (const Expression& argument : arguments) {
            if (argument.names.size() != body.names.size() - holes.size()) {
                throw py::value_error("an argument is in other variables than its template");
            }
            form.arguments.back().push_back(argument.tree);
        }
    }
    return form;
}

Model fill(const Template& form, const std::vector<Constant>& constants,
           const std::vector<Model>& functions) {
    if (constants.size() != form.body.constants.size() ||
        !std::ranges::equal(functions, form.arguments, {}, &Model::columns,
                            &std::vector<Tree>::size)) {
        throw py::value_error("the functions or constants do not fit the template");
    }
    return form.filled(constants, functions);
}

Expression expression_of(const Model& model, const Names& names, const Names& definitions) {
    if (names.size() != model.columns + model.constants.size()) {
        throw py::value_error("each column and constant needs one name");
    }
    return {model.formula, names, define_operators(definitions)};
}

/// The model's values on each row, and then its slopes by each constant.
py::array_t<double> differentiate(const Model& model, const Names& definitions,
                                  const Arrays& table) {
    const Data data = table.data();
    check_model(model, data.inputs.columns, data.group_count);
    const std::vector<OwnOperator> own = define_operators(definitions);
    py::array_t<double> results({1 + model.constants.size(), data.inputs.rows});
    double* const out = results.mutable_data();
    run_interruptibly([&](Cancellation& cancellation) {
        Labour labour{1, cancellation};
        const Observations rows(data);
        const std::vector<double> table = Sweep(model, own, labour).tabulate(model, rows, true);
        for (std::size_t k = 0; k < table.size(); ++k) {
            out[k - k % rows.size() + rows.row(k % rows.size())] = table[k];
        }
    });
    return results;
}

}  // namespace

void check_model(const Model& model, std::size_t columns, std::size_t groups) {
    const auto is_odd = [&](const Constant& each) {
        return each.varies() && each.values.size() != groups;
    };
    if (model.columns != columns || std::ranges::any_of(model.constants, is_odd)) {
        throw py::value_error("a model is of other columns or groups than its table");
    }
}

void bind_model(py::module_& module) {
    py::class_<Constant>(module, "Constant")
        .def(py::init(&make_constant), "values"_a, "bounds"_a = std::pair(-infinity, infinity),
             "is_shared"_a = py::none(), "name"_a = "")
        .def_readonly("name", &Constant::name)
        .def_property_readonly("varies", &Constant::varies);
    py::class_<Model>(module, "Model")
        .def(py::init([](const Expression& formula, std::vector<Constant> constants,
                         std::string title, double chance) {
                 Model model = make_model(formula, std::move(constants), 0);
                 model.title = std::move(title);
                 model.chance = chance;
                 return model;
             }),
             "formula"_a, "constants"_a, "title"_a = "", "chance"_a = 0.0)
        .def_readonly("title", &Model::title)
        .def_readonly("constants", &Model::constants)
        .def_property_readonly("values", [](const Model& self) { return array_of(self.values()); })
        .def("expression", &expression_of, "names"_a, "definitions"_a)
        .def("differentiate", &differentiate, "definitions"_a, "table"_a);
    py::class_<Template>(module, "Template")
        .def(py::init(&make_template), "body"_a, "constants"_a, "holes"_a)
        .def("fill", &fill, "constants"_a, "functions"_a)
        .def(
            "functions_in",
            [](const Template& self, const Model& model) {
                return model.fillings.size() == self.arguments.size() ? self.functions_in(model)
                                                                      : std::vector<Model>{};
            },
            "model"_a);
    bind_results(module);
}

}  // namespace symcore

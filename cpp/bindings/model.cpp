#include "model/model.hpp"

#include <algorithm>
#include <string>

#include "bindings/task.hpp"
#include "formula/text.hpp"
#include "infer/results.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;
using Names = std::vector<std::string>;

template <class T>
py::array_t<T> array_of(const std::vector<T>& values) {
    return py::array_t<T>(std::ssize(values), values.data());
}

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

void bind_result(py::module_& module) {
    const auto field = [](auto part, auto member) {
        return [=](const Result& result) { return (result.*part).*member; };
    };
    py::class_<Result>(module, "Result")
        .def_readonly("is_guess", &Result::is_guess)
        .def_readonly("holdout_r2", &Result::holdout_r2)
        .def_property_readonly("model", field(&Result::fit, &Fit::model))
        .def_property_readonly("loss", field(&Result::fit, &Fit::loss))
        .def_property_readonly("length", field(&Result::fit, &Fit::length))
        .def_property_readonly("has_converged", field(&Result::fit, &Fit::has_converged))
        .def_property_readonly("error", field(&Result::score, &Score::loss))
        .def_property_readonly("r2", field(&Result::score, &Score::r2))
        .def_property_readonly("root",
                               [](const Result& self) { return array_of(self.posterior.root); })
        .def_property_readonly("undetermined", field(&Result::posterior, &Posterior::undetermined))
        .def_property_readonly("freedom", field(&Result::posterior, &Posterior::freedom))
        .def_property_readonly("deviation", field(&Result::posterior, &Posterior::deviation))
        .def_property_readonly("power", field(&Result::posterior, &Posterior::power))
        .def_property_readonly("knee", field(&Result::posterior, &Posterior::knee))
        .def_property_readonly("correlation", field(&Result::posterior, &Posterior::correlation))
        .def_property_readonly("reduced_chi2", field(&Result::posterior, &Posterior::reduced_chi2));
    py::class_<Results>(module, "Results")
        .def_readonly("listed", &Results::listed)
        .def_readonly("by_size", &Results::by_size)
        .def_readonly("rivals", &Results::rivals);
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
        .def(py::init([](const Expression& formula, std::vector<Constant> constants) {
                 return make_model(formula, std::move(constants), 0);
             }),
             "formula"_a, "constants"_a)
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
    bind_result(module);
}

}  // namespace symcore

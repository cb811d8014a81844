#include "bindings/task.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "formula/text.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;
using Names = std::vector<std::string>;
using Nestings = std::vector<std::tuple<std::string, std::string, int>>;

Op named(const std::string& name, OwnOperators own) {
    const auto found = std::ranges::find(own, name, &OwnOperator::name);
    const std::optional<Op> op = found == own.end() ? find_operator(name) : found->op;
    if (!op) {
        throw py::value_error("unknown operator '" + name + "'");
    }
    return *op;
}

Grammar make_grammar(const Names& operator_names, const Names& definitions, std::size_t maxsize,
                     const Names& without, const Nestings& nested) {
    std::vector<OwnOperator> own = define_operators(definitions);
    std::vector<Op> allowed;
    allowed.reserve(operator_names.size());
    for (const std::string& name : operator_names) {
        allowed.push_back(named(name, own));
    }
    Parts unused;
    for (std::size_t part = 0; part < part_names.size(); ++part) {
        unused[part] = std::ranges::count(without, part_names[part]) > 0;
    }
    std::vector<Nesting> nestings;
    for (const auto& [outer, inner, most] : nested) {
        nestings.push_back({named(outer, own), named(inner, own), most});
    }
    return {Rules(allowed, maxsize, unused, std::move(nestings)), std::move(own)};
}

Arrays make_arrays(py::array_t<double> inputs, std::optional<Vector> y,
                   std::optional<Vector> weights, std::optional<Indices> groups,
                   std::size_t group_count) {
    Arrays arrays{std::move(inputs), std::move(y), std::move(weights), std::move(groups),
                  group_count};
    const Data data = arrays.data();
    const auto agrees = [&](const auto& column) {
        return !column || std::cmp_equal(column->size(), data.inputs.rows);
    };
    if (!agrees(arrays.y) || !agrees(arrays.weights) || !agrees(arrays.groups) ||
        data.inputs.columns > most_columns || group_count == 0 ||
        std::ranges::any_of(data.groups, [&](std::size_t group) { return group >= group_count; })) {
        throw py::value_error("the arrays of a table do not agree in size");
    }
    return arrays;
}

Knowledge make_knowledge(const std::optional<std::pair<UnitRows, UnitRows::value_type>>& units,
                         std::vector<std::size_t> required,
                         const std::map<std::size_t, bool>& rises,
                         std::pair<double, double> bounds) {
    Knowledge knowledge{{}, std::move(required), {}, bounds.first, bounds.second};
    if (units) {
        knowledge.units = units_of(units->first, units->second);
    }
    for (const auto& [column, does_rise] : rises) {
        knowledge.trends.push_back({column, does_rise});
    }
    return knowledge;
}

HeldTask make_task(const Arrays& table, const Grammar& grammar, const Knowledge& knowledge,
                   const std::optional<Template>& form, std::optional<Loss> loss, double unit_error,
                   const std::optional<Arrays>& held_out, std::size_t left_out,
                   std::vector<Model> textbook, bool limits_textbook) {
    const Data data = table.data();
    const std::size_t columns = data.inputs.columns;
    const auto is_beyond = [&](std::size_t column) { return column >= columns; };
    if (data.y.empty() || columns == 0 || (form && form->body.columns != columns) ||
        (knowledge.units && knowledge.units->columns.size() != columns) ||
        std::ranges::any_of(knowledge.required, is_beyond) ||
        std::ranges::any_of(knowledge.trends, is_beyond, &Trend::column) ||
        (held_out && (held_out->data().inputs.columns != columns || held_out->data().y.empty() ||
                      held_out->group_count != data.group_count))) {
        throw py::value_error("the parts of a task do not agree in size");
    }
    for (const Model& curve : textbook) {
        check_model(curve, columns, data.group_count);
    }
    return {table,
            held_out,
            {data, grammar.rules, grammar.own, knowledge, form, loss, unit_error,
             held_out ? std::optional(held_out->data()) : std::nullopt, left_out,
             std::move(textbook), limits_textbook}};
}

/// For each column, the rows where it is least, greatest and nearest to zero.
Indices extreme_rows(const py::array_t<double>& inputs) {
    const TableView<double> table = view_of(inputs);
    std::vector<Extremes> found;
    run_interruptibly([&](Cancellation& /*cancellation*/) { found = find_extremes(table); });
    Indices rows({found.size(), std::size_t{3}});
    for (std::size_t k = 0; k < found.size(); ++k) {
        std::ranges::copy(std::array{found[k].least, found[k].greatest, found[k].smallest},
                          rows.mutable_data(k));
    }
    return rows;
}

}  // namespace

Data Arrays::data() const {
    return {view_of(inputs), y ? span_of(*y) : std::span<const double>{},
            weights ? span_of(*weights) : std::span<const double>{},
            groups ? std::span(groups->data(), static_cast<std::size_t>(groups->size()))
                   : std::span<const std::size_t>{},
            group_count};
}

std::vector<Extremes> extremes_of(const Indices& rows) {
    std::vector<Extremes> extremes;
    extremes.reserve(static_cast<std::size_t>(rows.shape(0)));
    for (py::ssize_t k = 0; k < rows.shape(0); ++k) {
        extremes.push_back({rows.at(k, 0), rows.at(k, 1), rows.at(k, 2)});
    }
    return extremes;
}

void bind_task(py::module_& module) {
    module.attr("PARTS") = part_names;
    module.def("extreme_rows", &extreme_rows, "X"_a);
    py::class_<Arrays>(module, "Table")
        .def(py::init(&make_arrays), "X"_a, "y"_a = py::none(), "weights"_a = py::none(),
             "groups"_a = py::none(), "group_count"_a = 1);
    py::class_<Grammar>(module, "Rules")
        .def(py::init(&make_grammar), "operators"_a, "definitions"_a, "maxsize"_a, "without"_a,
             "nestings"_a);
    py::class_<Knowledge>(module, "Knowledge")
        .def(py::init(&make_knowledge), "units"_a, "required"_a, "rises"_a, "bounds"_a);
    py::enum_<Loss>(module, "Loss")
        .value("squared", Loss::squared)
        .value("relative", Loss::relative)
        .value("poisson", Loss::poisson)
        .value("huber", Loss::huber)
        .value("absolute", Loss::absolute)
        .value("both", Loss::both)
        .value("bernoulli", Loss::bernoulli);
    py::class_<HeldTask>(module, "Task")
        .def(py::init(&make_task), "table"_a, "rules"_a, "knowledge"_a, "template"_a, "loss"_a,
             "unit_error"_a, "held_out"_a, "left_out"_a, "textbook"_a, "limits_textbook"_a);
}

}  // namespace symcore

#include "bindings/task.hpp"

#include <algorithm>
#include <tuple>

#include "formula/text.hpp"
#include "model/row_sample.hpp"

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

Task make_task(py::array_t<double> inputs, Vector y, std::optional<Vector> weights, Names names,
               const Names& operator_names, const Names& definitions, std::size_t maxsize,
               const Names& without, const Nestings& nested) {
    const TableView<double> table = view_of(inputs);
    if (table.rows == 0 || table.rows != span_of(y).size() ||
        (weights && weights->size() != y.size()) || names.empty() ||
        table.columns != names.size() || names.size() > most_columns) {
        throw py::value_error("the engine's arguments do not agree in size");
    }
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
    return {std::move(inputs),
            std::move(y),
            std::move(weights),
            std::move(names),
            std::move(own),
            Rules(allowed, maxsize, unused, std::move(nestings)),
            {}};
}

std::size_t checked_column(const Task& task, std::size_t column) {
    if (column >= task.names.size()) {
        throw py::index_error("the table has no such column");
    }
    return column;
}

/// For formulas that were put together or refitted outside the engine.
bool obeys(const Task& task, const std::vector<Expression>& formulas, bool with_rules) {
    constexpr std::size_t most_rows = 2048;
    const TableView<double> inputs = view_of(task.inputs);
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < inputs.rows; row += 1 + inputs.rows / most_rows) {
        rows.push_back(row);
    }
    const Examiner examiner(task.knowledge, inputs, rows);
    return std::ranges::all_of(formulas, [&](const Expression& formula) {
        const Tree& tree = task.tree_of(formula);
        return (!with_rules || task.rules.admit(tree)) && examiner.units_length(tree) &&
               examiner.missing_columns(tree).empty() && examiner.has_right_shape(tree, task.own);
    });
}

using Rows = py::array_t<std::size_t, py::array::c_style | py::array::forcecast>;

/// For each column, the rows where it is least, greatest and nearest to zero.
Rows extreme_rows(const py::array_t<double>& inputs) {
    const TableView<double> table = view_of(inputs);
    std::vector<Extremes> found;
    run_interruptibly([&](Cancellation& /*cancellation*/) { found = find_extremes(table); });
    Rows rows({found.size(), std::size_t{3}});
    for (std::size_t k = 0; k < found.size(); ++k) {
        std::ranges::copy(std::array{found[k].least, found[k].greatest, found[k].smallest},
                          rows.mutable_data(k));
    }
    return rows;
}

Rows rows_for_engine(const py::array_t<double>& inputs, const Vector& y, const Rows& extreme,
                     std::uint64_t seed) {
    std::vector<Extremes> extremes;
    extremes.reserve(static_cast<std::size_t>(extreme.shape(0)));
    for (py::ssize_t k = 0; k < extreme.shape(0); ++k) {
        extremes.push_back({extreme.at(k, 0), extreme.at(k, 1), extreme.at(k, 2)});
    }
    const std::vector<std::size_t> rows = choose_rows(view_of(inputs), span_of(y), extremes, seed);
    return Rows(std::ssize(rows), rows.data());
}

}  // namespace

Data Task::data() const {
    return {.inputs = view_of(inputs),
            .y = span_of(y),
            .weights = weights ? span_of(*weights) : std::span<const double>{},
            .noise = noise,
            .own = own,
            .left_out = left_out};
}

const Tree& Task::tree_of(const Expression& formula) const {
    if (formula.names != names ||
        !std::ranges::equal(formula.own, own, {}, &OwnOperator::definition,
                            &OwnOperator::definition)) {
        throw py::value_error("the formula's variables or own operators are not the search's");
    }
    return formula.tree;
}

void bind_task(py::module_& module) {
    module.attr("PARTS") = part_names;
    module.def("extreme_rows", &extreme_rows, "X"_a);
    module.def("choose_rows", &rows_for_engine, "X"_a, "y"_a, "extreme_rows"_a, "seed"_a);
    py::class_<Task>(module, "Task")
        .def(py::init(&make_task), "X"_a, "y"_a, "weights"_a, "names"_a, "operators"_a,
             "definitions"_a, "maxsize"_a, "without"_a, "nestings"_a)
        .def(
            "set_units",
            [](Task& self, const UnitRows& columns,
               const std::optional<std::vector<double>>& target) {
                if (columns.size() != self.names.size()) {
                    throw py::value_error("each column needs one unit");
                }
                self.knowledge.units = units_of(columns, target);
            },
            "columns"_a, "target"_a)
        .def(
            "require",
            [](Task& self, std::size_t column) {
                self.knowledge.required.push_back(checked_column(self, column));
            },
            "column"_a)
        .def(
            "add_trend",
            [](Task& self, std::size_t column, bool rises) {
                self.knowledge.trends.push_back({checked_column(self, column), rises});
            },
            "column"_a, "rises"_a)
        .def_readwrite("left_out", &Task::left_out)
        .def("obeys", &obeys, "formulas"_a, "with_rules"_a)
        .def(
            "set_noise",
            [](Task& self, bool relative) {
                self.noise = relative ? Noise::relative : Noise::absolute;
            },
            "relative"_a)
        .def(
            "set_bounds",
            [](Task& self, double lowest, double highest) {
                self.knowledge.lowest = lowest;
                self.knowledge.highest = highest;
            },
            "lowest"_a, "highest"_a);
}

}  // namespace symcore

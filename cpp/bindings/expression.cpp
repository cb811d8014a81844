#include <set>
#include <string_view>
#include <tuple>

#include "bindings/bindings.hpp"
#include "formula/text.hpp"
#include "kernels/kernels.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;
using Names = std::vector<std::string>;

/// For the exporters, in prefix order: each node's kind, its number of operands, and a tuple with a
/// variable's column or a number's value. An exact number is an int.
py::list list_nodes(const Expression& formula) {
    const Tree tree = formula.expanded();
    py::list nodes;
    for (std::size_t node = 0; node < tree.size(); ++node) {
        const Op op = tree[node].op;
        py::tuple payload;
        if (op == Op::variable) {
            payload = py::make_tuple(tree[node].variable);
        } else if (op == Op::constant) {
            const Parameter number = tree.parameters(node).front();
            const py::float_ value(number.value);
            payload = py::make_tuple(number.free ? py::object(value) : py::int_(value));
        }
        const std::string_view leaf = op == Op::pi         ? "pi"
                                      : op == Op::variable ? "variable"
                                                           : "number";
        nodes.append(py::make_tuple(is_leaf(op) ? leaf : about(op).name, arity(op), payload));
    }
    return nodes;
}

Expression parse_expression(std::string_view text, Names names, const Names& definitions) {
    std::vector<OwnOperator> own = define_operators(definitions);
    Tree tree = parse(text, names, own);
    return {std::move(tree), std::move(names), std::move(own)};
}

Names definitions_of(const Expression& formula) {
    Names definitions;
    definitions.reserve(formula.own.size());
    for (const OwnOperator& each : formula.own) {
        definitions.push_back(each.definition);
    }
    return definitions;
}

template <class T>
std::pair<py::array_t<T>, Inputs> run_all(const py::tuple& expressions,
                                          const py::array_t<T>& inputs, std::size_t threads,
                                          std::span<const T> ranges) {
    const TableView<T> table = view_of(inputs);
    std::vector<const Program*> programs;
    programs.reserve(expressions.size());
    py::detail::make_caster<Expression> caster;  // looking the type up once is most of the cost
    for (const py::handle item : expressions) {
        if (!caster.load(item, false)) {
            throw py::type_error("evaluate takes a list of Expression; see Expression.parse");
        }
        const auto& expression = py::detail::cast_op<const Expression&>(caster);
        if (expression.names.size() != table.columns) {
            throw py::value_error("X has " + std::to_string(table.columns) +
                                  " columns, but the formula has " +
                                  std::to_string(expression.names.size()) + " variables");
        }
        programs.push_back(&expression.program);
    }
    py::array_t<T> values({programs.size(), table.rows});
    T* const out = values.mutable_data();
    Inputs found = Inputs::inside;
    run_interruptibly([&](Cancellation& cancellation) {
        found = evaluate<T>(programs, table, out, threads, cancellation, ranges);
    });
    return {std::move(values), found};
}

template <class T>
py::array_t<T> evaluate_all(const py::tuple& expressions, const py::array_t<T>& inputs,
                            std::size_t threads) {
    return run_all<T>(expressions, inputs, threads, {}).first;
}

/// With the values: whether the inputs are all finite, and whether they are inside their ranges.
py::tuple evaluate_checked(const py::tuple& expressions, const py::array_t<double>& inputs,
                           std::size_t threads, const Vector& ranges) {
    if (inputs.ndim() != 2 || ranges.size() != 2 * inputs.shape(1)) {
        throw py::value_error("each column needs a range");
    }
    const auto [values, found] = run_all<double>(
        expressions, inputs, threads, {ranges.data(), static_cast<std::size_t>(ranges.size())});
    return py::make_tuple(values, found != Inputs::not_finite, found == Inputs::inside);
}

}  // namespace

void bind_expression(py::module_& module) {
    const auto text = [](const Expression& self) {
        return print(self.tree, self.names, {}, self.own);
    };
    py::class_<Expression>(module, "Expression", "A formula in named variables. It never changes.")
        .def_static("parse", &parse_expression, "text"_a, "variables"_a, "operators"_a = Names{},
                    "Read a formula. `variables` names the columns of X, in order. Each of "
                    "`operators` is a definition, such as 'gauss(x) = exp(-x**2)'.")
        .def_property_readonly("operators", &definitions_of, "The definitions of own operators.")
        .def_readonly("variables", &Expression::names, "The names of the columns of X.")
        .def_property_readonly(
            "complexity", [](const Expression& self) { return self.tree.size(); },
            "The number of operators, variables and numbers, as printed.")
        .def(
            "format",
            [](const Expression& self, int digits) {
                return print(self.tree, self.names, std::array{digits}, self.own);
            },
            "digits"_a, "The formula, with fitted numbers rounded to so many digits.")
        .def(
            "format",
            [](const Expression& self, const std::vector<int>& digits) {
                return print(self.tree, self.names, digits, self.own);
            },
            "digits"_a, "The same, with digits for each fitted number in turn.")
        .def("_nodes", &list_nodes)
        .def("_columns",
             [](const Expression& self) {
                 std::set<std::size_t> used;
                 for (const Node& node : self.tree.nodes()) {
                     if (node.op == Op::variable) {
                         used.insert(node.variable);
                     }
                 }
                 return std::vector(used.begin(), used.end());
             })
        .def("__str__", text)
        .def("__repr__",
             [text](const Expression& self) {
                 const py::str pattern(self.own.empty() ? "Expression.parse({!r}, {!r})"
                                                        : "Expression.parse({!r}, {!r}, {!r})");
                 return pattern.format(text(self), self.names, definitions_of(self));
             })
        .def(
            "__eq__",
            [](const Expression& a, const Expression& b) {
                return a.tree == b.tree && a.names == b.names &&
                       definitions_of(a) == definitions_of(b);
            },
            py::is_operator())
        .def("__hash__", [text](const Expression& self) { return py::hash(py::str(text(self))); })
        .def(py::pickle(
            [text](const Expression& self) {
                return std::tuple(text(self), self.names, definitions_of(self));
            },
            [](const std::tuple<std::string, Names, Names>& state) {
                return std::apply(parse_expression, state);
            }));

    module.def("evaluate", &evaluate_all<double>, "expressions"_a, "X"_a.noconvert(), "threads"_a);
    module.def("evaluate", &evaluate_all<float>, "expressions"_a, "X"_a.noconvert(), "threads"_a);
    module.def("evaluate_checked", &evaluate_checked, "expressions"_a, "X"_a, "threads"_a,
               "ranges"_a);

    py::dict arities;
    for (const Operator& each : operators) {
        arities[py::str(each.name)] = each.arity;
    }
    module.attr("ARITY") = arities;
    module.attr("SYNONYMS") = synonyms;
    module.attr("MOST_COLUMNS") = most_columns;
    module.attr("KERNELS") = chosen_kernels().name;
    py::list available;
    for (const Kernels* kernels : available_kernels()) {
        available.append(kernels->name);
    }
    module.attr("AVAILABLE_KERNELS") = available;
}

}  // namespace symcore

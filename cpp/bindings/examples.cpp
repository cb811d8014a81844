#include "neural/examples.hpp"

#include <algorithm>
#include <tuple>

#include "bindings/bindings.hpp"
#include "neural/shape_key.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;
using Traits = py::array_t<float>;
using GivenLaw = std::pair<Expression, std::vector<std::tuple<double, double, bool>>>;

std::vector<Law> laws_of(const std::vector<GivenLaw>& given) {
    std::vector<Law> laws;
    for (const auto& [formula, ranges] : given) {
        if (ranges.size() != formula.names.size()) {
            throw py::value_error("a law needs one range for each variable");
        }
        Law& law = laws.emplace_back(Law{formula.tree, {}});
        for (const auto& [low, high, logarithmic] : ranges) {
            law.ranges.push_back({low, high, logarithmic});
        }
    }
    return laws;
}

std::pair<Traits, std::vector<Tokens>> batch(const Generator& generator, std::uint64_t seed,
                                             std::uint64_t first, std::size_t count,
                                             std::size_t threads) {
    Traits portraits({count, portrait_columns, portrait_width});
    float* const out = portraits.mutable_data();
    std::vector<Tokens> formulas(count);
    {
        const py::gil_scoped_release unlock;
        parallel_for(count, threads, [&](std::size_t k, std::size_t /*worker*/) {
            Example example = generator.example(seed, first + k);
            std::ranges::copy(example.portrait.traits, out + k * example.portrait.traits.size());
            formulas[k] = std::move(example.tokens);
        });
    }
    return {portraits, formulas};
}

py::tuple table(const Generator& generator, std::uint64_t seed, std::uint64_t index) {
    const Example example = generator.example(seed, index);
    const TableView<double> view = example.table.view();
    const py::array_t<double, py::array::f_style> inputs({view.rows, view.columns}, view.data);
    return py::make_tuple(inputs[py::make_tuple(py::ellipsis(), example.portrait.order)],
                          Vector(std::ssize(example.target), example.target.data()),
                          example.tokens);
}

std::pair<Traits, std::vector<std::size_t>> portrait(const py::array_t<double>& inputs,
                                                     const Vector& y) {
    const TableView<double> view = view_of(inputs);
    if (view.rows == 0 || view.rows != span_of(y).size() || view.columns == 0 ||
        view.columns > portrait_columns) {
        throw py::value_error("the table is empty, too wide, or not as long as y");
    }
    const Portrait portrait = draw_portrait(view, span_of(y));
    return {Traits({portrait_columns, portrait_width}, portrait.traits.data()), portrait.order};
}

}  // namespace

void bind_examples(py::module_& module) {
    py::class_<Generator>(module, "Generator")
        .def(py::init(
                 [](const std::vector<GivenLaw>& taught, const std::vector<GivenLaw>& excluded) {
                     return Generator(laws_of(taught), laws_of(excluded));
                 }),
             "taught"_a, "excluded"_a)
        .def("batch", &batch, "seed"_a, "first"_a, "count"_a, "threads"_a)
        .def("table", &table, "seed"_a, "index"_a)
        .def(
            "excludes",
            [](const Generator& self, const Expression& law) {
                return self.excludes(law.expanded(), law.names.size());
            },
            "law"_a);
    module.def(
        "invent_shapes",
        [](std::size_t count, std::size_t variables, std::uint64_t seed) {
            return invent_shapes(count, std::clamp<std::size_t>(variables, 1, portrait_columns),
                                 seed);
        },
        "count"_a, "variables"_a, "seed"_a);
    module.def(
        "shape_key",
        [](const Expression& law) { return shape_key(law.expanded(), law.names.size()); }, "law"_a);
    module.def("portrait", &portrait, "X"_a, "y"_a);
    module.attr("PORTRAIT_COLUMNS") = portrait_columns;
    module.attr("COLUMN_TRAITS") = column_traits;
    module.attr("PAIR_TRAITS") = pair_traits;
}

}  // namespace symcore

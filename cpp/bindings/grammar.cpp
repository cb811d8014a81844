#include "expression/grammar.hpp"

#include <algorithm>

#include "bindings/bindings.hpp"
#include "generate/examples.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;

constexpr std::size_t fewest_example_rows = 8;

py::tuple example_arrays(std::uint64_t seed, std::uint64_t index, std::size_t rows,
                         std::size_t most_variables) {
    if (rows < fewest_example_rows || most_variables == 0) {
        throw py::value_error("an example needs at least 8 rows and one variable");
    }
    const Example example = generate_example(seed, index, rows, most_variables);
    const py::array_t<double, py::array::f_style> inputs({rows, example.variables},
                                                         example.inputs.data());
    const py::array_t<double> target(static_cast<py::ssize_t>(rows), example.target.data());
    return py::make_tuple(inputs, target, example.tokens);
}

}  // namespace

void bind_grammar(py::module_& module) {
    module.def("vocabulary", &vocabulary, "variables"_a);
    module.def("repair", &repair, "tokens"_a, "variables"_a);
    module.def("generate_example", &example_arrays, "seed"_a, "index"_a, "rows"_a,
               "most_variables"_a);
    module.attr("LONGEST_SPELLING") = longest_spelling;
}

}  // namespace symcore

#include "neural/grammar.hpp"

#include "bindings/bindings.hpp"

namespace symcore {

void bind_grammar(py::module_& module) {
    using namespace pybind11::literals;
    module.def("vocabulary", &vocabulary, "variables"_a, "plain"_a = false);
    module.def(
        "spell",
        [](const Expression& formula, bool plain) {
            const Domain positive(formula.names.size(), {.positive = true});
            return plain ? spell_plainly(formula.tree) : spell(formula.tree, positive);
        },
        "formula"_a, "plain"_a = false);
    module.def("respell", &respell, "tokens"_a, "variables"_a);
    module.def("repair", &repair, "tokens"_a, "variables"_a);
    module.attr("LONGEST_SPELLING") = longest_spelling;
}

}  // namespace symcore

#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
    module.doc() = "The engine of symcore. Private: use the names that symcore exports.";
    symcore::bind_expression(module);
    symcore::bind_editing(module);
    symcore::bind_grammar(module);
    symcore::bind_examples(module);
    symcore::bind_task(module);
    symcore::bind_model(module);
    symcore::bind_search(module);
}

#include "bindings/bindings.hpp"
void symcore::bind_engine(py::module_&) {}

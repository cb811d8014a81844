// The derivatives of a formula by its named constants.
#pragma once

#include "evaluate/table_view.hpp"
#include "expression/tree.hpp"

namespace symcore {

/// The variables of `plain` are the columns of `inputs` and then those of `constants`. Writes its
/// values to `out`, and after them its slopes by each constant: 0 where one is not finite.
void differentiate(const Tree& plain, const TableView<double>& inputs,
                   const TableView<double>& constants, double* out);

}  // namespace symcore

// The derivatives of a formula by its named constants.
#pragma once

#include "formula/tree.hpp"
#include "kernels/table_view.hpp"

namespace symcore {

/// The variables of `plain` are the columns of `inputs` and then those of `constants`. Writes its
/// values to `out`, and after them its slopes by each constant: 0 where one is not finite.
void differentiate(const Tree& plain, const TableView<double>& inputs,
                   const TableView<double>& constants, double* out);

}  // namespace symcore

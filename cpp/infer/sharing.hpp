// Which constants are the same in every group: those for which that shortens the description.
#pragma once

#include "infer/judge.hpp"

namespace symcore {

/// The first fit of a model. If it comes with values for each group, those are its start. The
/// work of sharing is spared where even that could not bring its length below the `bar`.
[[nodiscard]] Fit first_fit(const Judge& judge, const Model& model, Loss loss, Trust trust,
                            Labour& labour, double bar = no_fit);

/// Shares or separates one constant after another, for as long as that pays.
[[nodiscard]] Fit with_best_sharing(const Judge& judge, Fit fit, Labour& labour);

}  // namespace symcore

// Ranks a parent's children without fitting them.
#pragma once

#include <cstddef>

#include "model/objective.hpp"
#include "propose/basis.hpp"

namespace symcore {

/// A fit would undo whatever part of a child's change the parent's own numbers could have made. So
/// a child is promising if the rest of its change points along the parent's residual.
class Lookahead {
public:
    /// `relaxed` is the parent with its numbers free. The sample must be within one block. Returns
    /// whether the parent is finite on it.
    bool set_parent(const Tree& relaxed, Objective& objective, Sample sample);

    /// How much of the sum of squares the child could explain; negative if it is not finite.
    double promise(const Tree& child, Objective& objective);

private:
    Sample sample_{};
    std::size_t rows_ = 0;
    Basis tangents_;
    Block<double> residuals_{2};  // the parent's, and their part outside the tangent space
};

}  // namespace symcore

// The functions that can be peeled off a target, to leave a simpler law.
#pragma once

#include <optional>

#include "formula/random.hpp"
#include "formula/tree.hpp"

namespace symcore {

/// g in y = g(z): either `function`, or if that is Op::pow, the power 1 / `power`.
struct Outer {
    Op function = Op::pow;
    Op inverse = Op::pow;
    double power = 1;

    struct Peeled {
        double z;
        double scale;  // |dy/dz|: what an error in z is worth in y
    };

    /// Nothing if g never gives this y.
    [[nodiscard]] std::optional<Peeled> peel(double y) const;

    [[nodiscard]] Tree apply(const Tree& z) const {
        return function == Op::pow ? raised(z, 1 / power) : Tree::apply(function, z);
    }

    /// Most often the identity, and then the reciprocal and the square root.
    [[nodiscard]] static Outer draw(Random& random);
};

}  // namespace symcore

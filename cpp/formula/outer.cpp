#include "formula/outer.hpp"

#include <array>
#include <cmath>

namespace symcore {

std::optional<Outer::Peeled> Outer::peel(double y) const {
    constexpr double nudge = 1e-6;
    constexpr double least_slope = 0.05;  // or a row where the inverse is flat would count for all
    if (function == Op::pow && power == 1) {
        return Peeled{y, 1};
    }
    const double z = compute(inverse, y, power);
    if (!std::isfinite(z) ||
        !(std::abs(compute(function, z, 1 / power) - y) <= nudge * std::abs(y))) {
        return std::nullopt;
    }
    const double step = y == 0 ? nudge : y * nudge;
    const double slope = std::abs((compute(inverse, y + step, power) - z) / step);
    const bool can_be_flat = power == 2 || inverse == Op::sin || inverse == Op::cos;
    return Peeled{z, 1 / (slope + (can_be_flat ? least_slope : 0))};
}

Outer Outer::draw(Random& random) {
    struct Weighted {
        Outer outer;
        double weight;
    };
    static constexpr std::array<Weighted, 10> outers{{
        {{Op::pow, Op::pow, 1}, 10},
        {{Op::pow, Op::pow, -1}, 3.5},
        {{Op::pow, Op::pow, 2}, 3},
        {{Op::pow, Op::pow, -2}, 1.5},
        {{Op::pow, Op::pow, 0.5}, 0.5},
        {{Op::exp, Op::log}, 1.5},
        {{Op::log, Op::exp}, 1.5},
        {{Op::asin, Op::sin}, 1.7},
        {{Op::acos, Op::cos}, 1.7},
        {{Op::atan, Op::tan}, 1},
    }};
    return random.pick_by_weight(outers).outer;
}

}  // namespace symcore

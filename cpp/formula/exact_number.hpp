// The numbers that a formula may hold exactly: small fractions, times powers of pi, and their
// roots.
#pragma once

#include <cmath>
#include <span>

namespace symcore {

/// Two numbers that differ by a smaller share are the same, but for rounding.
inline constexpr double exact_tolerance = 1e-12;

/// numerator / denominator * pi ** pi_power, under a square root if `root`. Always positive.
struct ExactNumber {
    double value = 1;
    double cost = 0;  // nats to name it
    int numerator = 1;
    int denominator = 1;
    int pi_power = 0;
    bool root = false;
};

/// The exact numbers in [low, high], in rising order.
[[nodiscard]] std::span<const ExactNumber> exact_numbers_between(double low, double high);

/// The exact number that equals |value| to rounding error, or null.
[[nodiscard]] const ExactNumber* find_exact_number(double value);

/// The denominator, 1, 2 or 3, with which an exponent can be written exactly; else 0.
[[nodiscard]] int exponent_denominator(double value);

[[nodiscard]] inline bool is_whole(double value) {
    // Not std::round, which is a library call on baseline x86-64.
    return std::abs(value) < 1e9 && value == static_cast<int>(value);
}

[[nodiscard]] inline bool is_odd(double value) {
    return is_whole(value) && static_cast<int>(value) % 2 != 0;
}

}  // namespace symcore

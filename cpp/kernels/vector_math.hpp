// Operators on vectors of lanes, within 4 ULP of the standard library on every input. Only
// kernels.cpp includes this, inside the namespace of one instruction set.
#pragma once

#include <cstddef>
#include <tuple>
#include <xsimd/xsimd.hpp>

#include "formula/operators.hpp"
#include "kernels/elementary.hpp"

namespace symcore::SYMCORE_INSTRUCTION_SET {

template <Op op>
constexpr auto definition = std::get<static_cast<std::size_t>(op)>(definitions::table);

/// A number held as the unrounded sum of two.
template <class T>
struct Wide {
    Lanes<T> high, low;
};

template <class T>
XSIMD_INLINE Wide<T> wide_product(Lanes<T> a, Lanes<T> b) {
    const Lanes<T> high = a * b;
    if constexpr (has_fma) {
        return {high, xsimd::fma(a, b, -high)};
    }
    const auto split = [](Lanes<T> x) {  // Dekker's product, from halves that multiply exactly
        const Lanes<T> scaled = x * by_precision<T>(0x1p12 + 1, 0x1p27 + 1);
        const Lanes<T> top = scaled - (scaled - x);
        return Wide<T>{top, x - top};
    };
    const auto [a1, a2] = split(a);
    const auto [b1, b2] = split(b);
    return {high, ((a1 * b1 - high) + a1 * b2 + a2 * b1) + a2 * b2};
}

/// log(x) to a few more bits than T holds, as e*log(2) + 2*atanh((m - 1)/(m + 1)) for x = m * 2**e.
template <class T>
XSIMD_INLINE Wide<T> wide_log(Lanes<T> x) {
    xsimd::batch<xsimd::as_integer_t<T>> exponent;
    Lanes<T> m = xsimd::frexp(x, exponent);
    const auto small = m < static_cast<T>(std::numbers::sqrt2 / 2);
    const Lanes<T> e = xsimd::to_float(exponent) - xsimd::select(small, Lanes<T>(1), Lanes<T>(0));
    m = xsimd::select(small, m + m, m);

    const Lanes<T> divisor = m + 1;
    const Lanes<T> reciprocal = 1 / divisor;
    const Lanes<T> s = (m - 1) * reciprocal;
    const Wide<T> back = wide_product(s, divisor);
    const Lanes<T> s_low =
        (((m - 1) - back.high) - back.low - s * (m - (divisor - 1))) * reciprocal;

    const Lanes<T> square = s * s;
    Lanes<T> series(0);
    for (int odd = by_precision<T>(11, 23); odd >= 3; odd -= 2) {
        series = xsimd::fma(series, square, Lanes<T>(static_cast<T>(2.0 / odd)));
    }

    const Lanes<T> whole = e * log2_high<T>;
    const Lanes<T> leading = whole + 2 * s;
    const Lanes<T> rest = ((whole - leading) + 2 * s) + 2 * s_low * (1 + square) +
                          series * square * s + e * log2_low<T>;
    const Lanes<T> high = leading + rest;
    return {high, (leading - high) + rest};
}

/// Replaces the lanes where `trusted` fails by the standard library's values.
template <class T>
[[gnu::noinline]] Lanes<T> mend(Op op, Lanes<T> a, Lanes<T> b, Lanes<T> result,
                                xsimd::batch_bool<T> trusted) {
    constexpr std::size_t size = Lanes<T>::size;
    T values[3][size];  // NOLINT(modernize-avoid-c-arrays): no library templates here
    a.store_unaligned(values[0]);
    b.store_unaligned(values[1]);
    result.store_unaligned(values[2]);
    const auto mask = trusted.mask();
    for (std::size_t lane = 0; lane < size; ++lane) {
        if (((mask >> lane) & 1U) == 0) {
            values[2][lane] = static_cast<T>(compute(op, values[0][lane], values[1][lane]));
        }
    }
    return Lanes<T>::load_unaligned(values[2]);
}

/// xsimd's own pow is exp(b*log(a)), which loses a digit for each digit of the product.
template <class T>
XSIMD_INLINE Lanes<T> power(Lanes<T> a, Lanes<T> b) {
    const Wide<T> logarithm = wide_log(a);
    const Wide<T> product = wide_product(b, logarithm.high);
    const Lanes<T> rough = exponential(product.high);
    const Lanes<T> result = xsimd::fma(rough, product.low + b * logarithm.low, rough);
    const auto trusted = (a >= least_normal<T>)&(a <= greatest_safe<T>)&(xsimd::abs(b) <= 16) &
                         (xsimd::abs(product.high) < exp_limit<T>);
    return xsimd::all(trusted) ? result : mend(Op::pow, a, b, result, trusted);
}

/// xsimd's erf is off by up to 70 ULP in double precision. These are Chebyshev fits: of erf(x)/x -
/// 1 in x**2 below 1, and of erfc(x)*exp(x**2) in (x - 2)/(x + 2) from 1 to 6, where erf reaches 1.
XSIMD_INLINE Lanes<double> error_function(Lanes<double> x) {
    const Lanes<double> size = xsimd::select(xsimd::abs(x) > 6, Lanes<double>(6), xsimd::abs(x));
    const Lanes<double> near = polynomial(
        size * size, -7.795898827002142e-10, 1.3720064546777686e-08, -1.6208483801871705e-07,
        1.6447424703317362e-06, -1.492473690741966e-05, 0.00012055294904839707,
        -0.0008548325975389692, 0.0052239776071164225, -0.02686617064323777, 0.11283791670945006,
        -0.37612638903183543, 0.12837916709551256);
    const Lanes<double> far = polynomial(
        (size - 2) / (size + 2), -2.22812957637235e-07, 4.146302183268488e-06,
        1.859427387429402e-06, -1.4166339069117108e-05, -2.7640727821912852e-05,
        2.7560352756678313e-05, 0.00017436477257256738, 4.355265359817883e-05,
        -0.0009819771114740715, -0.0008471431229415333, 0.006997461739200575, 0.0037328924016564484,
        -0.07897858101571269, 0.24165819424248763, -0.4271858474139585, 0.2553956763105057);
    return xsimd::select(size < 1, xsimd::fma(x, near, x),
                         xsimd::copysign(1 - far * exponential(-size * size), x));
}

template <Op op>
constexpr bool is_periodic = op == Op::sin || op == Op::cos || op == Op::tan;

/// The lanes on which the vector function is both quick and right. For most operators that is all.
template <Op op, class T>
XSIMD_INLINE xsimd::batch_bool<T> trusted_arguments(Lanes<T> x) {
    const Lanes<T> size = xsimd::abs(x);
    if constexpr (op == Op::exp || op == Op::sinh || op == Op::cosh) {
        return ~(size > exp_limit<T>);
    } else if constexpr (op == Op::log) {
        return ~((size < least_normal<T>) | (x > greatest_safe<T>));
    } else if constexpr (op == Op::cbrt) {
        return ~(size < least_normal<T>);
    } else if constexpr (op == Op::tan) {
        return size < by_precision<T>(200, 2e5);
    } else if constexpr (is_periodic<op>) {
        return ~(size >= wave_limit<T>);
    } else {
        return xsimd::batch_bool<T>(true);
    }
}

template <Op op, class T>
XSIMD_INLINE Lanes<T> apply(Lanes<T> a, [[maybe_unused]] Lanes<T> b) {
    if constexpr (op == Op::pow) {
        return power(a, b);
    } else if constexpr (is_rare(op)) {
        return mend(op, a, a, a, xsimd::batch_bool<T>(false));
    } else if constexpr (op == Op::erf && !is_single<T>) {
        return error_function(a);
    } else if constexpr (op == Op::tanh) {
        return hyperbolic_tangent(a);
    } else if constexpr (definition<op>.about.arity == 2) {
        return definition<op>.value(a, b);
    } else {
        auto trusted = trusted_arguments<op>(a);
        Lanes<T> result;
        if constexpr (op == Op::exp) {
            result = exponential(a);
        } else if constexpr (op == Op::log) {
            constexpr T no_value = std::numeric_limits<T>::quiet_NaN();
            result = xsimd::select(a > 0, logarithm(a), Lanes<T>(no_value));
        } else if constexpr (has_fma && (op == Op::sin || op == Op::cos)) {
            result = wave<op == Op::cos>(a);
        } else {
            result = definition<op>.value(xsimd::select(trusted, a, Lanes<T>(1)));
            if constexpr (is_periodic<op> && !is_single<T>) {
                // Right beside a zero or a pole, xsimd's pi has too few digits.
                const Lanes<T> size = xsimd::abs(result);
                trusted = trusted & (size >= 1e-12 * xsimd::abs(a)) & (size < 1e10);
            }
        }
        if (xsimd::all(trusted)) [[likely]] {
            return result;
        }
        return mend(op, a, a, result, trusted);
    }
}

}  // namespace symcore::SYMCORE_INSTRUCTION_SET

// The commonest functions on vectors of lanes, with no branch and no table. Each is right only on
// the range that it states; vector_math.hpp covers the rest. The polynomials are Chebyshev fits.
// Only kernels.cpp includes this, inside the namespace of one instruction set.
//
// Of xsimd's fused products only `fma` is used: on Arm, `fnma` and `fms` round twice.
#pragma once

#include <cstdint>
#include <limits>
#include <numbers>
#include <xsimd/xsimd.hpp>

#ifdef __aarch64__
// For floats, xsimd refines the estimates that are all 32-bit Arm has. They fail at the extremes.
namespace xsimd::kernel {
template <>
XSIMD_INLINE batch<float> div(const batch<float>& a, const batch<float>& b,
                              requires_arch<neon> /*arch*/) noexcept {
    return vdivq_f32(a, b);
}
template <>
XSIMD_INLINE batch<float> sqrt(const batch<float>& x, requires_arch<neon> /*arch*/) noexcept {
    return vsqrtq_f32(x);
}
}  // namespace xsimd::kernel
#endif

namespace symcore::SYMCORE_INSTRUCTION_SET {

#if defined(__FMA__) || defined(__aarch64__)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

template <class T>
using Lanes = xsimd::batch<T>;

template <class T>
constexpr bool is_single = sizeof(T) == sizeof(float);

template <class T>
constexpr T by_precision(double single, double full) {
    return static_cast<T>(is_single<T> ? single : full);
}

template <class T>
constexpr T least_normal = by_precision<T>(0x1p-126, 0x1p-1022);
template <class T>
constexpr T greatest_safe = by_precision<T>(0x1p126, 0x1p1022);
template <class T>
constexpr T exp_limit = by_precision<T>(86, 707);

template <class T>
constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;

/// Adding this rounds a small number to a whole one, which then stands in the last bits.
template <class T>
constexpr T rounder = by_precision<T>(0x1.8p23, 0x1.8p52);

// log(2), in two parts. The first is short, so that a whole number times it is exact.
// NOLINTBEGIN(modernize-use-std-numbers)
template <class T>
constexpr T log2_high = by_precision<T>(0x1.62e4p-1, 0x1.62e42fefap-1);
// NOLINTEND(modernize-use-std-numbers)
template <class T>
constexpr T log2_low = by_precision<T>(1.4286068203094173e-06, 1.6465949582897082e-12);

template <class T>
XSIMD_INLINE auto bits(Lanes<T> x) {
    return xsimd::bitwise_cast<xsimd::as_unsigned_integer_t<T>>(x);
}

/// The polynomial with these coefficients, the highest first.
template <class T, class... Rest>
XSIMD_INLINE Lanes<T> polynomial(Lanes<T> x, double highest, Rest... rest) {
    Lanes<T> sum(static_cast<T>(highest));
    ((sum = xsimd::fma(sum, x, Lanes<T>(static_cast<T>(rest)))), ...);
    return sum;
}

/// exp(x) = scale * (1 + excess), where the scale is a power of two.
template <class T>
struct Exponential {
    Lanes<T> scale, excess;
};

/// For |x| up to `exp_limit`, and NaN.
template <class T>
XSIMD_INLINE Exponential<T> split_exponential(Lanes<T> x) {
    const Lanes<T> rounded =
        xsimd::fma(x, Lanes<T>(std::numbers::log2e_v<T>), Lanes<T>(rounder<T>));
    const Lanes<T> power = rounded - rounder<T>;
    const Lanes<T> r =
        xsimd::fma(power, Lanes<T>(-log2_low<T>), xsimd::fma(power, Lanes<T>(-log2_high<T>), x));
    const Lanes<T> square = r * r;
    Lanes<T> series;  // (exp(r) - 1 - r) / r**2
    if constexpr (is_single<T>) {
        series = polynomial(r, 0.00139262508, 0.00836323288, 0.0416665542, 0.166665767, 0.5);
    } else {  // odd and even powers apart, for two short chains of products
        series = xsimd::fma(
            r,
            polynomial(square, 2.5105312729622103e-08, 2.755725517000089e-06, 0.0001984126987500228,
                       0.008333333333326084, 0.1666666666666667),
            polynomial(square, 2.09147553258932e-09, 2.755727347871858e-07, 2.480158732567746e-05,
                       0.0013888888888883711, 0.04166666666666667, 0.5));
    }
    return {xsimd::bitwise_cast<T>((bits(rounded) << fraction_bits<T>)+bits(Lanes<T>(1))),
            xsimd::fma(series, square, r)};
}

template <class T>
XSIMD_INLINE Lanes<T> exponential(Lanes<T> x) {
    const auto [scale, excess] = split_exponential(x);
    return xsimd::fma(scale, excess, scale);
}

/// For any x.
template <class T>
XSIMD_INLINE Lanes<T> hyperbolic_tangent(Lanes<T> x) {
    const Lanes<T> saturated(20);
    const Lanes<T> size = xsimd::abs(x);
    const auto [scale, excess] =
        split_exponential(2 * xsimd::select(size > saturated, saturated, size));
    const Lanes<T> growth = xsimd::fma(scale, excess, scale - 1);  // exp(2|x|) - 1
    return xsimd::copysign(growth / (growth + 2), x);
}

/// For positive, normal x: e*log(2) + 2*atanh((m - 1)/(m + 1)), where x = m * 2**e.
template <class T>
XSIMD_INLINE Lanes<T> logarithm(Lanes<T> x) {
    const auto one = bits(Lanes<T>(1));
    const auto least = bits(Lanes<T>(std::numbers::sqrt2_v<T> / 2));  // of m
    const auto biased = (bits(x) + (one - least)) >> fraction_bits<T>;
    const Lanes<T> m = xsimd::bitwise_cast<T>(bits(x) + one - (biased << fraction_bits<T>));
    const Lanes<T> e = xsimd::bitwise_cast<T>(biased | bits(Lanes<T>(rounder<T>))) -
                       (rounder<T> + by_precision<T>(127, 1023));
    const Lanes<T> f = m - 1;
    const Lanes<T> s = f / (m + 1);
    const Lanes<T> square = s * s;
    Lanes<T> series;  // (2*atanh(s) - 2*s) / s**3
    if constexpr (is_single<T>) {
        series = polynomial(square, 0.295809859, 0.399887577, 0.666666851);
    } else {
        series = polynomial(square, 0.14617807153417325, 0.15331611722055008, 0.1818289243253687,
                            0.22222211089379496, 0.28571428626253836, 0.3999999999989889,
                            0.666666666666667);
    }
    // 2*s is f - s*f, which keeps the rounding of s out of the leading term.
    const Lanes<T> small = xsimd::fma(s, xsimd::fma(series, square, -f), f);
    return xsimd::fma(e, Lanes<T>(std::numbers::ln2_v<T>), small);
}

template <class T>
constexpr T wave_limit = has_fma ? by_precision<T>(1e5, 1e6) : by_precision<T>(200, 2e5);

/// sin(x) or cos(x), for |x| below `wave_limit`. It needs fused products to take out whole turns.
template <bool is_cosine, class T>
XSIMD_INLINE Lanes<T> wave(Lanes<T> x) {
    const Lanes<T> per_turn(std::numbers::inv_pi_v<T>);
    const Lanes<T> rounded = is_cosine ? xsimd::fma(x, per_turn, Lanes<T>(0.5)) + rounder<T>
                                       : xsimd::fma(x, per_turn, Lanes<T>(rounder<T>));
    const Lanes<T> turns = rounded - rounder<T> - static_cast<T>(is_cosine ? 0.5 : 0);
    Lanes<T> r = xsimd::fma(turns, Lanes<T>(-std::numbers::pi_v<T>), x);
    r = xsimd::fma(turns, Lanes<T>(-by_precision<T>(-0x1.777a5cp-24, 0x1.1a62633145c07p-53)), r);
    r = xsimd::fma(turns, Lanes<T>(-by_precision<T>(-0x1.ee59dap-49, -0x1.f1976b7ed8fbcp-109)), r);
    const Lanes<T> square = r * r;
    Lanes<T> series;  // (sin(r) - r) / r**3
    if constexpr (is_single<T>) {
        series = polynomial(square, 2.63451968e-06, -0.000198226663, 0.00833324159, -0.16666666);
    } else {
        series = polynomial(square, 2.7312869702054162e-15, -7.64395762890072e-13,
                            1.6058976915293983e-10, -2.5052107610864233e-08, 2.7557319219115034e-06,
                            -0.00019841269841254795, 0.008333333333333316, -0.16666666666666666);
    }
    const auto sign = bits(rounded) << (8 * sizeof(T) - 1);
    const Lanes<T> result = xsimd::bitwise_cast<T>(bits(xsimd::fma(series * square, r, r)) ^ sign);
    // Rounding must not pass 1, or asin(sin(x)) could be NaN. Both bounds keep a NaN.
    return xsimd::min(xsimd::max(result, Lanes<T>(-1)), Lanes<T>(1));
}

}  // namespace symcore::SYMCORE_INSTRUCTION_SET

// The operator table: the one place that says what each operator is called and what it computes.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string_view>
#include <tuple>

namespace symcore {

// clang-format off
enum class Op : std::uint8_t {
    add, sub, mul, div, pow, min, max,
    neg, sqrt, cbrt, exp, log, sin, cos, tan, tanh, sinh, cosh, asin, acos, atan, abs, erf,
    log10, log2, log1p, expm1, erfc, asinh, acosh, atanh, sign,  // see `is_rare`
    own1, own2, own3, own4, own5, own6, own7, own8,  // see own_operators.hpp
    constant, pi, variable, monomial,  // leaves
};
// clang-format on

/// Of those that are built in.
inline constexpr std::size_t operator_count = static_cast<std::size_t>(Op::own1);

enum class Parity : std::uint8_t { none, odd, even };

struct Operator {
    Op op;
    std::string_view name;
    int arity;
    double cost;  // nats that one use adds to a formula's description
    Parity parity = Parity::none;
};

// Each formula below is generic: on a double it calls the standard library, on a vector of lanes
// the vector library. A slope is a partial derivative, given the arguments and then the value.
namespace definitions {

using std::abs, std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh, std::cbrt,
    std::cos, std::cosh, std::erf, std::erfc, std::exp, std::expm1, std::log, std::log10,
    std::log1p, std::log2, std::pow, std::sin, std::sinh, std::sqrt, std::tan, std::tanh;

constexpr double select(bool condition, double yes, double no) { return condition ? yes : no; }

template <class V>
V indicator(auto condition) {
    return select(condition, V(1), V(0));
}

template <class Value, class Slope, class SecondSlope = std::nullptr_t>
struct Definition {
    Operator about;
    Value value;
    Slope slope;
    SecondSlope second_slope;
};

template <class Value, class Slope, class SecondSlope = std::nullptr_t>
constexpr auto define(Operator about, Value value, Slope slope, SecondSlope second_slope = {}) {
    return Definition<Value, Slope, SecondSlope>{about, value, slope, second_slope};
}

// clang-format off
inline constexpr std::tuple table{
    define({Op::add, "add", 2, 0.0}, [](auto a, auto b) { return a + b; },
           []<class V>(V, V, V) { return V(1); }, []<class V>(V, V, V) { return V(1); }),
    define({Op::sub, "sub", 2, 0.0}, [](auto a, auto b) { return a - b; },
           []<class V>(V, V, V) { return V(1); }, []<class V>(V, V, V) { return V(-1); }),
    define({Op::mul, "mul", 2, 0.0}, [](auto a, auto b) { return a * b; },
           [](auto, auto b, auto) { return b; }, [](auto a, auto, auto) { return a; }),
    define({Op::div, "div", 2, 0.0}, [](auto a, auto b) { return a / b; },
           [](auto, auto b, auto) { return 1 / b; }, [](auto, auto b, auto y) { return -y / b; }),
    define({Op::pow, "pow", 2, 5.0}, [](auto a, auto b) { return pow(a, b); },
           [](auto a, auto b, auto y) { return b * y / a; },
           [](auto a, auto, auto y) { return y * log(a); }),
    // Where neither comparison holds an argument is NaN, and the sum passes it on.
    define({Op::min, "min", 2, 4.0},
           [](auto a, auto b) { return select(a < b, a, select(a >= b, b, a + b)); },
           []<class V>(V a, V b, V) { return indicator<V>(a < b); },
           []<class V>(V a, V b, V) { return indicator<V>(a >= b); }),
    define({Op::max, "max", 2, 4.0},
           [](auto a, auto b) { return select(a > b, a, select(a <= b, b, a + b)); },
           []<class V>(V a, V b, V) { return indicator<V>(a > b); },
           []<class V>(V a, V b, V) { return indicator<V>(a <= b); }),
    define({Op::neg, "neg", 1, 0.0, Parity::odd}, [](auto x) { return -x; },
           []<class V>(V, V) { return V(-1); }),
    define({Op::sqrt, "sqrt", 1, 2.0}, [](auto x) { return sqrt(x); },
           [](auto, auto y) { return 0.5 / y; }),
    define({Op::cbrt, "cbrt", 1, 4.5, Parity::odd}, [](auto x) { return cbrt(x); },
           [](auto, auto y) { return 1 / (3 * y * y); }),
    define({Op::exp, "exp", 1, 2.8}, [](auto x) { return exp(x); },
           [](auto, auto y) { return y; }),
    define({Op::log, "log", 1, 3.5}, [](auto x) { return log(x); },
           [](auto x, auto) { return 1 / x; }),
    define({Op::sin, "sin", 1, 3.2, Parity::odd}, [](auto x) { return sin(x); },
           [](auto x, auto) { return cos(x); }),
    define({Op::cos, "cos", 1, 3.2, Parity::even}, [](auto x) { return cos(x); },
           [](auto x, auto) { return -sin(x); }),
    define({Op::tan, "tan", 1, 4.5, Parity::odd}, [](auto x) { return tan(x); },
           [](auto, auto y) { return 1 + y * y; }),
    define({Op::tanh, "tanh", 1, 4.5, Parity::odd}, [](auto x) { return tanh(x); },
           [](auto, auto y) { return 1 - y * y; }),
    define({Op::sinh, "sinh", 1, 5.0, Parity::odd}, [](auto x) { return sinh(x); },
           [](auto x, auto) { return cosh(x); }),
    define({Op::cosh, "cosh", 1, 5.0, Parity::even}, [](auto x) { return cosh(x); },
           [](auto x, auto) { return sinh(x); }),
    define({Op::asin, "asin", 1, 5.0, Parity::odd}, [](auto x) { return asin(x); },
           [](auto x, auto) { return 1 / sqrt(1 - x * x); }),
    define({Op::acos, "acos", 1, 5.5}, [](auto x) { return acos(x); },
           [](auto x, auto) { return -1 / sqrt(1 - x * x); }),
    define({Op::atan, "atan", 1, 5.0, Parity::odd}, [](auto x) { return atan(x); },
           [](auto x, auto) { return 1 / (1 + x * x); }),
    define({Op::abs, "abs", 1, 4.0, Parity::even}, [](auto x) { return abs(x); },
           []<class V>(V x, V) { return indicator<V>(x > V(0)) - indicator<V>(x < V(0)); }),
    define({Op::erf, "erf", 1, 5.5, Parity::odd}, [](auto x) { return erf(x); },
           [](auto x, auto) { return 2 * std::numbers::inv_sqrtpi * exp(-x * x); }),
    define({Op::log10, "log10", 1, 3.5}, [](double x) { return log10(x); },
           [](auto x, auto) { return std::numbers::log10e / x; }),
    define({Op::log2, "log2", 1, 4.5}, [](double x) { return log2(x); },
           [](auto x, auto) { return std::numbers::log2e / x; }),
    define({Op::log1p, "log1p", 1, 4.5}, [](double x) { return log1p(x); },
           [](auto x, auto) { return 1 / (1 + x); }),
    define({Op::expm1, "expm1", 1, 4.5}, [](double x) { return expm1(x); },
           [](auto x, auto) { return exp(x); }),
    define({Op::erfc, "erfc", 1, 5.5}, [](double x) { return erfc(x); },
           [](auto x, auto) { return -2 * std::numbers::inv_sqrtpi * exp(-x * x); }),
    define({Op::asinh, "asinh", 1, 5.5, Parity::odd}, [](double x) { return asinh(x); },
           [](auto x, auto) { return 1 / sqrt(x * x + 1); }),
    define({Op::acosh, "acosh", 1, 5.5}, [](double x) { return acosh(x); },
           [](auto x, auto) { return 1 / sqrt(x * x - 1); }),
    define({Op::atanh, "atanh", 1, 5.5, Parity::odd}, [](double x) { return atanh(x); },
           [](auto x, auto) { return 1 / (1 - x * x); }),
    define({Op::sign, "sign", 1, 4.5, Parity::odd},
           [](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }, []<class V>(V, V) { return V(0); }),
};
// clang-format on

}  // namespace definitions

inline constexpr auto operators = std::apply(
    [](const auto&... each) { return std::array<Operator, operator_count>{each.about...}; },
    definitions::table);

/// The user expects an operator that they define, so it is as cheap as any.
inline constexpr auto own_slots = [] {
    std::array<Operator, static_cast<std::size_t>(Op::constant) - operator_count> slots{};
    for (std::size_t k = 0; k < slots.size(); ++k) {
        slots[k] = {static_cast<Op>(operator_count + k), "own", k < 5 ? 1 : 2, 2.0};
    }
    return slots;
}();

inline constexpr auto all_operators = [] {
    std::array<Operator, operators.size() + own_slots.size()> all{};
    for (std::size_t k = 0; k < all.size(); ++k) {
        all[k] = k < operator_count ? operators[k] : own_slots[k - operator_count];
    }
    return all;
}();

constexpr bool is_leaf(Op op) { return op >= Op::constant; }
constexpr bool is_own(Op op) { return op >= Op::own1 && !is_leaf(op); }

/// Of the functions that people write, but that a search needs only when it is told to. The
/// transformer has no token for them, they run one row at a time, and an own operator may take the
/// name of one.
constexpr bool is_rare(Op op) { return op >= Op::log10 && op < Op::own1; }

constexpr const Operator& about(Op op) { return all_operators[static_cast<std::size_t>(op)]; }
constexpr int arity(Op op) { return is_leaf(op) ? 0 : about(op).arity; }

/// Other names that people write. A formula reads as if each were written out.
inline constexpr std::array<std::string_view, 15> synonyms{
    "ln(x) = log(x)",        "square(x) = x**2",          "cube(x) = x**3",
    "relu(x) = max(x, 0)",   "arcsin(x) = asin(x)",       "arccos(x) = acos(x)",
    "arctan(x) = atan(x)",   "arcsinh(x) = asinh(x)",     "arccosh(x) = acosh(x)",
    "arctanh(x) = atanh(x)", "absolute(x) = abs(x)",      "fabs(x) = abs(x)",
    "power(x, y) = x**y",    "minimum(x, y) = min(x, y)", "maximum(x, y) = max(x, y)"};

[[nodiscard]] std::optional<Op> find_operator(std::string_view name);

/// An operator's value on plain numbers, by the standard library. A unary one ignores `b`, and
/// an own one gives NaN.
[[nodiscard]] double compute(Op op, double a, double b = 0);

}  // namespace symcore

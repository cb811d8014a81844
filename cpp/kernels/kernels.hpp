// The loops over rows. They are compiled once for each instruction set and chosen at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "formula/operators.hpp"

namespace symcore {

/// Every row count passed to a kernel fills a whole number of vectors of this many bytes.
inline constexpr std::size_t widest_vector = 64;

/// Which operand of a binary operator, if any, is one number for all rows.
enum class Layout : std::uint8_t { rows, scalar_left, scalar_right };
inline constexpr std::size_t layout_count = 3;

template <class Enum>
constexpr std::size_t index(Enum value) {
    return static_cast<std::size_t>(value);
}

/// A column of the inputs, or of the interpreter's own block.
struct Operand {
    std::uint16_t index = 0;
    bool is_input = false;
};

/// What a link does to the running value of its chain, with a column or with a scalar.
// clang-format off
enum class Move : std::uint8_t {
    add, subtract, subtract_from, multiply, divide, divide_into,
    add_scalar, subtract_scalar, subtract_from_scalar, multiply_scalar, divide_scalar,
    divide_into_scalar, square,
};
// clang-format on

struct ChainLink {
    double scalar = 0;
    Operand start{};
    Operand other{};
    std::uint16_t out = 0;  // where its value is set aside, if the next link restarts
    Move move = Move::add;
    bool restarts = false;  // from `start`, as the first link must
};

/// The columns are those of blocks: a chain may work on more of their rows than it was asked to.
template <class T>
struct ChainInputs {
    const ChainLink* links;
    std::size_t count;
    const T* inputs;
    T* values;
    std::size_t stride;
};

// These tables are plain arrays: the files that fill them must not instantiate library templates.
// NOLINTBEGIN(modernize-avoid-c-arrays)

template <class T>
struct ValueKernels {
    /// out = op(a, b), with `scalar` in place of the operand that the layout names.
    using Kernel = void (*)(const T* a, const T* b, T scalar, T* out, std::size_t rows);
    Kernel of[operator_count][layout_count];
    Kernel fill;  // out = scalar
    void (*chain)(const ChainInputs<T>& chain, T* out, std::size_t rows);
    bool (*all_finite)(const T* values, std::size_t count);  // of any count
};

/// out = coefficient * prod(factors[k]) * exp(sum(exponents[k] * logarithms[k]))
struct MonomialInputs {
    double coefficient;
    const double* const* factors;
    std::size_t factor_count;
    const double* const* logarithms;
    const double* exponents;
    std::size_t logarithm_count;
};

/// The residual is weight * (target - link(value)). The link is the identity if `knee` is 0, and
/// otherwise sign(v) * log(1 + |v|/knee).
struct ResidualInputs {
    const double* value;
    const double* target;
    const double* weight;
    double knee;
};

struct Kernels {
    const char* name;
    ValueKernels<float> singles;
    ValueKernels<double> doubles;

    /// out = adjoint * d op(a, b) / d operand, or 0 where that is not finite.
    using Pull = void (*)(const double* a, const double* b, double scalar, const double* value,
                          const double* adjoint, double* out, std::size_t rows);
    Pull pull[operator_count][layout_count][2];

    void (*monomial)(const MonomialInputs& inputs, double* out, std::size_t rows);

    /// Writes the residuals and their slopes, -d residual / d value. Returns the sum of squares.
    double (*residual)(const ResidualInputs& inputs, double* residuals, double* slopes,
                       std::size_t rows);

    /// out[k] += dot(vector, columns + k * stride), for each k below `count`.
    void (*add_dots)(const double* vector, const double* columns, std::size_t stride,
                     std::size_t count, double* out, std::size_t rows);

    /// out -= sum(weights[k] * (columns + k * stride))
    void (*subtract_columns)(const double* weights, const double* columns, std::size_t stride,
                             std::size_t count, double* out, std::size_t rows);

    /// Takes shares[k] * direction from each column k, and writes its new squared length.
    void (*deflate)(const double* direction, const double* shares, double* columns,
                    std::size_t stride, std::size_t count, double* squares, std::size_t rows);
};

// NOLINTEND(modernize-avoid-c-arrays)

template <class T>
const ValueKernels<T>& value_kernels(const Kernels& kernels) {
    if constexpr (sizeof(T) == sizeof(float)) {
        return kernels.singles;
    } else {
        return kernels.doubles;
    }
}

/// The kernels that this processor can run, the fastest first.
[[nodiscard]] const std::vector<const Kernels*>& available_kernels();

/// Those that the environment variable SYMCORE_KERNELS names, or else the fastest. Throws
/// std::invalid_argument if this processor cannot run the ones named.
[[nodiscard]] const Kernels& chosen_kernels();

[[nodiscard]] double dot_product(const double* a, const double* b, std::size_t rows);
void multiply_rows(const double* a, const double* b, double* out, std::size_t rows);
void multiply_rows(const double* a, double b, double* out, std::size_t rows);
void apply_to_rows(Op unary, double* values, std::size_t rows);

}  // namespace symcore

// Compiled once for each instruction set, each time in a namespace of its own. Nothing here may
// instantiate a function of the standard library: the linker could hand that copy to every caller.
#include "kernels/kernels.hpp"

#include <utility>

#include "kernels/chain_kernel.hpp"
#include "kernels/row_sum.hpp"
#include "kernels/vector_math.hpp"

namespace symcore::SYMCORE_INSTRUCTION_SET {
namespace {

template <bool is_scalar, class T>
XSIMD_INLINE Lanes<T> operand(const T* rows, T scalar, std::size_t row) {
    if constexpr (is_scalar) {
        return Lanes<T>(scalar);
    } else {
        return Lanes<T>::load_unaligned(rows + row);
    }
}

XSIMD_INLINE Doubles load(const double* rows, std::size_t row) {
    return Doubles::load_unaligned(rows + row);
}

template <class T, class Compute>
XSIMD_INLINE void store_rows(T* out, std::size_t rows, Compute compute) {
    for (std::size_t row = 0; row < rows; row += Lanes<T>::size) {
        compute(row).store_unaligned(out + row);
    }
}

/// Small whole and half powers, which are most powers, need only products and a root.
template <class T>
bool try_simple_power(const T* base, T exponent, T* out, std::size_t rows) {
    const T size = exponent < 0 ? -exponent : exponent;
    if (!(size <= 4) || size == 0 || static_cast<T>(static_cast<int>(2 * size)) != 2 * size) {
        return false;
    }
    const auto halves = static_cast<unsigned>(2 * size);
    store_rows(out, rows, [=](std::size_t row) {
        const auto x = Lanes<T>::load_unaligned(base + row);
        const Lanes<T> square = x * x;
        Lanes<T> result = (halves & 2U) != 0 ? x : Lanes<T>(1);
        result = (halves & 4U) != 0 ? result * square : result;
        result = (halves & 8U) != 0 ? square * square : result;
        result = (halves & 1U) != 0 ? xsimd::abs(result * xsimd::sqrt(x)) : result;
        const auto trusted = xsimd::abs(x) < by_precision<T>(0x1p31, 0x1p255);  // no overflow
        result = exponent < 0 ? 1 / result : result;
        return xsimd::all(trusted) ? result : mend(Op::pow, x, Lanes<T>(exponent), result, trusted);
    });
    return true;
}

template <Op op, Layout layout, class T>
[[gnu::flatten]] void value_kernel(const T* a, const T* b, T scalar, T* out, std::size_t rows) {
    if constexpr (op == Op::pow && layout == Layout::scalar_right) {
        if (try_simple_power(a, scalar, out, rows)) {
            return;
        }
    }
    constexpr bool no_right_rows =
        layout == Layout::scalar_right || definition<op>.about.arity == 1;
    store_rows(out, rows, [=](std::size_t row) {
        return apply<op>(operand<layout == Layout::scalar_left>(a, scalar, row),
                         operand<no_right_rows>(b, scalar, row));
    });
}

template <class T>
void fill_kernel(const T* /*a*/, const T* /*b*/, T scalar, T* out, std::size_t rows) {
    store_rows(out, rows, [=](std::size_t /*row*/) { return Lanes<T>(scalar); });
}

/// 0*x is 0 if x is finite, and else NaN.
template <class T>
bool all_finite_kernel(const T* values, std::size_t count) {
    Lanes<T> flaws(0);
    std::size_t k = 0;
    for (; k + Lanes<T>::size <= count; k += Lanes<T>::size) {
        const auto x = Lanes<T>::load_unaligned(values + k);
        flaws |= x * 0;
    }
    for (; k < count; ++k) {
        flaws |= Lanes<T>(values[k] * 0);
    }
    return xsimd::all(flaws == 0);
}

template <Op op, Layout layout, int side>
[[gnu::flatten]] void pull_kernel(const double* a, const double* b, double scalar,
                                  const double* value, const double* adjoint, double* out,
                                  std::size_t rows) {
    store_rows(out, rows, [=](std::size_t row) {
        const Doubles left = operand<layout == Layout::scalar_left>(a, scalar, row);
        Doubles slope;
        if constexpr (op == Op::sin || op == Op::cos) {  // by the quicker functions
            slope = op == Op::sin ? apply<Op::cos>(left, left) : -apply<Op::sin>(left, left);
        } else if constexpr (definition<op>.about.arity == 1) {
            slope = definition<op>.slope(left, load(value, row));
        } else {
            const Doubles right = operand<layout == Layout::scalar_right>(b, scalar, row);
            if constexpr (side == 0) {
                slope = definition<op>.slope(left, right, load(value, row));
            } else {
                slope = definition<op>.second_slope(left, right, load(value, row));
            }
        }
        const Doubles result = slope * load(adjoint, row);
        return xsimd::select(xsimd::abs(result) < greatest_safe<double>, result, Doubles(0));
    });
}

/// Past its range it is 0 or infinity, a little early.
XSIMD_INLINE Doubles saturating_exponential(Doubles x) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const Doubles result = xsimd::select(x > exp_limit<double>, Doubles(infinity), exponential(x));
    return xsimd::select(x < -exp_limit<double>, Doubles(0), result);
}

/// Several vectors at once, one for each of `k`, so that their long chains of products overlap.
template <std::size_t... k>
XSIMD_INLINE void monomial_tile(const MonomialInputs& inputs, std::size_t row, double* out,
                                std::index_sequence<k...> /*vectors*/) {
    constexpr std::size_t size = Doubles::size;
    // NOLINTBEGIN(modernize-avoid-c-arrays): no library templates here
    Doubles product[]{(static_cast<void>(k), Doubles(inputs.coefficient))...};
    Doubles sum[]{(static_cast<void>(k), Doubles(0))...};
    // NOLINTEND(modernize-avoid-c-arrays)
    for (std::size_t j = 0; j < inputs.factor_count; ++j) {
        ((product[k] *= load(inputs.factors[j], row + k * size)), ...);
    }
    for (std::size_t j = 0; j < inputs.logarithm_count; ++j) {
        const Doubles exponent(inputs.exponents[j]);
        ((sum[k] = xsimd::fma(exponent, load(inputs.logarithms[j], row + k * size), sum[k])), ...);
    }
    if (inputs.logarithm_count > 0) {
        ((product[k] *= saturating_exponential(sum[k])), ...);
    }
    (product[k].store_unaligned(out + row + k * size), ...);
}

[[gnu::flatten]] void monomial_kernel(const MonomialInputs& given, double* out, std::size_t rows) {
    const MonomialInputs inputs = given;  // a copy, which no store to `out` can change
    std::size_t row = 0;
    for (; row + 4 * Doubles::size <= rows; row += 4 * Doubles::size) {
        monomial_tile(inputs, row, out, std::make_index_sequence<4>{});
    }
    for (; row < rows; row += Doubles::size) {
        monomial_tile(inputs, row, out, std::make_index_sequence<1>{});
    }
}

[[gnu::flatten]] double residual_kernel(const ResidualInputs& given, double* residuals,
                                        double* slopes, std::size_t rows) {
    const ResidualInputs inputs = given;
    const double per_knee = inputs.knee > 0 ? 1 / inputs.knee : 0;
    RowSums squares;
    squares.over(rows, [&](std::size_t row, Doubles* sum) {
        Doubles value = load(inputs.value, row);
        const Doubles weight = load(inputs.weight, row);
        if (inputs.knee > 0) {
            const Doubles stretch = xsimd::fma(xsimd::abs(value), Doubles(per_knee), Doubles(1));
            (weight * per_knee / stretch).store_unaligned(slopes + row);
            value = xsimd::select(stretch < greatest_safe<double>,
                                  xsimd::copysign(logarithm(stretch), value), value);
        } else {
            weight.store_unaligned(slopes + row);
        }
        const Doubles residual = weight * (load(inputs.target, row) - value);
        residual.store_unaligned(residuals + row);
        *sum = xsimd::fma(residual, residual, *sum);
    });
    return squares.totals().first();
}

/// Several columns at once, so that each load of the vector serves them all.
template <std::size_t group = Doubles::size>
[[gnu::flatten]] void add_dots_kernel(const double* vector, const double* columns,
                                      std::size_t stride, std::size_t count, double* out,
                                      std::size_t rows) {
    for (; count >= group; count -= group, columns += group * stride, out += group) {
        RowSums<group> dots;
        dots.over(rows, [&](std::size_t row, Doubles* sums) {
            const Doubles x = load(vector, row);
            for (std::size_t k = 0; k < group; ++k) {
                sums[k] = xsimd::fma(x, load(columns + k * stride, row), sums[k]);
            }
        });
        double totals[Doubles::size];  // NOLINT(modernize-avoid-c-arrays): no library templates
        dots.totals().store_unaligned(totals);
        for (std::size_t k = 0; k < group; ++k) {
            out[k] += totals[k];
        }
    }
    if constexpr (group > 1) {
        add_dots_kernel<group / 2>(vector, columns, stride, count, out, rows);
    }
}

void subtract_columns_kernel(const double* weights, const double* columns, std::size_t stride,
                             std::size_t count, double* out, std::size_t rows) {
    store_rows(out, rows, [=](std::size_t row) {
        Doubles left = load(out, row);
        for (std::size_t k = 0; k < count; ++k) {
            left = xsimd::fma(Doubles(-weights[k]), load(columns + k * stride, row), left);
        }
        return left;
    });
}

[[gnu::flatten]] void deflate_kernel(const double* direction, const double* shares, double* columns,
                                     std::size_t stride, std::size_t count, double* squares,
                                     std::size_t rows) {
    for (std::size_t k = 0; k < count; ++k) {
        double* const column = columns + k * stride;
        const Doubles share(-shares[k]);
        RowSums square;
        square.over(rows, [&](std::size_t row, Doubles* sum) {
            const Doubles left = xsimd::fma(share, load(direction, row), load(column, row));
            left.store_unaligned(column + row);
            *sum = xsimd::fma(left, left, *sum);
        });
        squares[k] = square.totals().first();
    }
}

template <Op op, Layout layout>
constexpr void enter_layout(Kernels& table) {
    constexpr auto row = static_cast<std::size_t>(op);
    constexpr auto column = static_cast<std::size_t>(layout);
    table.singles.of[row][column] = value_kernel<op, layout, float>;
    table.doubles.of[row][column] = value_kernel<op, layout, double>;
    table.pull[row][column][0] = pull_kernel<op, layout, 0>;
    if constexpr (definition<op>.about.arity == 2) {
        table.pull[row][column][1] = pull_kernel<op, layout, 1>;
    }
}

template <Op op>
constexpr void enter_operator(Kernels& table) {
    enter_layout<op, Layout::rows>(table);
    if constexpr (definition<op>.about.arity == 2) {
        enter_layout<op, Layout::scalar_left>(table);
        enter_layout<op, Layout::scalar_right>(table);
    }
}

template <std::size_t... op>
constexpr Kernels make_kernels(std::index_sequence<op...> /*operators*/) {
    Kernels table{};
    table.name = SYMCORE_KERNELS_NAME;
    (enter_operator<static_cast<Op>(op)>(table), ...);
    table.singles.fill = fill_kernel<float>;
    table.doubles.fill = fill_kernel<double>;
    table.singles.chain = chain_kernel<float>;
    table.doubles.chain = chain_kernel<double>;
    table.singles.all_finite = all_finite_kernel<float>;
    table.doubles.all_finite = all_finite_kernel<double>;
    table.monomial = monomial_kernel;
    table.residual = residual_kernel;
    table.add_dots = add_dots_kernel<>;
    table.subtract_columns = subtract_columns_kernel;
    table.deflate = deflate_kernel;
    return table;
}

}  // namespace

extern const Kernels kernels;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): constinit cannot throw
constinit const Kernels kernels = make_kernels(std::make_index_sequence<operator_count>{});

}  // namespace symcore::SYMCORE_INSTRUCTION_SET

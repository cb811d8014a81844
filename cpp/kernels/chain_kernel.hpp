// Runs a chain of arithmetic with its running value in registers, since a store costs more than an
// addition. Only kernels.cpp includes this, inside the namespace of one instruction set.
#pragma once

#include <cstddef>
#include <utility>

#include "kernels/elementary.hpp"
#include "kernels/kernels.hpp"

namespace symcore::SYMCORE_INSTRUCTION_SET {

/// A chain's work on one tile of rows, which has a vector for each of `k`.
template <class T, std::size_t... k>
XSIMD_INLINE void run_tile(const ChainInputs<T>& chain, std::size_t first, std::size_t rows, T* out,
                           std::index_sequence<k...> /*vectors*/) {
    using Vector = Lanes<T>;
    constexpr std::size_t size = Vector::size;
    const auto column = [&](Operand operand) {
        return (operand.is_input ? chain.inputs : chain.values) + operand.index * chain.stride +
               first;
    };
    const T* start = column(chain.links->start);
    Vector value[]{Vector::load_aligned(start + k * size)...};  // NOLINT(modernize-avoid-c-arrays)
    for (const ChainLink* link = chain.links; link != chain.links + chain.count; ++link) {
        if (link->restarts) {
            T* const kept = chain.values + link[-1].out * chain.stride + first;
            (value[k].store_aligned(kept + k * size), ...);
            start = column(link->start);
            ((value[k] = Vector::load_aligned(start + k * size)), ...);
        }
        const T* const other = column(link->other);
        const auto with_rows = [&](auto combine) {
            ((value[k] = combine(value[k], Vector::load_aligned(other + k * size))), ...);
        };
        const auto with_scalar = [&](auto combine) {
            const Vector scalar(static_cast<T>(link->scalar));
            ((value[k] = combine(value[k], scalar)), ...);
        };
        constexpr auto add = [](Vector a, Vector b) { return a + b; };
        constexpr auto subtract = [](Vector a, Vector b) { return a - b; };
        constexpr auto subtract_from = [](Vector a, Vector b) { return b - a; };
        constexpr auto multiply = [](Vector a, Vector b) { return a * b; };
        constexpr auto divide = [](Vector a, Vector b) { return a / b; };
        constexpr auto divide_into = [](Vector a, Vector b) { return b / a; };
        // clang-format off
        switch (link->move) {
            case Move::add: with_rows(add); break;
            case Move::subtract: with_rows(subtract); break;
            case Move::subtract_from: with_rows(subtract_from); break;
            case Move::multiply: with_rows(multiply); break;
            case Move::divide: with_rows(divide); break;
            case Move::divide_into: with_rows(divide_into); break;
            case Move::add_scalar: with_scalar(add); break;
            case Move::subtract_scalar: with_scalar(subtract); break;
            case Move::subtract_from_scalar: with_scalar(subtract_from); break;
            case Move::multiply_scalar: with_scalar(multiply); break;
            case Move::divide_scalar: with_scalar(divide); break;
            case Move::divide_into_scalar: with_scalar(divide_into); break;
            case Move::square: ((value[k] *= value[k]), ...); break;
        }
        // clang-format on
    }
    if (first + sizeof...(k) * size <= rows) {
        (value[k].store_unaligned(out + first + k * size), ...);
    } else {
        ((first + k * size < rows ? value[k].store_unaligned(out + first + k * size) : void()),
         ...);
    }
}

template <class T>
[[gnu::flatten]] void chain_kernel(const ChainInputs<T>& given, T* out, std::size_t rows) {
    const ChainInputs<T> chain = given;  // a copy, which no store can change
    constexpr std::size_t size = Lanes<T>::size;
    std::size_t first = 0;
    if constexpr (sizeof(Lanes<T>) == widest_vector) {  // which comes with twice the registers
        for (; first + 8 * size < rows; first += 16 * size) {
            run_tile(chain, first, rows, out, std::make_index_sequence<16>{});
        }
    }
    for (; first < rows; first += 8 * size) {
        run_tile(chain, first, rows, out, std::make_index_sequence<8>{});
    }
}

}  // namespace symcore::SYMCORE_INSTRUCTION_SET

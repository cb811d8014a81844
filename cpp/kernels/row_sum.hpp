// Sums over rows that round alike, whatever the width of a vector. Row i joins the partial sum
// i % 8, and the eight are then folded in half until one is left. One last bit that differed would
// send a search another way. Only kernels.cpp includes this, inside the namespace of one
// instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementary.hpp"
#include "kernels/kernels.hpp"

namespace symcore::SYMCORE_INSTRUCTION_SET {

using Doubles = Lanes<double>;

inline constexpr std::size_t partial_sums = widest_vector / sizeof(double);
inline constexpr std::size_t vectors_per_sum = partial_sums / Doubles::size;

/// Picks the lower or the upper half of each run of `2 * half` lanes, from two vectors in turn.
template <std::size_t half, std::size_t upper>
struct Halves {
    static constexpr std::uint64_t get(std::size_t lane, std::size_t /*size*/) {
        return (2 * (lane / half) + upper) * half + lane % half;
    }
};

// NOLINTBEGIN(modernize-avoid-c-arrays): no library templates here

/// `count` sums at once, which is a power of two and at most a vector's size.
template <std::size_t count = 1>
class RowSums {
public:
    XSIMD_INLINE RowSums() {
        for (auto& part : parts_) {
            for (Doubles& sum : part) {
                sum = Doubles(0);
            }
        }
    }

    /// Calls `add(row, sums)` for each vector of rows, which adds that vector's terms to the sums.
    template <class Add>
    XSIMD_INLINE void over(std::size_t rows, Add add) {
        for (std::size_t row = 0; row < rows; row += partial_sums) {
            for (std::size_t part = 0; part < vectors_per_sum; ++part) {
                add(row + part * Doubles::size, parts_[part]);
            }
        }
    }

    /// Lane k holds sum k. It uses the partial sums up.
    XSIMD_INLINE Doubles totals() {
        for (std::size_t half = vectors_per_sum / 2; half > 0; half /= 2) {
            for (std::size_t part = 0; part < half; ++part) {
                for (std::size_t k = 0; k < count; ++k) {
                    parts_[part][k] += parts_[part + half][k];
                }
            }
        }
        return fold<Doubles::size / 2, count>(parts_[0]);
    }

private:
    /// Each of the `vectors` holds runs of `2 * half` lanes, and each run is one sum.
    template <std::size_t half, std::size_t vectors>
    XSIMD_INLINE static Doubles fold(Doubles* sums) {
        if constexpr (half == 0) {
            return sums[0];
        } else {
            constexpr auto lower = xsimd::make_batch_constant<std::uint64_t, Halves<half, 0>>();
            constexpr auto upper = xsimd::make_batch_constant<std::uint64_t, Halves<half, 1>>();
            for (std::size_t k = 0; k < vectors; k += 2) {
                const Doubles a = sums[k];
                const Doubles b = sums[vectors > 1 ? k + 1 : k];
                sums[k / 2] = xsimd::shuffle(a, b, lower) + xsimd::shuffle(a, b, upper);
            }
            return fold<half / 2, (vectors + 1) / 2>(sums);
        }
    }

    Doubles parts_[vectors_per_sum][count];
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace symcore::SYMCORE_INSTRUCTION_SET

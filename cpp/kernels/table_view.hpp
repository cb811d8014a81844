// A table that someone else owns, in any layout.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "kernels/block.hpp"

namespace symcore {

template <class T>
struct TableView {
    const T* data;
    std::size_t rows, columns;
    std::ptrdiff_t row_stride, column_stride;  // in elements

    [[nodiscard]] const T& operator()(std::size_t row, std::size_t column) const {
        return data[static_cast<std::ptrdiff_t>(row) * row_stride +
                    static_cast<std::ptrdiff_t>(column) * column_stride];
    }

    /// Copies part of a column to a column of a block, and pads it with the first of those values.
    void load(std::size_t column, std::size_t first, std::size_t count, T* out) const {
        const T* const source = &(*this)(first, column);
        if (row_stride == 1) {
            std::copy_n(source, count, out);
        } else {
            const auto total = static_cast<std::ptrdiff_t>(count);
            std::ptrdiff_t row = 0;
            for (; row + 4 <= total; row += 4) {  // so that the stores are of whole vectors
                const T* const at = source + row * row_stride;
                const std::array four{at[0], at[row_stride], at[2 * row_stride],
                                      at[3 * row_stride]};
                std::ranges::copy(four, out + row);
            }
            for (; row < total; ++row) {
                out[row] = source[row * row_stride];
            }
        }
        std::fill(out + count, out + padded<T>(count), out[0]);
    }
};

}  // namespace symcore

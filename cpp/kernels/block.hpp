// Columns of equal length in aligned memory: what the kernels read and write.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "kernels/kernels.hpp"

namespace symcore {

/// `rows`, rounded up to whole vectors.
template <class T>
constexpr std::size_t padded(std::size_t rows) {
    constexpr std::size_t lanes = widest_vector / sizeof(T);
    return (rows + lanes - 1) / lanes * lanes;
}

template <class T>
class Block {
public:
    /// The most rows in a block: a formula's columns should fit in the first-level cache.
    static constexpr std::size_t rows = sizeof(T) == sizeof(float) ? 512 : 256;

    /// One vector more, so that columns do not compete for the same cache sets.
    static constexpr std::size_t stride = rows + padded<T>(1);

    Block() = default;
    explicit Block(std::size_t columns) { reserve(columns); }

    /// Makes room for so many columns. What they held is kept, but may move.
    void reserve(std::size_t columns) {
        if (storage_.size() < columns * vectors_per_column) {
            storage_.resize(columns * vectors_per_column);
        }
    }

    [[nodiscard]] T* operator[](std::size_t column) {
        return reinterpret_cast<T*>(storage_.data()) + column * stride;
    }
    [[nodiscard]] const T* operator[](std::size_t column) const {
        return reinterpret_cast<const T*>(storage_.data()) + column * stride;
    }

private:
    struct alignas(widest_vector) Vector {
        std::array<T, padded<T>(1)> lanes;
    };
    static constexpr std::size_t vectors_per_column = stride / padded<T>(1);

    std::vector<Vector> storage_;
};

}  // namespace symcore

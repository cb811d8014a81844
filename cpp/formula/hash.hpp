// Hashes of sequences, for telling things apart cheaply.
#pragma once

#include <bit>
#include <cstdint>

namespace symcore {

[[nodiscard]] constexpr std::uint64_t extend_hash(std::uint64_t hash, std::uint64_t word) {
    return std::rotl(hash * 0x9E3779B97F4A7C15U, 29) ^ word;
}

}  // namespace symcore

#pragma once

#include <cstdio>
#include <cstdlib>

namespace symcore {

/// Aborts, so that libFuzzer keeps the input.
inline void require(bool holds, const char* property) {
    if (!holds) {
        std::fprintf(stderr, "It is not true that %s.\n", property);
        std::abort();
    }
}

}  // namespace symcore

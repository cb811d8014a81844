// The frequencies at which a signal is strongest, on even or uneven times (Schuster, 1898).
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace symcore {

struct Tone {
    double frequency;  // in radians for each unit of time
    double weight;     // its power
};

/// The highest peaks, the highest first. There are none if all the times are alike.
[[nodiscard]] std::vector<Tone> find_tones(std::span<const double> times,
                                           std::span<const double> signal, std::size_t most);

}  // namespace symcore

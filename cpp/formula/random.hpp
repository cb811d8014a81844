// A random stream that gives the same numbers with every standard library. Compilers order a call's
// arguments and an operator's operands differently, so no two of those may both draw from it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

namespace symcore {

class Random {
public:
    /// Streams with the same seed and different numbers are independent.
    explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
        : engine_(seed * 0x9E3779B97F4A7C15U + stream * 0xD1B54A32D192ED03U) {}

    double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
    double uniform(double low, double high) { return low + (high - low) * uniform(); }
    double log_uniform(double low, double high) { return low * std::pow(high / low, uniform()); }
    bool chance(double probability) { return uniform() < probability; }
    double either_sign(double size = 1) { return chance(0.5) ? size : -size; }

    std::size_t below(std::size_t count) {
        return static_cast<std::size_t>(uniform() * static_cast<double>(count));
    }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    template <class List>
    const auto& pick(const List& list) {
        return std::data(list)[below(std::size(list))];
    }

    template <class T>
    T one_of(std::initializer_list<T> list) {
        return pick(list);
    }

    /// Picks in proportion to each item's `weight`.
    template <class List>
    const auto& pick_by_weight(const List& list) {
        double left = 0;
        for (const auto& item : list) {
            left += item.weight;
        }
        left *= uniform();
        for (const auto& item : list) {
            left -= item.weight;
            if (left < 0) {
                return item;
            }
        }
        return *std::begin(list);
    }

    /// 0, 1, ..., count - 1 in a random order.
    std::vector<std::size_t> permutation(std::size_t count) {
        std::vector<std::size_t> order(count);
        for (std::size_t i = 0; i < count; ++i) {
            order[i] = i;
            std::swap(order[i], order[below(i + 1)]);
        }
        return order;
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace symcore

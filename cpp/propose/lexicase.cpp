#include "propose/lexicase.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace symcore {
namespace {

/// Reorders the values.
float median(std::vector<float>& values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.size() % 2 == 1 ? *middle
                                  : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

float median_absolute_deviation(std::vector<float>& values) {
    const float centre = median(values);
    for (float& value : values) {
        value = std::abs(value - centre);
    }
    return median(values);
}

}  // namespace

std::size_t select_lexicase(std::span<const std::span<const float>> errors, Random& random) {
    std::vector<std::size_t> left(errors.size());
    std::iota(left.begin(), left.end(), 0);
    std::vector<std::size_t> cases(errors.front().size());
    std::iota(cases.begin(), cases.end(), 0);
    std::vector<float> column(errors.size());

    for (; left.size() > 1 && !cases.empty(); cases.pop_back()) {
        std::swap(cases[random.below(cases.size())], cases.back());
        const auto error = [&](std::size_t candidate) { return errors[candidate][cases.back()]; };
        for (std::size_t candidate = 0; candidate < errors.size(); ++candidate) {
            column[candidate] = error(candidate);
        }
        const float bound =
            error(std::ranges::min(left, {}, error)) + median_absolute_deviation(column);
        std::erase_if(left, [&](std::size_t candidate) { return error(candidate) > bound; });
    }
    return random.pick(left);
}

}  // namespace symcore

#include "neural/table.hpp"

#include <algorithm>
#include <cmath>

namespace symcore {

void DrawnTable::add_column(Range range, Random& random) {
    for (std::size_t row = 0; row < rows_; ++row) {
        values_.push_back(range.logarithmic ? random.log_uniform(range.low, range.high)
                                            : random.uniform(range.low, range.high));
    }
    domain_.push_back({.positive = range.low >= 0});
}

double typical_size(const Values& values) {
    constexpr std::ptrdiff_t enough = 31;
    Values sizes(values.begin(), values.begin() + std::min(std::ssize(values), enough));
    for (double& size : sizes) {
        size = std::isnan(size) ? 0 : std::abs(size);
    }
    const auto middle = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, middle);
    return *middle;
}

double largest_size(const Values& values) {
    double largest = 0;
    for (const double value : values) {
        largest = std::max(largest, std::abs(value));
    }
    return largest;
}

double deviation(const Values& values) {
    double sum = 0;
    double squares = 0;
    for (const double value : values) {
        sum += value;
        squares += value * value;
    }
    const auto count = static_cast<double>(values.size());
    return std::sqrt(std::max(squares / count - sum * sum / (count * count), 0.0));
}

}  // namespace symcore

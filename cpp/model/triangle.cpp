#include "model/triangle.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace symcore {

void Triangle::add_rows(Block<double>& columns, std::size_t rows) {
    constexpr std::size_t stride = Block<double>::stride;
    const Kernels& kernels = chosen_kernels();
    for (std::size_t k = 0; k < size_; ++k) {
        const std::size_t later = size_ - k;
        scratch_.assign(2 * later + 1, 0);
        double* const dots = scratch_.data();
        kernels.add_dots(columns[k], columns[k], stride, later + 1, dots, rows);
        if (dots[0] == 0) {
            continue;
        }
        const double pivot = at(k, k);
        const double length = std::copysign(std::sqrt(pivot * pivot + dots[0]), pivot);
        const double head = pivot + length;  // of the mirror's normal, whose rest is the column
        at(k, k) = -length;
        for (std::size_t j = 1; j <= later; ++j) {
            dots[j] = (head * at(k, k + j) + dots[j]) / (length * head);
            at(k, k + j) -= dots[j] * head;
        }
        kernels.deflate(columns[k], dots + 1, columns[k + 1], stride, later, dots + later + 1,
                        rows);
    }
}

void Triangle::add_row(std::span<double> row) {
    for (std::size_t k = 0; k < size_; ++k) {
        const double length = std::sqrt(at(k, k) * at(k, k) + row[k] * row[k]);
        if (row[k] == 0 || length == 0) {
            continue;
        }
        const double cosine = at(k, k) / length;
        const double sine = row[k] / length;
        for (std::size_t j = k; j <= size_; ++j) {
            const double above = at(k, j);
            at(k, j) = cosine * above + sine * row[j];
            row[j] = cosine * row[j] - sine * above;
        }
    }
}

void Triangle::add_tail_of(const Triangle& other) {
    for (std::size_t k = other.size_ - size_; k < other.size_; ++k) {
        const auto tail = other.row(k).last(size_ + 1);
        scratch_.assign(tail.begin(), tail.end());
        add_row(scratch_);
    }
}

void Triangle::pull(std::size_t k, double weight, double value) {
    scratch_.assign(size_ + 1, 0);
    scratch_[k] = weight;
    scratch_.back() = weight * value;
    add_row(scratch_);
}

double Triangle::dot(std::size_t k, std::size_t column) const {
    double sum = 0;
    for (std::size_t above = 0; above <= k; ++above) {
        sum += row(above)[k] * row(above)[column];
    }
    return sum;
}

void Triangle::solve(std::span<double> unknowns, std::size_t count, double side) const {
    for (std::size_t k = count; k-- > 0;) {
        double rest = side * row(k).back();
        for (std::size_t j = k + 1; j < size_; ++j) {
            rest -= row(k)[j] * unknowns[j];
        }
        unknowns[k] = rest / row(k)[k];
    }
}

double Triangle::gain(std::span<const double> unknowns) const {
    double sum = 0;
    for (std::size_t k = 0; k < size_; ++k) {
        const double moved =
            std::inner_product(unknowns.begin(), unknowns.end(), row(k).begin(), 0.0);
        sum += moved * (2 * row(k).back() - moved);
    }
    return sum;
}

}  // namespace symcore

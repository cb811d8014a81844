#include "model/observations.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>

#include "formula/hash.hpp"
#include "formula/random.hpp"

namespace symcore {
namespace {

constexpr std::size_t longest_run = 32768;

/// A counting sort, which keeps the order within each group.
std::vector<std::size_t> by_group(const Data& data, const std::vector<std::size_t>& rows) {
    std::vector<std::size_t> next(data.group_count + 1);
    for (const std::size_t row : rows) {
        ++next[data.group(row) + 1];
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<std::size_t> order(rows.size());
    for (const std::size_t row : rows) {
        order[next[data.group(row)]++] = row;
    }
    return order;
}

}  // namespace

Observations::Observations(const Data& data) : data_(data), size_(data.inputs.rows) {
    if (!data.groups.empty()) {
        order_ = by_group(data, first_rows(size_));
    }
    cut_into_runs();
}

Observations::Observations(const Data& data, std::vector<std::size_t> rows)
    : data_(data), size_(rows.size()) {
    std::ranges::sort(rows);
    if (!data.groups.empty() || size_ < data.inputs.rows) {
        order_ = by_group(data, rows);
    }
    cut_into_runs();
}

void Observations::cut_into_runs() {
    for (std::size_t begin = 0; begin < size_; begin = runs_.back().end) {
        Run run{data_.group(row(begin)), begin, std::min(size_, begin + longest_run)};
        if (!data_.groups.empty()) {
            const auto part = std::span(order_).subspan(begin, run.end - begin);
            const auto end = std::ranges::partition_point(
                part, [&](std::size_t row) { return data_.groups[row] == run.group; });
            run.end = begin + static_cast<std::size_t>(end - part.begin());
        }
        runs_.push_back(run);
    }
}

std::vector<std::size_t> Observations::rows() const {
    return order_.empty() ? first_rows(size_) : order_;
}

std::size_t Observations::count_distinct() const {
    std::vector<std::uint64_t> hashes;
    for (const std::size_t row : rows()) {
        std::uint64_t hash = extend_hash(0, data_.group(row));
        for (std::size_t column = 0; column < data_.inputs.columns; ++column) {
            hash = extend_hash(hash, std::bit_cast<std::uint64_t>(data_.inputs(row, column)));
        }
        hashes.push_back(hash);
    }
    std::ranges::sort(hashes);
    return size_ - std::ranges::unique(hashes).size();
}

std::vector<std::size_t> Observations::groups_by_size() const {
    std::vector<std::size_t> sizes(groups());
    for (const Run& run : runs_) {
        sizes[run.group] += run.end - run.begin;
    }
    std::vector<std::size_t> order = first_rows(groups());
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t k) { return sizes[k]; });
    return order;
}

Observations Observations::of_group(std::size_t group) const {
    std::vector<std::size_t> rows;
    for (const Run& run : runs_) {
        for (std::size_t k = run.begin; run.group == group && k < run.end; ++k) {
            rows.push_back(row(k));
        }
    }
    return {{data_.inputs, data_.y, data_.weights}, std::move(rows)};
}

Observations Observations::pooled() const {
    const Data plain{data_.inputs, data_.y, data_.weights};
    return size_ == data_.inputs.rows ? Observations(plain) : Observations(plain, order_);
}

Observations Observations::thinned(std::size_t most) const {
    if (size_ <= most) {
        return *this;
    }
    Random random(0);  // an even stride could fall in step with a grid, or a wave
    const std::size_t stride = (size_ + most - 1) / most;
    std::vector<std::size_t> rows;
    for (const Run& run : runs_) {
        for (std::size_t first = run.begin; first < run.end; first += stride) {
            rows.push_back(row(first + random.below(std::min(stride, run.end - first))));
        }
    }
    return {data_, std::move(rows)};
}

void Observations::load(const TableView<double>& table, std::size_t column, std::size_t first,
                        std::size_t count, double* out) const {
    if (order_.empty()) {
        table.load(column, first, count, out);
        return;
    }
    for (std::size_t k = 0; k < count; ++k) {
        out[k] = table(order_[first + k], column);
    }
    std::fill(out + count, out + padded<double>(count), out[0]);
}

std::vector<std::size_t> first_rows(std::size_t count) {
    std::vector<std::size_t> rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
}

}  // namespace symcore

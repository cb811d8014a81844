// The rows that a model is fitted to.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/table_view.hpp"

namespace symcore {

/// Someone else's table, with its target.
struct Data {
    TableView<double> inputs;
    std::span<const double> y;              // none, if a model is only to be run
    std::span<const double> weights{};      // none, or a positive one for each row
    std::span<const std::size_t> groups{};  // none, or the number of each row's
    std::size_t group_count = 1;

    [[nodiscard]] double weight(std::size_t row) const {
        return weights.empty() ? 1 : weights[row];
    }
    [[nodiscard]] std::size_t group(std::size_t row) const {
        return groups.empty() ? 0 : groups[row];
    }
};

/// Some or all rows of a table: group after group, and within each in the table's order. It copies
/// none of them.
class Observations {
public:
    /// Positions from `begin` up to `end`, which are all in one group.
    struct Run {
        std::size_t group, begin, end;
    };

    explicit Observations(const Data& data);
    Observations(const Data& data, std::vector<std::size_t> rows);

    [[nodiscard]] const Data& data() const { return data_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t groups() const { return data_.group_count; }

    /// Each is a task for one thread. They do not depend on the number of threads.
    [[nodiscard]] std::span<const Run> runs() const { return runs_; }

    [[nodiscard]] std::size_t row(std::size_t position) const {
        return order_.empty() ? position : order_[position];
    }
    [[nodiscard]] double y(std::size_t position) const { return data_.y[row(position)]; }
    [[nodiscard]] double weight(std::size_t position) const { return data_.weight(row(position)); }

    [[nodiscard]] std::vector<std::size_t> rows() const;

    /// Of the rows' inputs and groups.
    [[nodiscard]] std::size_t count_distinct() const;

    /// The largest first.
    [[nodiscard]] std::vector<std::size_t> groups_by_size() const;

    /// One group's rows, as a table without groups.
    [[nodiscard]] Observations of_group(std::size_t group) const;

    /// The same rows, as a table without groups.
    [[nodiscard]] Observations pooled() const;

    /// About `most` of them at the most, spread over all.
    [[nodiscard]] Observations thinned(std::size_t most) const;

    /// Copies part of a column of the table, as TableView::load does.
    void load(const TableView<double>& table, std::size_t column, std::size_t first,
              std::size_t count, double* out) const;

private:
    void cut_into_runs();

    Data data_;
    std::size_t size_;
    std::vector<std::size_t> order_;  // empty if it is the table's own
    std::vector<Run> runs_;
};

/// 0, 1, ..., count - 1.
[[nodiscard]] std::vector<std::size_t> first_rows(std::size_t count);

}  // namespace symcore

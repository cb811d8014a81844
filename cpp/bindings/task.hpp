// What a search is of, as Python holds it.
#pragma once

#include <optional>
#include <vector>

#include "bindings/bindings.hpp"
#include "infer/task.hpp"
#include "model/row_sample.hpp"

namespace symcore {

using Indices = py::array_t<std::size_t, py::array::c_style | py::array::forcecast>;

/// It keeps alive the arrays that a search reads.
struct Arrays {
    [[nodiscard]] Data data() const;

    py::array_t<double> inputs;
    std::optional<Vector> y;
    std::optional<Vector> weights;
    std::optional<Indices> groups;
    std::size_t group_count = 1;
};

/// The rules, with the operators that they speak of.
struct Grammar {
    Rules rules;
    std::vector<OwnOperator> own;
};

struct HeldTask {
    Arrays table;
    std::optional<Arrays> held_out;
    Task task;
};

template <class T>
[[nodiscard]] py::array_t<T> array_of(const std::vector<T>& values) {
    return py::array_t<T>(std::ssize(values), values.data());
}

void bind_results(py::module_& module);

/// From the array that `extreme_rows` gives.
[[nodiscard]] std::vector<Extremes> extremes_of(const Indices& rows);

/// Throws unless it is a model of so many columns, whose constants suit so many groups.
void check_model(const Model& model, std::size_t columns, std::size_t groups);

}  // namespace symcore

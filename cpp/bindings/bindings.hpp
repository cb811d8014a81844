// What the files of the Python module share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formula/own_operators.hpp"
#include "formula/tree.hpp"
#include "formula/units.hpp"
#include "kernels/evaluate.hpp"
#include "kernels/program.hpp"
#include "parallel/parallel_for.hpp"

namespace symcore {

namespace py = pybind11;

/// A tree in written form, with the names of its variables, ready to run.
struct Expression {
    Expression(Tree written, std::vector<std::string> variables,
               std::vector<OwnOperator> operators = {})
        : tree(std::move(written)),
          names(std::move(variables)),
          own(std::move(operators)),
          program(compile(expanded())) {}

    [[nodiscard]] Tree expanded() const { return expand(tree, own); }

    Tree tree;
    std::vector<std::string> names;
    std::vector<OwnOperator> own;
    Program program;
};

/// Each row holds the powers of the base units, if they are known.
using UnitRows = std::vector<std::optional<std::vector<double>>>;
[[nodiscard]] Units units_of(const UnitRows& columns,
                             const std::optional<std::vector<double>>& target);

using Vector = py::array_t<double, py::array::c_style | py::array::forcecast>;

inline std::span<const double> span_of(const Vector& vector) {
    return {vector.data(), static_cast<std::size_t>(vector.size())};
}

/// The array must have two dimensions, and be aligned.
template <class T>
TableView<T> view_of(const py::array_t<T>& table) {
    if (table.ndim() != 2) {
        throw py::value_error("X must have two dimensions: rows and columns");
    }
    constexpr auto item = static_cast<py::ssize_t>(sizeof(T));
    return {table.data(), static_cast<std::size_t>(table.shape(0)),
            static_cast<std::size_t>(table.shape(1)), table.strides(0) / item,
            table.strides(1) / item};
}

/// Calls `work(cancellation)` without the interpreter lock. Ctrl-C cancels it, and is then raised.
template <class Work>
void run_interruptibly(Work work, double seconds = std::numeric_limits<double>::infinity()) {
    Cancellation cancellation(seconds, [] {
        const py::gil_scoped_acquire lock;
        return PyErr_CheckSignals() != 0;
    });
    {
        const py::gil_scoped_release unlock;
        work(cancellation);
    }
    if (PyErr_Occurred() != nullptr) {
        throw py::error_already_set();
    }
}

void bind_expression(py::module_& module);
void bind_editing(py::module_& module);
void bind_grammar(py::module_& module);
void bind_examples(py::module_& module);
void bind_model(py::module_& module);
void bind_task(py::module_& module);
void bind_search(py::module_& module);

}  // namespace symcore

#include "kernels/evaluate.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/interpreter.hpp"

namespace symcore {
namespace {

// A task is large enough to be worth a thread, and small enough to end soon after Ctrl-C.
constexpr std::size_t values_per_task = std::size_t{1} << 17U;
constexpr std::size_t most_programs_per_task = 64;

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

template <class T>
bool are_finite(const TableView<T>& table, std::size_t first, std::size_t rows) {
    const auto all_finite = value_kernels<T>(chosen_kernels()).all_finite;
    if (table.column_stride == 1 && std::cmp_equal(table.row_stride, table.columns)) {
        return all_finite(&table(first, 0), rows * table.columns);
    }
    std::array<T, Block<T>::rows> gathered;
    for (std::size_t column = 0; column < table.columns; ++column) {
        if (table.row_stride != 1) {
            table.load(column, first, rows, gathered.data());
        }
        if (!all_finite(table.row_stride == 1 ? &table(first, column) : gathered.data(), rows)) {
            return false;
        }
    }
    return true;
}

/// By the signs of differences, which compilers can take in vectors.
template <class T>
bool are_between(const T* values, std::size_t count, T low, T high) {
    using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    low = low == 0 ? -T(0) : low;  // so that a zero of either sign is inside
    high = high == 0 ? T(0) : high;
    Bits signs = 0;
    for (std::size_t k = 0; k < count; ++k) {
        signs |= std::bit_cast<Bits>(values[k] - low) | std::bit_cast<Bits>(high - values[k]);
    }
    return !std::signbit(std::bit_cast<T>(signs));
}

/// Even for results: stores leave in order, so one that waits for memory holds up all the others.
template <class T>
void prefetch([[maybe_unused]] const T* values, [[maybe_unused]] std::size_t count) {
#ifdef __GNUC__
    for (std::size_t k = 0; k < count; k += padded<T>(1)) {
        __builtin_prefetch(values + k, 0, 2);
    }
#endif
}

template <class T>
struct Worker {
    Interpreter<T> interpreter;
    Block<T> inputs{1};
    std::vector<std::size_t> columns;  // those that the task's programs read

    void find_columns(std::span<const Program* const> programs, std::size_t width) {
        columns.clear();
        std::vector<bool> seen(width);
        for (std::size_t k = 0; k < programs.size() && columns.size() < width; ++k) {
            for (const std::size_t column : programs[k]->inputs) {
                if (!seen[column]) {
                    seen[column] = true;
                    columns.push_back(column);
                    inputs.reserve(column + 1);
                }
            }
        }
    }

    void run(const Program& program, std::size_t rows, T* out) {
        if (rows == padded<T>(rows)) {
            interpreter.run(program, inputs, rows, {}, out);
        } else {
            std::copy_n(interpreter.run(program, inputs, padded<T>(rows)), rows, out);
        }
    }
};

}  // namespace

template <class T>
Inputs evaluate(std::span<const Program* const> programs, const TableView<T>& table, T* out,
                std::size_t threads, Cancellation& cancellation, std::span<const T> ranges) {
    if (programs.empty() || table.rows == 0) {
        return Inputs::inside;
    }
    constexpr std::size_t block = Block<T>::rows;
    const std::size_t group_size =
        std::min(programs.size(), std::max(most_programs_per_task, values_per_task / table.rows));
    const std::size_t band_rows = divide_up(values_per_task, group_size * block) * block;
    const std::size_t bands = divide_up(table.rows, band_rows);
    const std::size_t tasks = bands * divide_up(programs.size(), group_size);

    std::vector<Worker<T>> workers(std::clamp<std::size_t>(threads, 1, tasks));
    const bool checks = !ranges.empty();
    std::atomic<bool> is_finite = true;
    std::atomic<bool> is_inside = true;
    parallel_for(tasks, workers.size(), [&](std::size_t task, std::size_t thread) {
        if (cancellation.requested()) {
            return;
        }
        const std::size_t first_program = task / bands * group_size;
        const auto group =
            programs.subspan(first_program, std::min(group_size, programs.size() - first_program));
        Worker<T>& worker = workers[thread];
        worker.find_columns(group, table.columns);

        const std::size_t end = std::min(table.rows, (task % bands + 1) * band_rows);
        for (std::size_t first = task % bands * band_rows; first < end; first += block) {
            const std::size_t rows = std::min(block, end - first);
            if (checks && !are_finite(table, first, rows)) {
                is_finite = false;
            }
            for (const std::size_t column : worker.columns) {
                table.load(column, first, rows, worker.inputs[column]);
                if (checks && is_inside &&
                    !are_between(worker.inputs[column], rows, ranges[column],
                                 ranges[table.columns + column])) {
                    is_inside = false;
                }
                if (table.row_stride == 1 && first + 2 * block <= table.rows) {
                    prefetch(&table(first + block, column), block);
                }
            }
            for (std::size_t k = 0; k < group.size(); ++k) {
                T* const values = out + (first_program + k) * table.rows + first;
                if (k + 1 < group.size()) {
                    prefetch(values + table.rows, rows);
                } else if (k == 0 && first + 2 * block <= end) {
                    prefetch(values + block, block);
                }
                worker.run(*group[k], rows, values);
            }
        }
    });
    return !is_finite ? Inputs::not_finite : is_inside ? Inputs::inside : Inputs::outside;
}

template Inputs evaluate(std::span<const Program* const>, const TableView<float>&, float*,
                         std::size_t, Cancellation&, std::span<const float>);
template Inputs evaluate(std::span<const Program* const>, const TableView<double>&, double*,
                         std::size_t, Cancellation&, std::span<const double>);

std::vector<double> values_of(const Tree& plain, const TableView<double>& table) {
    const Program program = compile(plain);
    std::vector<double> values(table.rows);
    Cancellation never;
    evaluate<double>(std::array{&program}, table, values.data(), 1, never);
    return values;
}

}  // namespace symcore

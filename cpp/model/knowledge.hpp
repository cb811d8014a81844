// What the user knows of the law, in terms of the table's own columns.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "formula/own_operators.hpp"
#include "formula/units.hpp"
#include "kernels/evaluate.hpp"

namespace symcore {

struct Trend {
    std::size_t column;
    bool rises;
};

struct Knowledge {
    std::optional<Units> units;
    std::vector<std::size_t> required;  // columns
    std::vector<Trend> trends;
    double lowest = -std::numeric_limits<double>::infinity();
    double highest = std::numeric_limits<double>::infinity();

    void transfer(auto& wire) { wire(units, required, trends, lowest, highest); }
};

/// By how much a formula is to keep within its bounds, and to rise or fall from probe to probe.
struct Margins {
    double bounds = 0;
    double trends = 0;
};

/// The value at a probe, less that at any probe it comes `from`, should be larger by `shortfall`.
struct Fault {
    std::size_t probe;
    std::optional<std::size_t> from;
    double shortfall;
};

/// Checks formulas against that. Trends and bounds are checked on lines through the box that the
/// columns span, wherever the formula is defined there.
class Examiner {
public:
    Examiner(Knowledge knowledge, const TableView<double>& inputs,
             std::span<const std::size_t> rows);

    [[nodiscard]] const std::optional<Units>& units() const { return knowledge_.units; }

    /// The nats for the fitted numbers that need units. There are none if it is inconsistent.
    [[nodiscard]] std::optional<double> units_length(const Tree& written) const;

    [[nodiscard]] std::vector<std::size_t> missing_columns(const Tree& written) const;
    [[nodiscard]] bool has_right_shape(const Tree& written, OwnOperators own) const;

    [[nodiscard]] TableView<double> probes() const;

    /// Of a formula that has these values there.
    [[nodiscard]] std::vector<Fault> faults(std::span<const double> values,
                                            Margins margins = {}) const;

private:
    struct Line {
        std::size_t first;  // row of the probes
        double direction;   // 0 if the formula may rise and fall along it
    };

    void add_lines(std::size_t column, double direction,
                   const std::vector<std::vector<double>>& sorted, Random& random);

    Knowledge knowledge_;
    std::size_t columns_;
    std::vector<double> probes_;  // row after row
    std::vector<Line> lines_;
};

}  // namespace symcore

// Draws starts for a model's constants from the data's own places, scales and frequencies.
//
// It walks down the formula with a size in mind for each part. A function's argument is to change
// by about 1 near some row, or by a strong frequency if the function is a wave. The terms of a sum
// are to be alike in size. A constant term puts the sum's zero at a row that is fitted badly, or
// beyond all the rows.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "formula/own_operators.hpp"
#include "formula/random.hpp"
#include "infer/periodogram.hpp"
#include "model/model.hpp"
#include "model/observations.hpp"

namespace symcore {

class Starts {
public:
    /// For models of this shape, in which no constant varies. The rows must outlive it.
    Starts(const Model& shape, OwnOperators own, const Observations& rows, Random& random);

    /// What the best model so far leaves unexplained, at each position. At first that is y.
    void set_residuals(std::vector<double> residuals);

    /// With a value for each unknown constant.
    [[nodiscard]] Model draw(Model partial);

    /// `blank`, with the values of `best` everywhere but in one part of the formula.
    [[nodiscard]] Model all_but_a_part(const Model& best, Model blank);

private:
    /// Two positions. A part's size is its value at the second, or its change from the first.
    struct Probe {
        std::size_t anchor, other;
        bool by_change;
    };
    struct Term {
        std::size_t node;
        double sign;
    };
    using Size = std::optional<double>;

    void fill(std::size_t node, Size size, const Probe& probe);
    void fill_product(std::size_t node, Size size, const Probe& probe);
    void fill_power(std::size_t node, Size size, const Probe& probe);
    void fill_argument(std::size_t node, double unit = 1);
    void fill_wave(std::size_t node);
    void fill_sum(std::size_t node, Size size, const Probe& probe);
    void fill_exactly(std::size_t node, double wanted, const Probe& probe);
    [[nodiscard]] double draw_offset(std::span<const Term> others, const Probe& probe);
    [[nodiscard]] Probe draw_probe(std::size_t node, bool by_change);

    void list_terms(std::size_t node, double sign, std::vector<Term>& terms) const;
    [[nodiscard]] double value(std::size_t node, std::size_t position) const;
    [[nodiscard]] double size_of(std::size_t node, const Probe& probe) const;
    [[nodiscard]] std::optional<std::size_t> column_of(std::size_t node) const;
    [[nodiscard]] bool has_unknown(std::size_t node) const;
    [[nodiscard]] bool is_scalable(std::size_t node) const;
    [[nodiscard]] double cell(std::size_t position, std::size_t column) const;

    Tree tree_;
    std::vector<bool> linear_;
    const Observations* rows_;
    Random* random_;
    std::vector<double> residuals_;
    std::map<std::size_t, std::vector<Tone>> tones_;  // of the residuals, along each column
    Model model_;                                     // that is being drawn
    Constant* last_ = nullptr;                        // of it, to be drawn
};

}  // namespace symcore

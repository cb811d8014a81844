// What a search is of.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formula/exact_number.hpp"
#include "formula/own_operators.hpp"
#include "infer/rules.hpp"
#include "model/knowledge.hpp"
#include "model/likelihood.hpp"
#include "model/model.hpp"

namespace symcore {

/// What the values of a target could be.
enum class Readings : std::uint8_t { measurements, counts, yes_or_no };

[[nodiscard]] inline Readings readings_of(std::span<const double> y) {
    if (!std::ranges::all_of(y, [](double value) { return value >= 0 && is_whole(value); })) {
        return Readings::measurements;
    }
    return std::ranges::max(y) > 1 ? Readings::counts : Readings::yes_or_no;
}

/// The tables that it refers to must outlive any search of it.
struct Task {
    Data table;
    Rules rules;
    std::vector<OwnOperator> own{};
    Knowledge knowledge{};
    std::optional<Template> form{};
    std::optional<Loss> loss{};  // or else as the evidence says
    double unit_error = 0;       // of a row with weight 1, if that is known
    std::optional<Data> held_out{};
    std::size_t left_out = 0;       // columns of the user's table that a screening has set aside
    std::vector<Model> textbook{};  // whose chances sum to 1
    bool limits_textbook = false;   // to the operators of the rules
    Readings readings = readings_of(table.y);

    /// Those under which formulas are searched for. Known errors say how the noise varies.
    [[nodiscard]] std::vector<Loss> losses() const {
        if (unit_error > 0 && !(loss && has_tails(*loss))) {
            return {Loss::squared};
        }
        if (loss || readings == Readings::yes_or_no) {
            return {loss.value_or(Loss::squared)};
        }
        return {Loss::squared, Loss::relative};
    }

    /// Those that the answer may take, the plainest first.
    [[nodiscard]] std::vector<Loss> noise_models() const {
        if (loss || unit_error > 0) {
            return losses();
        }
        if (readings == Readings::yes_or_no) {
            return {Loss::bernoulli};
        }
        std::vector all{Loss::squared, Loss::relative, Loss::both};
        if (readings == Readings::counts) {
            all.push_back(Loss::poisson);
        }
        return all;
    }

    /// A plain formula is a template with one hole.
    [[nodiscard]] std::size_t holes() const { return form ? form->arguments.size() : 1; }
};

}  // namespace symcore

// What a search is of.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "formula/own_operators.hpp"
#include "infer/rules.hpp"
#include "model/knowledge.hpp"
#include "model/likelihood.hpp"
#include "model/model.hpp"

namespace symcore {

/// The tables that it refers to must outlive any search of it.
struct Task {
    Data table;
    Rules rules;
    std::vector<OwnOperator> own{};
    Knowledge knowledge{};
    std::optional<Template> form{};
    std::optional<Loss> loss{};  // or else squared or relative, as the data say
    double unit_error = 0;       // of a row with weight 1, if that is known
    std::optional<Data> held_out{};
    std::size_t left_out = 0;  // columns of the user's table that a screening has set aside

    /// Those that a fit may take. Known errors say how the noise varies.
    [[nodiscard]] std::vector<Loss> losses() const {
        if (unit_error > 0 && !(loss && has_tails(*loss))) {
            return {Loss::squared};
        }
        return loss ? std::vector{*loss} : std::vector{Loss::squared, Loss::relative};
    }

    /// A plain formula is a template with one hole.
    [[nodiscard]] std::size_t holes() const { return form ? form->arguments.size() : 1; }
};

}  // namespace symcore

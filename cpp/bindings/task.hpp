// What a search is of.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bindings/bindings.hpp"
#include "infer/rules.hpp"
#include "model/knowledge.hpp"
#include "model/problem.hpp"

namespace symcore {

/// It holds the arrays that an engine reads.
struct Task {
    [[nodiscard]] Data data() const;

    /// Throws unless the formula has the task's variables and own operators.
    [[nodiscard]] const Tree& tree_of(const Expression& formula) const;

    py::array_t<double> inputs;
    Vector y;
    std::optional<Vector> weights;
    std::vector<std::string> names;
    std::vector<OwnOperator> own;
    Rules rules;
    Knowledge knowledge;
    std::optional<Noise> noise{};
    std::size_t left_out = 0;
};

}  // namespace symcore

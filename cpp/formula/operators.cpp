#include "formula/operators.hpp"

#include <algorithm>
#include <utility>

namespace symcore {
namespace {

template <std::size_t index>
double compute_one(double a, [[maybe_unused]] double b) {
    constexpr auto definition = std::get<index>(definitions::table);
    static_assert(definition.about.op == static_cast<Op>(index), "the table follows Op's order");
    if constexpr (definition.about.arity == 1) {
        return definition.value(a);
    } else {
        return definition.value(a, b);
    }
}

constexpr auto scalar_functions = []<std::size_t... index>(std::index_sequence<index...>) {
    return std::array{&compute_one<index>...};
}(std::make_index_sequence<operator_count>{});

}  // namespace

std::optional<Op> find_operator(std::string_view name) {
    const auto found = std::ranges::find(operators, name, &Operator::name);
    return found == operators.end() ? std::nullopt : std::optional(found->op);
}

double compute(Op op, double a, double b) {
    return is_own(op) ? std::nan("") : scalar_functions[static_cast<std::size_t>(op)](a, b);
}

}  // namespace symcore

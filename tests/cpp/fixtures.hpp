// Small tables and random formulas, for the tests.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "formula/normal_form.hpp"
#include "formula/random.hpp"
#include "formula/text.hpp"
#include "formula/written_form.hpp"
#include "kernels/evaluate.hpp"
#include "model/problem.hpp"

namespace symcore::testing {

inline const std::vector<std::string> names{"a", "b", "s"};

/// Columns a and b are positive, and s takes both signs.
struct Table {
    explicit Table(std::size_t count, const std::string& law = "a", double noise = 0)
        : rows(count) {
        Random random(7);
        std::iota(rows.begin(), rows.end(), 0);
        for (std::size_t row = 0; row < count; ++row) {
            cells.push_back(random.uniform(0.5, 3));
            cells.push_back(random.uniform(1, 2));
            cells.push_back(random.uniform(-2, 2));
        }
        domain = describe_columns(view(), rows);
        y = values(parse(law, names));
        for (double& value : y) {
            value += noise * random.normal();
        }
    }

    [[nodiscard]] TableView<double> view() const { return {cells.data(), rows.size(), 3, 3, 1}; }
    [[nodiscard]] Data data() const { return {view(), y, {}}; }
    [[nodiscard]] Problem problem(OwnOperators own = {}) const {
        return {View{Columns::of(view(), rows), y}, rows.size(), domain, own};
    }

    [[nodiscard]] Tree normal(const std::string& text) const {
        return normal_form(parse(text, names), domain);
    }

    [[nodiscard]] std::vector<double> values(const Tree& written) const {
        return values_of(written, view());
    }

    std::vector<std::size_t> rows;
    std::vector<double> cells;
    std::vector<double> y;
    Domain domain;
};

inline std::string text_of(const Tree& normal, int digits = 0) {
    return print(written_form(normal), names, std::array{digits});
}

/// Any tree that the parser could give, with every operator.
inline Tree random_tree(Random& random, int depth) {
    if (depth == 0 || random.chance(0.15)) {
        if (random.chance(0.65)) {
            return Tree::variable(random.below(names.size()));
        }
        if (random.chance(0.1)) {
            return Tree::pi();
        }
        return random.chance(0.5) ? Tree::constant({random.one_of({1.0, 2.0, 3.0})})
                                  : Tree::constant({random.uniform(0.1, 3), true});
    }
    const Op op = random.chance(0.6) ? random.one_of({Op::add, Op::sub, Op::mul, Op::div})
                                     : random.pick(operators).op;
    const Tree left = random_tree(random, depth - 1);
    return arity(op) == 1 ? Tree::apply(op, left)
                          : Tree::apply(op, left, random_tree(random, depth - 1));
}

}  // namespace symcore::testing

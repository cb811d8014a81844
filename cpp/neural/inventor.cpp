#include "neural/inventor.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "formula/exact_number.hpp"

// The chances in this file are the prior itself, so they stand where they are used.

namespace symcore {
namespace {

// clang-format off
constexpr Odds<double, 7> variable_powers{{
    {1, 78}, {2, 16}, {3, 2}, {0.5, 2.2}, {4, 0.7}, {1.5, 0.4}, {0, 0.5}}};
constexpr Odds<double, 15> bracket_powers{{
    {1, 27}, {-1, 33}, {2, 8}, {-2, 6}, {0.5, 11}, {-0.5, 8}, {1.5, 0.7}, {-1.5, 1.8}, {3, 0.8},
    {-3, 0.6}, {4, 0.2}, {1.0 / 3, 0.3}, {-2.0 / 3, 0.2}, {-2.5, 0.2}, {0, 1.5}}};
constexpr Odds<double, 6> wave_powers{{{1, 66}, {2, 23}, {-1, 5}, {-2, 4}, {4, 0.8}, {3, 0.8}}};
constexpr Odds<double, 5> function_powers{{{1, 82}, {2, 6}, {-1, 8}, {0.5, 3}, {3, 1}}};
constexpr Odds<Op, 13> functions{{
    {Op::exp, 33}, {Op::cos, 23}, {Op::sin, 17}, {Op::log, 13}, {Op::tanh, 4}, {Op::atan, 1.5},
    {Op::asin, 1}, {Op::acos, 0.6}, {Op::tan, 0.8}, {Op::sinh, 0.8}, {Op::cosh, 0.8},
    {Op::erf, 0.4}, {Op::abs, 0.4}}};
constexpr Odds<Op, 7> outer_functions{{
    {Op::exp, 3}, {Op::log, 2}, {Op::asin, 1.5}, {Op::acos, 1.2}, {Op::atan, 1.5}, {Op::sin, 0.7},
    {Op::cos, 0.7}}};
// clang-format on

Tree number(double value) { return Tree::constant({value, std::abs(value) != 1}); }

bool is_wave(Op op) { return op == Op::sin || op == Op::cos || op == Op::tan; }

class Inventor {
public:
    Inventor(DrawnTable& table, std::size_t most_variables, Random& random)
        : table_(table),
          random_(random),
          most_variables_(most_variables),
          usual_range_(random.uniform()) {}

    Tree law() {
        const double kind = random_.uniform();
        if (kind < 0.02) {
            return with_outer_monomial(variable());
        }
        if (kind < 0.07) {
            const Tree inner = random_.chance(0.3) ? sum(2, false) : group_times_product();
            return call(draw(random_, outer_functions), inner);
        }
        if (kind < 0.3) {
            const Tree terms = add_up(like_terms(2), random_.chance(0.3));
            return random_.chance(0.5) ? terms : with_outer_monomial(terms);
        }
        return with_outer_monomial(product(2));
    }

private:
    /// A power of 0 stands for a fitted one.
    Tree raise(const Tree& base, double power) {
        if (power != 0) {
            return raised(base, power);
        }
        return Tree::apply(Op::pow, base, number(random_.either_sign(random_.uniform(0.15, 2.8))));
    }

    /// Scales do not matter. The columns of one table are mostly of one kind.
    Range range(bool is_angle) {
        const double kind = random_.chance(0.6) ? usual_range_ : random_.uniform();
        if (kind > 0.94) {
            return {-random_.log_uniform(0.3, 3), 1};
        }
        if (kind > 0.84 || (is_angle && random_.chance(0.4))) {
            return {random_.chance(0.5) ? 0 : random_.log_uniform(0.005, 0.1), 1};
        }
        if (kind > 0.74 && !is_angle) {
            return {1, random_.log_uniform(5, 1000), true};
        }
        return {1, 1 + random_.log_uniform(0.4, 12)};
    }

    [[nodiscard]] bool has_room() const { return table_.columns() < most_variables_; }

    Tree variable(double novelty = 0.78, bool is_angle = false) {
        if (table_.columns() > 0 && (!has_room() || !random_.chance(novelty))) {
            return Tree::variable(random_.below(table_.columns()));
        }
        table_.add_column(range(is_angle), random_);
        return Tree::variable(table_.columns() - 1);
    }

    /// A signed variable keeps a whole power, and stays above the bar.
    Tree with_power(const Tree& variable, double power, double inverted) {
        if (!table_.domain()[variable[0].variable].positive) {
            return raised(variable, std::max(std::ceil(power), 1.0));
        }
        return raise(variable, random_.chance(inverted) ? -power : power);
    }

    /// A variable that is drawn twice stands once.
    Tree monomial(int variables, double inverted) {
        std::vector<Tree> drawn{variable()};
        Tree tree = with_power(drawn[0], draw(random_, variable_powers), 0.25 * inverted);
        for (int k = 1; k < variables; ++k) {
            if (const Tree next = variable(); std::ranges::count(drawn, next) == 0) {
                tree = tree * with_power(next, draw(random_, variable_powers), inverted);
                drawn.push_back(next);
            }
        }
        return tree;
    }

    Tree scaled_to(const Tree& tree, double typical) {
        return number(typical / typical_size(table_.values_of(tree))) * tree;
    }

    /// A product of variables that has no dimension. Laws have few, and use each again.
    Tree group() {
        if (!groups_.empty() && random_.chance(0.5)) {
            const Tree known = random_.pick(groups_);
            return raised(known,
                          random_.one_of({1., 1., 1., 1., 1., 1., 1., 1., 2., 2., -1., -1.}));
        }
        const Tree product =
            monomial(random_.one_of({1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5}), 0.58);
        groups_.push_back(scaled_to(product, random_.log_uniform(0.15, 4)));
        const double kind = random_.uniform();
        return raised(groups_.back(), kind < 0.83 ? 1 : kind < 0.96 ? 2 : 0.5);
    }

    /// What may be added to 1.
    Tree ratio(int depth) {
        const double kind = depth > 0 ? random_.uniform() : 0;
        if (kind < 0.55) {
            return group();
        }
        if (kind < 0.72) {
            return function(depth - 1);
        }
        if (kind < 0.76) {
            const double power = random_.one_of({0.5, -0.5, -1.0, 2.0, 0.0});
            return raise(add_up({number(1), group()}, true), power);
        }
        const Tree scale = group();
        const Tree tree = scale * (random_.chance(0.55) ? function(depth - 1) : factor(depth - 1));
        return random_.chance(0.5) ? tree : scaled_to(tree, random_.log_uniform(0.15, 3));
    }

    Tree term(int depth) {
        const bool has_factor = depth > 0 && random_.chance(depth > 1 ? 0.4 : 0.22);
        if (!has_factor) {
            return monomial(random_.one_of({1, 1, 1, 1, 2, 2, 2, 3, 3, 4}), 0.33);
        }
        const Tree factors = random_.chance(0.8) ? factor(depth - 1) : product(depth - 1);
        const int variables = random_.one_of({0, 0, 1, 1, 1, 2, 2, 3});
        return variables == 0 ? factors : monomial(variables, 0.33) * factors;
    }

    /// The same formula in other variables, as the terms of a dot product are.
    Tree sibling(const Tree& model) {
        std::vector<Tree> renamed(table_.columns());
        Tree tree = model;
        for (std::size_t node = 0; node < tree.size(); ++node) {
            if (tree[node].op == Op::variable) {
                Tree& name = renamed[tree[node].variable];
                if (name.empty()) {
                    name = random_.chance(0.75) ? variable(0.92) : tree.subtree(node);
                }
                tree = tree.replaced(node, name);
            }
        }
        return tree;
    }

    /// A term with the dimension of those before it.
    Tree like_term(const std::vector<Tree>& terms, int depth) {
        const double kind = random_.uniform();
        if (kind < 0.14) {
            return sibling(terms.back());
        }
        if (kind < 0.26) {
            const Tree& model = random_.pick(terms);
            return model * ratio(depth);
        }
        if (kind < 0.31 && !terms_.empty()) {
            return random_.pick(terms_);
        }
        return term(depth);
    }

    std::vector<Tree> like_terms(int depth) {
        std::vector<Tree> terms{term(depth)};
        do {
            terms.push_back(like_term(terms, depth));
        } while (terms.size() < 5 && random_.chance(0.24));
        return terms;
    }

    /// x and y, or their squares, and perhaps a third: z, or a cross term.
    std::vector<Tree> peers(int depth) {
        const double power = random_.chance(0.74) ? 1 : 2;
        const Tree x = variable(0.7);
        Tree y = variable(0.85);
        y = y == x ? variable(1) : y;
        groups_.push_back(scaled_to(x / y, random_.log_uniform(0.2, 2)));
        std::vector<Tree> terms{raised(x, power), raised(y, power)};
        if (power == 2 && random_.chance(0.15)) {
            terms.push_back(x * y * ratio(depth));
        } else if (random_.chance(0.2)) {
            terms.push_back(random_.chance(0.5) ? raised(variable(), power) : term(depth));
        }
        return terms;
    }

    /// 1 and a ratio, and perhaps its square or another.
    std::vector<Tree> corrections(int depth) {
        std::vector<Tree> terms{number(1), ratio(depth)};
        for (int power = 2; power < 5 && random_.chance(0.17); ++power) {
            terms.push_back(random_.chance(0.4) ? raised(terms[1], power) : ratio(depth));
        }
        return terms;
    }

    Tree sum(int depth, bool positive) {
        if (!sums_.empty() && random_.chance(0.2)) {
            Sum known = random_.pick(sums_);
            const double kind = random_.uniform();
            if (kind < 0.3) {
                return kind < 0.2 ? known.tree : sibling(known.tree);
            }
            if (kind < 0.65) {  // with one term changed, rather than its numbers alone
                Tree& changed = known.terms[random_.below(known.terms.size())];
                changed = random_.chance(0.6) ? changed * ratio(depth) : sibling(changed);
            }
            return add_up(std::move(known.terms), positive);
        }
        const double kind = random_.uniform();
        if (kind < 0.48) {
            return add_up(corrections(depth), positive);
        }
        return add_up(kind < 0.75 ? peers(depth) : like_terms(depth), positive);
    }

    /// Gives the terms signs and comparable sizes. After a 1, they mostly keep their own.
    Tree add_up(std::vector<Tree> terms, bool positive) {
        const bool keeps_sizes = terms[0][0].op == Op::constant && random_.chance(0.75);
        const std::size_t first = random_.chance(0.75) ? 0 : random_.below(terms.size());
        Tree tree = terms[first];
        for (std::size_t k = 0; k < terms.size(); ++k) {
            if (k != first) {
                tree = plus(tree, terms[k], keeps_sizes, positive);
            }
            if (terms[k][0].op != Op::constant) {
                terms_.push_back(terms[k]);
            }
        }
        sums_.push_back({tree, std::move(terms)});
        return tree;
    }

    Tree plus(const Tree& sum, const Tree& term, bool keeps_size, bool positive) {
        const Values before = table_.values_of(sum);
        const Values added = table_.values_of(term);
        double scale = random_.chance(0.52) ? 1 : -1;
        if (!keeps_size) {
            const double ratio =
                random_.chance(0.4) ? random_.log_uniform(0.7, 1.4) : random_.log_uniform(0.1, 6);
            scale *= ratio * typical_size(before) / typical_size(added);
        }
        if (positive) {
            double least = std::numeric_limits<double>::infinity();  // share of `before` taken away
            double most = -least;
            for (std::size_t row = 0; row < before.size(); ++row) {
                least = std::min(least, -scale * added[row] / before[row]);
                most = std::max(most, -scale * added[row] / before[row]);
            }
            if (least > 1) {
                return number(-scale) * term - sum;
            }
            scale *= most < 1 ? 1 : random_.uniform(0.35, 0.97) / most;
        }
        return sum + number(scale) * term;
    }

    Tree argument(Op function, int depth) {
        if (!arguments_.empty() && random_.chance(0.3)) {
            const Tree known = random_.pick(arguments_);
            const double kind = random_.uniform();
            return kind < 0.55 ? known : kind < 0.8 ? known * variable() : sibling(known);
        }
        if (is_wave(function) && random_.chance(0.68)) {
            Tree angle = variable(0.95, true);
            if (random_.chance(0.8)) {
                return angle;
            }
            return add_up({angle, random_.chance(0.7) ? variable(0.95, true) : number(1)}, false);
        }
        const double kind = random_.uniform();
        if (kind < (function == Op::log ? 0.5 : 0.7)) {
            return group();
        }
        if (kind < 0.82) {
            return sum(depth, function == Op::log);
        }
        const Tree scale = random_.chance(0.7) ? group() : number(1);
        return scale * (function == Op::log ? product(0) : factor(depth));
    }

    /// Scales the argument to where the function bends.
    Tree call(Op function, const Tree& argument) {
        arguments_.push_back(argument);
        const Values values = table_.values_of(argument);
        const double typical = typical_size(values);
        double scale = random_.log_uniform(0.25, 3) / typical;
        if (is_wave(function)) {
            const double turns = random_.chance(0.9) ? 8 : 25;
            scale =
                random_.log_uniform(1.2, function == Op::tan ? 1.5 : turns) / largest_size(values);
        } else if (function == Op::asin || function == Op::acos) {
            scale = random_.uniform(0.7, 1) / largest_size(values);
        } else if (function == Op::log) {
            scale = random_.chance(0.6) ? 1 : random_.log_uniform(0.3, 50) / typical;
        } else if (typical > 0.15 && typical < 4 && random_.chance(0.5)) {
            scale = 1;
        }
        if (function == Op::exp && random_.chance(0.72)) {
            scale = -scale;
        }
        return Tree::apply(function, number(scale) * argument);
    }

    Tree function(int depth) {
        if (!calls_.empty() && random_.chance(0.2)) {
            return random_.pick(calls_);
        }
        const bool is_like_last = !calls_.empty() && random_.chance(0.4);
        Op op = is_like_last ? calls_.back()[0].op : draw(random_, functions);
        if (is_like_last && is_wave(op)) {
            op = random_.one_of({Op::sin, Op::cos});
        }
        calls_.push_back(call(op, argument(op, depth)));
        if (op == Op::exp) {
            return calls_.back();
        }
        return raised(calls_.back(),
                      is_wave(op) ? draw(random_, wave_powers) : draw(random_, function_powers));
    }

    Tree bracket(int depth, double power) {
        const bool positive = power <= 0 || !is_whole(power) || random_.chance(0.35);
        has_root_ = has_root_ || std::abs(power) == 0.5;
        return raise(sum(depth, positive), power);
    }

    Tree factor(int depth) {
        return random_.chance(0.33) ? function(depth)
                                    : bracket(depth, draw(random_, bracket_powers));
    }

    /// One to three factors, or a rational form: one sum over another.
    Tree product(int depth) {
        if (random_.chance(0.16)) {
            const double power = random_.one_of({1., 1., 1., 1., 1., 1., 0.5, 2.});
            const Tree above = bracket(std::min(depth, 1), power);
            return above * bracket(std::min(depth, 1), -power);
        }
        const int count = random_.one_of({1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3});
        Tree tree = factor(count == 1 ? depth : std::min(depth, 1));
        for (int k = 1; k < count; ++k) {
            tree = tree * factor(std::min(depth, 1));
        }
        return tree;
    }

    Tree group_times_product() {
        const Tree factors = product(1);
        return group() * factors;
    }

    /// The monomial that gives a shape its dimension.
    Tree with_outer_monomial(Tree shape) {
        const double root = has_root_ ? 0.3 : 0;
        const auto multiply = [&](const Tree& variable, double inverted) {
            const double power = random_.chance(root) ? 0.5 : draw(random_, variable_powers);
            shape = shape * with_power(variable, power, inverted);
        };
        const double kind = random_.uniform();
        if (kind < 0.12 && !groups_.empty()) {
            const Tree known = random_.pick(groups_);
            shape = shape * raised(known, random_.one_of({1.0, 1.0, -1.0, -1.0, 2.0, -2.0}));
        } else if (kind < 0.6) {
            for (std::size_t column = 0; column < table_.columns(); ++column) {
                if (random_.chance(0.33)) {
                    multiply(Tree::variable(column), 0.35);
                }
            }
        }
        for (const double more = random_.one_of({0.5, 0.7, 1.0});
             has_room() && random_.chance(more);) {
            multiply(variable(1), 0.3);
        }
        return shape;
    }

    struct Sum {
        Tree tree;
        std::vector<Tree> terms;
    };

    DrawnTable& table_;
    Random& random_;
    std::size_t most_variables_;
    double usual_range_;
    bool has_root_ = false;

    // The parts so far, for later ones to reuse.
    std::vector<Tree> groups_;
    std::vector<Tree> terms_;
    std::vector<Tree> arguments_;
    std::vector<Tree> calls_;
    std::vector<Sum> sums_;
};

}  // namespace

Tree invent_law(DrawnTable& table, std::size_t most_variables, Random& random) {
    return Inventor(table, most_variables, random).law();
}

}  // namespace symcore

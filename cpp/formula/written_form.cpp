#include "formula/written_form.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "formula/exact_number.hpp"
#include "formula/terms.hpp"

namespace symcore {
namespace {

Tree whole(double value) { return Tree::constant({value}); }

Tree product(const std::vector<Tree>& parts) {
    Tree result = parts.empty() ? whole(1) : parts.front();
    for (std::size_t i = 1; i < parts.size(); ++i) {
        result = result * parts[i];
    }
    return result;
}

/// `base ** |power|`.
Tree write_power(Tree base, Parameter power) {
    const double size = std::abs(power.value);
    const int denominator = power.free ? 0 : exponent_denominator(size);
    if (denominator == 0) {
        return Tree::apply(Op::pow, base, Tree::constant({size, true}));
    }
    if (denominator == 1) {
        return size == 1 ? std::move(base) : raised(base, size);
    }
    const double numerator = std::round(size * denominator);
    if (numerator == 1 && denominator == 2) {
        return Tree::apply(Op::sqrt, base);
    }
    return Tree::apply(Op::pow, base, whole(numerator) / whole(denominator));
}

struct Fraction {
    std::vector<Tree> above;
    std::vector<Tree> below;

    void put(Tree base, Parameter power) {
        (power.value > 0 ? above : below).push_back(write_power(std::move(base), power));
    }

    /// One root for all the parts: sqrt(a*b/c), or 1/sqrt(2*pi).
    void put_root(const Fraction& inner) {
        if (!inner.above.empty()) {
            put(inner.tree(), {0.5});
        } else if (!inner.below.empty()) {
            put(product(inner.below), {-0.5});
        }
    }

    void put_exact(const ExactNumber& number) {
        if (number.numerator != 1) {
            above.push_back(whole(number.numerator));
        }
        if (number.denominator != 1) {
            below.push_back(whole(number.denominator));
        }
        if (number.pi_power != 0) {
            put(Tree::pi(), {static_cast<double>(number.pi_power)});
        }
    }

    void negate() {
        if (above.empty()) {
            above.push_back(whole(1));
        }
        above.front() = Tree::apply(Op::neg, above.front());
    }

    [[nodiscard]] Tree tree() const {
        return below.empty() ? product(above) : product(above) / product(below);
    }
};

Tree write_sum(Sum sum);

Tree write_base(const Factor& factor) {
    if (factor.op == bracket) {
        return write_sum(factor.argument);
    }
    return Tree::apply(factor.op, write_sum(factor.argument),
                       arity(factor.op) == 2 ? write_sum(factor.second_argument) : Tree{});
}

/// The term without its sign.
Fraction write_term(const Term& term) {
    Fraction fraction;
    Fraction root;
    const Parameter size{std::abs(term.coefficient.value), term.coefficient.free};
    if (const ExactNumber* exact = size.free ? nullptr : find_exact_number(size.value)) {
        (exact->root ? root : fraction).put_exact(*exact);
    } else {
        fraction.above.push_back(Tree::constant({size.value, size.value != 0}));
    }
    for (const Parameter& exponent : term.exponents) {
        if (!exponent.free && std::abs(exponent.value) == 0.5) {
            root.put(Tree::variable(exponent.variable), {2 * exponent.value});
        } else {
            fraction.put(Tree::variable(exponent.variable), exponent);
        }
    }
    const auto is_root = [](const Factor& factor) {
        return !factor.power.free && std::abs(factor.power.value) == 0.5;
    };
    for (const Factor& factor : term.factors) {
        if (is_root(factor)) {
            root.put(write_base(factor), {2 * factor.power.value});
        }
    }
    fraction.put_root(root);
    for (const Factor& factor : term.factors) {
        if (!is_root(factor)) {
            fraction.put(write_base(factor), factor.power);
        }
    }
    return fraction;
}

bool is_negative(const Term& term) { return term.coefficient.value < 0; }

/// -a*(x - y) becomes a*(y - x).
void absorb_sign(Term& term) {
    for (Factor& factor : term.factors) {
        if (is_negative(term) && factor.op == bracket && is_odd(factor.power.value) &&
            std::ranges::any_of(factor.argument, is_negative)) {
            scale(factor.argument, {-1});
            term.coefficient = -term.coefficient;
        }
    }
}

/// A number goes last unless it is 1, and a sum opens with a plus if it can.
void arrange(Sum& sum) {
    if (sum.front().is_number() && sum.front().coefficient != Parameter{1}) {
        std::ranges::rotate(sum, sum.begin() + 1);
    }
    if (const auto positive = std::ranges::find_if_not(sum, is_negative); positive != sum.end()) {
        std::rotate(sum.begin(), positive, positive + 1);
    }
}

Tree write_sum(Sum sum) {
    arrange(sum);
    absorb_sign(sum.front());
    Fraction first = write_term(sum.front());
    if (is_negative(sum.front())) {
        first.negate();
    }
    Tree result = first.tree();
    for (std::size_t i = 1; i < sum.size(); ++i) {
        const Op op = is_negative(sum[i]) ? Op::sub : Op::add;
        result = Tree::apply(op, result, write_term(sum[i]).tree());
    }
    return result;
}

}  // namespace

Tree written_form(const Tree& normal) { return write_sum(unflatten(normal)); }

}  // namespace symcore

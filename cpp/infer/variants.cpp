#include "infer/variants.hpp"

#include <algorithm>
#include <cmath>

#include "formula/editing.hpp"
#include "formula/normal_form.hpp"
#include "formula/prior.hpp"
#include "formula/terms.hpp"
#include "formula/written_form.hpp"

namespace symcore {
namespace {

constexpr double farthest_errors = 3;

bool has_one(const Term& term) {
    return !term.coefficient.free && std::abs(term.coefficient.value) == 1;
}

void loosen(Sum& sum, bool keeps_ones);

/// One term inside it keeps a coefficient of 1, or is given one.
void loosen_bracket(Term& owner, Factor& factor, bool keeps_ones) {
    Sum& inner = factor.argument;
    const auto found = std::ranges::find_if(inner, has_one);
    Term& pinned = found == inner.end() ? inner.back() : *found;
    const double size = std::abs(pinned.coefficient.value);
    if (size == 0 || (keeps_ones && has_one(owner))) {
        loosen(inner, keeps_ones);
        return;
    }
    scale(inner, {1 / size});
    owner.coefficient.value *= std::pow(size, factor.power.value);
    loosen(inner, keeps_ones);
    pinned.coefficient = {std::copysign(1.0, pinned.coefficient.value)};
}

void loosen(Sum& sum, bool keeps_ones) {
    for (Term& term : sum) {
        for (Factor& factor : term.factors) {
            if (factor.op == bracket) {
                loosen_bracket(term, factor, keeps_ones);
                continue;
            }
            const bool stays = factor.op == Op::log && has_one(factor.argument.front());
            loosen(factor.argument, keeps_ones);
            loosen(factor.second_argument, keeps_ones);
            if (stays && (sum.size() > 1 || factor.argument.size() > 1)) {
                factor.argument.front().coefficient.free = false;
            }
        }
        term.coefficient.free = !(keeps_ones && has_one(term));
    }
}

Tree loose_tree(const Model& model, const Domain& domain, bool keeps_ones) {
    Sum sum = unflatten(normal_form(model.with_numbers(), domain, Factoring::for_reading));
    loosen(sum, keeps_ones);
    return flatten(sum);
}

}  // namespace

Model with_exact(const Model& model, std::size_t constant, double number, const Domain& domain) {
    std::vector<Tree> values = first_variables(model.columns);
    for (std::size_t k = 0; k < model.constants.size(); ++k) {
        values.push_back(k == constant ? Tree::constant({number})
                                       : fitted_number(model.constants[k].in(0)));
    }
    const Tree normal =
        normal_form(substitute(model.formula, values), domain, Factoring::for_reading);
    return Model::of(written_form(normal), model.columns);
}

Model loosened(const Model& model, const Domain& domain, bool keeps_ones) {
    return Model::of(written_form(loose_tree(model, domain, keeps_ones)), model.columns);
}

std::vector<Freed> with_each_exponent_freed(const Model& model, const Domain& domain) {
    constexpr double mark = 1 + 0x1p-40;  // by which its constant is known
    const Tree loose = loose_tree(model, domain, false);
    std::vector<Freed> all;
    for (std::size_t node = 0; node < loose.size(); ++node) {
        for (std::size_t k = 1; loose[node].op == Op::monomial && k < loose.parameters(node).size();
             ++k) {
            const auto [simple, is_free, column] = loose.parameters(node)[k];
            if (is_free || !domain[column].positive) {
                continue;
            }
            Tree tree = loose;
            tree.parameters(node)[k] = {simple * mark, true, column};
            Model freed = Model::of(written_form(tree), model.columns);
            const auto found = std::ranges::find_if(freed.constants, [&](const Constant& each) {
                return each.in(0) == std::abs(simple * mark);
            });
            const auto constant = static_cast<std::size_t>(found - freed.constants.begin());
            all.push_back({std::move(freed), constant, column, simple});
        }
    }
    return all;
}

std::optional<Match> likeliest_exact(double value, double error) {
    std::optional<Match> best;
    const double size = std::abs(value);
    if (const bool is_precise = error > 0 && farthest_errors * error < size; !is_precise) {
        return best;
    }
    const double reach = farthest_errors * error;
    for (const ExactNumber& number : exact_numbers_between(size - reach, size + reach)) {
        const double gain = std::log(size / error) - exact_length(number) -
                            std::pow((number.value - size) / error, 2) / 2;
        if (!best || gain > best->gain) {
            best = {std::copysign(number.value, value), gain};
        }
    }
    return best;
}

}  // namespace symcore

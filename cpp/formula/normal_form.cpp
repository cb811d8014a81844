#include "formula/normal_form.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <utility>

#include "formula/exact_number.hpp"
#include "formula/gauge.hpp"
#include "formula/terms.hpp"

namespace symcore {
namespace {

constexpr double quarter_turn = std::numbers::pi / 2;
constexpr double least_saving = 0.3;  // nats: a bracket has to pay for itself
constexpr int most_passes = 4;

template <class T>
std::vector<T> only(T item) {
    std::vector<T> list;
    list.push_back(std::move(item));
    return list;
}

template <class T>
void move_onto(std::vector<T>& target, std::vector<T> source) {
    std::ranges::move(source, std::back_inserter(target));
}

Term number(Parameter value) { return {.coefficient = value, .exponents = {}, .factors = {}}; }

Term lone_factor(Op op, Sum argument, Sum second_argument = {}) {
    Term term;
    term.factors.push_back({op, std::move(argument), std::move(second_argument)});
    return term;
}

Term as_term(Sum sum) {
    if (sum.size() > 1) {
        return lone_factor(bracket, std::move(sum));
    }
    return sum.empty() ? number({0}) : std::move(sum.front());
}

bool is_number(const Sum& sum) { return sum.empty() || (sum.size() == 1 && sum[0].is_number()); }
Parameter as_number(const Sum& sum) { return sum.empty() ? Parameter{0} : sum[0].coefficient; }

bool is_first_power(const Factor& factor) { return factor.power == Parameter{1}; }

/// Whether the term is a monomial times one first power of `op`.
bool holds_only(const Term& term, Op op) {
    return term.factors.size() == 1 && term.factors[0].op == op && is_first_power(term.factors[0]);
}

void multiply(Term& term, Term by) {
    term.coefficient = term.coefficient * by.coefficient;
    for (const Parameter& exponent : by.exponents) {
        term.raise_variable(exponent);
    }
    move_onto(term.factors, std::move(by.factors));
}

/// Raises each part of a term on its own.
void raise_parts(Term& term, Parameter power) {
    const bool is_one = std::abs(term.coefficient.value) == 1 && !term.coefficient.free;
    term.coefficient = {std::pow(term.coefficient.value, power.value),
                        term.coefficient.free || (power.free && !is_one)};
    for (Parameter& exponent : term.exponents) {
        exponent = settled_power(exponent * power);
    }
    std::erase_if(term.exponents, [](Parameter exponent) { return exponent.value == 0; });
    for (Factor& factor : term.factors) {
        factor.power = settled_power(factor.power * power);
    }
}

/// Sorts the factors and multiplies like ones together. Returns whether any were merged.
bool collect_factors(Term& term) {
    std::vector<Factor> sorted;
    for (Factor& factor : term.factors) {
        const auto place = std::ranges::find_if(sorted, [&](const Factor& other) {
            return std::is_gteq(compare_bases(other, factor));
        });
        if (place == sorted.end() || std::is_neq(compare_bases(*place, factor))) {
            sorted.insert(place, std::move(factor));
        } else {
            place->power = settled_power(place->power + factor.power);
        }
    }
    std::erase_if(sorted, [](const Factor& factor) { return factor.power.value == 0; });
    const bool merged = sorted.size() < term.factors.size();
    term.factors = std::move(sorted);
    return merged;
}

class Rewriter {
public:
    Rewriter(const Tree& tree, const Domain& domain, Factoring factoring)
        : tree_(tree), domain_(domain), factoring_(factoring) {}

    [[nodiscard]] Tree run() const { return flatten(factored(tidy_sum(0))); }

private:
    [[nodiscard]] Sum tidy_sum(std::size_t node) const { return tidied(read_sum(node)); }

    [[nodiscard]] Sum read_sum(std::size_t node) const {
        const Op op = tree_[node].op;
        if (op != Op::add && op != Op::sub) {
            return only(read_term(node));
        }
        Sum sum = read_sum(node + 1);
        Sum rest = read_sum(tree_.second(node));
        scale(rest, {op == Op::add ? 1.0 : -1.0});
        move_onto(sum, std::move(rest));
        return sum;
    }

    [[nodiscard]] Term read_term(std::size_t node) const {
        switch (const Op op = tree_[node].op) {
            case Op::pi:
                return number({std::numbers::pi});
            case Op::variable:
                return {{1}, {{1, false, tree_[node].variable}}, {}};
            case Op::constant:
            case Op::monomial: {
                Term term = number(tree_.parameters(node).front());
                term.exponents.reserve(tree_.parameters(node).size() - 1);
                for (const Parameter& exponent : tree_.parameters(node).subspan(1)) {
                    term.raise_variable(exponent);
                }
                return term;
            }
            case Op::add:
            case Op::sub:
                return as_term(tidy_sum(node));
            case Op::mul:
            case Op::div: {
                Term term = read_term(node + 1);
                Term by = read_term(tree_.second(node));
                multiply(term, op == Op::mul ? std::move(by) : raise(std::move(by), {-1}));
                return term;
            }
            case Op::neg: {
                Term term = read_term(node + 1);
                term.coefficient = -term.coefficient;
                return term;
            }
            case Op::sqrt:
                return raise(read_term(node + 1), {0.5});
            case Op::pow:
                return read_power(node);
            default:
                return apply(op, tidy_sum(node + 1),
                             arity(op) == 2 ? tidy_sum(tree_.second(node)) : Sum{});
        }
    }

    [[nodiscard]] Term read_power(std::size_t node) const {
        Sum exponent = tidy_sum(tree_.second(node));
        if (!is_number(exponent)) {
            Sum base = tidy_sum(node + 1);
            if (is_number(base) && as_number(base).value > 0) {
                scale(exponent, {std::log(as_number(base).value), true});
                return apply(Op::exp, std::move(exponent), {});
            }
            return apply(Op::pow, std::move(base), std::move(exponent));
        }
        const Parameter power = tree_[tree_.second(node)].op == Op::constant
                                    ? tree_.parameters(tree_.second(node)).front()
                                    : as_number(exponent);
        return raise(read_term(node + 1), settled_power(power));
    }

    /// A power that is not whole only spreads over the parts that cannot be negative.
    [[nodiscard]] Term raise(Term term, Parameter power) const {
        if (is_whole(power.value) || term.is_number()) {
            raise_parts(term, {power.value, power.free && term.is_number()});
            return term;
        }
        collect_factors(term);
        Term rest = take_signed_parts(term);
        if (rest.exponents.empty() && rest.factors.size() == 1 &&
            is_odd(rest.factors[0].power.value)) {
            if (rest.coefficient.value < 0 && rest.factors[0].op == bracket) {
                scale(rest.factors[0].argument, {-1});
                rest.coefficient = {1};
            }
            if (rest.coefficient.value > 0) {  // its base is not negative where the power is real
                move_onto(term.factors, std::exchange(rest.factors, {}));
            }
        }
        if (!rest.is_number() || rest.coefficient.value < 0) {
            term.factors.push_back({bracket, tidied(only(std::move(rest))), {}});
        }
        raise_parts(term, power);
        return term;
    }

    [[nodiscard]] Term take_signed_parts(Term& term) const {
        Term rest = number({term.coefficient.value < 0 ? -1.0 : 1.0});
        term.coefficient.value = std::abs(term.coefficient.value);
        for (const Parameter& exponent : std::exchange(term.exponents, {})) {
            (domain_[exponent.variable].positive ? term : rest).exponents.push_back(exponent);
        }
        for (Factor& factor : std::exchange(term.factors, {})) {
            (is_nonnegative(factor) ? term : rest).factors.push_back(std::move(factor));
        }
        return rest;
    }

    [[nodiscard]] Term apply(Op op, Sum argument, Sum second_argument) const {
        if (is_number(argument) && is_number(second_argument)) {
            const Parameter a = as_number(argument);
            const Parameter b = as_number(second_argument);
            return number({compute(op, a.value, b.value), a.free || b.free});
        }
        if (op == Op::exp) {  // `merge_exponentials` tidies it, once its power is known
            return lone_factor(op, std::move(argument));
        }
        if (op == Op::log && argument.size() == 1) {
            return logarithm(std::move(argument.front()));
        }
        double sign = op == Op::sin || op == Op::cos ? fold_phase(op, argument) : 1;
        if (about(op).parity != Parity::none && leading_term(argument).coefficient.value < 0) {
            scale(argument, {-1});
            sign *= about(op).parity == Parity::odd ? -1 : 1;
        }
        if (op == Op::cbrt && argument.size() == 1 && is_positive_monomial(argument[0])) {
            Term root = raise(std::move(argument[0]), {1.0 / 3});
            root.coefficient.value *= sign;
            return root;
        }
        Term term =
            lone_factor(op, factored(std::move(argument)), factored(std::move(second_argument)));
        term.coefficient = {sign};
        return term;
    }

    [[nodiscard]] static const Term& leading_term(const Sum& sum) {
        return sum[sum.front().is_number() ? 1 : 0];
    }

    [[nodiscard]] bool is_positive_monomial(const Term& term) const {
        return term.factors.empty() && term.coefficient.value > 0 &&
               std::ranges::all_of(term.exponents, [&](Parameter exponent) {
                   return domain_[exponent.variable].positive;
               });
    }

    /// Whether the factor's base cannot be negative where the factor is defined.
    [[nodiscard]] bool is_nonnegative(const Factor& factor) const {
        const auto is_positive = [&](const Term& term) { return is_positive_monomial(term); };
        return factor.op == Op::exp || factor.op == Op::cosh || factor.op == Op::abs ||
               !is_whole(factor.power.value) ||
               (factor.op == bracket && std::ranges::all_of(factor.argument, is_positive));
    }

    /// log(c * exp(S)) is log(c) + S, and log(x**2/y**2) is 2*log(x/y).
    [[nodiscard]] Term logarithm(Term argument) const {
        if (argument.exponents.empty() && holds_only(argument, Op::exp)) {
            Sum sum = std::move(argument.factors[0].argument);
            sum.push_back(
                number({std::log(argument.coefficient.value), argument.coefficient.free}));
            return as_term(tidied(std::move(sum)));
        }
        Parameter outside{1};
        if (is_positive_monomial(argument)) {
            const auto size = [](Parameter exponent) { return std::abs(exponent.value); };
            const Parameter least = std::ranges::min(argument.exponents, {}, size);
            outside = {std::copysign(least.value, argument.exponents[0].value), least.free};
            raise_parts(argument, {1 / outside.value, outside.free});
            const auto unit = std::ranges::min_element(argument.exponents, {}, size);
            *unit = {std::copysign(1.0, unit->value), false, unit->variable};
            argument.coefficient = settled_coefficient(argument.coefficient);
        }
        Term term = lone_factor(Op::log, only(std::move(argument)));
        term.coefficient = outside;
        return term;
    }

    /// Takes whole quarter turns out of a sine's or cosine's phase. Returns the sign left over.
    static double fold_phase(Op& op, Sum& argument) {
        if (!argument.front().is_number()) {
            return 1;
        }
        Parameter& phase = argument.front().coefficient;
        double turns = std::round(phase.value / quarter_turn);
        if (std::abs(phase.value - turns * quarter_turn) < 1e-12) {
            argument.erase(argument.begin());
        } else if (phase.free && std::abs(turns) > 2 && std::abs(turns) < 1e3) {
            turns = 2 * std::round(phase.value / std::numbers::pi);
            phase.value -= turns * quarter_turn;
        } else {
            return 1;
        }
        // Counting from the sine, each quarter turn gives: cos, -sin, -cos, sin.
        const auto step = static_cast<int>(std::fmod(turns, 4) + (op == Op::cos ? 5 : 4)) % 4;
        op = step % 2 == 0 ? Op::sin : Op::cos;
        return step < 2 ? 1 : -1;
    }

    /// exp(A)**p * exp(B) is exp(p*A + B); a number or a logarithm in it then comes out.
    void merge_exponentials(Term& term) const {
        if (std::ranges::count(term.factors, Op::exp, &Factor::op) == 0) {
            return;
        }
        Sum exponent;
        for (Factor& factor : std::exchange(term.factors, {})) {
            if (factor.op == Op::exp) {
                scale(factor.argument, factor.power);
                move_onto(exponent, std::move(factor.argument));
            } else {
                term.factors.push_back(std::move(factor));
            }
        }
        Sum kept;
        for (Term& part : tidied(std::move(exponent))) {
            if (part.is_number()) {
                multiply(term, number({std::exp(part.coefficient.value), part.coefficient.free}));
            } else if (part.exponents.empty() && holds_only(part, Op::log)) {
                multiply(term, raise(as_term(std::move(part.factors[0].argument)),
                                     settled_power(part.coefficient)));
            } else {
                kept.push_back(std::move(part));
            }
        }
        if (!kept.empty()) {
            multiply(term, lone_factor(Op::exp, factored(std::move(kept))));
        }
    }

    /// Brings out of each bracket what belongs outside. Returns whether factors came out.
    bool tidy_brackets(Term& term) const {
        Term outside;
        for (Factor& factor : term.factors) {
            if (factor.op != bracket) {
                continue;
            }
            if (factor.argument.size() > 1 && is_whole_power(factor.power)) {
                Term common{{1}, {}, take_common_factors(factor.argument)};
                if (!common.factors.empty()) {
                    factor.argument = tidied(std::move(factor.argument));
                    multiply(outside, raise(std::move(common), factor.power));
                }
            }
            if (factor.argument.size() > 1) {
                fix_gauge(term, factor, domain_,
                          factoring_ == Factoring::for_reading ? Gauge::readable : usual_gauge());
            }
            if (factor.argument.size() <= 1 && is_whole_power(factor.power)) {
                multiply(outside, raise(as_term(std::exchange(factor.argument, {})), factor.power));
                factor.power = {0};
            }
        }
        const bool changed = !outside.factors.empty();
        multiply(term, std::move(outside));
        return changed;
    }

    void tidy(Term& term) const {
        for (int pass = 0; pass < most_passes && !term.factors.empty(); ++pass) {
            merge_exponentials(term);
            collect_factors(term);
            if (holds_only(term, bracket)) {
                return;  // `tidied` multiplies it out
            }
            const bool changed = tidy_brackets(term);
            if (!collect_factors(term) && !changed) {
                break;
            }
        }
    }

    /// Tidies each term, multiplies out each that is just M * (A + B), and collects like terms.
    [[nodiscard]] Sum tidied(Sum sum) const {
        Sum result;
        result.reserve(sum.size());
        for (Term& term : sum) {
            tidy(term);
            if (!holds_only(term, bracket)) {
                result.push_back(std::move(term));
                continue;
            }
            Sum inner = std::move(term.factors[0].argument);
            for (Term& part : inner) {
                multiply(part, {term.coefficient, term.exponents, {}});
            }
            move_onto(result, tidied(std::move(inner)));
        }
        collect_terms(result);
        for (Term& term : result) {
            term.coefficient = settled_coefficient(term.coefficient);
        }
        return result;
    }

    [[nodiscard]] Sum factored(Sum sum) const {
        if (sum.size() < 2 || factoring_ == Factoring::never) {
            return sum;
        }
        Term product = lone_factor(bracket, sum);
        Factor& inner = product.factors.front();
        if (std::vector<Factor> common = take_common_factors(inner.argument); !common.empty()) {
            inner.argument = tidied(std::move(inner.argument));
            move_onto(product.factors, std::move(common));
            tidy(product);
            product.coefficient = settled_coefficient(product.coefficient);
            return only(std::move(product));
        }
        const bool always =
            factoring_ == Factoring::always || factoring_ == Factoring::for_spelling;
        const double saved =
            fix_gauge(product, inner, domain_,
                      factoring_ == Factoring::always ? Gauge::pinned : usual_gauge());
        return always || saved > least_saving ? only(std::move(product)) : std::move(sum);
    }

    [[nodiscard]] Gauge usual_gauge() const {
        return factoring_ == Factoring::for_spelling ? Gauge::cleared : Gauge::shortest;
    }

    const Tree& tree_;
    const Domain& domain_;
    Factoring factoring_;
};

}  // namespace

Tree normal_form(const Tree& tree, const Domain& domain, Factoring factoring) {
    return Rewriter(tree, domain, factoring).run();
}

}  // namespace symcore

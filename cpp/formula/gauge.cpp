#include "formula/gauge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "formula/code_length.hpp"
#include "formula/exact_number.hpp"

namespace symcore {
namespace {

constexpr double tie_break = 1e-3;
constexpr double awkward_length = 1.6;  // variables that a reader prefers to an awkward term
constexpr double impossible = std::numeric_limits<double>::infinity();

double digits_length(Parameter number) { return number.free ? typical_digits_length : 0; }

/// `owner * (sum) ** power`, with the moves that leave its value as it is.
class Bracket {
public:
    Bracket(Term& owner, Factor& factor, const Domain& domain, Gauge gauge)
        : owner_(owner),
          sum_(factor.argument),
          power_(factor.power),
          domain_(domain),
          gauge_(gauge) {}

    double place_variables() {
        std::vector<std::uint16_t> variables;
        for (const Term& term : sum_) {
            for (const Parameter& exponent : term.exponents) {
                if (std::ranges::find(variables, exponent.variable) == variables.end()) {
                    variables.push_back(exponent.variable);
                }
            }
        }
        double saved = 0;
        for (const std::uint16_t variable : variables) {
            saved += place_variable(variable);
        }
        return saved;
    }

    double place_number() {
        const double before = length_dividing_by({{1}});
        Divisor best{{1}};
        double shortest = impossible;
        const auto consider = [&](double value, const Term& source) {
            const Divisor divisor{{value, source.coefficient.free}, &source};
            const double length = length_dividing_by(divisor);
            if (length < shortest - tie_break) {
                shortest = length;
                best = divisor;
            }
        };
        for (const Term& term : sum_) {
            consider(std::abs(term.coefficient.value), term);
        }
        if (gauge_ != Gauge::pinned && gauge_ != Gauge::cleared &&
            !power_.free) {  // the owner's coefficient may go inside instead
            consider(std::pow(std::abs(owner_.coefficient.value), -1 / power_.value), owner_);
        }
        if (is_whole_power(power_) && sum_.front().coefficient.value < 0) {
            best.number = -best.number;
        }
        for (Term& term : sum_) {
            term.coefficient = inner_coefficient(term, best);
        }
        owner_.coefficient = outer_coefficient(best);
        return before - shortest;
    }

private:
    /// A number that comes out of the bracket, chosen to leave 1 or -1 in the term `source`.
    struct Divisor {
        Parameter number;
        const Term* source = nullptr;
    };

    double place_variable(std::uint16_t variable) {
        Parameter best{0, false, variable};
        const double before = length_taking_out(best);
        double shortest = before;
        const auto consider = [&](Parameter shift) {
            if (shift.value == 0 || !can_take_out(shift)) {
                return;
            }
            const double length = length_taking_out(shift);
            if (length < shortest - 1e-9 ||
                (length < shortest + 1e-9 && shift.value > best.value)) {
                shortest = length;
                best = shift;
            }
        };
        if (gauge_ == Gauge::cleared) {
            const auto exponent = [&](const Term& term) { return term.exponent(variable).value; };
            const Parameter least =
                std::ranges::min_element(sum_, {}, exponent)->exponent(variable);
            best = can_take_out(least) ? least : best;
        } else {
            for (const Term& term : sum_) {
                consider(term.exponent(variable));
            }
            consider(settled_power(owner_.exponent(variable) *
                                   Parameter{-1 / power_.value, power_.free}));
        }
        if (best.value != 0) {
            for (Term& term : sum_) {
                term.raise_variable(-best);
            }
            owner_.raise_variable(best * power_);
        }
        return before - shortest;
    }

    /// A column that may be zero or negative only moves in whole powers, and gains no pole.
    [[nodiscard]] bool can_take_out(Parameter shift) const {
        if (domain_[shift.variable].positive) {
            return true;
        }
        const auto gains_pole = [](double from, double to) { return to < 0 && from >= 0; };
        const double outer = owner_.exponent(shift.variable).value;
        return is_whole_power(shift) && is_whole_power(power_) &&
               !gains_pole(outer, outer + shift.value * power_.value) &&
               (shift.value > 0 || power_.value > 0) &&
               std::ranges::none_of(sum_, [&](const Term& term) {
                   const double inner = term.exponent(shift.variable).value;
                   return gains_pole(inner, inner - shift.value);
               });
    }

    [[nodiscard]] double length_taking_out(Parameter shift) const {
        const auto length = [&](Parameter exponent) {
            exponent = settled_power(exponent);
            return exponent_length(exponent, domain_.size()) + digits_length(exponent) +
                   (exponent.value < 0 ? tie_break : 0);
        };
        double total = length(owner_.exponent(shift.variable) + shift * power_);
        for (const Term& term : sum_) {
            const Parameter exponent = -shift + term.exponent(shift.variable);
            total += length(exponent);
            if (gauge_ == Gauge::readable && is_awkward(term, exponent)) {
                total += awkward_length * exponent_length({1}, domain_.size());
            }
        }
        return total;
    }

    /// Whether the term, with this exponent, is 1/x in a bracket that is not just multiplied, or -1
    /// under a root.
    [[nodiscard]] bool is_awkward(const Term& term, Parameter exponent) const {
        const auto is_other = [&](Parameter other) { return other.variable != exponent.variable; };
        if (!term.factors.empty() || exponent.value > 0) {
            return false;
        }
        if (exponent.value == 0) {
            return !is_whole_power(power_) && term.coefficient.value < 0 &&
                   std::ranges::none_of(term.exponents, is_other);
        }
        const auto is_above = [&](Parameter other) { return is_other(other) && other.value > 0; };
        return (power_.value != 1 || owner_.factors.size() > 1) &&
               std::ranges::none_of(term.exponents, is_above);
    }

    /// Any other fitted number stays fitted, whatever its value: only data can make it exact.
    [[nodiscard]] static Parameter moved(const Term& term, double value, Divisor divisor) {
        return &term == divisor.source
                   ? Parameter{std::copysign(1.0, value)}
                   : settled_coefficient({value, term.coefficient.free || divisor.number.free});
    }

    [[nodiscard]] static Parameter inner_coefficient(const Term& term, Divisor divisor) {
        return moved(term, term.coefficient.value / divisor.number.value, divisor);
    }

    [[nodiscard]] Parameter outer_coefficient(Divisor divisor) const {
        const double size = divisor.number.value;
        const double factor = size == 1 ? 1 : std::pow(size, power_.value);
        return moved(owner_, owner_.coefficient.value * factor, divisor);
    }

    [[nodiscard]] double length_dividing_by(Divisor divisor) const {
        const auto length = [](Parameter coefficient) {
            return std::isnormal(coefficient.value)
                       ? coefficient_length(coefficient) + digits_length(coefficient)
                       : impossible;
        };
        double total = length(outer_coefficient(divisor));
        for (const Term& term : sum_) {
            total += length(inner_coefficient(term, divisor));
        }
        return total;
    }

    Term& owner_;
    Sum& sum_;
    Parameter power_;
    const Domain& domain_;
    Gauge gauge_;
};

auto find_like(std::vector<Factor>& factors, const Factor& base) {
    return std::ranges::find_if(
        factors, [&](const Factor& other) { return std::is_eq(compare_bases(other, base)); });
}

/// The power of `base` that divides every term, or 0.
Parameter common_power(Sum& sum, const Factor& base) {
    Parameter common = base.power;
    for (Term& term : sum) {
        const auto like = find_like(term.factors, base);
        if (like == term.factors.end() || like->power.value * common.value < 0) {
            return {0};
        }
        common = std::abs(like->power.value) < std::abs(common.value) ? like->power : common;
    }
    return common;
}

}  // namespace

double fix_gauge(Term& owner, Factor& factor, const Domain& domain, Gauge gauge) {
    Bracket moves(owner, factor, domain, gauge);
    const double saved = moves.place_variables();
    collect_terms(factor.argument);
    return factor.argument.empty() ? saved : saved + moves.place_number();
}

std::vector<Factor> take_common_factors(Sum& sum) {
    std::vector<Factor> common;
    for (const Factor& factor : sum.front().factors) {
        if (const Parameter power = common_power(sum, factor); power.value != 0) {
            common.push_back(factor);
            common.back().power = power;
        }
    }
    for (const Factor& factor : common) {
        for (Term& term : sum) {
            const auto like = find_like(term.factors, factor);
            like->power = settled_power(like->power + -factor.power);
            if (like->power.value == 0) {
                term.factors.erase(like);
            }
        }
    }
    return common;
}

}  // namespace symcore

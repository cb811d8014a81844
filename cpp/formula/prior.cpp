#include "formula/prior.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "formula/terms.hpp"

namespace symcore {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// Where a sum stands.
struct Place {
    double more_terms;
    double more_factors;
    double function;  // of a factor, which is otherwise a bracket
    double number;    // of a term that has no factor, and is not alone
};
constexpr Place in_bracket{0.2, 0.2, 0.7, 0.45};
constexpr Place in_function{0.2, 0.08, 0.25, 0.4};

constexpr double lone_bracket = 0.02;     // one term, which may be negative, under a root
constexpr double bare_factors = 0.5;      // with no variable beside them
constexpr double separate_powers = 0.08;  // of a monomial, which is otherwise a power of a group
constexpr double fitted_exponent = 0.7;   // among those
constexpr double above_the_bar = 0.65;    // of a variable

constexpr double plain_one = 0.65;  // of an exact coefficient
constexpr double plus = 0.7;
constexpr double still_fitted = 0.08;  // of a coefficient, in a table where they are simple
constexpr double zero = 0.3;           // of a constant target that is exact

/// What is to be expected of a table of one column, of two, and of more. The wider it is, the
/// likelier that every quantity is a column, so that the coefficients are `simple` numbers rather
/// than measured ones; and that its law is a product.
struct Width {
    double simple;
    Place root;
};
constexpr std::array widths{Width{0.1, {0.55, 0.45, 0.55, 0.35}}, Width{0.3, {0.4, 0.45, 0.5, 0.3}},
                            Width{0.85, {0.2, 0.45, 0.4, 0.2}}};

const Width& width_of(std::size_t columns) {
    return widths[std::clamp<std::size_t>(columns, 1, widths.size()) - 1];
}

struct Power {
    double size;
    double of_variable;
    double of_bracket;
};
constexpr std::array usual_powers{Power{1, 0.6, 0.53},    Power{2, 0.24, 0.17},
                                  Power{0.5, 0.06, 0.2},  Power{3, 0.045, 0.02},
                                  Power{4, 0.015, 0.005}, Power{1.5, 0.012, 0.025}};
constexpr double other_powers = 0.02;
constexpr double fitted_power = 0.03;  // of a bracket
constexpr double dividing_bracket = 0.62;

/// The others are n/d, with d up to 3, where each further n is 0.7 times as likely.
double chance_of_size(double size, double Power::* usual) {
    if (const auto found = std::ranges::find(usual_powers, size, &Power::size);
        found != usual_powers.end()) {
        return (*found).*usual;
    }
    const int denominator = exponent_denominator(size);
    return denominator == 0 ? 0
                            : other_powers * 0.1 * std::pow(0.7, size * denominator - 1) *
                                  (denominator == 1 ? 2.5 : 1.5);
}

double chance_of_power(const Factor& factor) {
    const auto [value, is_free, variable] = factor.power;
    const double sign = value < 0 ? dividing_bracket : 1 - dividing_bracket;
    const double as_bracket =
        is_free ? fitted_power : sign * chance_of_size(std::abs(value), &Power::of_bracket);
    if (factor.op == bracket) {
        return as_bracket;
    }
    const double usual = is_free ? 0 : value == 1 ? 0.82 : value == 2 ? 0.07 : 0;
    return usual + 0.11 * as_bracket;
}

double log_factorial(std::size_t count) {
    double sum = 0;
    for (std::size_t k = 2; k <= count; ++k) {
        sum += std::log(static_cast<double>(k));
    }
    return sum;
}

/// What has been drawn is likelier to be drawn again.
template <class Key>
class Urn {
public:
    /// `first` is the key's chance in the first draw.
    double draw(const Key& key, double first) {
        constexpr double inertia = 2;
        return (inertia * first + counts_[key]++) / (inertia + draws_++);
    }

private:
    std::map<Key, double> counts_;
    double draws_ = 0;
};

/// The nats of the choices that write one formula.
class Derivation {
public:
    Derivation(std::size_t columns, std::span<const Op> functions) : columns_(columns) {
        for (const Op op : functions) {
            all_functions_ += std::exp(-about(op).cost);
        }
    }

    double of(const Sum& root) && {
        write_sum(root, width_of(columns_).root, 1);
        return length_ + coefficients_length();
    }

private:
    using Group = std::vector<std::pair<std::uint16_t, double>>;

    void choose(double chance) { length_ -= std::log(chance); }

    /// So many, in any order, of which those beyond the `least` each came with this chance.
    void choose_count(std::size_t count, std::size_t least, double more) {
        choose((1 - more) * std::pow(more, static_cast<double>(count - least)));
        length_ -= log_factorial(count);
    }

    void write_sum(const Sum& sum, const Place& place, std::size_t least) {
        choose_count(sum.size(), least, place.more_terms);
        for (const Term& term : sum) {
            coefficients_.push_back(term.coefficient);
            choose_count(term.factors.size(), 0, place.more_factors);
            const double bare = !term.factors.empty() ? bare_factors
                                : sum.size() > 1      ? place.number
                                                      : 0;
            choose(term.exponents.empty() ? bare : 1 - bare);
            if (!term.exponents.empty()) {
                write_variables(term.exponents);
            }
            for (const Factor& factor : term.factors) {
                write_factor(factor, place);
            }
        }
    }

    void write_factor(const Factor& factor, const Place& place) {
        choose(chance_of_power(factor));
        if (factor.op == bracket) {
            const bool is_lone = factor.argument.size() == 1;
            choose((1 - place.function) * (is_lone ? lone_bracket : 1 - lone_bracket));
            ++gauges_;
            write_sum(factor.argument, &place == &in_function ? place : in_bracket,
                      is_lone ? 1 : 2);
            return;
        }
        const double own = std::exp(-about(factor.op).cost);
        choose(place.function * functions_.draw(factor.op, own / std::max(all_functions_, own)));
        if (factor.op == Op::log) {  // another term may stand in for its argument's coefficient
            choose(0.5);
            gauges_ += factor.argument.front().coefficient == Parameter{1} ? 1 : 0;
        }
        for (const Sum* argument : {&factor.argument, &factor.second_argument}) {
            if (arity(factor.op) == 1 && argument->empty()) {
                continue;
            }
            const bool is_number = argument->size() == 1 && argument->front().is_number();
            choose(arity(factor.op) == 2 ? 0.5 : 1);
            if (is_number) {
                coefficients_.push_back(argument->front().coefficient);
            } else if (!argument->empty()) {
                write_sum(*argument, in_function, 1);
            }
        }
    }

    /// Half of the time few, and otherwise any number of them.
    [[nodiscard]] double chance_of_columns(std::size_t count) const {
        const auto all = static_cast<double>(columns_);
        double chance =
            0.5 / all + 0.5 * std::pow(0.5, static_cast<double>(count)) / (1 - std::pow(0.5, all));
        for (std::size_t k = 0; k < count; ++k) {
            chance *= static_cast<double>(k + 1) / (all - static_cast<double>(k));
        }
        return chance;
    }

    /// The group that they are a power of, whose least exponent is 1 and whose first is positive.
    static std::optional<std::pair<Group, double>> as_power(std::span<const Parameter> exponents) {
        const auto size = [](Parameter exponent) { return std::abs(exponent.value); };
        const double power =
            std::copysign(size(std::ranges::min(exponents, {}, size)), exponents[0].value);
        Group group;
        for (const Parameter& exponent : exponents) {
            const Parameter ratio = settled_power({exponent.value / power});
            if (exponent.free || ratio.free) {
                return std::nullopt;
            }
            group.emplace_back(exponent.variable, ratio.value);
        }
        return std::pair(std::move(group), power);
    }

    void write_variables(std::span<const Parameter> exponents) {
        const auto whole = as_power(exponents);
        choose(kinds_.draw(whole.has_value(), whole ? 1 - separate_powers : separate_powers));
        double chance = chance_of_columns(exponents.size());
        if (!whole) {
            for (const auto [value, is_free, variable] : exponents) {
                chance *= is_free ? fitted_exponent
                                  : (1 - fitted_exponent) / 2 *
                                        chance_of_size(std::abs(value), &Power::of_variable);
            }
            choose(chance);
            return;
        }
        const auto& [group, power] = *whole;
        double upright = 1;
        double inverted = 1;
        for (const auto& [variable, exponent] : group) {
            chance *= chance_of_size(std::abs(exponent), &Power::of_variable);
            upright *= exponent > 0 ? above_the_bar : 1 - above_the_bar;
            inverted *= exponent > 0 ? 1 - above_the_bar : above_the_bar;
        }
        // Only groups that have an exponent of 1 are drawn.
        const double others = 1 - usual_powers.front().of_variable;
        chance /= 1 - std::pow(others, static_cast<double>(group.size()));
        choose(groups_.draw(group, chance * (upright + inverted)));
        choose((power > 0 ? upright : inverted) / (upright + inverted) *
               chance_of_size(std::abs(power), &Power::of_variable));
    }

    /// Each bracket makes one coefficient needless, which is then 1.
    [[nodiscard]] double coefficients_length() {
        double if_simple = -std::log(width_of(columns_).simple);
        double if_measured = -std::log(1 - width_of(columns_).simple);
        Urn<bool> fitted;
        for (const auto [value, is_free, variable] : coefficients_) {
            const ExactNumber* exact = is_free ? nullptr : find_exact_number(value);
            if (exact != nullptr && exact->value == 1 && gauges_ > 0) {
                --gauges_;
                if_simple -= value < 0 ? std::log(0.5) : 0;
            } else if (exact != nullptr) {
                if_measured = never;
                if_simple += exact_length(*exact) - std::log(fitted.draw(false, 1 - still_fitted) *
                                                             (value > 0 ? plus : 1 - plus));
            } else {
                if_simple -= std::log(fitted.draw(true, still_fitted));
            }
        }
        return either(if_simple, if_measured);
    }

    std::size_t columns_;
    double all_functions_ = 0;
    double length_ = 0;
    std::vector<Parameter> coefficients_;
    std::size_t gauges_ = 0;
    Urn<Op> functions_;
    Urn<bool> kinds_;
    Urn<Group> groups_;
};

/// A fraction falls off with the square of its parts. Pi comes with a 2 about as often as alone.
double odds_of(const ExactNumber& number) {
    constexpr std::array pi_powers{1.0, 0.2, 0.06, 0.01};
    constexpr double root = 0.08;
    const double parts = std::max(number.numerator * number.denominator, 2);
    const bool has_both = number.numerator > 1 && number.denominator > 1;
    return pi_powers.at(std::abs(number.pi_power)) * (number.root ? root : 1) /
           (parts * parts * (has_both ? 2 : 1));
}

double constant_length(Parameter number) {
    const ExactNumber* exact = number.free ? nullptr : find_exact_number(number.value);
    const double simple = widths.front().simple;
    if (exact != nullptr) {
        return exact_length(*exact) - std::log(simple * (1 - zero) / 2);
    }
    return -std::log(!number.free && number.value == 0 ? simple * zero : 1 - simple);
}

}  // namespace

double either(double a, double b) {
    const auto [least, most] = std::minmax(a, b);
    return most == never ? least : least - std::log1p(std::exp(least - most));
}

double exact_length(const ExactNumber& number) {
    static const double others = [] {
        double sum = 0;
        for (const ExactNumber& each : exact_numbers_between(0, never)) {
            sum += each.value == 1 ? 0 : odds_of(each);
        }
        return sum;
    }();
    return -std::log(number.value == 1 ? plain_one : (1 - plain_one) * odds_of(number) / others);
}

double prior_length(const Tree& normal, std::size_t columns, std::span<const Op> functions) {
    if (normal.size() == 1 && normal.parameters().size() == 1) {
        return constant_length(normal.parameters().front()) - std::log(shares::constant);
    }
    return Derivation(columns, functions).of(unflatten(normal)) - std::log(shares::grammar);
}

}  // namespace symcore

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "formula/prior.hpp"
#include "formula/terms.hpp"

namespace symcore {
namespace {

constexpr std::array functions{Op::exp, Op::sin};
constexpr Parameter fitted{1.37, true};

double chance_of(const Sum& sum, std::size_t columns) {
    return std::exp(-prior_length(flatten(sum), columns, functions));
}

Term power_of_x(double power, Parameter coefficient = fitted) {
    return {coefficient, power == 0 ? std::vector<Parameter>{} : std::vector{Parameter{power}}, {}};
}

std::vector<double> powers_up_to(int most) {
    std::vector<double> powers;
    for (int sixths = -6 * most; sixths <= 6 * most; ++sixths) {
        if (sixths % 2 == 0 || sixths % 3 == 0) {
            powers.push_back(sixths / 6.0);
        }
    }
    return powers;
}

TEST_CASE("the exact numbers' chances sum to 1") {
    double sum = 0;
    for (const ExactNumber& number :
         exact_numbers_between(0, std::numeric_limits<double>::infinity())) {
        sum += std::exp(-exact_length(number));
    }
    CHECK(sum == doctest::Approx(1));
}

TEST_CASE("the monomials of two columns take nearly all of their share, and no more") {
    double sum = 0;
    std::vector<Parameter> exponents{fitted};
    for (const double power : powers_up_to(12)) {
        exponents.push_back({power});
    }
    for (const Parameter first : exponents) {
        for (const Parameter second : exponents) {
            Term term{fitted, {}, {}};
            term.raise_variable(first);
            term.raise_variable({second.value, second.free, 1});
            sum += term.exponents.empty() ? 0 : chance_of({term}, 2);
        }
    }
    // One term, with no factor, whose coefficient is fitted in either kind of table.
    const double share = shares::grammar * 0.6 * 0.55 * (0.7 + 0.3 * 0.08);
    CHECK(sum <= share);
    CHECK(sum > 0.9 * share);
}

TEST_CASE("sums of terms with factors stay within the grammar's share") {
    std::vector<Term> terms;
    for (const double power : {0.0, 1.0, -1.0, 2.0, -2.0, 0.5}) {
        terms.push_back(power_of_x(power));
        for (const double inner : {1.0, -1.0, 2.0}) {
            for (const Factor& factor :
                 {Factor{Op::exp, {power_of_x(inner)}, {}},
                  Factor{Op::sin, {power_of_x(inner)}, {}},
                  Factor{bracket, {power_of_x(0, {1}), power_of_x(inner)}, {}, {-1}}}) {
                terms.push_back(power_of_x(power));
                terms.back().factors.push_back(factor);
            }
        }
    }
    double sum = 0;
    for (std::size_t a = 0; a < terms.size(); ++a) {
        sum += terms[a].is_number() ? 0 : chance_of({terms[a]}, 1);
        for (std::size_t b = 0; b < a; ++b) {
            const double both = chance_of({terms[a], terms[b]}, 1);
            CHECK(both == doctest::Approx(chance_of({terms[b], terms[a]}, 1)).scale(0));
            CHECK((terms[a].is_number() || both < chance_of({terms[a]}, 1)));
            sum += both;
        }
    }
    CHECK(sum < shares::grammar);
    CHECK(sum > 0.25 * shares::grammar);
}

TEST_CASE("the shares sum to at most 1") {
    const double formulas = shares::grammar + shares::textbook + shares::guesses;
    CHECK(shares::constant + shares::smooth + formulas * (1 + shares::departure) <= 1);
}

}  // namespace
}  // namespace symcore

#include "formula/exact_number.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <vector>

namespace symcore {
namespace {

constexpr int largest_whole = 100;
constexpr int largest_pi_power = 3;
constexpr double highest_cost = 12.0;

// The costs are what a search charges. The prior has chances of its own.
double whole_cost(int whole) { return whole == 1 ? 0 : 0.6 + 1.5 * std::log(whole); }
double pi_cost(int power) { return power == 0 ? 0 : 0.8 + 1.2 * std::abs(power); }
constexpr double root_cost = 2.5;
constexpr double cost_of_not_being_one = 0.7;

bool is_square(int whole) { return is_whole(std::sqrt(whole)); }

void add_multiples_of_pi(int numerator, int denominator, std::vector<ExactNumber>& table) {
    for (int power = -largest_pi_power; power <= largest_pi_power; ++power) {
        const double value = std::pow(std::numbers::pi, power) * numerator / denominator;
        const double parts = whole_cost(numerator) + whole_cost(denominator) + pi_cost(power);
        const double cost = parts == 0 ? 0 : parts + cost_of_not_being_one;
        table.push_back({value, cost, numerator, denominator, power, false});
        if (power % 2 != 0 || !is_square(numerator) || !is_square(denominator)) {
            table.push_back(
                {std::sqrt(value), cost + root_cost, numerator, denominator, power, true});
        }
    }
}

std::vector<ExactNumber> make_table() {
    std::vector<ExactNumber> table;
    for (int numerator = 1; numerator <= largest_whole; ++numerator) {
        for (int denominator = 1; denominator <= largest_whole; ++denominator) {
            if (whole_cost(numerator) + whole_cost(denominator) < highest_cost &&
                std::gcd(numerator, denominator) == 1) {
                add_multiples_of_pi(numerator, denominator, table);
            }
        }
    }
    std::erase_if(table, [](const ExactNumber& number) { return number.cost > highest_cost; });
    std::ranges::sort(table, {}, &ExactNumber::value);
    return table;
}

}  // namespace

std::span<const ExactNumber> exact_numbers_between(double low, double high) {
    static const std::vector<ExactNumber> table = make_table();
    const auto begin = std::ranges::lower_bound(table, low, {}, &ExactNumber::value);
    return {begin, std::find_if(begin, table.end(),
                                [high](const ExactNumber& next) { return !(next.value <= high); })};
}

const ExactNumber* find_exact_number(double value) {
    static constexpr ExactNumber one;
    const double size = std::abs(value);
    if (size == 1) {
        return &one;
    }
    const auto near =
        exact_numbers_between(size * (1 - exact_tolerance), size * (1 + exact_tolerance));
    return near.empty() ? nullptr : near.data();
}

int exponent_denominator(double value) {
    if (is_whole(value)) {
        return 1;
    }
    for (const int denominator : {1, 2, 3}) {
        if (std::abs(value * denominator - std::round(value * denominator)) < exact_tolerance) {
            return denominator;
        }
    }
    return 0;
}

}  // namespace symcore

#include "neural/shape_key.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "formula/normal_form.hpp"
#include "formula/terms.hpp"
#include "neural/grammar.hpp"

// Colour refinement (Weisfeiler and Leman, 1968): a variable's colour comes from the places where
// it stands, and a place's from the colours in it. Parts are added, so their order is lost.

namespace symcore {
namespace {

using Key = std::uint64_t;

constexpr int rounds = 3;
constexpr std::size_t gauge_variables = 10;  // the gauge depends on the width of the table

/// The finaliser of SplitMix64.
Key mix(Key a, Key b) {
    Key key = a * 0x9E3779B97F4A7C15U + b + 1;
    key = (key ^ (key >> 30U)) * 0xBF58476D1CE4E5B9U;
    key = (key ^ (key >> 27U)) * 0x94D049BB133111EBU;
    return key ^ (key >> 31U);
}

Key key_of(Parameter power) { return std::bit_cast<Key>(spelled_power(power).value); }

class Colouring {
public:
    explicit Colouring(std::size_t variables) : colours_(variables) {}

    [[nodiscard]] Key key(const Sum& sum) const {
        Key total = 0;
        for (const Term& term : sum) {
            total += mix(1, key(term));
        }
        return total;
    }

    void refine(const Sum& formula) {
        std::vector<Key> next(colours_.size());
        paint(formula, 0, next);
        colours_ = std::move(next);
    }

private:
    [[nodiscard]] Key key(const Factor& factor) const {
        return mix(mix(static_cast<Key>(factor.op), key_of(factor.power)),
                   mix(key(factor.argument), key(factor.second_argument)));
    }

    [[nodiscard]] Key key(const Term& term) const {
        Key total = 0;
        for (const Parameter& exponent : term.exponents) {
            total += mix(colours_[exponent.variable], key_of(exponent));
        }
        for (const Factor& factor : term.factors) {
            total += key(factor);
        }
        return total;
    }

    void paint(const Sum& sum, Key outer, std::vector<Key>& next) const {
        for (const Term& term : sum) {
            const Key place = mix(outer, key(term));
            for (const Parameter& exponent : term.exponents) {
                next[exponent.variable] += mix(place, key_of(exponent));
            }
            for (const Factor& factor : term.factors) {
                paint(factor.argument, mix(place, key(factor)), next);
                paint(factor.second_argument, mix(key(factor), place), next);
            }
        }
    }

    std::vector<Key> colours_;
};

}  // namespace

std::uint64_t shape_key(const Tree& tree, std::size_t variables) {
    const Domain domain(std::max(variables, gauge_variables), {.positive = true});
    const Tree normal = normal_form(normal_form(tree, domain), domain, Factoring::always);

    const Sum formula = unflatten(normal);
    Colouring colouring(domain.size());
    for (int round = 0; round < rounds; ++round) {
        colouring.refine(formula);
    }
    return colouring.key(formula);
}

}  // namespace symcore

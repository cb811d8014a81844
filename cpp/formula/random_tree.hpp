// Random pieces of formulas, scaled to the columns so that units do not matter.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "formula/domain.hpp"
#include "formula/random.hpp"
#include "formula/tree.hpp"

namespace symcore {

using Exponents = std::vector<Parameter>;

class TreeSampler {
public:
    /// `functions` are the operators that may be applied, beside sums, products and powers.
    TreeSampler(const Domain& domain, std::span<const Op> functions, Random& random);

    [[nodiscard]] Random& random() { return random_; }
    [[nodiscard]] const Domain& domain() const { return domain_; }
    [[nodiscard]] bool has_functions() const { return !functions_.empty(); }

    /// Products of variables that later monomials often reuse, as laws reuse their groups.
    void set_groups(std::vector<Exponents> groups, double reuse = 0.35) {
        groups_ = std::move(groups);
        group_reuse_ = reuse;
    }

    /// Functions and brackets that later arguments sometimes hold.
    void set_bases(std::vector<Tree> bases) { bases_ = std::move(bases); }

    /// A few variables with small exponents: whole ones, or now and then halves.
    Exponents exponents();

    /// A coefficient of either sign that keeps the monomial's typical value near 1.
    Parameter coefficient(std::span<const Parameter> exponents);

    Tree monomial();

    /// M * (x - y), for two of the columns.
    Tree difference();

    /// A monomial, or now and then a difference or a sum of two.
    Tree argument();

    /// An allowed function, the cheaper ones more often. There must be one.
    Op function();

    /// `function(argument)`; a binary function gets a random second argument.
    Tree call(Op function, const Tree& argument);

    double bracket_power();
    double function_power(Op function);

    /// (1 + M) ** p or f(M) ** p.
    Tree factor();

    /// A formula with about `leaves` monomials.
    Tree tree(std::size_t leaves);

private:
    struct Weighted {
        Op op;
        double weight;
    };

    void add_variable(Exponents& exponents, double size);

    const Domain& domain_;
    std::vector<Weighted> functions_;
    Random& random_;
    std::vector<Exponents> groups_;
    double group_reuse_ = 0;
    std::vector<Tree> bases_;
};

/// The exact monomial 1.
[[nodiscard]] inline Tree one() { return Tree::monomial({1}); }

/// The exact monomial `coefficient * x ** power`.
[[nodiscard]] inline Tree variable_power(std::size_t column, double power, double coefficient = 1) {
    const Parameter exponent{power, false, static_cast<std::uint16_t>(column)};
    return Tree::monomial({coefficient}, {&exponent, 1});
}

}  // namespace symcore

#include "infer/relax.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "formula/sites.hpp"

namespace symcore {
namespace {

class Relaxer {
public:
    Relaxer(const Tree& normal, Freedom freedom, const Domain& domain,
            std::span<const std::uint16_t> variables)
        : source_(normal),
          sites_(normal),
          freedom_(freedom),
          domain_(domain),
          variables_(variables) {
        exponents_.reserve(variables.size());
    }

    Tree run() && {
        copy(0);
        return std::move(tree_);
    }

private:
    void copy(std::size_t node) {
        if (source_[node].op == Op::monomial) {
            copy_monomial(node);
            return;
        }
        const std::size_t copied = tree_.open(source_[node].op);
        copy(node + 1);
        if (is_constant_power(source_, node)) {
            Parameter power = source_.parameters(source_.second(node)).front();
            power.free = (power.free && freedom_ >= Freedom::coefficients) ||
                         (freedom_ == Freedom::powers && is_bracket(source_, node + 1));
            tree_.add_constant(power);
        } else if (arity(source_[node].op) == 2) {
            copy(source_.second(node));
        }
        tree_.close(copied);
    }

    void copy_monomial(std::size_t node) {
        const bool anchored = std::ranges::count(sites_.anchors, node) > 0;
        const bool outer = std::ranges::any_of(sites_.outer_terms, [&](std::size_t term) {
            return monomial_of(source_, term) == node;
        });
        const bool frees_exponents =
            !anchored && freedom_ >= (outer ? Freedom::outer_exponents : Freedom::exponents);

        const auto numbers = source_.parameters(node);
        exponents_.assign(numbers.begin() + 1, numbers.end());
        for (const std::uint16_t variable : frees_exponents ? variables_ : variables_.first(0)) {
            if (!domain_[variable].has_zero &&
                std::ranges::count(exponents_, variable, &Parameter::variable) == 0) {
                exponents_.push_back({0, true, variable});
            }
        }
        for (Parameter& exponent : exponents_) {
            exponent.free = frees_exponents ? !domain_[exponent.variable].has_zero
                                            : exponent.free && freedom_ >= Freedom::coefficients;
        }
        if (node > 0 && source_[node - 1].op == Op::log && !exponents_.empty()) {
            exponents_.front().free = false;  // it would trade off with the logarithm's coefficient
        }
        const bool frees_coefficient = !anchored && (outer || freedom_ >= Freedom::coefficients);
        tree_.add_monomial({numbers.front().value, frees_coefficient}, exponents_);
    }

    const Tree& source_;
    Sites sites_;
    Freedom freedom_;
    const Domain& domain_;
    std::span<const std::uint16_t> variables_;
    std::vector<Parameter> exponents_;
    Tree tree_ = Tree::with_room();
};

}  // namespace

Tree relax(const Tree& normal, Freedom freedom, const Domain& domain,
           std::span<const std::uint16_t> variables) {
    return Relaxer(normal, freedom, domain, variables).run();
}

bool round_signed_exponents(Tree& tree, const Domain& domain) {
    bool rounded = false;
    for (std::size_t node = 0; node < tree.size(); ++node) {
        if (tree[node].op != Op::monomial) {
            continue;
        }
        for (Parameter& exponent : tree.parameters(node).subspan(1)) {
            if (const Column& column = domain[exponent.variable];
                exponent.free && !column.positive) {
                const double whole = std::round(exponent.value);
                tree.parameters(node).front().value *=
                    std::exp((exponent.value - whole) * column.centre);
                exponent = {whole, false, exponent.variable};
                rounded = true;
            }
        }
    }
    return rounded;
}

}  // namespace symcore

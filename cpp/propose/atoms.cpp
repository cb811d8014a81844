#include "propose/atoms.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formula/code_length.hpp"
#include "formula/sites.hpp"
#include "propose/parts.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_variables = 60;
constexpr std::size_t most_function_variables = 8;
constexpr double largest_natural_argument = 3.5;  // of log|x|, for a function of x as it stands

// Shares of the draws.
constexpr double function_share = 0.35;
constexpr double base_share = 0.35;
constexpr double group_share = 0.25;

class Chooser {
public:
    Chooser(const std::vector<bool>& wanted, TreeSampler& sampler, const Rules& rules)
        : domain_(sampler.domain()),
          random_(sampler.random()),
          rules_(rules),
          length_(exponent_length({1}, domain_.size())) {
        for (const std::size_t variable : random_.permutation(domain_.size())) {
            if (wanted[variable] && variables_.size() < most_variables) {
                variables_.push_back(variable);
            }
        }
    }

    std::vector<Atom> run(const Tree& parent) && {
        const double kind = random_.uniform();
        if (kind < function_share && variables_.size() <= most_function_variables) {
            add_functions();
        } else if (kind < function_share + base_share) {
            add_bases_of(parent);
        }
        const bool has_groups = random_.chance(group_share);
        if (has_groups) {
            add_groups_of(parent);
        }
        if (!has_groups || atoms_.empty() || random_.chance(0.3)) {
            add_powers();
        }
        return std::move(atoms_);
    }

private:
    /// Of the variables as they stand, for those that may be angles or pure numbers.
    void add_functions() {
        const double chosen = variables_.size() == 1 ? 1 : random_.one_of({0.4, 0.6, 1.0, 1.0});
        const bool periodic = random_.chance(0.7);
        const bool others = !periodic || random_.chance(0.2);
        const bool shifted = others && random_.chance(0.5);
        const bool pairs = random_.chance(0.3);
        const bool squares = random_.chance(0.2);
        std::vector<Tree> angles;
        for (const std::size_t variable : variables_) {
            if (!random_.chance(chosen)) {
                continue;
            }
            const Tree x = variable_power(variable, 1);
            if (others && domain_[variable].positive) {
                add_call(Op::log, x, 3);
            }
            if (std::abs(domain_[variable].centre) >= largest_natural_argument) {
                continue;
            }
            if (shifted && domain_[variable].positive) {
                add_call(Op::log, one() + x, 2);
                atoms_.push_back({raised(one() + x, -1), 3 + length_, 0, 3});
            }
            if (others) {
                add_call(Op::exp, x, 1);
                add_call(Op::exp, variable_power(variable, 1, -1), 1);
            }
            if (periodic) {
                add_waves(x, 2);
                for (const Tree& other : angles) {
                    add_waves(x - other, 1);
                }
            }
            if (periodic && squares) {
                add_waves(variable_power(variable, 2), 1);
            }
            if (pairs) {
                angles.push_back(x);
            }
        }
    }

    void add_waves(const Tree& angle, int most_power) {
        add_call(Op::sin, angle, most_power);
        add_call(Op::cos, angle, most_power);
    }

    void add_call(Op op, const Tree& argument, int most_power) {
        if (rules_.allows(op)) {
            const auto leaves = static_cast<double>(argument.count(Op::monomial));
            atoms_.push_back(
                {Tree::apply(op, argument), about(op).cost + length_ * leaves, 0, most_power});
        }
    }

    /// Half the time, they take the place of the variables in them.
    void add_bases_of(const Tree& parent) {
        std::vector<Tree> bases;
        add_bases(parent, domain_, bases);
        std::vector<bool> covered(domain_.size(), false);
        for (const std::size_t k : random_.permutation(bases.size())) {
            if (atoms_.empty() || (atoms_.size() < 3 && random_.chance(0.4))) {
                const bool inverted = is_bracket(bases[k], 0) && random_.chance(0.6);
                mark_variables(bases[k], 0, covered);
                atoms_.push_back({raised(bases[k], inverted ? -1 : 1), 2 + length_, 0, 4});
            }
        }
        if (random_.chance(0.5)) {
            std::erase_if(variables_, [&](std::size_t variable) { return covered[variable]; });
        }
    }

    void add_groups_of(const Tree& parent) {
        std::vector<Exponents> groups;
        add_groups(parent, groups);
        for (auto group = groups.begin(); group != groups.end(); ++group) {
            if (std::ranges::find(groups, *group) == group && random_.chance(0.7)) {
                const Tree scaled = Tree::monomial({std::exp(-log_size(*group, domain_))}, *group);
                atoms_.push_back({raised(scaled, random_.chance(0.7) ? 1 : -1), length_, 0, 4});
            }
        }
    }

    void add_powers() {
        const double reciprocals = random_.one_of({0.0, 0.0, 0.0, 0.5, 1.0});
        const int most_power = random_.one_of({1, 2, 2, 4, 12, 12});
        const double step = random_.chance(0.1) ? random_.one_of({0.5, 2.0, 2.0}) : 1;
        for (const std::size_t variable : variables_) {
            const Column& column = domain_[variable];
            const auto add = [&](double power) {
                atoms_.push_back({variable_power(variable, power, std::exp(-power * column.centre)),
                                  length_, static_cast<int>(variable) + 1, most_power});
            };
            const double power = step < 1 && !column.positive ? 1 : step;
            add(power);
            if (!column.has_zero && random_.chance(reciprocals)) {
                add(-power);
            }
        }
    }

    const Domain& domain_;
    Random& random_;
    const Rules& rules_;
    double length_;  // of naming one variable
    std::vector<std::size_t> variables_;
    std::vector<Atom> atoms_;
};

}  // namespace

std::vector<Atom> draw_atoms(const Tree& parent, const std::vector<bool>& wanted,
                             TreeSampler& sampler, const Rules& rules) {
    return Chooser(wanted, sampler, rules).run(parent);
}

}  // namespace symcore

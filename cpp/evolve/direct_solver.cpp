#include "evolve/direct_solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "evolve/knob.hpp"
#include "evolve/parts.hpp"
#include "expression/code_length.hpp"
#include "expression/normal_form.hpp"
#include "expression/sites.hpp"
#include "fit/sparse_regression.hpp"

namespace symcore {
namespace {

constexpr std::size_t usual_rows = 128;
constexpr double largest_natural_argument = 3.5;  // of log|x|, for a function of x as it stands
constexpr std::size_t products_per_charged_row = 20;

Tree variable_power(std::uint16_t variable, double power, double coefficient = 1) {
    return Tree::monomial({coefficient}, std::array{Parameter{power, false, variable}});
}

}  // namespace

Tree DirectSolver::propose(const Tree& parent, std::size_t most_terms) {
    static constexpr std::array outers{
        Outer{Op::pow, Op::pow, 1, 10},     Outer{Op::pow, Op::pow, -1, 3},
        Outer{Op::pow, Op::pow, 2, 3},      Outer{Op::pow, Op::pow, -2, 1.5},
        Outer{Op::pow, Op::pow, 0.5, 0.5},  Outer{Op::exp, Op::log, 1, 2},
        Outer{Op::log, Op::exp, 1, 1.5},    Outer{Op::asin, Op::sin, 1, 1},
        Outer{Op::acos, Op::cos, 1, 1},     Outer{Op::atan, Op::tan, 1, 0.7},
    };
    const Outer& outer = random_.pick_by_weight(outers);
    Objective& objective = refiner_.objective();
    sample_ = refiner_.screen(Noise::absolute);
    sample_.rows = std::min(objective.problem().rows(), random_.chance(0.7) ? usual_rows : Block<double>::rows);

    Split parts{one(), std::vector<bool>(objective.domain().size(), true)};
    const bool takes_multiplier = outer.function == Op::pow || outer.function == Op::exp;
    if (takes_multiplier && random_.chance(0.85)) {
        parts = split(parent);
    }
    if ((outer.function != Op::pow && !rules_.allows(outer.function)) || !peel(outer, parts.multiplier)) {
        return {};
    }

    const bool is_ratio = outer.power > 0 && random_.chance(K(RATIO, 0.35));
    const double capacity = random_.log_uniform(20, K(CAP, 600)) / (is_ratio ? 2 : 1);
    library_.reset(objective, sample_);
    library_.add_products(choose_atoms(parent, parts.inside), static_cast<std::size_t>(capacity));
    if (outer.function == Op::exp && !is_ratio) {  // these become powers in front of the exponential
        std::vector<Atom> logarithms;
        for (const std::uint16_t variable : refiner_.variables()) {
            logarithms.push_back({Tree::apply(Op::log, variable_power(variable, 1)), 0});
        }
        library_.add_products(logarithms, 0);
    }

    const Tree inner = solve(is_ratio, most_terms);
    if (inner.empty()) {
        return {};
    }
    return parts.multiplier * (outer.function == Op::pow ? raised(inner, 1 / outer.power)
                                                         : Tree::apply(outer.function, inner));
}

/// The multiplier has the parent's variables that only multiply, and some of its factors.
DirectSolver::Split DirectSolver::split(const Tree& parent) {
    const Domain& domain = sampler_.domain();
    const Tree product = normal_form(parent, domain, Factoring::always);
    Split parts{one(), std::vector<bool>(domain.size(), false)};
    std::vector<bool> present(domain.size(), false);
    mark_variables(product, 0, present);

    const double keeping = random_.one_of({0.0, 0.0, 0.5});
    std::size_t node = 0;
    for (; product[node].op == Op::mul; ++node) {
        if (random_.chance(keeping)) {
            parts.multiplier = parts.multiplier * with_plain_exponents(product.subtree(product.second(node)), domain);
        } else {
            mark_variables(product, product.second(node), parts.inside);
        }
    }
    const Tree outer = with_plain_exponents(product.subtree(node), domain);
    const bool takes_all = random_.chance(0.3);
    for (const Parameter& exponent : outer.parameters().subspan(1)) {
        if (exponent.value != 0 && (takes_all || !parts.inside[exponent.variable])) {
            parts.multiplier = parts.multiplier * variable_power(exponent.variable, exponent.value);
        }
    }
    // The parent may have missed a variable, or have taken one to be a mere multiplier.
    const double doubt = std::ranges::count(parts.inside, true) == 0 ? 1 : random_.one_of({0.0, 0.0, 0.3, 1.0});
    for (std::size_t variable = 0; variable < domain.size(); ++variable) {
        if (random_.chance(present[variable] ? doubt : std::max(doubt, 0.6))) {
            parts.inside[variable] = true;
        }
    }
    return parts;
}

/// Finds z and its weights. It scales the multiplier, where g lets it, to keep z near 1.
bool DirectSolver::peel(const Outer& outer, Tree& multiplier) {
    Objective& objective = refiner_.objective();
    if (objective.loss(multiplier, sample_) == no_fit) {
        return false;
    }
    const std::span<const double> y = objective.problem().y().first(sample_.rows);
    const double* const by = objective.values();
    std::vector<double> ratios(y.size());
    for (std::size_t row = 0; row < y.size(); ++row) {
        ratios[row] = y[row] / by[row];
        if (!std::isfinite(ratios[row])) {
            return false;
        }
    }
    double scale = 1;
    if (outer.function == Op::pow || outer.function == Op::exp) {
        std::vector<double> sorted = ratios;
        const auto middle = sorted.begin() + std::ssize(sorted) / 2;
        std::ranges::nth_element(sorted, middle, {}, [](double v) { return std::abs(v); });
        scale = *middle;
    }

    double* const z = peeled_[0];
    double* const weights = peeled_[1];
    std::fill_n(z, Block<double>::rows, 0);
    std::fill_n(weights, Block<double>::rows, 0);
    for (std::size_t row = 0; row < y.size(); ++row) {
        constexpr double nudge = 1e-6;
        constexpr double least_slope = 0.05;  // or a row where the inverse is flat would be all
        const double v = ratios[row] / scale;
        z[row] = compute(outer.inverse, v, outer.power);
        const double back = compute(outer.function, z[row], 1 / outer.power);
        const double slope = std::abs((compute(outer.inverse, v * (1 + nudge), outer.power) - z[row]) / (v * nudge));
        const bool can_be_flat = outer.power == 2 || outer.inverse == Op::sin || outer.inverse == Op::cos;
        if (!(std::abs(back - v) <= nudge * std::abs(v))) {
            return false;
        }
        weights[row] = sample_.target->weight[row] * std::abs(by[row] * scale) /
                       (v == 0 ? 1 : slope + (can_be_flat ? least_slope : 0));
    }
    objective.charge(10 * y.size());
    multiplier = Tree::monomial({scale, scale != 1}) * multiplier;
    return true;
}

std::vector<Atom> DirectSolver::choose_atoms(const Tree& parent, std::vector<bool> inside) {
    const Domain& domain = sampler_.domain();
    const double variable_length = exponent_length({1}, domain.size());
    std::vector<std::uint16_t> variables;
    for (const std::size_t variable : random_.permutation(domain.size())) {
        if (inside[variable] && variables.size() < 60) {
            variables.push_back(static_cast<std::uint16_t>(variable));
        }
    }

    std::vector<Atom> atoms;
    const double kind = random_.uniform();
    if (kind < 0.35 && variables.size() <= 8) {
        add_elementary_atoms(variables, atoms);
    } else if (kind < 0.7) {
        std::vector<Tree> bases;
        add_bases(parent, domain, bases);
        std::vector<bool> covered(domain.size(), false);
        for (const std::size_t k : random_.permutation(bases.size())) {
            if (atoms.empty() || (atoms.size() < 3 && random_.chance(0.4))) {
                const bool inverted = is_bracket(bases[k], 0) && random_.chance(0.6);
                mark_variables(bases[k], 0, covered);
                atoms.push_back({raised(bases[k], inverted ? -1 : 1), 2 + variable_length, 0, 4});
            }
        }
        if (random_.chance(0.5)) {
            std::erase_if(variables, [&](std::uint16_t variable) { return covered[variable]; });
        }
    }

    const double reciprocals = random_.one_of({0.0, 0.0, 0.0, 0.5, 1.0});
    const int most_power = random_.one_of({1, 2, 2, 4, 12, 12});
    const double step = random_.chance(0.1) ? random_.one_of({0.5, 2.0, 2.0}) : 1;
    for (const std::uint16_t variable : variables) {
        const auto add = [&](double power) {
            const double scale = std::exp(-power * domain[variable].centre);
            atoms.push_back({variable_power(variable, power, scale), variable_length, variable + 1, most_power});
        };
        const double power = step < 1 && !domain[variable].positive ? 1 : step;
        add(power);
        if (!domain[variable].has_zero && random_.chance(reciprocals)) {
            add(-power);
        }
    }
    return atoms;
}

/// Functions of the variables as they stand, for those that may be angles or pure numbers.
void DirectSolver::add_elementary_atoms(const std::vector<std::uint16_t>& variables,
                                        std::vector<Atom>& atoms) {
    const Domain& domain = sampler_.domain();
    const double length = exponent_length({1}, domain.size());
    const double chosen = variables.size() <= 2 ? 1 : random_.one_of({0.3, 0.5, 1.0});
    const bool periodic = random_.chance(0.7);
    const bool others = !periodic || random_.chance(0.2);
    const bool pairs = random_.chance(0.3);
    const bool squares = random_.chance(0.2);
    const auto add = [&](Op op, const Tree& argument, int most_power) {
        if (rules_.allows(op)) {
            atoms.push_back({Tree::apply(op, argument), about(op).cost + length * static_cast<double>(argument.count(Op::monomial)), 0, most_power});
        }
    };
    std::vector<Tree> angles;
    for (const std::uint16_t variable : variables) {
        if (!random_.chance(chosen)) {
            continue;
        }
        const Tree x = variable_power(variable, 1);
        const bool is_natural = std::abs(domain[variable].centre) < largest_natural_argument;
        if (others && domain[variable].positive) {
            add(Op::log, x, 3);
        }
        if (others && is_natural) {
            add(Op::exp, x, 1);
            add(Op::exp, variable_power(variable, 1, -1), 1);
        }
        for (const Op op : {Op::sin, Op::cos}) {
            if (periodic && is_natural) {
                add(op, x, 2);
                for (const Tree& other : pairs ? angles : std::vector<Tree>{}) {
                    add(op, x + Tree::monomial({-1}) * other, 1);
                }
                if (squares) {
                    add(op, variable_power(variable, 2), 1);
                }
            }
        }
        if (is_natural) {
            angles.push_back(x);
        }
    }
}

/// For a ratio, one term of Q is given the coefficient 1: the constant, or another of low degree.
Tree DirectSolver::solve(bool is_ratio, std::size_t most_terms) {
    const std::size_t rows = padded<double>(sample_.rows);
    const std::size_t size = library_.size();
    const std::size_t count = is_ratio ? 2 * size : size;
    const std::size_t lead = is_ratio && random_.chance(0.6)
            ? static_cast<std::size_t>(random_.log_uniform(1, static_cast<double>(size) + 1)) - 1 : 0;
    double* const z = peeled_[0];
    double* const weights = peeled_[1];
    if (lead != 0) {
        const double* const divisor = library_.values(lead);
        for (std::size_t row = 0; row < rows; ++row) {
            weights[row] /= std::abs(divisor[row]) + 0.1;
        }
    }

    columns_.reserve(count + 1);
    std::vector<double> lengths(count);
    for (std::size_t k = 0; k < count; ++k) {
        multiply_rows(k < size ? library_.values(k) : columns_[k - size], k < size ? weights : z, columns_[k], rows);
        lengths[k] = library_.length(k % size);
    }
    multiply_rows(columns_[lead], z, columns_[count], rows);
    if (is_ratio) {
        std::fill_n(columns_[size + lead], rows, 0);
    }

    const std::size_t steps = std::min({count, sample_.rows / 2, static_cast<std::size_t>(random_.log_uniform(K(STEP0, 20), K(STEP1, 90)))});
    refiner_.objective().charge((steps + 2) * (count + steps) * rows / products_per_charged_row);
    Tree above;
    Tree below = library_.tree(lead);
    for (const auto [column, coefficient] :
         sparse_regression(columns_, {sample_.rows, lengths, steps, most_terms})) {
        if (column >= size) {
            below = below + Tree::monomial({-coefficient, true}) * library_.tree(column - size);
            continue;
        }
        const Tree term = Tree::monomial({coefficient, true}) * library_.tree(column);
        above = above.empty() ? term : above + term;
    }
    return above.empty() ? above : above / below;
}

}  // namespace symcore

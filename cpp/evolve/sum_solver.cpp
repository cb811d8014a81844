#include "evolve/sum_solver.hpp"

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

}  // namespace

Tree SumSolver::propose(const Tree& parent, std::size_t most_terms) {
    const Outer outer = Outer::draw(random_);
Objective& objective = refiner_.objective();
    sample_ = refiner_.screen(Noise::absolute);
    const Form form = draw_form(outer);
 const std::size_t rows = form == Form::factor ? K(FROWS, 64) : random_.chance(0.7) ? usual_rows : Block<double>::rows;
 sample_.rows = std::min(objective.problem().rows(), rows);

    Split parts{one(), std::vector<bool>(objective.domain().size(), true)};
    const bool takes_multiplier = outer.function == Op::pow || outer.function == Op::exp;
    if (takes_multiplier && random_.chance(0.85)) {
        parts = split(parent);
    }
    if (!rules_.allows(outer) || !peel(outer, parts.multiplier)) {
        return {};
    }

    const double capacity = form == Form::factor ? random_.log_uniform(1, K(FCAP, 16)) : random_.log_uniform(20, K(CAP, 600)) / (form == Form::sum ? 1 : 2);
library_.reset(objective, sample_);
    std::vector<Atom> atoms = choose_atoms(parent, parts.inside);
 if (form == Form::factor && static_cast<double>(atoms.size()) >= capacity) {
    std::vector<Atom> few;
    for (const std::size_t k : random_.permutation(atoms.size())) {
        if (static_cast<double>(few.size() + 2) <= capacity) {
            few.push_back(std::move(atoms[k]));
        }
    }
    atoms = std::move(few);
 }
 library_.add_products(atoms, static_cast<std::size_t>(capacity));
    if (outer.function == Op::exp && form == Form::sum) {  // these become powers in front of the exponential
        std::vector<Atom> logarithms;
        for (const std::uint16_t variable : refiner_.variables()) {
            logarithms.push_back({Tree::apply(Op::log, variable_power(variable, 1)), 0});
        }
        library_.add_products(logarithms, 0);
    }

    const Tree inner = solve(form, most_terms);
    return inner.empty() ? inner : parts.multiplier * outer.apply(inner);
}

SumSolver::Form SumSolver::draw_form(const Outer& outer) {
    if (rules_.uses(Part::factors) && random_.chance(K(FACTOR, 0.4))) {
        return Form::factor;
    }
    if (outer.power < 0 || !random_.chance(K(RATIO, 0.4))) {
        return Form::sum;
    }
    const bool is_identity = outer.function == Op::pow && outer.power == 1;
    return is_identity && random_.chance(K(QUAD, 0.3)) ? Form::root : Form::ratio;
}

/// The multiplier has the parent's variables that only multiply, and some of its factors.
SumSolver::Split SumSolver::split(const Tree& parent) {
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
    if (const std::size_t variable = random_.below(domain.size()); parts.inside[variable] && domain[variable].positive && random_.chance(0.25)) {
        parts.multiplier = parts.multiplier * variable_power(variable, random_.one_of({1.0, -1.0, 0.5, -0.5}));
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
bool SumSolver::peel(const Outer& outer, Tree& multiplier) {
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
        const std::optional<Outer::Peeled> peeled = outer.peel(ratios[row] / scale);
        if (!peeled) {
            return false;
        }
        z[row] = peeled->z;
        weights[row] = sample_.target->weight[row] * std::abs(by[row] * scale) * peeled->scale;
    }
objective.charge(10 * y.size());
    multiplier = Tree::monomial({scale, scale != 1}) * multiplier;
    return true;
}

std::vector<Atom> SumSolver::choose_atoms(const Tree& parent, std::vector<bool> inside) {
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

    if (random_.chance(K(GATOMS, 0.25))) {
        std::vector<Exponents> groups;
        add_groups(parent, groups);
        for (std::size_t k = 0; k < groups.size(); ++k) {
            if (std::ranges::find(groups, groups[k]) - groups.begin() == static_cast<std::ptrdiff_t>(k) && random_.chance(0.7)) {
                const Tree group = Tree::monomial({std::exp(-log_size(groups[k], domain))}, groups[k]);
                atoms.push_back({raised(group, random_.chance(0.7) ? 1 : -1), variable_length, 0, 4});
            }
        }
        if (!atoms.empty() && random_.chance(0.7)) {
            return atoms;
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
void SumSolver::add_elementary_atoms(const std::vector<std::uint16_t>& variables,
                                        std::vector<Atom>& atoms) {
    const Domain& domain = sampler_.domain();
    const double length = exponent_length({1}, domain.size());
    const double chosen = variables.size() <= 2 ? 1 : random_.one_of({0.3, 0.5, 1.0});
    const bool periodic = random_.chance(0.7);
    const bool others = !periodic || random_.chance(0.2);
    const bool shifted = others && random_.chance(0.5);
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
        if (shifted && domain[variable].positive && is_natural) {
            add(Op::log, one() + x, 2);
            atoms.push_back({raised(one() + x, -1), 3 + length, 0, 3});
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

/// The library's columns stand for P, and those times z or F for Q. For a ratio, one term of Q is
/// given the coefficient 1: the constant, or another of low degree.
Tree SumSolver::solve(Form form, std::size_t most_terms) {
    Objective& objective = refiner_.objective();
    const std::size_t rows = padded<double>(sample_.rows);
    const std::size_t size = library_.size();
    const std::size_t count = form == Form::sum ? size : 2 * size;
    const std::size_t lead = form == Form::ratio && random_.chance(0.6)
            ? static_cast<std::size_t>(random_.log_uniform(1, static_cast<double>(size) + 1)) - 1 : 0;
    const double* const z = peeled_[0];
    double* const weights = peeled_[1];
    for (std::size_t row = 0; lead != 0 && row < rows; ++row) {
        weights[row] /= std::abs(library_.values(lead)[row]) + 0.1;
    }

    columns_.reserve(count + 1);
    double* const target = columns_[count];
    for (std::size_t k = 0; k < size; ++k) {
        multiply_rows(library_.values(k), weights, columns_[k], rows);
    }
    multiply_rows(columns_[lead], z, target, rows);
    Tree factor;
    if (form == Form::factor) {
        factor = scan_.best_factor(columns_, size, target, sample_, K(FACTORS, 10));
        if (factor.empty() || objective.loss(factor, sample_) == no_fit) {
            return {};
        }
    }
    for (std::size_t k = size; k < count; ++k) {
        multiply_rows(columns_[k - size], factor.empty() ? z : objective.values(), columns_[k], rows);
    }
    if (form == Form::ratio) {
        std::fill_n(columns_[size + lead], rows, 0);
    } else if (form == Form::root) {  // z**2 = P + z*Q
        multiply_rows(target, z, target, rows);
    }

    const auto [p, q] = regress(count, most_terms);
    switch (form) {
        case Form::ratio:
            return p / (library_.tree(lead) - q);
        case Form::root:
            return q.size() == 1 ? Tree{} : solve_root(Tree::monomial({0.5}) * q, most_terms);
        case Form::factor:
            return p + q * factor;
        default:
            return p;
    }
}

std::pair<Tree, Tree> SumSolver::regress(std::size_t count, std::size_t most_terms) {
    const std::size_t size = library_.size();
    std::vector<double> lengths(count);
    for (std::size_t k = 0; k < count; ++k) {
        lengths[k] = library_.length(k % size);
    }
    const std::size_t steps = std::min({count, sample_.rows / 2, static_cast<std::size_t>(random_.log_uniform(K(STEP0, 20), K(STEP1, 90)))});
    const SparseProblem problem{sample_.rows, lengths, steps, most_terms};
    refiner_.objective().charge(problem.work());

    std::pair sums{Tree::monomial({0}), Tree::monomial({0})};
    for (const auto [column, coefficient] : sparse_regression(columns_, problem)) {
        Tree& sum = column < size ? sums.first : sums.second;
        sum = sum + Tree::monomial({coefficient, true}) * library_.tree(column % size);
    }
    return sums;
}

/// With the centre of the two roots known, the square of what is left is a plain sum.
Tree SumSolver::solve_root(const Tree& centre, std::size_t most_terms) {
    Objective& objective = refiner_.objective();
    if (objective.loss(centre, sample_) == no_fit) {
        return {};
    }
    double* const z = peeled_[0];
    double side = 0;
    for (std::size_t row = 0; row < sample_.rows; ++row) {
        const double root = z[row] - objective.values()[row];
        side += root < 0 ? -1 : 1;
        z[row] = root * root;
    }
    const Tree square = std::abs(side) < 0.9 * static_cast<double>(sample_.rows) ? Tree{} : solve(Form::sum, most_terms);
    return square.empty() ? square : centre + Tree::monomial({std::copysign(1.0, side)}) * raised(square, 0.5);
}

}  // namespace symcore

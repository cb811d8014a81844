#include "propose/sum_solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "formula/normal_form.hpp"
#include "formula/sites.hpp"
#include "propose/atoms.hpp"
#include "propose/parts.hpp"
#include "propose/sparse_regression.hpp"

namespace symcore {
namespace {

constexpr std::size_t usual_rows = 128;
constexpr std::size_t scan_rows = 64;
constexpr double largest_scan_library = 16;
constexpr double largest_library = 300;
constexpr double factor_share = 0.25;    // of the draws
constexpr double implicit_share = 0.55;  // of the others: ratios and roots
constexpr double root_share = 0.3;       // of those
constexpr int factors_per_scan = 10;
constexpr double fewest_steps = 20;
constexpr double most_steps = 50;

}  // namespace

Tree SumSolver::propose(const Tree& parent, std::size_t most_terms) {
    const Outer outer = Outer::draw(random_);
    Objective& objective = refiner_.objective();
    sample_ = refiner_.screen(Noise::absolute);
    const Form form = draw_form(outer);
    const std::size_t rows = form == Form::factor  ? scan_rows
                             : random_.chance(0.7) ? usual_rows
                                                   : Block<double>::rows;
    sample_.rows = std::min(objective.problem().rows(), rows);

    Split parts{one(), std::vector<bool>(objective.domain().size(), true)};
    const bool takes_multiplier = outer.function == Op::pow || outer.function == Op::exp;
    if (takes_multiplier && random_.chance(0.85)) {
        parts = split(parent);
    }
    if (!rules_.allows(outer) || !peel(outer, parts.multiplier)) {
        return {};
    }

    const double capacity = form == Form::factor ? random_.log_uniform(1, largest_scan_library)
                                                 : random_.log_uniform(20, largest_library) /
                                                       (form == Form::sum ? 1 : 2);
    library_.reset(objective, sample_);
    std::vector<Atom> atoms = draw_atoms(parent, parts.inside, sampler_, rules_);
    while (form == Form::factor && static_cast<double>(atoms.size() + 1) > capacity) {
        atoms.erase(atoms.begin() + static_cast<std::ptrdiff_t>(random_.below(atoms.size())));
    }
    library_.add_products(atoms, static_cast<std::size_t>(capacity));
    if (outer.function == Op::exp &&
        form == Form::sum) {  // these become powers in front of the exponential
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
    if (rules_.uses(Part::factors) && random_.chance(factor_share)) {
        return Form::factor;
    }
    if (outer.power < 0 || !random_.chance(implicit_share)) {
        return Form::sum;
    }
    const bool is_identity = outer.function == Op::pow && outer.power == 1;
    return is_identity && random_.chance(root_share) ? Form::root : Form::ratio;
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
            parts.multiplier = parts.multiplier *
                               with_plain_exponents(product.subtree(product.second(node)), domain);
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
    if (const std::size_t variable = random_.below(domain.size());
        parts.inside[variable] && domain[variable].positive && random_.chance(0.25)) {
        parts.multiplier =
            parts.multiplier * variable_power(variable, random_.one_of({1.0, -1.0, 0.5, -0.5}));
    }
    // The parent may have missed a variable, or have taken one to be a mere multiplier.
    const double doubt =
        std::ranges::count(parts.inside, true) == 0 ? 1 : random_.one_of({0.0, 0.0, 0.3, 1.0});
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

/// The library's columns stand for P, and those times z or F for Q. For a ratio, one term of Q is
/// given the coefficient 1: the constant, or another of low degree.
Tree SumSolver::solve(Form form, std::size_t most_terms) {
    Objective& objective = refiner_.objective();
    const std::size_t rows = padded<double>(sample_.rows);
    const std::size_t size = library_.size();
    const std::size_t count = form == Form::sum ? size : 2 * size;
    const std::size_t lead =
        form == Form::ratio && random_.chance(0.6)
            ? static_cast<std::size_t>(random_.log_uniform(1, static_cast<double>(size) + 1)) - 1
            : 0;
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
        factor = scan_.best_factor(columns_, size, target, sample_, factors_per_scan);
        if (factor.empty() || objective.loss(factor, sample_) == no_fit) {
            return {};
        }
    }
    for (std::size_t k = size; k < count; ++k) {
        multiply_rows(columns_[k - size], factor.empty() ? z : objective.values(), columns_[k],
                      rows);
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
    const std::size_t steps =
        std::min({count, sample_.rows / 2,
                  static_cast<std::size_t>(random_.log_uniform(fewest_steps, most_steps))});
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
    const Tree square = std::abs(side) < 0.9 * static_cast<double>(sample_.rows)
                            ? Tree{}
                            : solve(Form::sum, most_terms);
    return square.empty()
               ? square
               : centre + Tree::monomial({std::copysign(1.0, side)}) * raised(square, 0.5);
}

}  // namespace symcore

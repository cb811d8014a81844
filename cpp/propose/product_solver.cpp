#include "propose/product_solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "formula/code_length.hpp"
#include "formula/sites.hpp"
#include "propose/basis.hpp"
#include "propose/parts.hpp"
#include "propose/power_law.hpp"
#include "propose/sparse_regression.hpp"

namespace symcore {
namespace {

constexpr std::size_t rows_used = 96;
constexpr double largest_power = 8;
constexpr std::size_t greedy_steps = 16;
constexpr double natural_share = 0.75;  // of the arguments
constexpr double rare_function_share = 0.3;

// The scan tries each base on these powers of the group, at typical values from 0.02 to 12.
constexpr std::array group_powers{1.0, -1.0, 2.0, -2.0};
constexpr int scales = 20;
constexpr double least_scale = 0.02;
constexpr double scale_ratio = 1.4;
constexpr double largest_scanned_power = 5;
constexpr double plain_exponential_bias = 0.1;  // of its squares, since any base would add to it
constexpr std::size_t curves_kept = 6;

bool has_function(const Tree& argument) {
    return argument.size() > 1 && argument[argument.second(0)].op != Op::add;
}

}  // namespace

Tree ProductSolver::propose(const Tree& parent, std::size_t most_factors) {
    begin();
    for (const std::size_t factor : Sites(parent).factors) {
        add(parent.subtree(base_of(parent, factor)));
    }
    std::vector<Tree> arguments;
    for (int tries = random_.one_of({6, 12, 24}); tries > 0; --tries) {
        if (Tree argument = draw_argument(); std::ranges::count(arguments, argument) == 0) {
            if (rules_.allows(Op::exp) && !has_function(argument)) {
                add(argument, true);
            }
            for (Tree& base : bases_on(argument, rare_function_share)) {
                add(std::move(base));
            }
            arguments.push_back(std::move(argument));
        }
    }
    return regress(most_factors);
}

std::vector<Tree> ProductSolver::scan_principal_group() {
    const Problem& problem = refiner_.objective().problem();
    const Target& target = *refiner_.screen(Noise::absolute).target;
    std::vector<Exponents> groups;
    add_groups(one() + Tree::monomial({1}, principal_group(problem, target, refiner_.variables())),
               groups);
    std::vector<Curve> curves;
    for (std::size_t k = 0; k < group_powers.size() && !groups.empty(); ++k) {
        Exponents group = groups.front();
        for (Parameter& exponent : group) {
            exponent.value *= group_powers[k];
        }
        scan(group, curves);
    }
    std::ranges::stable_sort(curves, {}, &Curve::squares);
    std::vector<Tree> laws;
    for (const Curve& curve : std::span(curves).first(std::min(curves.size(), curves_kept))) {
        begin();
        add(curve.base);
        kept_ = entries_.size();
        if (rules_.allows(Op::exp)) {
            add(curve.group, true);
        }
        if (Tree law = regress(1); !law.empty()) {
            laws.push_back(std::move(law));
        }
    }
    return laws;
}

/// Adds a curve for each base, ranked by what it leaves beside a monomial and exp(c*group).
void ProductSolver::scan(const Exponents& group, std::vector<Curve>& curves) {
    const auto sized = [&](double typical) {
        return Tree::monomial({typical * std::exp(-log_size(group, sampler_.domain())), true},
                              group);
    };
    begin();
    if (rules_.allows(Op::exp)) {
        add(sized(1), true);
    }
    const std::size_t known = entries_.size();
    const std::size_t rows = padded<double>(sample_.rows);
    Basis basis;
    basis.reset(rows);
    for (std::size_t k = 0; k < known; ++k) {
        basis.add(columns_[k]);
    }
    Block<double> left(1);
    std::copy_n(put_target(known), rows, left[0]);
    const double squares = basis.project(left[0]);
    curves.push_back({sized(1), one(), squares * plain_exponential_bias});

    const std::size_t first = curves.size();
    for (int step = 0; step < scales; ++step) {
        std::vector<Tree> bases = bases_on(sized(least_scale * std::pow(scale_ratio, step)), 1);
        curves.resize(first + bases.size());
        for (std::size_t k = 0; k < bases.size(); ++k) {
            add(bases[k]);
            if (entries_.size() == known) {
                continue;
            }
            entries_.pop_back();
            lengths_.pop_back();
            const double whole = dot_product(columns_[known], columns_[known], rows);
            const double outside = basis.project(columns_[known]);
            const double along = dot_product(columns_[known], left[0], rows);
            const double rest = squares - along * along / outside;
            const bool is_tame = outside > 1e-14 * whole &&
                                 std::abs(along) < largest_scanned_power * outside &&
                                 std::abs(along) > outside / largest_scanned_power;
            if (is_tame && rest < curves[first + k].squares) {
                curves[first + k] = {sized(1), std::move(bases[k]), rest};
            }
        }
    }
    std::erase_if(curves, [](const Curve& curve) { return curve.squares == no_fit; });
}

/// Starts a regression, with the columns of a monomial.
void ProductSolver::begin() {
    const std::span<const double> y = refiner_.objective().problem().y();
    sample_ = refiner_.screen(Noise::absolute);
    sample_.rows = std::min(sample_.rows, rows_used);
    for (std::size_t row = 0; row < padded<double>(sample_.rows); ++row) {
        weights_[0][row] = row < sample_.rows ? sample_.target->weight[row] * std::abs(y[row]) : 0;
    }
    entries_.clear();
    lengths_.clear();
    add(one(), true);
    for (const std::uint16_t variable : refiner_.variables()) {
        add(variable_power(variable, 1));
    }
    kept_ = entries_.size();
}

double* ProductSolver::put_target(std::size_t column) {
    const std::span<const double> y = refiner_.objective().problem().y();
    columns_.reserve(column + 1);
    for (std::size_t row = 0; row < padded<double>(sample_.rows); ++row) {
        const double weight = weights_[0][row];
        columns_[column][row] = weight == 0 ? 0 : weight * std::log(std::abs(y[row]));
    }
    return columns_[column];
}

Tree ProductSolver::regress(std::size_t most_factors) {
    put_target(entries_.size());
    const std::size_t steps = std::min(sample_.rows / 2, kept_ + greedy_steps);
    const SparseProblem problem{sample_.rows, lengths_, steps, kept_ + most_factors, kept_};
    refiner_.objective().charge(problem.work());
    Tree product;
    for (const auto [column, power] : sparse_regression(columns_, problem)) {
        const Tree part = factor(entries_[column], power);
        product = product.empty() ? part : product * part;
    }
    return product;
}

/// Most have the coefficient 1, since a base only stands out from the crowd if it is exact.
Tree ProductSolver::draw_argument() {
    const Domain& domain = sampler_.domain();
    const double kind = random_.uniform();
    Tree argument = kind < 0.25 ? variable_power(random_.below(domain.size()), 1)
                    : kind < 0.35 && domain.size() > 1 ? sampler_.difference()
                                                       : sampler_.monomial();
    const auto numbers = argument.parameters(monomial_of(argument, 0));
    const bool is_natural =
        std::abs(log_size(numbers.subspan(1), domain)) < 7 && random_.chance(natural_share);
    numbers.front() =
        is_natural ? Parameter{1}
                   : Parameter{std::abs(sampler_.coefficient(numbers.subspan(1)).value), true};
    if (random_.chance(0.15) && rules_.allows(Op::cos)) {
        const Op wave = rules_.allows(Op::sin) && random_.chance(0.3) ? Op::sin : Op::cos;
        return argument * Tree::apply(wave, variable_power(random_.below(domain.size()), 1));
    }
    return argument;
}

/// Each of the rarer functions is among them with the probability `rare_share`.
std::vector<Tree> ProductSolver::bases_on(const Tree& argument, double rare_share) {
    std::vector<Tree> bases{one() + argument, one() - argument};
    for (const Op op : has_function(argument) ? std::span<const Op>{} : rules_.functions()) {
        if (op == Op::exp) {
            const Tree rising = Tree::apply(op, argument);
            bases.push_back(one() + rising);
            bases.push_back(one() - rising);
        } else if (op == Op::sin || op == Op::cos) {
            bases.push_back(Tree::apply(op, argument));
            bases.push_back(Tree::apply(op, Tree::monomial({0.5}) * argument));
        } else if (op == Op::log) {
            bases.push_back(Tree::apply(op, argument));
            bases.push_back(Tree::apply(op, one() + argument));
        } else if (arity(op) == 1 && random_.chance(rare_share)) {
            bases.push_back(Tree::apply(op, argument));
        }
    }
    return bases;
}

void ProductSolver::add(Tree tree, bool is_exponent) {
    Objective& objective = refiner_.objective();
    if (objective.loss(tree, sample_) == no_fit) {
        return;
    }
    const std::size_t rows = padded<double>(sample_.rows);
    const std::span values(objective.values(), rows);
    columns_.reserve(entries_.size() + 1);
    double* const column = columns_[entries_.size()];
    std::ranges::copy(values, column);
    if (!is_exponent) {
        apply_to_rows(Op::abs, column, rows);
        apply_to_rows(Op::log, column, rows);
    }
    multiply_rows(column, weights_[0], column, rows);
    if (std::isfinite(dot_product(column, column, rows))) {
        lengths_.push_back(static_cast<double>(tree.size() + tree.free_count()));
        entries_.push_back({std::move(tree), is_exponent});
    }
}

Tree ProductSolver::factor(const Entry& entry, double power) {
    if (entry.is_exponent) {
        return Tree::apply(Op::exp, Tree::monomial({power, true}) * entry.tree);
    }
    const auto [lowest, highest] =
        std::ranges::minmax(refiner_.objective().predict(entry.tree, sample_.rows));
    const double step = lowest < 0 && highest >= 0 ? 1 : 0.5;
    const double plain = std::clamp(step * std::round(power / step), -largest_power, largest_power);
    const bool is_variable = entry.tree.size() == 1;
    return raised(highest < 0 ? Tree::monomial({-1}) * entry.tree : entry.tree,
                  plain != 0 || is_variable ? plain : std::copysign(step, power));
}

}  // namespace symcore

#include "search/symmetry.hpp"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "formula/random_tree.hpp"
#include "formula/sites.hpp"

namespace symcore {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

constexpr std::size_t most_rows = 128;
constexpr std::size_t most_variables = 12;
constexpr double trusted_share = 0.7;  // of the rows: those where the oracle is closest to the data
constexpr double rounding_slack = 0.17;
constexpr int pivot_orders = 12;

/// A variable u, on the trusted rows.
struct Variable {
    Tree tree;
    ArrayXd values;
    ArrayXd slopes;  // u * dz/du
};

/// The tree with x multiplied by `factor`.
Tree stretched(Tree normal, std::size_t variable, double factor) {
    for (std::size_t node = 0; node < normal.size(); ++node) {
        if (normal[node].op == Op::monomial) {
            const auto numbers = normal.parameters(node);
            for (const Parameter& exponent : numbers.subspan(1)) {
                numbers.front().value *=
                    exponent.variable == variable ? std::pow(factor, exponent.value) : 1;
            }
        }
    }
    return normal;
}

/// Evaluates formulas on the rows where the oracle can be believed.
class Probe {
public:
    Probe(const Tree& oracle, const Outer& outer, Objective& objective)
        : oracle_(oracle),
          outer_(outer),
          objective_(objective),
          count_(std::min(objective.problem().rows(), most_rows)) {
        const std::vector<double> values = objective.predict(oracle, count_);
        std::vector<std::pair<double, std::size_t>> errors;
        for (std::size_t row = 0; row < count_; ++row) {
            const double error = std::abs(objective.problem().y()[row] / values[row] - 1);
            if (std::isfinite(error) && outer.peel(values[row])) {
                errors.emplace_back(error, row);
            }
        }
        std::ranges::sort(errors);
        errors.resize(static_cast<std::size_t>(trusted_share * static_cast<double>(errors.size())));
        for (const auto& [error, row] : errors) {
            rows_.push_back(row);
        }
    }

    [[nodiscard]] std::size_t rows() const { return rows_.size(); }
    [[nodiscard]] ArrayXd z() const { return z_of(oracle_); }

    [[nodiscard]] Variable variable(std::size_t column) const {
        constexpr double step = 1e-6;
        Tree tree = variable_power(column, 1);
        ArrayXd values = values_of(tree);
        const ArrayXd rise =
            z_of(stretched(oracle_, column, 1 + step)) - z_of(stretched(oracle_, column, 1 - step));
        return {std::move(tree), std::move(values), rise.isFinite().select(rise / (2 * step), 0)};
    }

private:
    [[nodiscard]] ArrayXd values_of(const Tree& tree) const {
        const std::vector<double> all = objective_.predict(tree, count_);
        return ArrayXd::Map(all.data(), std::ssize(all))(rows_);
    }

    [[nodiscard]] ArrayXd z_of(const Tree& tree) const {
        return values_of(tree).unaryExpr(
            [&](double y) { return compute(outer_.inverse, y, outer_.power); });
    }

    const Tree& oracle_;
    const Outer& outer_;
    Objective& objective_;
    std::size_t count_;
    std::vector<std::size_t> rows_;
};

/// From 0 if a equals b, to 1 if their signs always differ.
double disagreement(const ArrayXd& a, const ArrayXd& b) {
    return ((a - b).abs() / (a.abs() + b.abs() + std::numeric_limits<double>::min())).mean();
}

/// Replaces the two variables that best follow u = x**p +- y**q by that u, if any do.
bool merge_pair(std::vector<Variable>& variables, double tolerance) {
    constexpr std::array<std::pair<double, double>, 5> powers{
        {{1, 1}, {2, 2}, {1, 2}, {2, 1}, {-1, -1}}};
    Variable merged;
    std::pair<std::size_t, std::size_t> pair;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        for (std::size_t j = i + 1; j < variables.size(); ++j) {
            const Variable& x = variables[i];
            const Variable& y = variables[j];
            // Over a narrow range a product looks like a sum.
            const double as_product = disagreement(x.slopes.abs(), y.slopes.abs());
            for (const auto& [p, q] : powers) {
                const auto raise = [](const ArrayXd& v, double power) -> ArrayXd {
                    return power == 1 ? v : power == 2 ? ArrayXd(v.square()) : ArrayXd(v.inverse());
                };
                const ArrayXd first = raise(x.values, p);
                const ArrayXd second = raise(y.values, q);
                for (const double sign : {1.0, -1.0}) {
                    const double error =
                        disagreement(x.slopes / p * sign * second, y.slopes / q * first);
                    if (error < tolerance && error < 0.4 * as_product) {
                        tolerance = error;
                        pair = {i, j};
                        merged = {raised(x.tree, p) + Tree::monomial({sign}) * raised(y.tree, q),
                                  first + sign * second, x.slopes / p + y.slopes / q};
                    }
                }
            }
        }
    }
    if (merged.tree.empty()) {
        return false;
    }
    variables[pair.first] = std::move(merged);
    variables.erase(variables.begin() + static_cast<std::ptrdiff_t>(pair.second));
    return true;
}

/// Rows that span the vectors (z, slopes...), cut off at a gap in the singular values. It is empty
/// if the draw is for no cut.
MatrixXd leading_span(const ArrayXd& z, const std::vector<Variable>& variables, Random& random) {
    const Index size = std::ssize(variables) + 1;
    MatrixXd vectors(z.size(), size);
    vectors.col(0) = z;
    for (Index k = 1; k < size; ++k) {
        vectors.col(k) = variables[static_cast<std::size_t>(k - 1)].slopes;
    }
    for (auto row : vectors.rowwise()) {
        row.stableNormalize();
    }
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(vectors.transpose().lazyProduct(vectors));
    const ArrayXd singular = solver.eigenvalues().reverse().array().max(1e-12).sqrt();

    struct Cut {
        Index rank;
        double weight;
    };
    std::vector<Cut> cuts{{0, 0.5}};
    for (Index rank = 2; rank < size; ++rank) {
        if (singular[rank] < 0.1 * singular[0]) {
            const double gap = std::log(std::min(singular[rank - 1] / singular[rank], 20.0));
            cuts.push_back({rank, gap * gap});
        }
    }
    return solver.eigenvectors().rightCols(random.pick_by_weight(cuts).rank).transpose();
}

/// Gauss-Jordan elimination, with the first pivot on z and the others on random large entries.
MatrixXd echelon_form(MatrixXd rows, Random& random) {
    for (Index k = 0; k < rows.rows(); ++k) {
        std::pair<Index, Index> pivot;
        double largest = -1;
        for (Index row = k; row < rows.rows(); ++row) {
            for (Index column = 0; column < (k == 0 ? 1 : rows.cols()); ++column) {
                const double size = std::abs(rows(row, column)) * random.uniform(0.3, 1);
                if (size > largest) {
                    largest = size;
                    pivot = {row, column};
                }
            }
        }
        rows.row(k).swap(rows.row(pivot.first));
        rows.row(k) /= double{rows(k, pivot.second)};
        for (Index row = 0; row < rows.rows(); ++row) {
            if (row != k) {
                rows.row(row) -= double{rows(row, pivot.second)} * rows.row(k);
            }
        }
    }
    return rows;
}

/// Rounds the multiplier's exponents to halves, and scales each group's to whole numbers. Returns
/// a cost that is low if they are few, small and were nearly so; infinite if they were not.
double round_exponents(MatrixXd& rows) {
    double cost = 0;
    for (Index k = 0; k < rows.rows(); ++k) {
        double error = std::numeric_limits<double>::infinity();
        for (const double scale : {1.0, 2.0, 3.0}) {
            const ArrayXd scaled = scale * rows.row(k).transpose().array();
            if (const double off = (scaled - scaled.round()).abs().maxCoeff();
                off < rounding_slack && (k > 0 || scale < 3)) {
                error = off;
                rows.row(k) = scaled.round().matrix().transpose() / (k == 0 ? scale : 1);
                break;
            }
        }
        cost += 3 * error + (k == 0 ? 0.3 : 1) * rows.row(k).cwiseAbs().cwiseSqrt().sum();
    }
    return cost;
}

/// A group is turned so that it has no pole, or else so that it is small.
Tree product_of(const std::vector<Variable>& variables, ArrayXd exponents, bool is_group) {
    double upright = 0;
    for (std::size_t k = 0; k < variables.size(); ++k) {
        const ArrayXd& values = variables[k].values;
        const bool crosses_zero = values.minCoeff() <= 0 && values.maxCoeff() >= 0;
        upright += exponents[static_cast<Index>(k)] * (crosses_zero ? 1e3 : 1);
    }
    if (is_group && upright < 0) {
        exponents = -exponents;
    }
    Tree product = one();
    for (std::size_t k = 0; k < variables.size(); ++k) {
        if (const double exponent = exponents[static_cast<Index>(k)]; exponent != 0) {
            product = product * raised(variables[k].tree, exponent);
        }
    }
    return product;
}

/// Fills in the multiplier and the groups, if the slopes show any.
bool find_groups(const ArrayXd& z, const std::vector<Variable>& variables, Random& random,
                 Substitution& substitution) {
    const MatrixXd span = leading_span(z, variables, random);
    MatrixXd best;
    double least = std::numeric_limits<double>::infinity();
    for (int order = 0; order < pivot_orders && span.rows() > 0; ++order) {
        MatrixXd rows = echelon_form(span, random);
        if (const double cost = round_exponents(rows); cost < least) {
            least = cost;
            best = std::move(rows);
        }
    }
    for (Index k = 0; k < best.rows(); ++k) {
        (k == 0 ? substitution.multiplier : substitution.variables.emplace_back()) =
            product_of(variables, best.row(k).tail(best.cols() - 1), k > 0);
    }
    return best.rows() > 0;
}

}  // namespace

Substitution guess_substitution(const Tree& oracle, const Outer& outer, Objective& objective,
                                Random& random) {
    const std::size_t columns = objective.domain().size();
    std::vector<bool> used(columns);
    mark_variables(oracle, 0, used, 0);
    const auto count = static_cast<std::size_t>(std::ranges::count(used, true));
    const Probe probe(oracle, outer, objective);

    Substitution substitution{outer, one(), {}};
    const bool is_readable = count <= most_variables && probe.rows() > 2 * count;
    std::vector<Variable> variables;
    for (std::size_t column = 0; column < columns; ++column) {
        if (used[column] && is_readable) {
            variables.push_back(probe.variable(column));
        } else if (used[column]) {
            substitution.variables.push_back(variable_power(column, 1));
        }
    }
    const double tolerance = random.log_uniform(0.01, 0.2);
    while (merge_pair(variables, tolerance)) {
    }
    if (variables.size() < 2 || !find_groups(probe.z(), variables, random, substitution)) {
        for (Variable& variable : variables) {
            substitution.variables.push_back(std::move(variable.tree));
        }
    }
    // The columns that the oracle ignores are either irrelevant, or what it lacks.
    if (substitution.variables.empty() || random.chance(0.5)) {
        for (const std::size_t column : random.permutation(columns)) {
            if (!used[column] && substitution.variables.size() < count + most_variables) {
                substitution.variables.push_back(variable_power(column, 1));
            }
        }
    }
    return substitution;
}

}  // namespace symcore

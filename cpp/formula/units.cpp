#include "formula/units.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formula/editing.hpp"
#include "formula/exact_number.hpp"
#include "formula/terms.hpp"

namespace symcore {
namespace {

constexpr double rounding_error = 1e-9;
constexpr int rigid = 1000;  // the depth of a number that is not there

/// a + times * b
template <class Vector>
Vector plus(Vector a, double times, const Vector& b) {
    std::ranges::transform(a, b, a.begin(), [times](double x, double y) { return x + times * y; });
    return a;
}

bool is_known(const Dimension& dimension) { return !std::isnan(dimension.front()); }

bool keeps_units(Op op) {
    return op == Op::add || op == Op::sub || op == Op::min || op == Op::max || op == Op::neg ||
           op == Op::abs;
}

/// First it finds the units of each part, as if no number had any. Then it hands down what each
/// part must have, and the nearest fitted number makes up the difference.
class Inference {
public:
    Inference(const Tree& written, const Units& units) : tree_(written), parts_(written.size()) {
        for (std::size_t node = tree_.size(); node-- > 0;) {
            parts_[node] = tree_[node].op == Op::variable
                               ? Part{units.columns[tree_[node].variable]}
                               : measure(node);
        }
        consistent_ = require(0, units.target.value_or(parts_[0].own));
    }

    std::optional<std::vector<Dimension>> numbers() && {
        return consistent_ ? std::optional(std::move(numbers_)) : std::nullopt;
    }

private:
    struct Part {
        Dimension own{};
        int depth = rigid;  // of the nearest number that can change them
    };

    /// The power to which a node raises its first operand, if that is a plain number; else NaN.
    [[nodiscard]] double power(std::size_t node) const {
        const Op op = tree_[node].op;
        if (op == Op::pow) {
            return constant_value(tree_, tree_.second(node));
        }
        return op == Op::sqrt ? 0.5 : op == Op::cbrt ? 1.0 / 3 : std::nan("");
    }

    [[nodiscard]] Part measure(std::size_t node) const {
        const Op op = tree_[node].op;
        if (is_leaf(op)) {
            return {{}, op == Op::constant && tree_.parameters(node).front().free ? 0 : rigid};
        }
        const Part& first = parts_[node + 1];
        const Part& second = parts_[arity(op) == 2 ? tree_.second(node) : node + 1];
        if (op == Op::mul || op == Op::div) {
            return {plus(first.own, op == Op::mul ? 1 : -1, second.own),
                    std::min(first.depth, second.depth)};
        }
        if (keeps_units(op)) {
            const Part& firmer = std::ranges::max(first, second, {}, [](const Part& part) {
                return std::pair(is_known(part.own), part.depth);
            });
            return {firmer.own, std::min(firmer.depth + arity(op) - 1, rigid)};
        }
        if (std::isnormal(power(node))) {
            return {plus(Dimension{}, power(node), first.own), std::min(first.depth + 1, rigid)};
        }
        return {};
    }

    bool require(std::size_t node, const Dimension& wanted) {
        const Op op = tree_[node].op;
        const Dimension missing = plus(wanted, -1, parts_[node].own);
        if (parts_[node].depth == rigid && !is_dimensionless(missing)) {
            return false;
        }
        if (is_leaf(op)) {
            if (parts_[node].depth == 0) {
                numbers_.push_back(wanted);
            }
            return true;
        }
        Dimension first{};
        Dimension second{};
        if (op == Op::mul || op == Op::div) {
            const Part& left = parts_[node + 1];
            const Part& right = parts_[tree_.second(node)];
            const bool goes_left = left.depth <= right.depth;
            first = goes_left ? plus(left.own, 1, missing) : left.own;
            second = goes_left ? right.own : plus(right.own, op == Op::mul ? 1 : -1, missing);
        } else if (keeps_units(op)) {
            first = second = parts_[node].depth == rigid ? parts_[node].own : wanted;
        } else if (std::isnormal(power(node))) {
            first = plus(first, 1 / power(node), wanted);
        }
        return require(node + 1, first) && (arity(op) == 1 || require(tree_.second(node), second));
    }

    const Tree& tree_;
    std::vector<Part> parts_;
    std::vector<Dimension> numbers_;
    bool consistent_ = false;
};

/// A product of columns, in Gaussian elimination.
struct Product {
    Dimension dimension;
    std::vector<double> exponents;

    void reduce_by(const std::vector<Product>& basis) {
        for (const Product& other : basis) {
            const auto pivot = static_cast<std::size_t>(
                std::ranges::max_element(other.dimension, {},
                                         [](double x) { return std::abs(x); }) -
                other.dimension.begin());
            const double times = -dimension[pivot] / other.dimension[pivot];
            dimension = plus(dimension, times, other.dimension);
            exponents = plus(std::move(exponents), times, other.exponents);
        }
    }

    [[nodiscard]] std::vector<Parameter> raised(double power) const {
        std::vector<Parameter> result;
        for (std::size_t column = 0; column < exponents.size(); ++column) {
            const Parameter exponent = settled_power(
                {power * exponents[column], false, static_cast<std::uint16_t>(column)});
            if (exponent.value != 0) {
                result.push_back({exponent.value, false, exponent.variable});
            }
        }
        return result;
    }
};

/// The columns that come first in `order` are the repeating ones.
Groups groups_in_order(const Units& units, const std::vector<std::size_t>& order) {
    Groups groups;
    std::vector<Product> basis;
    for (const std::size_t column : order) {
        const Dimension& given = units.columns[column];
        Product product{is_known(given) ? given : Dimension{}, std::vector<double>(order.size())};
        product.exponents[column] = 1;
        product.reduce_by(basis);
        if (!is_dimensionless(product.dimension)) {
            basis.push_back(std::move(product));
            continue;
        }
        int denominator = 1;
        for (const double exponent : product.exponents) {
            denominator = std::max(denominator, exponent_denominator(exponent));
        }
        groups.dimensionless.push_back(product.raised(denominator));
    }
    Product target{units.target.value_or(Dimension{}), std::vector<double>(order.size())};
    target.reduce_by(basis);
    if (units.target && is_dimensionless(target.dimension)) {
        groups.scale = target.raised(-1);
    }
    return groups;
}

double count_exponents(const Groups& groups) {
    double count = 0;
    for (const std::vector<Parameter>& group : groups.dimensionless) {
        for (const Parameter& exponent : group) {
            count += 1 + std::abs(exponent.value) / 2;
        }
    }
    return count;
}

}  // namespace

bool is_dimensionless(const Dimension& dimension) {
    return std::ranges::none_of(dimension,
                                [](double power) { return std::abs(power) > rounding_error; });
}

std::optional<std::vector<Dimension>> units_of_numbers(const Tree& written, const Units& units) {
    return Inference(written, units).numbers();
}

Groups draw_groups(const Units& units, Random& random) {
    Groups best = groups_in_order(units, random.permutation(units.columns.size()));
    for (int rivals = random.one_of({0, 2, 6}); rivals > 0; --rivals) {
        Groups rival = groups_in_order(units, random.permutation(units.columns.size()));
        if (count_exponents(rival) < count_exponents(best)) {
            best = std::move(rival);
        }
    }
    return best;
}

}  // namespace symcore

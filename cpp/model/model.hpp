// What is fitted: a formula in written form, and a table of its constants.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formula/tree.hpp"

namespace symcore {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

[[nodiscard]] double farthest_from_zero(std::span<const double> values);

/// The value of a constant that has no start.
inline constexpr double unknown_value = std::numeric_limits<double>::quiet_NaN();

/// Whether a constant has one value for all the groups.
enum class Sharing : std::uint8_t { as_the_data_say, shared, separate };

struct Constant {
    std::vector<double> values{unknown_value};  // one, or one for each group
    double low = -infinity;
    double high = infinity;
    Sharing sharing = Sharing::as_the_data_say;
    std::string name{};  // if the user has given it one

    [[nodiscard]] bool varies() const { return values.size() > 1; }
    [[nodiscard]] bool is_unknown() const { return std::isnan(values.front()); }
    [[nodiscard]] double in(std::size_t group) const { return values[varies() ? group : 0]; }
    [[nodiscard]] double& in(std::size_t group) { return values[varies() ? group : 0]; }
};

/// What stands in a hole of a template. Its variables are the hole's arguments, and then its own
/// constants.
struct Filling {
    Tree formula;
    std::size_t constants = 0;
};

/// The variables of the formula are the columns of a table, and then the constants. So a constant
/// that stands twice is tied, and a number in the formula itself is fixed.
struct Model {
    Tree formula;
    std::size_t columns = 0;
    std::vector<Constant> constants;
    std::vector<Filling> fillings{};  // if it comes from a template
    double chance = 0;                // its prior, if the user or the textbook lists it
    std::string title{};              // in the textbook

    /// Each fitted number of a tree in written form becomes a constant.
    [[nodiscard]] static Model of(const Tree& written, std::size_t columns);

    /// The formula with one group's numbers in place of its constants.
    [[nodiscard]] Tree with_numbers(std::size_t group = 0) const;

    /// With that group's values for all.
    [[nodiscard]] Model in(std::size_t group) const;

    [[nodiscard]] std::size_t count_values() const;

    /// The shared ones in order, and then each of the others for every group.
    [[nodiscard]] std::vector<double> values() const;
    [[nodiscard]] std::size_t place(std::size_t constant, std::size_t group) const;

    /// How many sets of values it has: one, unless a constant varies.
    [[nodiscard]] std::size_t groups() const;

    /// Of the formula as it is printed, where a constant that varies is a name.
    [[nodiscard]] std::size_t size() const;

    /// Constants in which the formula is linear, all together.
    [[nodiscard]] std::vector<bool> linear_constants() const;
};

/// A formula with holes for unknown functions.
struct Template {
    Model body;                                // its last variables are the holes
    std::vector<std::vector<Tree>> arguments;  // of each hole, in columns and constants

    /// With a model of its arguments in each hole. Their constants follow the template's own, which
    /// are the first of `constants`. Any `open` hole is left as one more variable, after them all.
    [[nodiscard]] Model filled(std::span<const Constant> constants,
                               std::span<const Model> functions,
                               std::optional<std::size_t> open = {}) const;

    /// The functions in a model that `filled` has made, with their present values.
    [[nodiscard]] std::vector<Model> functions_in(const Model& model) const;
};

}  // namespace symcore

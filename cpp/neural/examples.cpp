#include "neural/examples.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "formula/normal_form.hpp"
#include "formula/sites.hpp"
#include "neural/inventor.hpp"
#include "neural/shape_key.hpp"

namespace symcore {
namespace {

// clang-format off
constexpr Odds<std::size_t, portrait_columns> variable_counts{{
    {1, 4}, {2, 11}, {3, 19}, {4, 21}, {5, 18}, {6, 13}, {7, 7}, {8, 3}, {9, 2}, {10, 2}}};
// clang-format on

constexpr double taught_share = 0.5;
constexpr double irrelevant_share = 0.08;  // of the tables, and of those again for each more column
constexpr double short_table_share = 0.15;
constexpr double fewest_rows = 20;
constexpr double usual_rows = 150;
constexpr double most_rows = 1000;

constexpr double noisy_share = 0.8;
constexpr double relative_noise_share = 0.2;
constexpr double most_noise = 0.2;  // as a share of the target's deviation, or of each value

constexpr double widest_range = 3000;  // from the typical value to the largest
constexpr int attempts_per_taught_law = 200;

// The engine needs no help with a short law, and a long one is past guessing.
constexpr double short_tokens = 17;
constexpr double long_tokens = 25;
constexpr double tokens_per_fading = 5;

bool is_worth_teaching(std::size_t tokens, Random& random) {
    const auto length = static_cast<double>(tokens);
    return random.chance(std::min(std::pow(length / short_tokens, 1.5),
                                  std::exp((long_tokens - length) / tokens_per_fading)));
}

/// Whether a sample of these values could show what made them.
bool is_readable(const Values& values) {
    const double spread = deviation(values);
    const double typical = typical_size(values);
    return std::isfinite(spread) && spread > 0.01 * typical &&
           largest_size(values) < widest_range * typical;
}

/// Whether some part of an invented law has cancelled, and taken a variable with it.
bool has_lost_a_variable(const Tree& normal, std::size_t variables) {
    std::vector<bool> used(variables);
    mark_variables(normal, 0, used, 0);
    return std::ranges::count(used, false) > 0;
}

struct Draft {
    Tree normal;
    Values target;
};

std::optional<Draft> draft_invented(DrawnTable& table, std::size_t most_variables, Random& random) {
    const Tree law = invent_law(table, most_variables, random);
    Values target = table.values_of(law);
    if (!is_readable(target)) {
        return std::nullopt;
    }
    Tree normal = normal_form(law, table.domain());
    const std::optional<Tokens> tokens = spell(normal, table.domain());
    if (!tokens || has_lost_a_variable(normal, table.columns()) ||
        !is_worth_teaching(tokens->size(), random)) {
        return std::nullopt;
    }
    return Draft{std::move(normal), std::move(target)};
}

std::optional<Draft> draft_taught(const Law& law, DrawnTable& table, Random& random) {
    for (const Range& range : law.ranges) {
        table.add_column(range, random);
    }
    Values target = table.values_of(law.tree);
    if (!std::isnormal(deviation(target))) {
        return std::nullopt;
    }
    return Draft{normal_form(law.tree, table.domain()), std::move(target)};
}

void add_noise(Values& target, Random& random) {
    const double level = most_noise * std::pow(random.uniform(), 2);
    const bool relative = random.chance(relative_noise_share);
    const double spread = deviation(target);
    for (double& value : target) {
        value += level * random.normal() * (relative ? value : spread);
    }
}

/// In the columns that `order` lists.
std::optional<Tokens> spell_in_order(Tree normal, const Domain& domain,
                                     const std::vector<std::size_t>& order) {
    std::vector<std::size_t> places(order.size());
    Domain ordered;
    for (const std::size_t column : order) {
        places[column] = ordered.size();
        ordered.push_back(domain[column]);
    }
    for (std::size_t node = 0; node < normal.size(); ++node) {
        if (normal[node].op == Op::monomial) {
            for (Parameter& exponent : normal.parameters(node).subspan(1)) {
                exponent.variable = static_cast<std::uint16_t>(places[exponent.variable]);
            }
        }
    }
    return spell(normal, ordered);
}

}  // namespace

Generator::Generator(std::vector<Law> taught, const std::vector<Law>& excluded)
    : taught_(std::move(taught)) {
    for (const Law& law : excluded) {
        if (normal_form(law.tree, Domain(law.ranges.size(), {.positive = true})).size() > 1) {
            excluded_.insert(shape_key(law.tree, law.ranges.size()));
        }
    }

    Random random(0);
    for (std::size_t number = 0; number < taught_.size(); ++number) {
        const Law& law = taught_[number];
        bool usable = false;
        for (int k = 0; k < attempts_per_taught_law && !usable; ++k) {
            usable = law.ranges.size() <= portrait_columns &&
                     attempt(&law, static_cast<std::size_t>(most_rows), random);
        }
        if (!usable) {
            throw std::invalid_argument(
                "law " + std::to_string(number + 1) + " cannot be taught. It must have at most " +
                std::to_string(portrait_columns) + " variables and " +
                std::to_string(longest_spelling) +
                " tokens, be finite and vary on its ranges, and not be excluded");
        }
    }
}

bool Generator::excludes(const Tree& law, std::size_t variables) const {
    return !excluded_.empty() && excluded_.contains(shape_key(law, variables));
}

Example Generator::example(std::uint64_t seed, std::uint64_t index) const {
    Random random(seed, index);
    const auto rows = static_cast<std::size_t>(random.chance(short_table_share)
                                                   ? random.log_uniform(fewest_rows, usual_rows)
                                                   : random.log_uniform(usual_rows, most_rows));
    const bool is_taught = !taught_.empty() && random.chance(taught_share);
    for (;;) {
        if (auto example = attempt(is_taught ? &random.pick(taught_) : nullptr, rows, random)) {
            return std::move(*example);
        }
    }
}

std::optional<Example> Generator::attempt(const Law* taught, std::size_t rows,
                                          Random& random) const {
    DrawnTable table(rows);
    std::optional<Draft> draft = taught != nullptr
                                     ? draft_taught(*taught, table, random)
                                     : draft_invented(table, draw(random, variable_counts), random);
    if (!draft || excludes(draft->normal, table.columns())) {
        return std::nullopt;
    }
    auto& [normal, target] = *draft;

    while (table.columns() < portrait_columns && random.chance(irrelevant_share)) {
        table.add_column({1, 1 + random.log_uniform(0.4, 12)}, random);
    }
    if (random.chance(noisy_share)) {
        add_noise(target, random);
    }
    Portrait portrait = draw_portrait(table.view(), target);
    std::optional<Tokens> tokens = spell_in_order(normal, table.domain(), portrait.order);
    if (!tokens) {
        return std::nullopt;
    }
    return Example{std::move(table), std::move(target), std::move(portrait), std::move(*tokens)};
}

std::vector<Tokens> invent_shapes(std::size_t count, std::size_t variables, std::uint64_t seed) {
    Random random(seed);
    std::vector<Tokens> shapes;
    while (shapes.size() < count) {
        DrawnTable table(static_cast<std::size_t>(fewest_rows));
        const std::optional<Draft> draft = draft_invented(table, variables, random);
        if (draft && table.columns() == variables) {
            if (auto tokens =
                    spell_in_order(draft->normal, table.domain(), random.permutation(variables))) {
                shapes.push_back(std::move(*tokens));
            }
        }
    }
    return shapes;
}

}  // namespace symcore

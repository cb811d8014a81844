#include "generate/examples.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "evaluate/evaluate.hpp"
#include "expression/normal_form.hpp"
#include "expression/random_tree.hpp"
#include "expression/written_form.hpp"

namespace symcore {
namespace {

// Listed more than once to be drawn more often.
constexpr std::array functions{Op::exp, Op::exp, Op::sin, Op::cos, Op::log, Op::tanh, Op::asin};

constexpr double noisy_share = 0.5;
constexpr double most_noise = 0.1;    // as a share of the target's deviation, or of each value
constexpr double widest_range = 1e5;  // from the median value to the largest
constexpr double most_wiggle = 40;    // radians that a sine's argument may reach
constexpr int laws_per_table = 8;

void draw_column(Random& random, double kind, std::span<double> column) {
    const double low = random.log_uniform(0.3, 3);
    const double high = low * random.log_uniform(1.5, 8);
    const double top = random.log_uniform(1, 5);
    for (double& value : column) {
        if (kind < 0.7) {
            value = random.uniform(low, high);
        } else if (kind < 0.78) {
            value = random.uniform(0, top);
        } else if (kind < 0.9) {
            value = random.log_uniform(0.1 * low, high);
        } else {
            value = random.uniform(-top, top);
        }
    }
}

/// The columns of one table are mostly of one kind.
Domain draw_inputs(Random& random, std::size_t rows, Example& example) {
    Domain domain;
    example.inputs.resize(example.variables * rows);
    const double usual_kind = random.uniform();
    for (std::size_t j = 0; j < example.variables; ++j) {
        const auto column = std::span(example.inputs).subspan(j * rows, rows);
        draw_column(random, random.chance(0.8) ? usual_kind : random.uniform(), column);
        domain.push_back(describe_column(column));
    }
    return domain;
}

Tree draw_shape(TreeSampler& sampler) {
    Random& random = sampler.random();
    const double kind = random.uniform();
    if (kind < 0.5) {
        return sampler.factor();
    }
    if (kind < 0.62) {  // a sum of like terms, perhaps raised
        Tree sum = sampler.monomial();
        for (int more = random.one_of({1, 1, 2}); more > 0; --more) {
            sum = sum + sampler.monomial();
        }
        return random.chance(0.5) ? sum : raised(sum, sampler.bracket_power());
    }
    if (kind < 0.76) {  // a function inside a bracket
        const Tree inner = sampler.call(sampler.function(), sampler.argument());
        const Tree scale =
            random.chance(0.5) ? Tree::monomial({random.sign()}) : sampler.monomial();
        return raised(one() + scale * inner, sampler.bracket_power());
    }
    if (kind < 0.82 && sampler.domain().size() > 1) {
        const Tree difference = sampler.difference();
        return raised(difference, random.one_of({1.0, 2.0, 2.0, -1.0, -2.0}));
    }
    return sampler.tree(3);
}

/// A shape, times a monomial in the variables that it leaves out: nearly every column matters.
Tree draw_law(TreeSampler& sampler) {
    Random& random = sampler.random();
    const Domain& domain = sampler.domain();
    sampler.set_groups({sampler.exponents()});
    const Tree shape = random.chance(0.04) ? one() : draw_shape(sampler);

    std::vector<bool> used(domain.size());
    for (std::size_t node = 0; node < shape.size(); ++node) {
        if (shape[node].op == Op::monomial) {
            for (const Parameter& exponent : shape.parameters(node).subspan(1)) {
                used[exponent.variable] = true;
            }
        }
    }
    Exponents outer;
    for (std::size_t j = 0; j < domain.size(); ++j) {
        if (random.chance(used[j] ? 0.2 : 0.92)) {
            const double power = random.one_of({1., 1., 1., 1., 1., 1., 1., 2., 2., 0.5, 3.});
            const bool inverted = domain[j].positive && random.chance(0.35);
            outer.push_back({inverted             ? -power
                             : domain[j].positive ? power
                                                  : std::ceil(power),
                             false, static_cast<std::uint16_t>(j)});
        }
    }
    return normal_form(Tree::monomial({random.sign(), true}, outer) * shape, domain);
}

std::vector<double> values_of(const Tree& normal, const Example& example) {
    const std::size_t rows = example.inputs.size() / example.variables;
    const Program program = compile(written_form(normal));
    std::vector<double> values(rows);
    Cancellation never;
    evaluate<double>(
        std::array{&program},
        {example.inputs.data(), rows, example.variables, 1, static_cast<std::ptrdiff_t>(rows)},
        values.data(), 1, never);
    return values;
}

double deviation(const std::vector<double>& values) {
    double sum = 0;
    double squares = 0;
    for (const double value : values) {
        sum += value;
        squares += value * value;
    }
    const auto count = static_cast<double>(values.size());
    return std::sqrt(std::max(squares / count - sum * sum / (count * count), 0.0));
}

/// Whether a sample of these values could show what made them.
bool is_readable(std::vector<double> values) {
    const double spread = deviation(values);
    if (!std::isfinite(spread)) {
        return false;
    }
    for (double& value : values) {
        value = std::abs(value);
    }
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return spread > 0.01 * *middle && std::ranges::max(values) < widest_range * *middle;
}

bool oscillates_too_fast(const Tree& law, const Example& example) {
    for (std::size_t node = 0; node < law.size(); ++node) {
        if ((law[node].op == Op::sin || law[node].op == Op::cos) &&
            std::ranges::any_of(values_of(law.subtree(node + 1), example),
                                [](double angle) { return std::abs(angle) > most_wiggle; })) {
            return true;
        }
    }
    return false;
}

void add_noise(Random& random, std::vector<double>& target) {
    const double level = random.log_uniform(most_noise / 100, most_noise);
    const bool relative = random.chance(0.4);
    const double spread = deviation(target);
    for (double& value : target) {
        value += level * random.normal() * (relative ? value : spread);
    }
}

}  // namespace

Example generate_example(std::uint64_t seed, std::uint64_t index, std::size_t rows,
                         std::size_t most_variables) {
    Random random(seed, index);
    Example example;
    const auto usual = random.one_of<std::size_t>({1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6});
    example.variables =
        random.chance(0.1) ? 1 + random.below(most_variables) : std::min(usual, most_variables);
    for (;;) {
        const Domain domain = draw_inputs(random, rows, example);
        TreeSampler sampler(domain, functions, random);
        for (int attempt = 0; attempt < laws_per_table; ++attempt) {
            example.law = draw_law(sampler);
            std::optional<Tokens> tokens = spell(example.law);
            if (!tokens) {
                continue;
            }
            example.target = values_of(example.law, example);
            if (is_readable(example.target) && !oscillates_too_fast(example.law, example)) {
                example.tokens = std::move(*tokens);
                if (random.chance(noisy_share)) {
                    add_noise(random, example.target);
                }
                return example;
            }
        }
    }
}

}  // namespace symcore

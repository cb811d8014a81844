#include <doctest/doctest.h>

#include <cmath>

#include "fixtures.hpp"
#include "formula/random_tree.hpp"
#include "infer/description_length.hpp"
#include "infer/quick_fit.hpp"
#include "infer/relax.hpp"
#include "infer/snap.hpp"
#include "propose/sparse_regression.hpp"

using namespace symcore;
using namespace symcore::testing;

namespace {

constexpr std::array<std::uint16_t, 3> all_variables{0, 1, 2};

}  // namespace

TEST_CASE("the Jacobian agrees with finite differences") {
    const Table table(32, "a*b + s");
    const Problem problem = table.problem();
    Objective objective(problem);
    Random random(4);
    std::vector<Op> functions;
    for (const Operator& each : operators) {
        if (each.op >= Op::pow) {
            functions.push_back(each.op);
        }
    }
    TreeSampler sampler(table.domain, functions, random);

    int compared = 0;
    for (int trial = 0; trial < 600; ++trial) {
        const Sample sample{&problem.target(random.pick(noise_models)), problem.rows()};
        const Tree normal = normal_form(sampler.tree(2 + random.below(3)), table.domain);
        const Tree tree = relax(normal, Freedom::powers, table.domain, all_variables);
        if (!(objective.loss(tree, sample) < 1e4)) {
            continue;
        }
        const Block<double> jacobian = objective.jacobian(sample);
        for (std::size_t k = 0; k < tree.free_count(); ++k) {
            const auto residuals_at = [&](double step) {
                objective.load(tree);
                objective.unknowns()[k] += step;
                const bool finite = objective.loss(sample) != no_fit;
                return finite ? std::vector(objective.residuals(), objective.residuals() + 32)
                              : std::vector<double>(32, NAN);
            };
            constexpr double step = 1e-6;
            const auto above = residuals_at(step);
            const auto middle = residuals_at(0);
            const auto below = residuals_at(-step);
            for (std::size_t row = 0; row < problem.rows(); ++row) {
                const double slope = (below[row] - above[row]) / (2 * step);
                const double bend = std::abs(above[row] + below[row] - 2 * middle[row]) / step;
                if (bend < 1e-3) {  // away from kinks and poles
                    INFO(text_of(tree), ", unknown ", k);
                    REQUIRE(jacobian[k][row] == doctest::Approx(slope).epsilon(1e-5));
                    ++compared;
                }
            }
        }
    }
    CHECK(compared > 50'000);
}

TEST_CASE("relaxing, fitting and snapping turns a wrong guess into the exact law") {
    const Table table(96, "2*pi*a**2/(1 + b/2)");
    const Problem problem = table.problem();
    Objective objective(problem);
    const Sample sample{&problem.target(Noise::relative), problem.rows()};

    Fitted fitted{relax(table.normal("3.0*a/(1 + 0.3*b)"), Freedom::outer_exponents, table.domain,
                        std::span(all_variables).first(1))};
    fitted.loss = fit(fitted.tree, objective, sample, to_convergence);
    fitted = snap_coefficients(snap_exponents(fitted, objective, sample, false), objective, sample);
    CHECK(text_of(fitted.tree) == "2*pi*a**2/(1 + b/2)");
}

TEST_CASE("under noise the law has a shorter description than a closer fit with a spare term") {
    const Table table(96, "1.7*a*b", 0.1);
    const Problem problem = table.problem();
    Objective objective(problem);
    const Sample sample{&problem.target(Noise::absolute), problem.rows()};
    Tree law = table.normal("1.0*a*b");
    Tree padded = table.normal("1.3*a*b + 0.171*s");
    const double law_loss = fit(law, objective, sample, to_convergence);
    const double padded_loss = fit(padded, objective, sample, to_convergence);

    CHECK(padded_loss < law_loss);
    CHECK(description_length(law, law_loss, sample.baseline(), names.size()) <
          description_length(padded, padded_loss, sample.baseline(), names.size()));
}

TEST_CASE("sparse regression picks the true powers among many like ones") {
    constexpr std::size_t rows = 64;
    constexpr std::size_t powers = 9;
    Block<double> library(powers + 1);
    for (std::size_t row = 0; row < rows; ++row) {
        const double x = 1 + static_cast<double>(row) / rows;
        for (std::size_t power = 0; power < powers; ++power) {
            library[power][row] = std::pow(x, power);
        }
        library[powers][row] = 3 * x - 0.5 * std::pow(x, 4);
    }
    const std::vector<double> lengths(powers, 3);
    std::vector<Summand> found = sparse_regression(library, {rows, lengths, powers, powers});
    std::ranges::sort(found, {}, &Summand::column);

    REQUIRE(found.size() == 2);
    CHECK(found[0].column == 1);
    CHECK(found[0].coefficient == doctest::Approx(3));
    CHECK(found[1].column == 4);
    CHECK(found[1].coefficient == doctest::Approx(-0.5));
}

TEST_CASE("an operand that an own operator uses twice has the slope of both uses") {
    const std::vector<std::string> definitions{"bump(u) = exp(-u**2)/(1.5 + u)"};
    const std::vector<OwnOperator> own = define_operators(definitions);
    const Table table(64, "2.5*exp(-(0.4*a)**2)/(1.5 + 0.4*a)");
    const Problem problem = table.problem(own);
    Objective objective(problem);

    Tree tree = normal_form(parse("2.0*bump(0.5*a)", names, own), table.domain);
    const Effort few_steps{6, 1e-9, 0};  // enough only if the slopes are right
    CHECK(fit(tree, objective, {&problem.target(Noise::absolute), 64}, few_steps) < 1e-20);
    CHECK(print(written_form(tree), names, std::array{6}, own) == "2.5*bump(0.4*a)");
}

TEST_CASE("the groups of a table are dimensionless, and its scale has the target's units") {
    const Dimension length{1};
    const Dimension time{0, 1};
    const Units units{{length, time, {1, -2}, {1, -1}}, time};
    const auto dimension_of = [&](const std::vector<Parameter>& exponents) {
        Dimension sum{};
        for (const Parameter& exponent : exponents) {
            for (std::size_t k = 0; k < sum.size(); ++k) {
                sum[k] += exponent.value * units.columns[exponent.variable][k];
            }
        }
        return sum;
    };
    Random random(0);
    for (int draw = 0; draw < 20; ++draw) {
        const Groups groups = draw_groups(units, random);
        REQUIRE(groups.dimensionless.size() == 2);
        CHECK(dimension_of(groups.scale.value()) == time);
        CHECK(is_dimensionless(dimension_of(groups.dimensionless[0])));
        CHECK(is_dimensionless(dimension_of(groups.dimensionless[1])));
    }
}

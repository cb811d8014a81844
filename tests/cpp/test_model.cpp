#include <doctest/doctest.h>

#include <cmath>

#include "fixtures.hpp"
#include "infer/periodogram.hpp"
#include "model/arrowhead.hpp"
#include "model/likelihood.hpp"

using namespace symcore;
using namespace symcore::testing;

namespace {

Model model_of(const std::string& text, std::vector<Constant> constants) {
    std::vector<std::string> variables = names;
    for (std::size_t k = 0; k < constants.size(); ++k) {
        variables.push_back("c" + std::to_string(k));
    }
    return {parse(text, variables), names.size(), std::move(constants)};
}

}  // namespace

TEST_CASE("the linear constants are those that can be solved for together") {
    const auto linear = [](const std::string& text) {
        return model_of(text, {{}, {}, {}}).linear_constants();
    };
    CHECK(linear("c0*exp(-c1*a) + c2") == std::vector{true, false, true});
    CHECK(linear("c0*c1*a + c2/b") == std::vector{true, false, true});
    CHECK(linear("(c0 + c1*a)/(1 + c2*a)") == std::vector{true, true, false});
    CHECK(linear("c0*sin(c0*a) + c1 + c2**2") == std::vector{false, true, false});
}

TEST_CASE("eliminating each group's constants gives the step of the whole system") {
    constexpr std::size_t groups = 3;
    const Constant varying{{1, 1, 1}};
    const Unknowns unknowns(model_of("c0*a + c1*b + c2*s", {varying, {{1}}, varying}));
    Random random(1);
    Triangle whole(unknowns.size());
    std::vector<Triangle> triangles(groups, Triangle(3));
    std::vector<Observations::Run> runs;
    for (std::size_t group = 0; group < groups; ++group) {
        runs.push_back({group, 0, 0});
        for (int count = 0; count < 5; ++count) {
            std::vector<double> row(4);
            std::ranges::generate(row, [&] { return random.normal(); });
            std::vector<double> wide(unknowns.size() + 1);
            for (std::size_t column = 0; column < 3; ++column) {
                wide[unknowns.at(group, column)] = row[column];
            }
            wide.back() = row.back();
            whole.add_row(wide);
            triangles[group].add_row(row);
        }
    }
    Arrowhead arrowhead;
    arrowhead.assign(unknowns, triangles, runs);
    arrowhead.factor();
    const std::vector<double> step = arrowhead.solve();
    std::vector<double> expected(unknowns.size());
    whole.solve(expected, expected.size());

    REQUIRE(step.size() == 7);
    for (std::size_t k = 0; k < step.size(); ++k) {
        CHECK(step[k] == doctest::Approx(expected[k]).epsilon(1e-10));
    }
    CHECK(arrowhead.gain(step) == doctest::Approx(whole.gain(expected)));
}

TEST_CASE("each loss's residual and slope give the derivative of its deviance") {
    const Table table(40, "3*a*b");
    const Observations rows(table.data());
    for (const Loss loss :
         {Loss::squared, Loss::relative, Loss::poisson, Loss::huber, Loss::absolute}) {
        const Likelihood likelihood(loss, rows);
        Block<double> out(2);
        const auto deviance = [&](double value) {
            return likelihood.weigh(std::array{5.0}, nullptr, &value, out[0], out[1]);
        };
        for (const double value : {-2.0, 0.3, 4.9, 5.5, 40.0}) {
            constexpr double step = 1e-6;
            const double slope = (deviance(value + step) - deviance(value - step)) / (2 * step);
            CHECK(deviance(value) > 0);
            CHECK(-2 * out[0][0] * out[1][0] / slope == doctest::Approx(1).epsilon(1e-5));
        }
    }
}

TEST_CASE("the periodogram finds a tone above the mean rate of uneven times") {
    Random random(2);
    std::vector<double> times;
    std::vector<double> signal;
    for (int row = 0; row < 200; ++row) {
        times.push_back(1e9 + random.uniform(0, 100));
        signal.push_back(7 + std::sin(9.1 * (times.back() - 1e9)));
    }
    CHECK(find_tones(times, signal, 3).at(0).frequency == doctest::Approx(9.1).epsilon(0.002));
}

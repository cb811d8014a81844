#include <doctest/doctest.h>

#include <atomic>
#include <iterator>
#include <stdexcept>

#include "fixtures.hpp"
#include "neural/examples.hpp"
#include "parallel/wire.hpp"
#include "propose/lexicase.hpp"
#include "propose/power_law.hpp"
#include "search/search.hpp"

using namespace symcore;
using namespace symcore::testing;

namespace {

constexpr int epochs_with_colonies = 20;

void check_selection(const std::vector<std::vector<float>>& errors,
                     const std::vector<double>& expected) {
    constexpr int draws = 20'000;
    const std::vector<std::span<const float>> rows(errors.begin(), errors.end());
    Random random(5);
    std::vector<double> shares(errors.size());
    for (int draw = 0; draw < draws; ++draw) {
        shares[select_lexicase(rows, random)] += 1.0 / draws;
    }
    for (std::size_t k = 0; k < errors.size(); ++k) {
        CAPTURE(k);
        CHECK(std::abs(shares[k] - expected[k]) <= (expected[k] == 0 ? 0 : 0.012));
    }
}

Rules usual_rules() {
    return {std::array{Op::add, Op::sub, Op::mul, Op::div, Op::pow, Op::sqrt, Op::exp, Op::log,
                       Op::sin, Op::cos},
            40};
}

Cancellation never;

/// On four islands.
Search search_of(const Task& task, std::uint64_t seed) {
    Labour labour{1, never};
    return {task, find_extremes(task.table.inputs), {4, seed}, {}, {}, labour};
}

std::vector<std::string> front_of(const Task& task, std::size_t threads) {
    Search search = search_of(task, 11);
    Labour labour{threads, never};
    for (int epoch = 0; epoch < epochs_with_colonies; ++epoch) {
        search.run_epoch(1'000'000, labour);
    }
    std::vector<std::string> formulas;
    for (const Result& result : search.finish(labour).listed) {
        formulas.push_back(print(result.fit.model.with_numbers(), names));
    }
    return formulas;
}

}  // namespace

// Both cases have median 2 and deviations {2, 1, 0, 1, 7} or {2, 1, 0, 1, 3}, so epsilon is 1.
// Case 0 first keeps A and B, and case 1 then keeps B, since 3 > 1 + 1. Case 1 first keeps B and E,
// and case 0 then keeps B. So B, which is best at nothing, always wins.
TEST_CASE("epsilon lets a candidate that is near the best on every case win") {
    check_selection({{0, 3}, {1, 1}, {2, 2}, {3, 5}, {9, 0}}, {0, 1, 0, 0, 0});
}

// Every epsilon is 0. Case 0 first keeps A alone. Case 1 first keeps B and C, and case 2 splits
// them for C. Case 2 first keeps C and D, and case 1 splits them for C.
TEST_CASE("lexicase favours specialists, in proportion to the cases that they lead") {
    check_selection({{0, 5, 5}, {5, 0, 5}, {5, 0, 0}, {5, 5, 0}, {5, 5, 5}},
                    {1.0 / 3, 0, 2.0 / 3, 0, 0});
}

TEST_CASE("lexicase draws evenly among candidates that no case splits") {
    check_selection({{0}, {1}, {2}, {3}, {9}}, {0.5, 0.5, 0, 0, 0});
}

TEST_CASE("one seed gives one front on any number of threads") {
    const Table table(120, "a*sin(s*b) + 1/(a + b)", 0.05);
    std::vector<std::size_t> groups = table.rows;
    std::ranges::transform(groups, groups.begin(), [](std::size_t row) { return row % 3; });
    Task plain{table.data(), usual_rules()};
    Task grouped{{table.view(), table.y, {}, groups, 3}, usual_rules()};
    grouped.loss = Loss::huber;
    for (const Task& task : {plain, grouped}) {
        const std::vector<std::string> alone = front_of(task, 1);
        CHECK(alone.size() > 2);
        CHECK(front_of(task, 3) == alone);
    }
}

TEST_CASE("shards that get their orders as bytes give the front of one search") {
    const Table table(120, "a*sin(s*b) + 1/(a + b)", 0.05);
    Task task{table.data(), usual_rules()};
    const std::vector<std::string> variables{"a", "b", "s", "k", "f"};
    task.form = {{parse("k*a*sin(s*b) + f", variables), 3, {{}}},
                 {{Tree::variable(0), Tree::variable(1)}}};
    Search alone = search_of(task, 11);
    Search leader = search_of(task, 11);
    std::array<std::optional<Engine>, 2> shards;
    Labour labour{1, never};
    for (int epoch = 0; epoch < epochs_with_colonies; ++epoch) {
        alone.run_epoch(1'000'000, labour);
        const std::string orders = to_wire(leader.plan_epoch(1'000'000, labour));
        const Stage& stage = leader.engine().stage();
        std::vector<Report> reports;
        for (const std::size_t k : {1, 0}) {
            if (!shards[k] || shards[k]->stage().seed != stage.seed) {
                shards[k].emplace(from_wire<Stage>(to_wire(stage)), usual_rules());
            }
            const std::string reply =
                to_wire(shards[k]->archipelago().run(from_wire<Orders>(orders), {k, 2}, 1, never));
            std::ranges::move(from_wire<std::vector<Report>>(reply), std::back_inserter(reports));
        }
        leader.conclude_epoch(reports);
        CHECK_THROWS(static_cast<void>(from_wire<Orders>(orders.substr(0, orders.size() - 1))));
    }
    CHECK(leader.engine().stage().age > 0);
    CHECK(leader.evaluations() == alone.evaluations());
    CHECK(leader.best().with_numbers() == alone.best().with_numbers());
}

TEST_CASE("the group that a law bends along is read from the data") {
    const Table table(200, "a**2/(1 + a/b)");
    const std::array<std::uint16_t, 2> variables{0, 1};
    const Problem problem = table.problem();
    const auto group =
        principal_group(problem, problem.target(Noise::relative, Noise::absolute), variables);
    CHECK(group[0].value / group[1].value == doctest::Approx(-1).epsilon(0.1));
}

TEST_CASE("the engine finds a law exactly, and stops") {
    const Table table(120, "a*exp(-s**2/2)/b");
    Search search = search_of({table.data(), usual_rules()}, 0);
    Labour labour{2, never};
    while (!search.is_solved() && search.evaluations() < 2'000'000) {
        search.run_epoch(1'000'000, labour);
    }
    CHECK(search.is_solved());
    CHECK(print(search.best().with_numbers(), names) == "a*exp(-s**2/2)/b");
}

TEST_CASE("parallel_for runs each task once, and passes an exception on") {
    std::vector<std::atomic<int>> runs(100);
    parallel_for(runs.size(), 3, [&](std::size_t task, std::size_t) { ++runs[task]; });
    CHECK(std::ranges::all_of(runs, [](int count) { return count == 1; }));

    const auto fail = [](std::size_t task, std::size_t) {
        if (task == 7) {
            throw std::runtime_error("seven");
        }
    };
    CHECK_THROWS_WITH(parallel_for(100, 3, fail), "seven");
}

TEST_CASE("generated examples are spelled in the grammar, and have finite portraits") {
    const Generator generator({}, {});
    for (std::uint64_t index = 0; index < 12; ++index) {
        const Example example = generator.example(0, index);
        CHECK(repair(example.tokens, example.table.columns()) == example.tokens);
        const auto first_column = std::span(example.portrait.traits).first(column_traits);
        CHECK(std::ranges::all_of(first_column, [](float trait) { return std::isfinite(trait); }));
    }
}

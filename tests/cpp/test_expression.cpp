#include <doctest/doctest.h>

#include <cmath>

#include "fixtures.hpp"
#include "neural/grammar.hpp"

using namespace symcore;
using namespace symcore::testing;

TEST_CASE("the normal form keeps a tree's values") {
    const Table table(16);
    Table nudged = table;
    Random random(1);
    for (double& cell : nudged.cells) {
        cell *= 1 + 1e-13 * random.normal();
    }
    int compared = 0;
    for (int trial = 0; trial < 1500; ++trial) {
        const Tree tree = random_tree(random, 4);
        const Factoring factoring =
            random.one_of({Factoring::if_shorter, Factoring::never, Factoring::always});
        const Tree written = written_form(normal_form(tree, table.domain, factoring));
        const std::vector<double> before = table.values(tree);
        const std::vector<double> nearby = nudged.values(tree);
        const std::vector<double> after = table.values(written);

        // Where a part overflows, or rounding errors grow, the tree has no value to keep.
        std::vector<bool> sound(before.size(), true);
        for (std::size_t node = 0; node < tree.size(); ++node) {
            const std::vector<double> part = table.values(tree.subtree(node));
            for (std::size_t row = 0; row < part.size(); ++row) {
                sound[row] = sound[row] && std::abs(part[row]) < 1e6 && std::abs(part[row]) > 1e-9;
            }
        }
        for (std::size_t row = 0; row < before.size(); ++row) {
            if (sound[row] && std::abs(nearby[row] / before[row] - 1) < 1e-10) {
                INFO(print(tree, names), " became ", print(written, names));
                REQUIRE(after[row] == doctest::Approx(before[row]).epsilon(1e-7));
                ++compared;
            }
        }
    }
    CHECK(compared > 10'000);
}

TEST_CASE("formulas are written as a person would write them") {
    const Table table(16);
    const auto tidied = [&](const char* text) { return text_of(table.normal(text)); };
    CHECK(tidied("a*(1 - b/a)") == "a - b");
    CHECK(tidied("cos(a - pi/2)") == "sin(a)");
    CHECK(tidied("a*b/a + b") == "2*b");
    CHECK(tidied("exp(a)*exp(-b)") == "exp(a - b)");
    CHECK(tidied("exp(2*log(a))") == "a**2");
    CHECK(tidied("sin(-s)") == "-sin(s)");
    CHECK(tidied("sqrt(s**2)") == "sqrt(s**2)");
}

TEST_CASE("printing and then parsing changes nothing") {
    Random random(2);
    const std::vector<std::string> awkward{"pi", "flow rate (m`3)", "sin"};
    for (int trial = 0; trial < 1500; ++trial) {
        const Tree tree = random_tree(random, 5);
        const auto& columns = trial % 2 == 0 ? names : awkward;
        INFO(print(tree, columns));
        REQUIRE(parse(print(tree, columns), columns) == tree);
    }
}

namespace {

/// Counts open operands, apart from the grammar's own reader.
bool is_valid(const Tokens& tokens, const Tokens& known) {
    int open = 1;
    bool in_monomial = false;
    for (const std::string& token : tokens) {
        if (std::ranges::count(known, token) == 0 || (token[0] == 'x' ? !in_monomial : open == 0)) {
            return false;
        }
        const bool is_coefficient = token == "c" || token == "-c";
        in_monomial = is_coefficient || token[0] == 'x';
        if (is_coefficient) {
            --open;
        } else if (const auto op = find_operator(token)) {
            open += arity(*op) - 1;
        }
    }
    return open == 0 && tokens.size() <= longest_spelling;
}

}  // namespace

TEST_CASE("repair makes any tokens valid, and leaves valid ones alone") {
    Random random(3);
    const Tokens known = vocabulary(3);
    Tokens pool = vocabulary(4);
    pool.insert(pool.end(), 30, "c");
    pool.insert(pool.end(), 30, "add");
    pool.insert(pool.end(), {"", "?", "x", "x-1^1", "x99999999999999999999^1", "^"});
    for (int trial = 0; trial < 1500; ++trial) {
        Tokens tokens(random.below(trial % 10 == 0 ? 300 : 20));
        for (std::string& token : tokens) {
            token = random.pick(pool);
        }
        const Tokens repaired = repair(tokens, 3);
        REQUIRE(is_valid(repaired, known));
        REQUIRE(repair(repaired, 3) == repaired);
        REQUIRE(read_tokens(tokens, 3) == read_tokens(repaired, 3));
    }
}

TEST_CASE("repair makes few edits") {
    CHECK(repair({}, 2) == Tokens{"c"});
    CHECK(repair({"add", "c", "x0^1"}, 2) == Tokens{"add", "c", "x0^1", "c"});
    CHECK(repair({"c", "x0^1", "x7^2"}, 2) == Tokens{"c", "x0^1"});
    CHECK(repair({"sin", "c", "x1^1", "c"}, 2) == Tokens{"sin", "c", "x1^1"});
}

TEST_CASE("a spelling reads back as the same shape") {
    const Table table(16);
    for (const char* text : {"a*b**2", "a/sqrt(1 - b**2/a**2)", "a*exp(-b*s) + sin(s)**2"}) {
        const Tokens tokens = spell(table.normal(text), table.domain).value();
        CHECK(repair(tokens, 3) == tokens);
        CHECK(respell(tokens, 3) == tokens);
    }
}

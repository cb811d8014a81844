// An input picks the number of variables, and then tokens: known ones, ones with a variable too
// many, and arbitrary text.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdint>

#include "neural/grammar.hpp"
#include "require.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_variables = 4;

Tokens draw_tokens(FuzzedDataProvider& input) {
    static const Tokens known = [] {
        Tokens all = vocabulary(most_variables + 1);
        std::ranges::copy(vocabulary(most_variables + 1, true), std::back_inserter(all));
        return all;
    }();
    Tokens tokens;
    while (input.remaining_bytes() > 0) {
        const std::size_t pick = input.ConsumeIntegral<std::uint8_t>();
        tokens.push_back(pick < known.size() ? known[pick] : input.ConsumeRandomLengthString(8));
    }
    return tokens;
}

/// Returns the tokens that the subtree takes to spell.
std::size_t check_subtree(const Tree& tree, std::size_t node, std::size_t variables) {
    const Op op = tree[node].op;
    require(op != Op::variable || tree[node].variable < variables, "variables are columns");
    if (op == Op::monomial) {
        std::vector<bool> seen(variables);
        for (const Parameter& exponent : tree.parameters(node).subspan(1)) {
            require(exponent.variable < variables && !seen[exponent.variable],
                    "a monomial has each column at most once");
            seen[exponent.variable] = true;
        }
        return tree.parameters(node).size();
    }
    std::size_t tokens = 1;
    std::size_t next = node + 1;
    for (int operand = 0; operand < arity(op); ++operand, next = tree.end(next)) {
        require(next < tree.end(node), "each operator has its operands");
        tokens += check_subtree(tree, next, variables);
    }
    require(next == tree.end(node), "a subtree ends with its last operand");
    return tokens;
}

void fuzz(FuzzedDataProvider input) {
    const auto variables = input.ConsumeIntegralInRange<std::size_t>(0, most_variables);
    const Tokens tokens = draw_tokens(input);
    const Tokens valid = repair(tokens, variables);
    require(!valid.empty() && valid.size() <= longest_spelling, "a repair has a valid length");
    require(repair(valid, variables) == valid, "a repair needs no repair");

    const Tree tree = read_tokens(tokens, variables);
    require(tree.end(0) == tree.size(), "the tokens spell one tree");
    // A power such as "^2" is one token, but two nodes.
    const auto powers = std::ranges::count_if(valid, [](auto& token) { return token[0] == '^'; });
    require(check_subtree(tree, 0, variables) == valid.size() + static_cast<std::size_t>(powers),
            "each token of a repair is in its tree");
    if (const std::optional<Tokens> spelling = respell(tokens, variables)) {
        require(repair(*spelling, variables) == *spelling, "a spelling needs no repair");
    }
}

}  // namespace
}  // namespace symcore

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    symcore::fuzz({data, size});
    return 0;
}

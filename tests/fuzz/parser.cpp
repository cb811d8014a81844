// An input is a formula, and then any definitions of own operators, each after a semicolon. It is
// read both as a formula and as a template.
#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "formula/text.hpp"
#include "kernels/evaluate.hpp"
#include "require.hpp"

namespace symcore {
namespace {

using Names = std::vector<std::string>;

/// Runs `work`, and says whether it took the input. Any other exception is a finding.
bool accepts(auto work) {
    try {
        work();
        return true;
    } catch (const std::invalid_argument&) {
        return false;
    }
}

Names split(std::string_view text) {
    Names parts(1);
    for (const char c : text) {
        c == ';' ? void(parts.emplace_back()) : parts.back().push_back(c);
    }
    return parts;
}

void run(const Tree& tree, std::size_t columns) {
    constexpr std::array values{0.0, -0.0, 1.0, -2.5, 0.3, 1e300, -1e-310};
    std::vector<double> cells(values.size() * columns);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        cells[cell] = values[(cell + cell / values.size()) % values.size()];
    }
    const TableView<double> table{cells.data(), values.size(), columns, 1, values.size()};
    require(values_of(tree, table).size() == table.rows, "each row has a value");
}

void check(const Tree& tree, const Names& names, OwnOperators own) {
    Tree again;
    require(accepts([&] { again = parse(print(tree, names, {}, own), names, own); }),
            "printed text parses");
    require(again == tree, "printing and parsing gives the same tree");
    require(accepts([&] { again = parse(print(tree, names, std::array{1}, own), names, own); }),
            "rounded text parses");
    require(std::ranges::equal(again.nodes(), tree.nodes()), "rounding changes only numbers");

    std::vector<std::size_t> sources;
    if (accepts([&] { again = expand(tree, own, &sources); })) {
        require(own.empty() || sources.size() == again.free_count(), "each number has a source");
        run(again, names.size());
    }
}

void fuzz(std::string_view input) {
    const Names parts = split(input);
    const Names names{"x", "x1", "x10", "sin", "pi", "θ", "flow rate", "a`b", ""};
    std::vector<OwnOperator> own;
    if (!accepts([&] { own = define_operators(std::span(parts).subspan(1)); })) {
        return;
    }
    if (Tree tree; accepts([&] { tree = parse(parts.front(), names, own); })) {
        check(tree, names, own);
    }
    if (ParsedTemplate form; accepts([&] { form = parse_template(parts.front(), names, own); })) {
        check(form.tree, form.names, own);
        for (const ParsedTemplate::Hole& hole : form.holes) {
            for (const Tree& argument : hole.arguments) {
                check(argument, form.names, own);
                for (const Node& node : argument.nodes()) {
                    require(node.op != Op::variable ||
                                std::ranges::count(form.holes, node.variable,
                                                   &ParsedTemplate::Hole::variable) == 0,
                            "no hole is inside another");
                }
            }
        }
    }
}

}  // namespace
}  // namespace symcore

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    symcore::fuzz({reinterpret_cast<const char*>(data), size});
    return 0;
}

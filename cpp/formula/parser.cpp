#include <algorithm>
#include <array>
#include <cmath>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "formula/editing.hpp"
#include "formula/text.hpp"

namespace symcore {
namespace {

constexpr double largest_exact_whole = 0x1p53;
constexpr std::size_t most_variables = most_columns + most_parsed_nodes;  // and named constants

/// Recursive descent, with Python's precedence. `^` is taken for `**`.
class Parser {
public:
    Parser(std::string_view text, std::span<const std::string> names, OwnOperators own)
        : text_(text), names_(names), own_(own) {
        if (names.size() > most_variables) {
            throw std::invalid_argument("more variables than the limit of " +
                                        std::to_string(most_variables));
        }
    }

    Tree run() {
        Tree tree = sum();
        if (skip_spaces(); at_ < text_.size()) {
            fail("expected an operator");
        }
        require_shallow(nesting(tree));
        return tree;
    }

    Definition run_definition() {
        Definition definition{.name = bare_name(), .body = {}};
        expect("(");
        std::vector<std::string> operands{bare_name()};
        if (take(",")) {
            operands.push_back(bare_name());
        }
        if (operands.size() == 2 && operands[0] == operands[1]) {
            fail("both operands are named '" + operands[0] + "'");
        }
        expect(")");
        expect("=");
        names_ = operands;
        definition.operands = operands.size();
        definition.body = run();
        return definition;
    }

    ParsedTemplate run_template() {
        ParsedTemplate result{{}, {names_.begin(), names_.end()}, {}};
        template_ = &result;
        names_ = result.names;
        result.tree = run();
        return result;
    }

private:
    Tree sum() {
        Tree tree = product();
        for (;;) {
            if (take("+")) {
                tree = checked(tree + product());
            } else if (take("-")) {
                tree = checked(tree - product());
            } else {
                return tree;
            }
        }
    }

    Tree product() {
        Tree tree = signed_power();
        for (;;) {
            if (take("*")) {
                tree = checked(tree * signed_power());
            } else if (take("/")) {
                tree = checked(tree / signed_power());
            } else {
                return tree;
            }
        }
    }

    Tree signed_power() {
        require_shallow(++depth_);
        Tree tree;
        if (take("-")) {
            tree = Tree::apply(Op::neg, signed_power());
        } else if (take("+")) {
            tree = signed_power();
        } else {
            tree = atom();
            if (take("**") || take("^")) {
                tree = Tree::apply(Op::pow, tree, signed_power());
            }
        }
        --depth_;
        return checked(std::move(tree));
    }

    Tree atom() {
        if (take("(")) {
            Tree tree = sum();
            expect(")");
            return tree;
        }
        const std::size_t start = at_;
        if (take("`")) {
            return variable(quoted_name(), start);
        }
        if (is_digit(peek()) || peek() == '.') {
            return number();
        }
        const std::string name = bare_name("expected a number, a name or '('");
        if (take("(")) {
            return call(name, start);
        }
        return name == "pi" ? Tree::pi() : variable(name, start);
    }

    std::string bare_name(const char* complaint = "expected a name") {
        skip_spaces();
        const std::size_t start = at_;
        skip_while(is_name_character);
        if (at_ == start || is_digit(text_[start])) {
            fail(complaint);
        }
        return std::string(text_.substr(start, at_ - start));
    }

    Tree call(const std::string& name, std::size_t start) {
        const auto own = std::ranges::find(own_, name, &OwnOperator::name);
        const std::optional<Op> op = own == own_.end() ? find_operator(name) : own->op;
        if (op) {
            const auto [first, second] = operands(static_cast<std::size_t>(arity(*op)));
            return Tree::apply(*op, first, second);
        }
        for (const std::string_view synonym : synonyms) {
            if (synonym.starts_with(name + "(")) {
                const Definition meaning = parse_definition(synonym);
                return substitute(meaning.body, operands(meaning.operands));
            }
        }
        if (template_ == nullptr) {
            at_ = start;
            fail("unknown function '" + name + "'");
        }
        return hole(name, start);
    }

    std::array<Tree, 2> operands(std::size_t count) {
        std::array<Tree, 2> both{sum(), {}};
        if (count == 2) {
            expect(",");
            both[1] = sum();
        }
        expect(")");
        return both;
    }

    Tree hole(const std::string& name, std::size_t start) {
        std::vector<ParsedTemplate::Hole>& holes = template_->holes;
        const std::size_t before = hole_uses_++;
        std::vector<Tree> arguments;
        do {
            arguments.push_back(sum());
            argument_nodes_ += arguments.back().size();
            require_shallow(nesting(arguments.back()));
        } while (take(","));
        expect(")");
        const auto variable =
            static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
        const auto known = std::ranges::find(holes, variable, &ParsedTemplate::Hole::variable);
        const char* fault = hole_uses_ > before + 1 ? "has another unknown function inside it"
                            : known != holes.end() && known->arguments != arguments
                                ? "has other arguments than before"
                            : known == holes.end() && variable < names_.size()
                                ? "is a column or a constant, not a function"
                                : nullptr;
        if (fault != nullptr) {
            at_ = start;
            fail("'" + name + "' " + fault);
        }
        if (known != holes.end()) {
            return Tree::variable(variable);
        }
        holes.push_back({variable, std::move(arguments)});
        return new_variable(name);
    }

    Tree new_variable(const std::string& name) {
        template_->names.push_back(name);
        names_ = template_->names;
        return Tree::variable(names_.size() - 1);
    }

    Tree variable(const std::string& name, std::size_t start) {
        const auto found = std::ranges::find(names_, name);
        if (found == names_.end() && template_ != nullptr) {
            return new_variable(name);
        }
        if (found == names_.end()) {
            at_ = start;
            fail("unknown variable '" + name + "'");
        }
        const auto column = static_cast<std::size_t>(found - names_.begin());
        if (template_ != nullptr &&
            std::ranges::count(template_->holes, column, &ParsedTemplate::Hole::variable) > 0) {
            at_ = start;
            fail("'" + name + "' is a function, and needs its arguments");
        }
        return Tree::variable(column);
    }

    std::string quoted_name() {
        std::string name;
        for (; at_ < text_.size(); ++at_) {
            if (text_[at_] == '`') {
                ++at_;
                if (peek() != '`') {
                    return name;
                }
            }
            name += text_[at_];
        }
        fail("expected a closing backquote");
    }

    Tree number() {
        const std::size_t start = at_;
        skip_while([](char c) { return is_digit(c) || c == '.'; });
        if (peek() == 'e' || peek() == 'E') {
            ++at_;
            at_ += peek() == '+' || peek() == '-' ? 1 : 0;
            skip_while(is_digit);
        }
        const std::string digits(text_.substr(start, at_ - start));
        std::istringstream stream(digits);
        stream.imbue(std::locale::classic());
        double value = 0;
        // Some libraries call a subnormal number a failure.
        const bool is_read = (stream >> value) || std::fpclassify(value) == FP_SUBNORMAL;
        if (!is_read || !stream.eof() || !std::isfinite(value)) {
            at_ = start;
            fail("'" + digits + "' is not a finite number");
        }
        const bool exact = std::ranges::all_of(digits, is_digit) && value < largest_exact_whole;
        return Tree::constant({value, !exact});
    }

    void require_shallow(int levels) const {
        if (levels > deepest_nesting) {
            fail("nested deeper than the limit of " + std::to_string(deepest_nesting));
        }
    }

    [[nodiscard]] Tree checked(Tree tree) const {
        if (tree.size() + argument_nodes_ > most_parsed_nodes) {
            fail("longer than the limit of " + std::to_string(most_parsed_nodes) + " nodes");
        }
        return tree;
    }

    [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

    void skip_while(auto belongs) {
        while (at_ < text_.size() && belongs(text_[at_])) {
            ++at_;
        }
    }

    void skip_spaces() {
        skip_while([](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; });
    }

    bool take(std::string_view symbol) {
        skip_spaces();
        const bool found = text_.substr(at_).starts_with(symbol);
        at_ += found ? symbol.size() : 0;
        return found;
    }

    void expect(const std::string& symbol) {
        if (!take(symbol)) {
            fail("expected '" + symbol + "'");
        }
    }

    [[noreturn]] void fail(const std::string& cause) const {
        const auto starts_character = [](char c) {
            return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U;
        };
        const auto before = std::ranges::count_if(text_.substr(0, at_), starts_character);
        throw std::invalid_argument("cannot read the formula at character " +
                                    std::to_string(before + 1) + ": " + cause);
    }

    std::string_view text_;
    std::span<const std::string> names_;
    OwnOperators own_;
    ParsedTemplate* template_ = nullptr;
    std::size_t hole_uses_ = 0;
    std::size_t argument_nodes_ = 0;  // of holes, which count towards the length
    std::size_t at_ = 0;
    int depth_ = 0;
};

}  // namespace

Tree parse(std::string_view text, std::span<const std::string> names, OwnOperators own) {
    return Parser(text, names, own).run();
}

Definition parse_definition(std::string_view text) { return Parser(text, {}, {}).run_definition(); }

ParsedTemplate parse_template(std::string_view text, std::span<const std::string> names,
                              OwnOperators own) {
    return Parser(text, names, own).run_template();
}

}  // namespace symcore

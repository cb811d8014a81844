#include "neural/grammar.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "formula/exact_number.hpp"
#include "formula/normal_form.hpp"
#include "formula/terms.hpp"

namespace symcore {
namespace {

constexpr std::string_view coefficient_token = "c";
constexpr std::string_view negative_token = "-c";

struct PowerToken {
    std::string_view name;
    Parameter power;
};

// A free power starts off a whole number, where a factor would lose it to the normal form.
constexpr std::array<PowerToken, 23> power_tokens{{
    {"^1", {1}},         {"^-1", {-1}},         {"^2", {2}},         {"^-2", {-2}},
    {"^3", {3}},         {"^-3", {-3}},         {"^4", {4}},         {"^-4", {-4}},
    {"^5", {5}},         {"^-5", {-5}},         {"^6", {6}},         {"^-6", {-6}},
    {"^1/2", {0.5}},     {"^-1/2", {-0.5}},     {"^3/2", {1.5}},     {"^-3/2", {-1.5}},
    {"^5/2", {2.5}},     {"^-5/2", {-2.5}},     {"^1/3", {1.0 / 3}}, {"^-1/3", {-1.0 / 3}},
    {"^2/3", {2.0 / 3}}, {"^-2/3", {-2.0 / 3}}, {"^?", {0.7, true}},
}};

enum class Kind : std::uint8_t { unknown, operation, power, coefficient, variable, plain_leaf };

struct Token {
    Kind kind = Kind::unknown;
    Op op = Op::monomial;
    Parameter number;  // a power, the sign of a coefficient, or a plain leaf's value or column

    [[nodiscard]] std::size_t operands() const {
        return kind == Kind::power ? 1 : static_cast<std::size_t>(arity(op));
    }
};

Token classify(std::string_view text, std::size_t variables) {
    if (text == coefficient_token || text == negative_token) {
        return {Kind::coefficient, Op::monomial, {text == negative_token ? -1.0 : 1.0, true}};
    }
    if (const std::optional<Op> op = find_operator(text)) {
        return {Kind::operation, *op, {}};
    }
    if (std::ranges::count(number_tokens, text) > 0) {
        return {Kind::plain_leaf,
                text == "pi" ? Op::pi : Op::constant,
                {static_cast<double>(text[0] - '0')}};
    }
    const std::string_view base = text.substr(0, text.find('^'));
    const auto power = std::ranges::find(power_tokens, text.substr(base.size()), &PowerToken::name);
    if (base.empty()) {
        return power == power_tokens.end() ? Token{} : Token{Kind::power, Op::pow, power->power};
    }
    std::uint16_t column = 0;
    std::from_chars(base.data() + 1, base.data() + base.size(), column);
    if (column >= variables || base != "x" + std::to_string(column)) {
        return {};
    }
    if (base == text) {
        return {Kind::plain_leaf, Op::variable, {0, false, column}};
    }
    if (power == power_tokens.end()) {
        return {};
    }
    return {Kind::variable, Op::monomial, {power->power.value, power->power.free, column}};
}

const PowerToken& power_token(Parameter power) {
    return *std::find_if(power_tokens.begin(), power_tokens.end() - 1,
                         [power](const PowerToken& token) {
                             return !power.free && token.power.value == power.value;
                         });
}

void spell_sum(const Sum& sum, Tokens& tokens);

/// A bare positive coefficient goes without saying, except at the root.
void spell_term(const Term& term, bool is_root, Tokens& tokens) {
    const bool is_negative = term.coefficient.value < 0;
    const bool has_monomial =
        is_root || is_negative || term.factors.empty() || !term.exponents.empty();
    for (const Factor& factor : term.factors) {
        if (has_monomial || &factor != &term.factors.back()) {
            tokens.emplace_back(about(Op::mul).name);
        }
        if (factor.power != Parameter{1}) {
            tokens.emplace_back(power_token(factor.power).name);
        }
        if (factor.op != bracket) {
            tokens.emplace_back(about(factor.op).name);
        }
        spell_sum(factor.argument, tokens);
        spell_sum(factor.second_argument, tokens);
    }
    if (has_monomial) {
        tokens.emplace_back(is_negative ? negative_token : coefficient_token);
    }
    for (const Parameter& exponent : term.exponents) {
        tokens.push_back("x" + std::to_string(exponent.variable) +
                         std::string(power_token(exponent).name));
    }
}

void spell_sum(const Sum& sum, Tokens& tokens) {
    for (const Term& term : sum) {
        if (&term != &sum.back()) {
            tokens.emplace_back(about(Op::add).name);
        }
        spell_term(term, false, tokens);
    }
}

Tree read_formula(const std::vector<Token>& tokens, std::size_t& next) {
    const Token token = tokens[next++];
    if (token.kind == Kind::coefficient) {
        std::vector<Parameter> exponents;
        for (; next < tokens.size() && tokens[next].kind == Kind::variable; ++next) {
            exponents.push_back(tokens[next].number);
        }
        return Tree::monomial(token.number, exponents);
    }
    if (token.kind == Kind::plain_leaf) {
        return token.op == Op::pi         ? Tree::pi()
               : token.op == Op::variable ? Tree::variable(token.number.variable)
                                          : Tree::constant(token.number);
    }
    const Tree first = read_formula(tokens, next);
    if (token.kind == Kind::power) {
        return Tree::apply(Op::pow, first, Tree::constant(token.number));
    }
    return Tree::apply(token.op, first,
                       token.operands() == 2 ? read_formula(tokens, next) : Tree{});
}

}  // namespace

Tokens vocabulary(std::size_t variables, bool plain) {
    Tokens tokens = plain ? Tokens(number_tokens.begin(), number_tokens.end())
                          : Tokens{std::string(coefficient_token), std::string(negative_token)};
    for (const Operator& each : operators) {
        if (!is_rare(each.op)) {
            tokens.emplace_back(each.name);
        }
    }
    const auto add_powers = [&](const std::string& base) {
        for (const PowerToken& power : power_tokens) {
            tokens.push_back(base + std::string(power.name));
        }
    };
    if (!plain) {
        add_powers("");
    }
    for (std::size_t column = 0; column < variables; ++column) {
        const std::string name = "x" + std::to_string(column);
        plain ? tokens.push_back(name) : add_powers(name);
    }
    return tokens;
}

std::optional<Tokens> spell_plainly(const Tree& plain) {
    Tokens tokens;
    for (std::size_t node = 0; node < plain.size(); ++node) {
        const Op op = plain[node].op;
        if (op == Op::constant) {
            const double value = plain.parameters(node).front().value;
            if (value < 1 || value > 9 || !is_whole(value)) {
                return std::nullopt;
            }
            tokens.push_back(std::to_string(static_cast<int>(value)));
        } else if (op == Op::variable) {
            tokens.push_back("x" + std::to_string(plain[node].variable));
        } else {
            tokens.emplace_back(op == Op::pi ? "pi" : about(op).name);
        }
    }
    return tokens.size() <= longest_spelling ? std::optional(tokens) : std::nullopt;
}

Parameter spelled_power(Parameter power) { return power_token(power).power; }

std::optional<Tokens> spell(const Tree& tree, const Domain& domain) {
    Sum sum = unflatten(normal_form(tree, domain, Factoring::for_spelling));
    Tokens tokens;
    if (sum.size() == 1) {
        sum.front().coefficient = {1};
        spell_term(sum.front(), true, tokens);
    } else {
        spell_sum(sum, tokens);
    }
    return tokens.size() <= longest_spelling ? std::optional(tokens) : std::nullopt;
}

Tokens repair(const Tokens& tokens, std::size_t variables) {
    Tokens valid;
    std::size_t missing = 1;  // operands that are still owed
    bool in_monomial = false;
    std::vector<std::uint16_t> used;
    const auto append = [&](std::string_view text, const Token& token) {
        // Each operand owed takes at least one token, and the whole must fit.
        if (missing > 0 && valid.size() + missing + token.operands() <= longest_spelling) {
            valid.emplace_back(text);
            missing += token.operands() - 1;
            in_monomial = token.kind == Kind::coefficient;
            used.clear();
            return true;
        }
        return false;
    };
    for (const std::string& text : tokens) {
        const Token token = classify(text, variables);
        if (token.kind == Kind::variable) {
            if (!in_monomial) {
                append(coefficient_token, classify(coefficient_token, variables));
            }
            if (in_monomial && valid.size() + missing < longest_spelling &&
                std::ranges::count(used, token.number.variable) == 0) {
                valid.push_back(text);
                used.push_back(token.number.variable);
            }
        } else if (token.kind != Kind::unknown && !append(text, token) && missing == 0) {
            break;
        }
    }
    valid.insert(valid.end(), missing, std::string(coefficient_token));
    return valid;
}

Tree read_tokens(const Tokens& tokens, std::size_t variables) {
    std::vector<Token> valid;
    for (const std::string& text : repair(tokens, variables)) {
        valid.push_back(classify(text, variables));
    }
    std::size_t next = 0;
    return read_formula(valid, next);
}

Tree with_distinct_coefficients(Tree shape) {
    constexpr double step = 1e-3;
    for (std::size_t node = 0; node < shape.size(); ++node) {
        if (shape[node].op == Op::monomial) {
            shape.parameters(node).front().value *= 1 - step * std::sqrt(static_cast<double>(node));
        }
    }
    return shape;
}

std::optional<Tokens> respell(const Tokens& tokens, std::size_t variables) {
    const Tree tree = read_tokens(tokens, variables);
    if (tree.count(Op::monomial) == 0) {
        return spell_plainly(tree);
    }
    return spell(with_distinct_coefficients(tree), Domain(variables, {.positive = true}));
}

}  // namespace symcore

#include "expression/grammar.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

namespace symcore {
namespace {

constexpr std::string_view coefficient_token = "c";

struct PowerToken {
    std::string_view name;
    Parameter power;
};

// A free power starts off a whole number, where a factor would lose it to the normal form.
constexpr std::array<PowerToken, 18> power_tokens{{
    {"^1", {1}},
    {"^-1", {-1}},
    {"^2", {2}},
    {"^-2", {-2}},
    {"^3", {3}},
    {"^-3", {-3}},
    {"^4", {4}},
    {"^-4", {-4}},
    {"^5", {5}},
    {"^-5", {-5}},
    {"^1/2", {0.5}},
    {"^-1/2", {-0.5}},
    {"^3/2", {1.5}},
    {"^-3/2", {-1.5}},
    {"^1/3", {1.0 / 3}},
    {"^-1/3", {-1.0 / 3}},
    {"^2/3", {2.0 / 3}},
    {"^?", {0.7, true}},
}};

enum class Kind : std::uint8_t { unknown, operation, power, coefficient, variable };

struct Token {
    Kind kind = Kind::unknown;
    Op op = Op::monomial;
    Parameter power;

    [[nodiscard]] std::size_t operands() const {
        return kind == Kind::power ? 1 : static_cast<std::size_t>(arity(op));
    }
};

Token classify(std::string_view text, std::size_t variables) {
    if (text == coefficient_token) {
        return {Kind::coefficient, Op::monomial, {}};
    }
    if (const std::optional<Op> op = find_operator(text)) {
        return {Kind::operation, *op, {}};
    }
    const std::string_view base = text.substr(0, text.find('^'));
    const auto power = std::ranges::find(power_tokens, text.substr(base.size()), &PowerToken::name);
    if (power == power_tokens.end()) {
        return {};
    }
    if (base.empty()) {
        return {Kind::power, Op::pow, power->power};
    }
    std::uint16_t column = 0;
    std::from_chars(base.data() + 1, base.data() + base.size(), column);
    if (column >= variables || base != "x" + std::to_string(column)) {
        return {};
    }
    return {Kind::variable, Op::monomial, {power->power.value, power->power.free, column}};
}

std::optional<std::string> power_token(Parameter power) {
    const auto found = std::ranges::find_if(power_tokens, [power](const PowerToken& token) {
        return token.power.free == power.free && (power.free || token.power.value == power.value);
    });
    return found == power_tokens.end() ? std::nullopt : std::optional(std::string(found->name));
}

Tree read_formula(const std::vector<Token>& tokens, std::size_t& next) {
    const Token token = tokens[next++];
    if (token.kind == Kind::coefficient) {
        std::vector<Parameter> exponents;
        for (; next < tokens.size() && tokens[next].kind == Kind::variable; ++next) {
            exponents.push_back(tokens[next].power);
        }
        return Tree::monomial({1, true}, exponents);
    }
    const Tree first = read_formula(tokens, next);
    if (token.kind == Kind::power) {
        return Tree::apply(Op::pow, first, Tree::constant(token.power));
    }
    return Tree::apply(token.op, first,
                       token.operands() == 2 ? read_formula(tokens, next) : Tree{});
}

}  // namespace

Tokens vocabulary(std::size_t variables) {
    Tokens tokens{std::string(coefficient_token)};
    for (const Operator& each : operators) {
        tokens.emplace_back(each.name);
    }
    for (const PowerToken& power : power_tokens) {
        tokens.emplace_back(power.name);
        for (std::size_t column = 0; column < variables; ++column) {
            tokens.push_back("x" + std::to_string(column) + std::string(power.name));
        }
    }
    return tokens;
}

std::optional<Tokens> spell(const Tree& normal) {
    Tokens tokens;
    bool spelled = true;
    const auto add_power = [&](const std::string& base, Parameter power) {
        const std::optional<std::string> name = power_token(power);
        spelled = spelled && name.has_value();
        tokens.push_back(base + name.value_or(""));
    };
    for (std::size_t node = 0; node < normal.size(); ++node) {
        if (normal[node].op == Op::mul && normal[node + 1].op == Op::monomial &&
            normal.parameters(node + 1).size() == 1) {
            ++node;  // a bare coefficient goes without saying
        } else if (is_constant_power(normal, node)) {
            add_power("", normal.parameters(normal.second(node)).front());
        } else if (normal[node].op == Op::monomial) {
            tokens.emplace_back(coefficient_token);
            for (const Parameter& exponent : normal.parameters(node).subspan(1)) {
                add_power("x" + std::to_string(exponent.variable), exponent);
            }
        } else if (!is_leaf(normal[node].op)) {
            tokens.emplace_back(about(normal[node].op).name);
        }
    }
    return spelled && tokens.size() <= longest_spelling ? std::optional(tokens) : std::nullopt;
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
            if (valid.size() + missing < longest_spelling &&
                std::ranges::count(used, token.power.variable) == 0) {
                valid.push_back(text);
                used.push_back(token.power.variable);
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

}  // namespace symcore

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <stdexcept>

#include "formula/text.hpp"

namespace symcore {
namespace {

constexpr double largest_rounded = 1e308;  // above it, rounding up may leave the doubles

enum class Binding : std::uint8_t { sum, product, sign, power, atom };

struct Infix {
    std::string_view symbol;
    Binding own, left, right;  // how tightly it binds, and how tightly its operands must
};

constexpr Infix infix(Op op) {
    using enum Binding;
    switch (op) {
        case Op::add:
            return {" + ", sum, sum, product};
        case Op::sub:
            return {" - ", sum, sum, product};
        case Op::mul:
            return {"*", product, product, power};
        case Op::div:
            return {"/", product, product, power};
        case Op::pow:
            return {"**", power, atom, power};
        case Op::neg:
            return {"-", sign, power, power};
        default:
            return {"", atom, sum, sum};
    }
}

int nesting_below(const Tree& tree, std::size_t node, Binding needed) {
    const Op op = tree[node].op;
    if (is_leaf(op)) {
        return 1;
    }
    const Infix form = infix(op);
    const int first = nesting_below(tree, node + 1, form.left);
    const int second = arity(op) == 2 ? nesting_below(tree, tree.second(node), form.right) : 0;
    const int brackets = form.own < needed ? 1 : 0;
    return std::max(first, second) + brackets + (form.own > Binding::product ? 1 : 0);
}

class Printer {
public:
    Printer(const Tree& tree, std::span<const std::string> names, std::span<const int> digits,
            OwnOperators own)
        : tree_(tree), names_(names), digits_(digits), own_(own) {}

    std::string run() && {
        write(0, Binding::sum);
        return std::move(text_);
    }

private:
    void write(std::size_t node, Binding needed) {
        const Op op = tree_[node].op;
        const Infix form = infix(op);
        text_ += form.own < needed ? "(" : "";
        if (is_leaf(op)) {
            write_leaf(node);
        } else if (form.symbol.empty()) {
            write_call(node);
        } else if (op == Op::neg) {
            text_ += form.symbol;
            write(node + 1, form.left);
        } else {
            write(node + 1, form.left);
            text_ += form.symbol;
            write(tree_.second(node), form.right);
        }
        text_ += form.own < needed ? ")" : "";
    }

    void write_call(std::size_t node) {
        const Op op = tree_[node].op;
        text_ += is_own(op) ? find_own(own_, op).name : about(op).name;
        text_ += '(';
        write(node + 1, Binding::sum);
        if (arity(tree_[node].op) == 2) {
            text_ += ", ";
            write(tree_.second(node), Binding::sum);
        }
        text_ += ')';
    }

    void write_leaf(std::size_t node) {
        switch (tree_[node].op) {
            case Op::constant:
                return write_number(tree_.parameters(node).front());
            case Op::variable:
                return write_name(names_[tree_[node].variable]);
            case Op::pi:
                text_ += "pi";
                return;
            default:
                throw std::logic_error("only a tree in written form can be printed");
        }
    }

    void write_number(Parameter number) {
        std::array<char, 40> buffer{};
        char* const first = buffer.data();
        char* const last = first + buffer.size();
        std::to_chars_result written{};
        if (!number.free) {
            written = std::to_chars(first, last, number.value, std::chars_format::fixed);
        } else if (const int wanted = next_digits(); wanted > 0 && number.value < largest_rounded) {
            written = std::to_chars(first, last, number.value, std::chars_format::general, wanted);
        } else {
            written = std::to_chars(first, last, number.value);
        }
        const std::string_view digits(first, written.ptr);
        text_ += digits;
        text_ += number.free && std::ranges::all_of(digits, is_digit) ? ".0" : "";
    }

    int next_digits() {
        const int wanted = digits_.empty() ? 0 : std::min(digits_.front(), 17);
        digits_ = digits_.subspan(digits_.size() > 1 ? 1 : 0);
        return wanted;
    }

    void write_name(const std::string& name) {
        if (!name.empty() && name != "pi" && !is_digit(name.front()) &&
            std::ranges::all_of(name, is_name_character)) {
            text_ += name;
            return;
        }
        text_ += '`';
        for (const char c : name) {
            text_.append(c == '`' ? 2 : 1, c);
        }
        text_ += '`';
    }

    const Tree& tree_;
    std::span<const std::string> names_;
    std::span<const int> digits_;
    OwnOperators own_;
    std::string text_;
};

}  // namespace

int nesting(const Tree& tree) { return nesting_below(tree, 0, Binding::sum); }

std::string print(const Tree& tree, std::span<const std::string> names, std::span<const int> digits,
                  OwnOperators own) {
    return Printer(tree, names, digits, own).run();
}

}  // namespace symcore

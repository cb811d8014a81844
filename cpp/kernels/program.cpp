#include "kernels/program.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <stdexcept>

#include "formula/exact_number.hpp"

namespace symcore {
namespace {

constexpr double longest_product = 4;  // above this exponent, exp(a*log(x)) is quicker

std::uint16_t narrow(std::size_t value) { return static_cast<std::uint16_t>(value); }

/// What a subtree compiles to: rows, or one number.
struct Value {
    std::optional<Operand> rows;
    double scalar = 0;
    std::int16_t unknown = not_unknown;
    bool varies = false;

    [[nodiscard]] bool is_known_number() const { return !rows && !varies; }
};

Value number(double scalar) { return {.rows = std::nullopt, .scalar = scalar}; }

class Compiler {
public:
    /// With a domain, compiles for fitting.
    Compiler(const Tree& tree, bool has_unknowns, const Domain* domain, Program& program)
        : tree_(tree), has_unknowns_(has_unknowns), domain_(domain), program_(program) {}

    void run() {
        program_.instructions.clear();
        program_.monomials.clear();
        program_.parts.clear();
        program_.columns = program_.unknowns = 0;
        program_.has_ties = false;
        const Value root = visit(0, 0);
        if (!root.rows) {
            filled(root, 0);
        } else if (root.rows->is_input) {
            binary(Op::mul, root, number(1), 0);
        }
    }

private:
    /// `spare` is the first column that no value still needed is kept in.
    Value visit(std::size_t node, std::size_t spare) {
        const Op op = tree_[node].op;
        if (is_leaf(op)) {
            return leaf(node, spare);
        }
        const Value left = visit(node + 1, spare);
        if (arity(op) == 1) {
            return unary(op, left, spare);
        }
        const bool holds_column = left.rows && !left.rows->is_input;
        const Value right = visit(tree_.second(node), spare + (holds_column ? 1 : 0));
        if (op == Op::mul && left.is_known_number() && left.scalar == 1) {
            return right;
        }
        return binary(op, left, right, spare);
    }

    Value leaf(std::size_t node, std::size_t spare) {
        const Node& leaf = tree_[node];
        if (leaf.op == Op::pi) {
            return number(std::numbers::pi);
        }
        if (leaf.op == Op::constant) {
            const Parameter constant = tree_.parameters(node).front();
            const std::int16_t unknown = next_unknown(constant);
            const bool varies = unknown != not_unknown;
            return {std::nullopt, varies ? 1 : constant.value, unknown, varies};
        }
        if (domain_ == nullptr && leaf.op == Op::variable) {
            if (std::ranges::count(program_.inputs, leaf.variable) == 0) {
                program_.inputs.push_back(leaf.variable);
            }
            return {Operand{leaf.variable, true}};
        }
        if (domain_ == nullptr) {
            throw std::logic_error("only a tree in written form can be evaluated");
        }
        if (leaf.op == Op::variable) {
            return monomial({1}, std::array{Parameter{1, false, leaf.variable}}, spare);
        }
        return monomial(tree_.parameters(node).front(), tree_.parameters(node).subspan(1), spare);
    }

    Value monomial(Parameter coefficient, std::span<const Parameter> exponents, std::size_t spare) {
        const std::int16_t unknown = next_unknown(coefficient);
        if (exponents.empty()) {
            return {std::nullopt, coefficient.value, unknown, coefficient.free};
        }
        auto& parts = program_.parts;
        const auto is_product = [&](Parameter exponent) {
            return !exponent.free && is_whole(exponent.value) &&
                   (std::abs(exponent.value) <= longest_product ||
                    (*domain_)[exponent.variable].has_zero);
        };
        const std::uint16_t first_factor = narrow(parts.size());
        for (const Parameter& exponent : exponents) {
            if (is_product(exponent)) {
                const Layer layer = exponent.value > 0 ? Layer::scaled : Layer::reciprocal;
                parts.insert(parts.end(), static_cast<std::size_t>(std::abs(exponent.value)),
                             {narrow(input_column(exponent.variable, layer)), not_unknown, 1});
            } else if (!(*domain_)[exponent.variable].positive &&
                       is_odd(std::round(exponent.value))) {
                parts.push_back(
                    {narrow(input_column(exponent.variable, Layer::sign)), not_unknown, 1});
            }
        }
        const std::uint16_t first_logarithm = narrow(parts.size());
        bool varies = coefficient.free;
        for (const Parameter& exponent : exponents) {
            if (!is_product(exponent)) {
                parts.push_back({narrow(input_column(exponent.variable, Layer::logarithm)),
                                 next_unknown(exponent), exponent.value});
                varies = varies || exponent.free;
            }
        }
        program_.monomials.push_back({first_factor, first_logarithm, narrow(parts.size())});
        Instruction instruction{.op = Op::monomial, .varies = varies, .unknown = unknown};
        instruction.monomial = narrow(program_.monomials.size() - 1);
        instruction.scalar = coefficient.value * std::exp(log_size(exponents, *domain_));
        return emit(instruction, spare);
    }

    Value unary(Op op, Value argument, std::size_t spare) {
        if (argument.is_known_number()) {
            return number(compute(op, argument.scalar));
        }
        return emit({.op = op, .varies = argument.varies, .left = filled(argument, spare)}, spare);
    }

    Value binary(Op op, Value left, Value right, std::size_t spare) {
        if (left.is_known_number() && right.is_known_number()) {
            return number(compute(op, left.scalar, right.scalar));
        }
        Instruction instruction{.op = op, .varies = left.varies || right.varies};
        if (!right.rows) {
            instruction.layout = Layout::scalar_right;
            instruction.left = filled(left, spare);
        } else {
            instruction.layout = left.rows ? Layout::rows : Layout::scalar_left;
            instruction.left = left.rows.value_or(Operand{});
            instruction.right = *right.rows;
        }
        const Value& scalar = right.rows ? left : right;
        instruction.scalar = scalar.scalar;
        instruction.unknown = scalar.unknown;
        return emit(instruction, spare);
    }

    /// The value as rows, spreading it over them if it is one number.
    Operand filled(const Value& value, std::size_t spare) {
        if (value.rows) {
            return *value.rows;
        }
        emit({.varies = value.varies, .unknown = value.unknown, .scalar = value.scalar}, spare);
        return {program_.instructions.back().out};
    }

    Value emit(Instruction instruction, std::size_t spare) {
        instruction.out = narrow(has_unknowns_ ? program_.instructions.size() : spare);
        program_.columns = std::max<std::size_t>(program_.columns, instruction.out + 1U);
        program_.instructions.push_back(instruction);
        return {.rows = Operand{instruction.out}, .varies = instruction.varies};
    }

    std::int16_t next_unknown(Parameter parameter) {
        return parameter.free && has_unknowns_ ? static_cast<std::int16_t>(program_.unknowns++)
                                               : not_unknown;
    }

    const Tree& tree_;
    bool has_unknowns_;
    const Domain* domain_;
    Program& program_;
};

/// The link that does the work of an instruction, if one can. `before` is the link before it.
std::optional<ChainLink> as_link(const Instruction& step, const ChainLink* before) {
    const bool has_scalar = step.layout != Layout::rows;
    const auto is_running = [&](Operand operand) {
        return before != nullptr && !operand.is_input && operand.index == before->out;
    };
    const bool is_reversed =
        step.layout == Layout::scalar_left || (!has_scalar && is_running(step.right));
    ChainLink link{.scalar = step.scalar,
                   .start = is_reversed ? step.right : step.left,
                   .other = is_reversed ? step.left : step.right,
                   .out = step.out};
    link.restarts = before != nullptr && !is_running(link.start);
    if (step.op == Op::pow && step.layout == Layout::scalar_right && step.scalar == 2) {
        link.move = Move::square;
        return link;
    }
    if (step.op > Op::div) {
        return std::nullopt;
    }
    constexpr std::array forwards{Move::add, Move::subtract, Move::multiply, Move::divide};
    constexpr std::array backwards{Move::add, Move::subtract_from, Move::multiply,
                                   Move::divide_into};
    const Move move = (is_reversed ? backwards : forwards)[index(step.op)];
    link.move = static_cast<Move>(index(move) + (has_scalar ? index(Move::add_scalar) : 0));
    return link;
}

/// Makes each run of arithmetic one instruction.
void join_chains(Program& program) {
    std::vector<Instruction> joined;
    for (const Instruction& step : program.instructions) {
        const bool is_open = !joined.empty() && joined.back().links > 0;
        const std::optional<ChainLink> link =
            as_link(step, is_open ? &program.links.back() : nullptr);
        if (!link || !is_open) {
            joined.push_back(step);
            joined.back().first_link = narrow(program.links.size());
        }
        if (link) {
            program.links.push_back(*link);
            joined.back().out = link->out;
            ++joined.back().links;
        }
    }
    program.instructions = std::move(joined);
}

}  // namespace

Program compile(const Tree& tree) {
    Program program;
    Compiler(tree, false, nullptr, program).run();
    join_chains(program);
    return program;
}

Program compile_for_slopes(const Tree& tree) {
    Program program;
    Compiler(tree, true, nullptr, program).run();
    return program;
}

void compile_for_fitting(const Tree& tree, const Domain& domain, Program& program) {
    Compiler(tree, true, &domain, program).run();
}

void tie_unknowns(Program& program, std::span<const std::size_t> sources, std::size_t count) {
    const auto tie = [&](auto& user) {
        if (user.unknown != not_unknown) {
            user.unknown = static_cast<std::int16_t>(sources[index(user.unknown)]);
        }
    };
    std::ranges::for_each(program.instructions, tie);
    std::ranges::for_each(program.parts, tie);
    program.unknowns = count;
    program.has_ties = true;
}

void initial_unknowns(const Tree& tree, std::vector<double>& unknowns) {
    unknowns.clear();
    for (std::size_t node = 0; node < tree.size(); ++node) {
        if (!is_leaf(tree[node].op)) {
            continue;
        }
        bool is_coefficient = tree[node].op == Op::monomial;
        for (const Parameter& parameter : tree.parameters(node)) {
            if (parameter.free) {
                unknowns.push_back(is_coefficient ? 1 : parameter.value);
            }
            is_coefficient = false;
        }
    }
}

void assign_unknowns(std::span<const double> unknowns, const Domain& domain, Tree& tree) {
    auto next = unknowns.begin();
    for (std::size_t node = 0; node < tree.size(); ++node) {
        if (tree[node].op == Op::constant && tree.parameters(node).front().free) {
            tree.parameters(node).front().value = *next++;
        } else if (tree[node].op == Op::monomial) {
            Parameter& coefficient = tree.parameters(node).front();
            coefficient.value *= coefficient.free ? *next++ : 1;
            double shrink = 0;
            for (Parameter& exponent : tree.parameters(node).subspan(1)) {
                if (exponent.free) {
                    shrink += (exponent.value - *next) * domain[exponent.variable].centre;
                    exponent.value = *next++;
                }
            }
            coefficient.value *= shrink == 0 ? 1 : std::exp(shrink);
        }
    }
}

}  // namespace symcore

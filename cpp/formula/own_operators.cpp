#include "formula/own_operators.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "formula/text.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_expanded_nodes = 10 * most_parsed_nodes;

/// Counted before anything is copied, since a few nested calls can be longer than any memory, and
/// deeper than any stack. It stops counting just past the limit.
std::size_t expanded_size(const Tree& tree, std::size_t node, OwnOperators own) {
    const Op op = tree[node].op;
    const std::array operands{arity(op) > 0 ? expanded_size(tree, node + 1, own) : 0,
                              arity(op) > 1 ? expanded_size(tree, tree.second(node), own) : 0};
    std::size_t size = is_own(op) ? 0 : 1 + operands[0] + operands[1];
    if (is_own(op)) {
        for (const Node& part : find_own(own, op).body.nodes()) {
            size += part.op == Op::variable ? operands[part.variable] : 1;
        }
    }
    return std::min(size, most_expanded_nodes + 1);
}

class Expander {
public:
    Expander(const Tree& tree, OwnOperators own, std::vector<std::size_t>* sources)
        : tree_(tree), own_(own), sources_(sources) {}

    Tree copy(std::size_t node) {
        const Op op = tree_[node].op;
        if (is_own(op)) {
            return copy_body(find_own(own_, op).body, 0, node);
        }
        if (is_leaf(op)) {
            note_sources(node);
            return tree_.subtree(node);
        }
        const Tree first = copy(node + 1);
        return Tree::apply(op, first, arity(op) == 2 ? copy(tree_.second(node)) : Tree{});
    }

private:
    Tree copy_body(const Tree& body, std::size_t node, std::size_t call) {
        const Op op = body[node].op;
        if (op == Op::variable) {
            return copy(body[node].variable == 0 ? call + 1 : tree_.second(call));
        }
        if (op == Op::constant && sources_ != nullptr) {
            return Tree::constant({body.parameters(node).front().value});
        }
        if (is_leaf(op)) {
            return body.subtree(node);
        }
        const Tree first = copy_body(body, node + 1, call);
        return Tree::apply(op, first,
                           arity(op) == 2 ? copy_body(body, body.second(node), call) : Tree{});
    }

    void note_sources(std::size_t leaf) {
        auto source = static_cast<std::size_t>(std::ranges::count(
            tree_.parameters().first(tree_[leaf].first), true, &Parameter::free));
        for (const Parameter& parameter : tree_.parameters(leaf)) {
            if (parameter.free && sources_ != nullptr) {
                sources_->push_back(source++);
            }
        }
    }

    const Tree& tree_;
    OwnOperators own_;
    std::vector<std::size_t>* sources_;
};

}  // namespace

std::vector<OwnOperator> define_operators(std::span<const std::string> definitions) {
    std::vector<OwnOperator> own;
    for (const std::string& text : definitions) {
        Definition definition = parse_definition(text);
        const auto is_free = [&](const Operator& slot) {
            return std::cmp_equal(slot.arity, definition.operands) &&
                   std::ranges::count(own, slot.op, &OwnOperator::op) == 0;
        };
        const auto slot = std::ranges::find_if(own_slots, is_free);
        if (slot == own_slots.end()) {
            throw std::invalid_argument(
                "the limit is 5 own operators of one operand, and 3 of two");
        }
        if (const std::optional<Op> known = find_operator(definition.name);
            (known && !is_rare(*known)) ||
            std::ranges::count(own, definition.name, &OwnOperator::name) > 0) {
            throw std::invalid_argument("there is already an operator named '" + definition.name +
                                        "'");
        }
        own.push_back({slot->op, std::move(definition.name), text, std::move(definition.body)});
    }
    return own;
}

const OwnOperator& find_own(OwnOperators own, Op op) {
    const auto found = std::ranges::find(own, op, &OwnOperator::op);
    if (found == own.end()) {
        throw std::logic_error("an own operator has lost its definition");
    }
    return *found;
}

bool can_expand(const Tree& tree, OwnOperators own) {
    return own.empty() || expanded_size(tree, 0, own) <= most_expanded_nodes;
}

Tree expand(const Tree& tree, OwnOperators own, std::vector<std::size_t>* sources) {
    if (own.empty()) {
        return tree;
    }
    if (!can_expand(tree, own)) {
        throw std::invalid_argument(
            "with its own operators written out, the formula passes the limit of " +
            std::to_string(most_expanded_nodes) + " nodes");
    }
    return Expander(tree, own, sources).copy(0);
}

}  // namespace symcore

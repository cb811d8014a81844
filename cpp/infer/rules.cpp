#include "infer/rules.hpp"

#include <algorithm>
#include <utility>

#include "kernels/kernels.hpp"

namespace symcore {

Rules::Rules(std::span<const Op> allowed, std::size_t largest_size, Parts unused,
             std::vector<Nesting> nestings)
    : largest_size_(largest_size), unused_(unused), nestings_(std::move(nestings)) {
    for (const Op op : allowed) {
        allowed_.set(index(op));
    }
    allowed_.set(index(Op::neg));
    allowed_[index(Op::sub)] = allows(Op::sub) || allows(Op::add);  // of a negative coefficient
    for (const Operator& each : all_operators) {
        if (allows(each.op) && each.op >= Op::pow && each.op != Op::neg && each.op != Op::sqrt) {
            functions_.push_back(each.op);
        }
    }
}

bool Rules::admit_operators(const Tree& written) const {
    for (std::size_t node = 0; node < written.size(); ++node) {
        const Op op = written[node].op;
        const bool is_product = is_constant_power(written, node) &&
                                !written.parameters(written.second(node)).front().free;
        if (!is_leaf(op) && !allows(op) && !(is_product && allows(Op::mul))) {
            return false;
        }
    }
    return true;
}

bool Rules::admit_nesting(const Tree& written) const {
    for (const auto& [outer, inner, most] : nestings_) {
        std::vector<int> depths(written.size());  // of `inner`, in the subtree of each node
        for (std::size_t node = written.size(); node-- > 0;) {
            for (std::size_t child = node + 1; child < written.end(node);
                 child = written.end(child)) {
                depths[node] = std::max(depths[node], depths[child]);
            }
            if (written[node].op == outer && depths[node] > most) {
                return false;
            }
            depths[node] += written[node].op == inner ? 1 : 0;
        }
    }
    return true;
}

}  // namespace symcore

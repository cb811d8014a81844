#include "evolve/rules.hpp"

#include "evaluate/kernels.hpp"

namespace symcore {

Rules::Rules(std::span<const Op> allowed, std::size_t largest_size, Parts unused)
    : largest_size_(largest_size), unused_(unused) {
    for (const Op op : allowed) {
        allowed_.set(index(op));
    }
    allowed_.set(index(Op::neg));
    allowed_[index(Op::sub)] = allows(Op::sub) || allows(Op::add);  // of a negative coefficient
    for (const Operator& each : operators) {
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

}  // namespace symcore

#include "propose/archive.hpp"

#include <algorithm>
#include <utility>

#include "formula/hash.hpp"
#include "formula/sites.hpp"

namespace symcore {
namespace {

constexpr std::size_t capacity = 100;
constexpr double leeway = 2;  // how much worse than a smaller formula a new kind may be

}  // namespace

Kind::Kind(const Tree& normal) : terms(count_terms(normal)) {
    for (std::size_t node = 0; node < normal.size(); ++node) {
        if (normal[node].op != Op::mul) {
            continue;
        }
        const std::size_t factor = normal.second(node);
        const std::size_t base = base_of(normal, factor);
        auto code = static_cast<std::uint64_t>(normal[base].op);
        if (is_bracket(normal, base)) {
            if (base == factor) {
                continue;  // a sum that only has a monomial taken out
            }
            code = normal.parameters(normal.second(factor)).front().value < 0 ? 1 : 0;
        }
        factors += extend_hash(extend_hash(code + 1, 0), 0);  // a hash that ignores their order
    }
}

void Archive::offer(Candidate candidate) {
    const Kind kind(candidate.tree);
    if (const auto holder = std::ranges::find(members_, kind, &Member::kind);
        holder != members_.end()) {
        if (holder->candidate.length <= candidate.length) {
            return;
        }
        members_.erase(holder);
    }
    const auto place = std::ranges::find_if(
        members_, [&](const Member& member) { return member.candidate.length > candidate.length; });
    members_.insert(place, {kind, std::move(candidate)});
    if (members_.size() > capacity) {
        members_.pop_back();
    }
}

double Archive::bar(Kind kind) const {
    double bar = no_fit;
    for (const Member& member : members_) {
        if (member.kind == kind) {
            bar = std::min(bar, member.candidate.screen_loss);
        } else if (member.kind.terms < kind.terms) {
            bar = std::min(bar, leeway * member.candidate.screen_loss);
        }
    }
    return bar;
}

}  // namespace symcore

// An island's population: the best formula of each kind, so that many shapes stay alive.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "infer/candidate.hpp"

namespace symcore {

/// Formulas are of one kind if they have as many terms, and the same functions and brackets.
struct Kind {
    explicit Kind(const Tree& normal);

    std::size_t terms;
    std::uint64_t factors = 0;

    bool operator==(const Kind&) const = default;
};

class Archive {
public:
    struct Member {
        Kind kind;
        Candidate candidate;
    };

    /// Keeps the candidate if it is the first of its kind, or the best.
    void offer(Candidate candidate);

    /// The screening loss that a new formula of this kind must get below to be worth finishing.
    [[nodiscard]] double bar(Kind kind) const;

    /// Shortest description first.
    [[nodiscard]] const std::vector<Member>& members() const { return members_; }
    [[nodiscard]] bool empty() const { return members_.empty(); }
    void clear() { members_.clear(); }

private:
    std::vector<Member> members_;
};

}  // namespace symcore

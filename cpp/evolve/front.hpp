// The best formula of each size.
#pragma once

#include <cstddef>
#include <map>

#include "evolve/candidate.hpp"

namespace symcore {

class Front {
public:
    /// Keeps the candidate if its description is shorter than any other's of its size.
    void offer(const Candidate& candidate) {
        constexpr double same = 1e-6;
        Candidate& holder = by_size_[candidate.size];
        if (candidate.length < holder.length - same) {
            holder = candidate;
            if (best_size_ == 0 || candidate.length < best().length - same) {
                best_size_ = candidate.size;
            }
        }
    }

    [[nodiscard]] bool empty() const { return best_size_ == 0; }

    /// The candidate with the shortest description. The front must not be empty.
    [[nodiscard]] const Candidate& best() const { return by_size_.at(best_size_); }

    /// The best that is no larger than `size`, or else the smallest. The front must not be empty.
    [[nodiscard]] const Candidate& best_up_to(std::size_t size) const {
        const Candidate* best = &by_size_.begin()->second;
        for (auto next = by_size_.begin(); next != by_size_.end() && next->first <= size; ++next) {
            best = next->second.length < best->length ? &next->second : best;
        }
        return *best;
    }

    /// The length of that one, or infinity if all are larger.
    [[nodiscard]] double shortest_up_to(std::size_t size) const {
        return empty() || by_size_.begin()->first > size ? no_fit : best_up_to(size).length;
    }

    [[nodiscard]] const std::map<std::size_t, Candidate>& by_size() const { return by_size_; }

private:
    std::map<std::size_t, Candidate> by_size_;
    std::size_t best_size_ = 0;
};

}  // namespace symcore

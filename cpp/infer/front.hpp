// The best formula of each size, and the few best of any size.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "infer/candidate.hpp"

namespace symcore {

/// Of a formula that is still a rival of the best: nats, which are odds of 22,000 to 1.
inline constexpr double farthest_behind = 10;

class Front {
public:
    /// Keeps the candidate if its description is shorter than any other's of its size.
    void offer(const Candidate& candidate) {
        constexpr double same = 1e-6;
        offer_as_leader(candidate);
        if (candidate.may_bend && candidate.length < misshapen_[candidate.size].length - same) {
            misshapen_[candidate.size] = candidate;
        }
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

    /// Formulas of distinct shapes that come close to the best, which is the first.
    [[nodiscard]] const std::vector<Candidate>& leaders() const { return leaders_; }

    /// Those that only their shape bars, and that would otherwise beat all smaller ones.
    [[nodiscard]] std::vector<Candidate> worth_bending() const;

    /// All of these, each once.
    [[nodiscard]] std::vector<Candidate> all() const;

    /// Offers all that another front holds.
    void merge(const Front& other) {
        for (const auto* candidates : {&other.by_size_, &other.misshapen_}) {
            for (const auto& [size, candidate] : *candidates) {
                offer(candidate);
            }
        }
        for (const Candidate& candidate : other.leaders_) {
            offer_as_leader(candidate);
        }
    }

    /// Only the candidates that `known` might keep.
    [[nodiscard]] Front news_to(const Front& known) const;

    void transfer(auto& wire) { wire(leaders_, by_size_, misshapen_, best_size_); }

private:
    void offer_as_leader(const Candidate& candidate);

    std::vector<Candidate> leaders_;
    std::map<std::size_t, Candidate> by_size_;
    std::map<std::size_t, Candidate> misshapen_;
    std::size_t best_size_ = 0;
};

}  // namespace symcore

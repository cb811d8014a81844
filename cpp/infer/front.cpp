#include "infer/front.hpp"

#include <algorithm>
#include <ranges>

namespace symcore {
namespace {

constexpr std::size_t most_leaders = 16;

bool have_one_shape(const Tree& a, const Tree& b) {
    const auto is_alike = [](Parameter p, Parameter q) {
        return p.free && q.free ? p.variable == q.variable : p == q;
    };
    return std::ranges::equal(a.nodes(), b.nodes()) &&
           std::ranges::equal(a.parameters(), b.parameters(), is_alike);
}

}  // namespace

Front Front::news_to(const Front& known) const {
    const auto may_lead = [&](const Candidate& candidate) {
        return candidate.length <= known.best().length + farthest_behind;
    };
    Front news;
    news.misshapen_ = misshapen_;
    for (const auto& [size, candidate] : by_size_) {
        const auto holder = known.by_size_.find(size);
        if (holder == known.by_size_.end() || candidate.length < holder->second.length ||
            may_lead(candidate)) {
            news.offer(candidate);
        }
    }
    for (const Candidate& leader : leaders_) {
        if (may_lead(leader)) {
            news.offer_as_leader(leader);
        }
    }
    return news;
}

std::vector<Candidate> Front::worth_bending() const {
    std::vector<Candidate> found;
    double shortest = no_fit;
    for (const auto& [size, candidate] : misshapen_) {
        if (candidate.length < shortest &&
            candidate.length - barred_length < shortest_up_to(size)) {
            found.push_back(candidate);
            shortest = candidate.length;
        }
    }
    return found;
}

std::vector<Candidate> Front::all() const {
    std::vector<Candidate> found = worth_bending();
    const auto add = [&](const Candidate& candidate) {
        if (std::ranges::count(found, candidate.tree, &Candidate::tree) == 0) {
            found.push_back(candidate);
        }
    };
    std::ranges::for_each(std::views::values(by_size_), add);
    std::ranges::for_each(leaders_, add);
    return found;
}

void Front::offer_as_leader(const Candidate& candidate) {
    if (!leaders_.empty() && candidate.length > leaders_.front().length + farthest_behind) {
        return;
    }
    const auto twin = std::ranges::find_if(leaders_, [&](const Candidate& leader) {
        return have_one_shape(leader.tree, candidate.tree);
    });
    if (twin != leaders_.end()) {
        if (twin->length <= candidate.length) {
            return;
        }
        leaders_.erase(twin);
    }
    leaders_.insert(std::ranges::upper_bound(leaders_, candidate.length, {}, &Candidate::length),
                    candidate);
    while (leaders_.size() > most_leaders ||
           leaders_.back().length > leaders_.front().length + farthest_behind) {
        leaders_.pop_back();
    }
}

}  // namespace symcore

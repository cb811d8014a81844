// The islands and colonies of a search. They learn of the rest of it only through their orders,
// so any share of them may run in another process, and can be rebuilt by repeating those orders.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "infer/front.hpp"
#include "search/colony.hpp"
#include "search/island.hpp"

namespace symcore {

/// A new population of `size`, that starts partly from seeds.
struct Founding {
    std::size_t island = 0;
    std::size_t size = 0;
    std::vector<Tree> seeds;

    void transfer(auto& wire) { wire(island, size, seeds); }
};

/// For one epoch.
struct Orders {
    Front front;
    std::vector<Founding> foundings;
    std::uint64_t share = 0;  // the most evaluations for each island
    std::vector<std::uint64_t>
        quotas;  // that each should have made by the end; none until it wakes

    void transfer(auto& wire) { wire(front, foundings, share, quotas); }
};

/// From one island, after an epoch.
struct Report {
    std::size_t island = 0;
    std::uint64_t evaluations = 0;  // in all
    Front discoveries;

    void transfer(auto& wire) { wire(island, evaluations, discoveries); }
};

/// The islands whose numbers leave this remainder.
struct Shard {
    std::size_t remainder = 0;
    std::size_t divisor = 1;
};

class Archipelago {
public:
    /// Half of the `count` are colonies, or more if units are known. They have the higher numbers.
    Archipelago(const Problem& problem, const Rules& rules, std::size_t count, std::uint64_t seed);

    [[nodiscard]] std::vector<Report> run(const Orders& orders, Shard shard, std::size_t threads,
                                          Cancellation& cancellation);

    /// The members of each island's population, and none for an island that has not run here.
    [[nodiscard]] std::vector<std::vector<Candidate>> populations() const;

    [[nodiscard]] std::size_t islands() const { return islands_.size(); }
    [[nodiscard]] std::size_t colonies() const { return colonies_.size(); }
    [[nodiscard]] Island& island(std::size_t number);

private:
    [[nodiscard]] Colony& colony(std::size_t number);

    const Problem* problem_;
    const Rules* rules_;
    std::uint64_t seed_;
    std::vector<std::unique_ptr<Colony>> colonies_;  // each is made when it is first needed
    std::vector<std::unique_ptr<Island>> islands_;
};

}  // namespace symcore

// The formulas of one island, and the way by which a child becomes one of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_set>

#include "infer/front.hpp"
#include "infer/refiner.hpp"
#include "propose/archive.hpp"
#include "propose/breeder.hpp"
#include "propose/regime.hpp"

namespace symcore {

/// A tree that a new population starts from.
struct Founder {
    Tree tree;
    bool is_seed = false;  // a shape from outside, whose coefficients are yet to be found
};

/// Its members refer to each other, so it never moves.
class Population {
public:
    Population(const Problem& problem, const Rules& allowed, std::uint64_t seed,
               std::size_t number);
    Population(const Population&) = delete;
    Population(Population&&) = delete;
    Population& operator=(const Population&) = delete;
    Population& operator=(Population&&) = delete;
    ~Population() = default;

    /// The archive goes, since its losses are those of the old regime's rows and noise.
    void start_afresh(const Regime& next);

    /// Whether it has stopped improving.
    [[nodiscard]] bool is_spent() const;

    [[nodiscard]] const Candidate& select_parent();

    /// Lets new trees draw on the parent, and on another formula: by default the best of all.
    void learn_from(const Tree& parent, const Tree* other = nullptr);

    // Each stage costs more than the last, and most children do not earn the next.
    void offer(const Tree& child);
    void offer(const Tree& normal, Freedom freedom);
    void consider(const Fitted& screened, double bar);
    void keep_finished(std::optional<Candidate> finished);
    void keep(std::optional<Candidate> candidate);

    [[nodiscard]] std::uint64_t evaluations() const { return refiner.objective().evaluations(); }

    /// All that its children have taken off its best description, in nats for each row.
    [[nodiscard]] double gain() const { return gain_; }

    // What proposers work with.
    const Rules& rules;
    const std::size_t island;
    Random random;
    TreeSampler sampler;
    Refiner refiner;
    Breeder breeder;
    const Front* shared = nullptr;  // of the whole search, as of this epoch
    Regime regime;
    std::deque<Founder> founders;  // that are waiting to be fitted
    Archive archive;
    Front discoveries;
    std::size_t idle_children = 0;

private:
    void try_other_noise(const Candidate& candidate);
    [[nodiscard]] double shortest_up_to(std::size_t size) const;

    std::unordered_set<std::uint64_t> tried_;  // fingerprints of the fits already snapped
    double length_at_last_progress_ = no_fit;
    double gain_ = 0;
};

}  // namespace symcore

// One population, with its own random stream. It starts afresh whenever it stops improving.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "parallel/parallel_for.hpp"
#include "propose/proposer.hpp"

namespace symcore {

class Island {
public:
    Island(const Problem& problem, const Rules& rules, std::uint64_t seed, std::size_t number)
        : population_(problem, rules, seed, number), rota_(population_) {}

    /// Works until it has made `evaluations` in all. `shared` must not be empty, nor change
    /// meanwhile.
    void run(std::uint64_t evaluations, const Front& shared, Cancellation& cancellation);

    /// Starts a new population of `size`, of which the seeds are part and the rest is random.
    void found(const std::vector<Tree>& seeds, std::size_t size, const Front& shared);

    [[nodiscard]] const Population& population() const { return population_; }
    [[nodiscard]] std::uint64_t evaluations() const { return population_.evaluations(); }

    /// What it has found since the last call.
    [[nodiscard]] Front take_discoveries();

private:
    void restart(const Regime& regime);
    void take_migrant();

    Population population_;
    Rota rota_;
};

}  // namespace symcore

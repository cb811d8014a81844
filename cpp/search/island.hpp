// One population, with its own random stream. It starts afresh whenever it stops improving.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_set>
#include <vector>

#include "infer/front.hpp"
#include "infer/refiner.hpp"
#include "parallel/parallel_for.hpp"
#include "propose/archive.hpp"
#include "propose/breeder.hpp"
#include "propose/product_solver.hpp"
#include "propose/regime.hpp"
#include "propose/sum_solver.hpp"

namespace symcore {

/// A tree that a new population starts from.
struct Founder {
    Tree tree;
    bool is_seed = false;  // a shape from outside, whose coefficients are yet to be found
};

class Island {
public:
    Island(const Problem& problem, const Rules& rules, std::uint64_t seed, std::size_t number);

    /// Works until it has made `evaluations` in all. `shared` must not be empty, nor change
    /// meanwhile.
    void run(std::uint64_t evaluations, const Front& shared, Cancellation& cancellation);

    /// Starts a new population of `size`, of which the seeds are part and the rest is random.
    void found(const std::vector<Tree>& seeds, std::size_t size, const Front& shared);

    /// The founders that are still waiting to be fitted.
    [[nodiscard]] const std::deque<Founder>& founders() const { return founders_; }
    [[nodiscard]] const Archive& archive() const { return archive_; }
    [[nodiscard]] std::uint64_t evaluations() const { return refiner_.objective().evaluations(); }

    /// What it has found since the last call.
    [[nodiscard]] Front take_discoveries();

private:
    void restart(const Regime& regime);
    void set_regime(const Regime& regime);
    void take_migrant();
    void settle_next();
    void try_seed(const Tree& shape);
    void keep_finished(std::optional<Candidate> finished);
    void try_linear_models();
    void try_principal_group();
    void breed();
    void widen();
    [[nodiscard]] bool is_solvers_turn() const;
    void solve(const Tree& parent, std::size_t most_terms);
    void simplify(const Candidate& exact);
    [[nodiscard]] const Candidate& select_parent();
    void offer(const Tree& child);
    void offer(const Tree& normal, Freedom freedom);
    void consider(const Fitted& screened, double bar);
    void try_other_noise(const Candidate& candidate);
    [[nodiscard]] double shortest_up_to(std::size_t size) const;
    void keep(std::optional<Candidate> candidate);

    const Rules* rules_;
    std::size_t number_;
    Random random_;
    TreeSampler sampler_;
    Refiner refiner_;
    Breeder breeder_;
    SumSolver sum_solver_;
    ProductSolver product_solver_;
    bool owes_linear_models_;
    bool owes_scan_;

    const Front* shared_ = nullptr;
    std::uint64_t solver_evaluations_ = 0;

    Regime regime_;
    std::deque<Founder> founders_;
    Archive archive_;
    std::unordered_set<std::uint64_t> tried_;  // fingerprints of the fits already snapped
    std::size_t idle_children_ = 0;
    double length_at_last_progress_ = no_fit;
    double least_seed_loss_ = no_fit;
    Front discoveries_;
};

}  // namespace symcore

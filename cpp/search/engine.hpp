// The islands that search one view, and the front of all that they have found.
//
// Islands share nothing while an epoch runs. All that passes between them does so between epochs,
// in a fixed order, so one seed gives one answer on any number of threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "infer/front.hpp"
#include "infer/rules.hpp"
#include "model/problem.hpp"
#include "parallel/parallel_for.hpp"
#include "search/archipelago.hpp"

namespace symcore {

/// All that another process needs, beside the rules, to build the same engine.
struct Stage {
    View view;  // with its rows in the order of `choose_rows`
    std::size_t islands = 1;
    std::uint64_t seed = 0;
    std::uint64_t age = 0;  // the evaluations of the stages before it

    void transfer(auto& wire) { wire(view, islands, seed, age); }
};

class Engine {
public:
    /// The operators must outlive it. Its front is empty if not even a constant is finite.
    Engine(Stage stage, Rules rules, OwnOperators own = {});
    Engine(const Engine&) = delete;
    Engine(Engine&&) = delete;
    Engine& operator=(const Engine&) = delete;
    Engine& operator=(Engine&&) = delete;
    ~Engine() = default;

    /// An epoch, of about `most_evaluations` at the most. Between the two, the archipelago carries
    /// the orders out, or those of like engines do.
    [[nodiscard]] Orders plan_epoch(std::uint64_t most_evaluations);
    void conclude_epoch(std::vector<Report> reports);
    [[nodiscard]] Archipelago& archipelago() { return archipelago_; }

    /// The next epoch starts new populations of `size` on as many islands as the seeds need.
    /// The seeds are `share` of each, and random trees the rest.
    void seed(const std::vector<Tree>& seeds, std::size_t size, double share);

    /// Offers formulas in written form to the front: fitted as they are, and snapped.
    void take(const std::vector<Tree>& formulas, std::size_t threads);

    /// The front, with each formula fitted to convergence, on more rows if the table is large.
    [[nodiscard]] Front polished_front(std::size_t threads, Cancellation& cancellation) const;

    /// Whether a formula fits exactly, and attempts to shorten it have stopped paying.
    [[nodiscard]] bool is_solved() const;

    [[nodiscard]] const Stage& stage() const { return stage_; }
    [[nodiscard]] const Front& front() const { return front_; }
    [[nodiscard]] const Problem& problem() const { return problem_; }
    [[nodiscard]] const Rules& rules() const { return rules_; }
    [[nodiscard]] std::uint64_t evaluations() const;

private:
    [[nodiscard]] const Problem& final_problem() const;

    Stage stage_;
    Rules rules_;
    std::vector<std::size_t> rows_;  // that the search itself uses
    Examiner examiner_;
    Problem problem_;
    mutable std::optional<Problem> larger_;  // made when it is first needed
    Archipelago archipelago_;
    std::vector<std::uint64_t> evaluations_;  // of each island
    std::vector<std::uint64_t> quotas_;       // the evaluations that each should have made by now
    std::vector<Founding> foundings_;
    Front front_;
    std::uint64_t last_shortening_ = 0;  // the evaluations by then
    double length_at_last_shortening_ = no_fit;
    std::size_t next_seeded_ = 0;
};

}  // namespace symcore

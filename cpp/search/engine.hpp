// The search, as an object that advances one epoch at a time.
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

class Engine {
public:
    /// The data must outlive the engine, and have its rows in the order of `choose_rows`.
    Engine(const Data& data, Rules rules, std::size_t islands, std::uint64_t seed,
           Knowledge knowledge = {});
    Engine(const Engine&) = delete;
    Engine(Engine&&) = delete;
    Engine& operator=(const Engine&) = delete;
    Engine& operator=(Engine&&) = delete;
    ~Engine() = default;

    /// One epoch, of about `most_evaluations` at the most.
    void run_epoch(std::uint64_t most_evaluations, std::size_t threads, Cancellation& cancellation);

    /// The same in parts, between which the archipelagos of like engines carry the orders out.
    [[nodiscard]] Orders plan_epoch(std::uint64_t most_evaluations);
    void conclude_epoch(std::vector<Report> reports);
    [[nodiscard]] Archipelago& archipelago() { return archipelago_; }

    /// The next epoch starts new populations of `size` on as many islands as the seeds need.
    /// The seeds are `share` of each, and random trees the rest.
    void seed(const std::vector<Tree>& seeds, std::size_t size, double share);

    /// Fits formulas in written form, and offers them to the front. Returns each as it is then
    /// fitted to all the rows, if it is allowed and finite.
    std::vector<std::optional<Candidate>> take_guesses(const std::vector<Tree>& guesses,
                                                       std::size_t threads,
                                                       Cancellation& cancellation);

    /// The front, with each formula fitted to convergence, on more rows if the table is large.
    [[nodiscard]] Front polished_front(std::size_t threads, Cancellation& cancellation) const;

    /// Whether a formula fits exactly, and attempts to shorten it have stopped paying.
    [[nodiscard]] bool solved() const;

    /// Whether progress has stopped: for `patience` evaluations if the best formula is one term
    /// that explains most of the data, and otherwise for longer.
    [[nodiscard]] bool stalled(std::uint64_t patience) const;

    [[nodiscard]] const Front& front() const { return front_; }
    [[nodiscard]] const Problem& problem() const { return problem_; }

    [[nodiscard]] const Problem& final_problem() const;
    [[nodiscard]] const Rules& rules() const { return rules_; }

    [[nodiscard]] std::size_t epoch() const { return epoch_; }
    [[nodiscard]] std::uint64_t evaluations() const;

private:
    /// Since the best description last became clearly shorter.
    [[nodiscard]] std::uint64_t idle_evaluations() const { return evaluations() - last_progress_; }

    Rules rules_;
    std::vector<std::size_t> rows_;  // that the search itself uses
    Examiner examiner_;
    Data data_;
    Problem problem_;
    mutable std::optional<Problem> larger_;  // made when it is first needed
    Archipelago archipelago_;
    std::vector<std::uint64_t> evaluations_;  // of each island
    std::vector<std::uint64_t> quotas_;       // the evaluations that each should have made by now
    std::vector<Founding> foundings_;
    Front front_;
    std::size_t epoch_ = 0;
    std::uint64_t last_progress_ = 0;
    double length_at_last_progress_ = no_fit;
    std::size_t next_seeded_ = 0;
};

}  // namespace symcore

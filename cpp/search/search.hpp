// The search for a task's model, as an object that advances one epoch at a time.
//
// Islands search a view of the task. Where that depends on the best model so far, the search goes
// in stages that grow longer: at the end of each, what the islands have found is put into the real
// model and fitted to the real rows, and the new champion gives the next view. A stage also
// ends when other rows are found to be wild.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "infer/contest.hpp"
#include "infer/results.hpp"
#include "model/row_sample.hpp"
#include "search/engine.hpp"
#include "search/textbook.hpp"
#include "search/views.hpp"

namespace symcore {

struct Tuning {
    std::size_t islands = 16;
    std::uint64_t seed = 0;
    std::uint64_t patience = 100'000;  // see `has_stalled`
    bool is_timed = false;
};

/// Shapes from outside, for the hole that was being searched when they were asked for.
struct Seeds {
    std::vector<Tree> shapes;
    std::size_t hole = 0;
    std::size_t population = 0;
    double share = 0;
};

class Search {
public:
    /// Guesses are always among the results. The `earlier` models are those of another search.
    /// Throws std::invalid_argument if it has nowhere to start from.
    Search(Task task, std::span<const Extremes> extremes, Tuning tuning,
           std::span<const Model> guesses, std::span<const Model> earlier, Labour& labour);
    Search(const Search&) = delete;
    Search(Search&&) = delete;
    Search& operator=(const Search&) = delete;
    Search& operator=(Search&&) = delete;
    ~Search() = default;

    /// One epoch, of about `most_evaluations` at the most.
    void run_epoch(std::uint64_t most_evaluations, Labour& labour);

    /// The same in parts, between which engines with the same stage carry the orders out.
    [[nodiscard]] Orders plan_epoch(std::uint64_t most_evaluations, Labour& labour);
    void conclude_epoch(std::vector<Report> reports);

    void seed(Seeds seeds) { seeds_.push_back(std::move(seeds)); }

    /// It leaves the search as it is.
    [[nodiscard]] Results finish(Labour& labour) const;

    /// Whether nothing is left to find: a formula is exact, and attempts to shorten it have stopped
    /// paying; or the template has no hole.
    [[nodiscard]] bool is_solved() const;
    [[nodiscard]] bool is_exact() const;

    /// Whether progress has stopped: for `patience` evaluations if the best formula is one term
    /// that explains most of the data, and otherwise for longer.
    [[nodiscard]] bool has_stalled() const;

    [[nodiscard]] Model best() const;
    [[nodiscard]] const Task& task() const { return task_; }
    [[nodiscard]] std::size_t hole() const { return aim_.hole; }
    [[nodiscard]] std::size_t epoch() const { return epoch_; }
    [[nodiscard]] std::uint64_t evaluations() const;

    /// Throws std::logic_error if the template has no hole.
    [[nodiscard]] Engine& engine() const;

private:
    void start_template(const Template& form, Labour& labour);
    void take_guesses(std::span<const Model> guesses, Labour& labour);
    void end_stage(std::optional<std::size_t> next_hole, Labour& labour);
    void start_stage(Aim aim, Labour& labour);
    [[nodiscard]] Aim next_aim(std::optional<std::size_t> hole) const;
    [[nodiscard]] std::vector<Model> brought_back(const std::vector<Candidate>& found) const;
    [[nodiscard]] std::vector<Shape> contenders(const Front* front, Labour& labour) const;
    [[nodiscard]] std::vector<Model> witnesses(std::vector<Shape> contenders) const;
    void look_for_wild_rows(Labour& labour);
    [[nodiscard]] std::uint64_t end_of_patience() const;
    void note_progress(double length, bool is_exact);

    Task task_;
    Tuning tuning_;
    std::vector<std::size_t> sample_;  // rows, of which the stages use the first
    Domain domain_;
    Examiner examiner_;
    Judge last_judge_;
    Judge judge_;
    Contest contest_;
    std::vector<Fit> guesses_;
    std::vector<Fit> earlier_;
    Textbook textbook_{tuning_.is_timed};
    std::vector<std::size_t> wild_;  // rows of the sample, that are set aside

    std::unique_ptr<Engine> engine_;
    Aim aim_;
    std::vector<Seeds> seeds_;
    std::size_t stages_ = 0;
    std::size_t solved_stages_ = 0;   // in a row, without progress
    double length_in_view_ = no_fit;  // of the champion that gave the view
    std::size_t epoch_ = 0;

    // In evaluations.
    std::uint64_t elsewhere_ = 0;  // than in the present engine
    std::uint64_t reviewed_ = 0;   // when the champion was last up to date
    std::uint64_t looked_ = 0;     // for wild rows
    std::uint64_t last_progress_ = 0;
    double length_at_last_progress_ = no_fit;
};

}  // namespace symcore

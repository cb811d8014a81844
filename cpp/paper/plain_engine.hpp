// The genetic programming of Jha et al. (2024): one population of plain trees, bred in generations.
// It has no monomials, no normal form and no fitted numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "formula/random.hpp"
#include "infer/front.hpp"
#include "infer/results.hpp"

namespace symcore {

/// It is driven as a Search is. An epoch is a generation, and an evaluation is one individual.
class PlainEngine {
public:
    PlainEngine(Task task, std::size_t population, std::uint64_t seed);

    /// Scores a population that is new or newly seeded, or else breeds and scores the next.
    void run_epoch(std::uint64_t most_evaluations, Labour& labour);

    /// The seeds take the places of the worst individuals, up to `share` of them all.
    void seed(const std::vector<Tree>& seeds, double share);

    /// The front and the population, the least error first. A candidate's length is the logarithm
    /// of its error.
    [[nodiscard]] std::vector<Candidate> ranking() const;

    /// The front, ranked by its errors.
    [[nodiscard]] Results finish(Labour& labour) const;

    [[nodiscard]] Model best() const;
    [[nodiscard]] bool is_exact() const { return front_.best().exact; }
    [[nodiscard]] std::size_t epoch() const { return epoch_; }
    [[nodiscard]] std::uint64_t evaluations() const { return epoch_ * population_.size(); }

private:
    struct Individual {
        Tree tree;
        std::vector<float> errors{};  // on each row; empty until it is scored
        double loss = no_fit;
    };

    [[nodiscard]] Tree random_tree(std::size_t depth, bool full);
    void breed();
    void vary(Individual& child, Tree tree) const;
    void score(Individual& individual) const;
    [[nodiscard]] static Candidate candidate(const Individual& individual);

    Task task_;
    Random random_;
    std::vector<Op> operators_;
    std::vector<Individual> population_;
    bool has_newcomers_ = true;
    Front front_;
    std::size_t epoch_ = 0;
};

}  // namespace symcore

// Takes a raw child through relax, fit, snap and tidy, and scores it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "formula/random.hpp"
#include "infer/candidate.hpp"
#include "infer/front.hpp"
#include "infer/quick_fit.hpp"
#include "infer/relax.hpp"
#include "infer/rules.hpp"
#include "infer/snap.hpp"
#include "model/objective.hpp"

namespace symcore {

class Refiner {
public:
    Refiner(const Problem& problem, const Rules& rules);

    [[nodiscard]] Objective& objective() { return objective_; }
    [[nodiscard]] const Objective& objective() const { return objective_; }

    [[nodiscard]] Noise noise() const { return noise_; }
    void set_noise(Noise noise) { noise_ = objective_.problem().noise().value_or(noise); }

    /// Whether even drafts must have the shape that the user requires.
    void set_strict(bool is_strict) { is_strict_ = is_strict; }

    /// A `padded` number, within one block.
    void set_screen_rows(std::size_t rows) { screen_rows_ = rows; }

    /// The columns that a relaxed monomial may take up: all, or some of a wide table's.
    [[nodiscard]] std::span<const std::uint16_t> variables() const { return variables_; }
    void choose_variables(Random& random);

    /// The few rows that children are first fitted to, with residuals on the scale of `link`.
    [[nodiscard]] Sample screen(Noise link) const;
    [[nodiscard]] Sample screen() const;
    [[nodiscard]] Sample all_rows() const;

    /// One evaluation's worth, on which a sum's coefficients are linear.
    [[nodiscard]] Sample first_rows() const {
        return {screen(Noise::absolute).target, std::min(screen().rows, rows_per_evaluation)};
    }

    /// Relaxes a tree in normal form, and fits it on the screening rows while it may reach `goal`.
    [[nodiscard]] Fitted screen_child(const Tree& normal, Freedom freedom, double goal,
                                      Random& random);

    /// The screening loss, without what its free numbers took off by chance.
    [[nodiscard]] double expected_loss(const Fitted& screened) const;

    /// Snaps the exponents of a screened child, all of them if `plain`, and estimates its score.
    [[nodiscard]] std::optional<Candidate> draft(Fitted screened, bool plain);

    /// Fits a tree in normal form to all rows, snaps its coefficients, and scores it.
    [[nodiscard]] std::optional<Candidate> finish(Tree normal);

    /// The same for a screened child, whose exponents are first snapped on all rows.
    [[nodiscard]] std::optional<Candidate> finish_carefully(Tree screened, bool plain);

    /// For the user: fits it to convergence, snaps what then can be, and writes it for reading.
    [[nodiscard]] std::optional<Candidate> polish(Tree normal);

    /// Fits the free numbers of a tree in normal form to all rows, and scores it if it is allowed.
    [[nodiscard]] std::optional<Candidate> assess(Tree normal, Effort effort);

private:
    [[nodiscard]] std::optional<Candidate> score(Tree normal, bool is_draft = false);
    [[nodiscard]] std::optional<Candidate> score_snapped(Tree snapped, const Tree& fitted);
    [[nodiscard]] Candidate with_positive_operands(Candidate candidate);
    [[nodiscard]] bool examine(Candidate& candidate, const Tree& written) const;
    [[nodiscard]] std::optional<Candidate> with_required_columns(const Candidate& barred);

    const Rules* rules_;
    Objective objective_;
    Noise noise_ = Noise::relative;
    bool is_strict_ = false;
    std::size_t screen_rows_ = rows_per_evaluation;
    std::vector<std::uint16_t> variables_;
    std::unordered_map<std::uint64_t, std::optional<Candidate>> finished_;  // by fingerprint
};

/// Equal for two fits of one shape that have ended at the same minimum.
[[nodiscard]] std::uint64_t fingerprint(const Fitted& fitted);

/// A front that holds the best constant, so that a search always has an answer.
[[nodiscard]] Front front_of_mean(const Problem& problem, const Rules& rules);

}  // namespace symcore

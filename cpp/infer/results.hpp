// What a search leaves: the best formula of each size and the rivals, scored on all the rows.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "infer/posterior.hpp"

namespace symcore {

struct Score {
    double loss = no_fit;  // the weighted mean squared error
    double r2 = -infinity;
};

struct Result {
    Fit fit;
    bool is_guess = false;
    Score score{};
    std::optional<double> holdout_r2{};
    Posterior posterior{};
    bool saw_all_rows = false;  // of a table of which the others saw a sample
};

struct Results {
    std::vector<Result> listed;
    std::vector<std::size_t> by_size;  // each fits better than all smaller ones, or is the best
    std::vector<std::size_t> rivals;   // the likeliest first, with every guess among them
};

/// The contenders have been fitted to the judge's rows. If the table has more, the
/// best few are fitted to them all. When time is up, the worse are left out. There are no results
/// if none is finite and allowed.
[[nodiscard]] Results list_results(std::vector<Result> contenders, const Judge& judge,
                                   Labour& labour);

}  // namespace symcore

// What a search leaves: the best formula of each size and the rivals, scored on all the rows.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "infer/departure.hpp"
#include "infer/posterior.hpp"
#include "infer/shapes.hpp"

namespace symcore {

struct Score {
    double loss = no_fit;  // the weighted mean squared error
    double r2 = -infinity;
};

/// The length of its fit is that by which the answer is chosen.
struct Result : Shape {
    double weight = 0;  // the chance that it is the law
    Score score{};
    std::optional<double> holdout_r2{};
    Posterior posterior{};
    bool saw_all_rows = false;  // of a table of which the others saw a sample
};

/// One way in which none of the formulas may be the law. It has the weight of its `base`.
struct Doubt {
    Result base;
    Departure departure;
};

struct Results {
    std::vector<Result> listed;
    std::vector<std::size_t> by_size;  // each fits better than all smaller ones, or is the best
    std::vector<std::size_t> rivals;   // the likeliest first, with every guess among them
    std::vector<Doubt> doubts{};
    bool is_approximation = false;    // whether those together are likelier than any formula
    std::vector<std::size_t> wild{};  // rows of the table, that no fit or score has seen
};

/// The shapes have been fitted to the judge's rows, from which the `wild` ones are missing. If the
/// table has more, the best few are fitted to them all. When time is up, the worse are left out.
/// With `doubts`, smooth functions compete too. There are no results if none is finite and allowed.
[[nodiscard]] Results list_results(std::vector<Shape> shapes, const Judge& judge,
                                   std::vector<std::size_t> wild, Labour& labour, bool doubts);

}  // namespace symcore

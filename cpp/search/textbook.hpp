// Fits the textbook's curves to a table, a few at a time as a search goes on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "infer/judge.hpp"

namespace symcore {

/// With its name and its chance, if it is one of the task's curves.
[[nodiscard]] Model recognised(const Model& model, const Task& task);

class Textbook {
public:
    /// Against a time limit, it takes about a quarter of the time until it is done.
    explicit Textbook(bool is_timed) : is_timed_(is_timed) {}

    /// Fits those that are due after so many evaluations, to some of the judge's rows. An easy law
    /// is found before the first.
    void read(std::uint64_t evaluations, const Judge& judge, Labour& labour);

    /// So many at the most, with the best evidence first.
    [[nodiscard]] std::vector<Model> best(std::size_t count) const;

private:
    bool is_timed_;
    std::vector<Fit> fits_;  // in the task's order, with the lengths of their evidence
};

}  // namespace symcore

// Turns the real problem, near its best model so far, into a plain table for the islands.
//
// The rows get the weights under which least squares is the real loss, and wild ones are left out.
// A formula for a template's hole is tried in its place, and the first fits of it are to what it
// should be on each row, to first order: local scoring (Hastie and Tibshirani, 1986). Groups are
// searched one at a time, or all together once the champion has taken their differences out.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "infer/judge.hpp"
#include "model/view.hpp"

namespace symcore {

struct Aim {
    std::size_t hole = 0;
    std::size_t group = 0;  // whose constants the formula has
    bool is_alone = false;  // whether the rows of the other groups are left out
    bool scales = false;    // whether groups that show no shape differ by a factor, or by an offset

    bool operator==(const Aim&) const = default;
};

/// Whether the table is its own view, whatever the champion.
[[nodiscard]] bool is_direct(const Task& task);

/// Of these rows, in their order. A direct task needs no champion.
[[nodiscard]] View make_view(const Judge& judge, std::span<const std::size_t> rows,
                             const Fit* champion, Aim aim);

/// The part of a model that is searched for in such a view, with its numbers.
[[nodiscard]] Tree part_in_view(const Task& task, const Model& model, Aim aim);

/// The champion, with a formula that was found there in that place.
[[nodiscard]] Model bring_back(const Task& task, const Fit* champion, Aim aim, const Tree& normal,
                               const Domain& domain);

}  // namespace symcore

// The candidate terms of a sum: products of a few atoms, with their values on a sample.
#pragma once

#include <cstddef>
#include <vector>

#include "formula/tree.hpp"
#include "kernels/block.hpp"
#include "model/objective.hpp"

namespace symcore {

/// A variable, its reciprocal, or a function of variables.
struct Atom {
    Tree tree;
    double length;   // nats
    int family = 0;  // atoms of one family, other than 0, never stand in one product
    int most_power = 99;
};

class Library {
public:
    /// Starts afresh with the constant 1. The sample must be within one block.
    void reset(Objective& objective, Sample sample);

    /// Adds the products of the atoms, degree after degree, while a whole degree fits in
    /// `capacity`. Atoms that are not finite on the sample are left out.
    void add_products(const std::vector<Atom>& atoms, std::size_t capacity);

    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    [[nodiscard]] const double* values(std::size_t entry) const { return values_[entry]; }
    [[nodiscard]] double length(std::size_t entry) const { return entries_[entry].length; }
    [[nodiscard]] Tree tree(std::size_t entry) const;

private:
    /// An earlier entry times one more atom.
    struct Entry {
        std::size_t rest;
        std::size_t atom;
        int power;  // of that atom in this entry
        double length;
    };

    Objective* objective_ = nullptr;
    Sample sample_{};
    std::vector<Atom> atoms_;
    Block<double> atom_values_;
    std::vector<Entry> entries_;
    Block<double> values_;
};

}  // namespace symcore

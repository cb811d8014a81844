// The inputs of one made-up problem. Columns are drawn as its law comes to need them.
#pragma once

#include <cstddef>
#include <vector>

#include "formula/domain.hpp"
#include "formula/random.hpp"
#include "formula/tree.hpp"
#include "kernels/evaluate.hpp"

namespace symcore {

using Values = std::vector<double>;

struct Range {
    double low = 1;
    double high = 1;
    bool logarithmic = false;
};

class DrawnTable {
public:
    explicit DrawnTable(std::size_t rows) : rows_(rows) {}

    void add_column(Range range, Random& random);

    [[nodiscard]] std::size_t columns() const { return values_.size() / rows_; }
    [[nodiscard]] TableView<double> view() const {
        return {values_.data(), rows_, columns(), 1, static_cast<std::ptrdiff_t>(rows_)};
    }

    /// The signs of the columns, which is all that the normal form needs.
    [[nodiscard]] const Domain& domain() const { return domain_; }

    /// Of a tree without monomials, on each row.
    [[nodiscard]] Values values_of(const Tree& plain) const {
        return symcore::values_of(plain, view());
    }

private:
    std::size_t rows_;
    Values values_;  // column after column
    Domain domain_;
};

/// The median size of the first few values, which are a random sample.
[[nodiscard]] double typical_size(const Values& values);
[[nodiscard]] double largest_size(const Values& values);
[[nodiscard]] double deviation(const Values& values);

}  // namespace symcore

#include "propose/sparse_regression.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "kernels/kernels.hpp"

namespace symcore {
namespace {

constexpr std::size_t stride = Block<double>::stride;
constexpr double dependent = 1e-22;  // of a column's squared length, once the others are taken out
constexpr double exact_squares = 1e-25;
constexpr double simplicity_bias = 0.05;  // per nat, in the greedy choice

class Selection {
public:
    Selection(Block<double>& library, const SparseProblem& problem)
        : library_(library),
          problem_(problem),
          count_(problem.lengths.size()),
          rows_(padded<double>(problem.rows)),
          norms_(count_ + 1),
          left_(count_ + 1, 1) {
        for (std::size_t k = 0; k <= count_; ++k) {
            norms_[k] = std::sqrt(dot_product(library_[k], library_[k], rows_));
            const bool usable = std::isnormal(norms_[k]);
            left_[k] = usable ? 1 : 0;
            if (usable) {
                multiply_rows(library_[k], 1 / norms_[k], library_[k], rows_);
            } else {
                std::fill_n(library_[k], rows_, 0);
            }
        }
        for (const double length : problem.lengths) {
            preference_.push_back(std::exp(-simplicity_bias * length));
        }
    }

    void grow() {
        for (std::size_t k = 0; k < problem_.kept; ++k) {
            if (left_[k] > dependent) {
                take(k);
            }
        }
        std::vector<double> along;
        while (chosen_.size() < problem_.most_steps && left_[count_] > exact_squares) {
            along.assign(count_, 0);
            kernels_.add_dots(library_[count_], library_[0], stride, count_, along.data(), rows_);
            std::size_t best = count_;
            double most = 0;
            for (std::size_t k = 0; k < count_; ++k) {
                const double gain = preference_[k] * along[k] * along[k];
                if (left_[k] > dependent && gain > most * left_[k]) {
                    most = gain / left_[k];
                    best = k;
                }
            }
            if (best == count_) {
                return;
            }
            take(best);
        }
    }

    /// With R from the QR factors of the chosen columns, each row of R's inverse gives one
    /// coefficient and the cost of dropping it. Dropping it projects that row out of the others.
    [[nodiscard]] std::vector<Summand> prune() const {
        std::vector<Row> rows = inverse_rows();
        std::vector<Summand> best;
        double shortest = std::numeric_limits<double>::infinity();
        double squares = left_[count_];
        while (!rows.empty()) {
            if (const double length = description_length(rows, squares);
                rows.size() <= problem_.most_summands && length < shortest) {
                shortest = length;
                best.clear();
                for (const Row& row : rows) {
                    best.push_back(
                        {row.column, row.coefficient * norms_[count_] / norms_[row.column]});
                }
            }
            const auto droppable = std::ranges::find_if(
                rows, [&](const Row& row) { return row.column >= problem_.kept; });
            if (droppable == rows.end()) {
                break;
            }
            const auto cheapest = std::ranges::min_element(droppable, rows.end(), {}, &Row::cost);
            const Row dropped = std::move(*cheapest);
            rows.erase(cheapest);
            squares += dropped.cost();
            for (Row& row : rows) {
                const std::size_t size = row.entries.size();
                double share =
                    dot_product(row.entries.data(), dropped.entries.data(), size) / dropped.square;
                row.coefficient -= share * dropped.coefficient;
                kernels_.subtract_columns(&share, dropped.entries.data(), 0, 1, row.entries.data(),
                                          size);
                row.square = dot_product(row.entries.data(), row.entries.data(), size);
            }
        }
        return best;
    }

private:
    struct Row {
        std::size_t column;
        std::vector<double> entries;
        double coefficient = 0;
        double square = 0;

        [[nodiscard]] double cost() const { return coefficient * coefficient / square; }
    };

    /// One step of modified Gram-Schmidt, on all the columns and the target.
    void take(std::size_t column) {
        const double length = std::sqrt(left_[column]);
        multiply_rows(library_[column], 1 / length, direction_[0], rows_);
        std::vector<double>& shares = shares_.emplace_back(count_ + 1, 0);
        kernels_.add_dots(direction_[0], library_[0], stride, count_ + 1, shares.data(), rows_);
        kernels_.deflate(direction_[0], shares.data(), library_[0], stride, count_ + 1,
                         left_.data(), rows_);
        left_[column] = 0;
        chosen_.push_back(column);
    }

    [[nodiscard]] std::vector<Row> inverse_rows() const {
        const std::size_t size = chosen_.size();
        std::vector<Row> rows(size);
        for (std::size_t i = size; i-- > 0;) {
            Row& row = rows[i];
            row = {chosen_[i], std::vector<double>(padded<double>(size), 0), shares_[i][count_]};
            row.entries[i] = 1;
            for (std::size_t j = i + 1; j < size; ++j) {
                const double share = shares_[i][chosen_[j]];
                row.coefficient -= share * rows[j].coefficient;
                kernels_.subtract_columns(&share, rows[j].entries.data(), 0, 1, row.entries.data(),
                                          row.entries.size());
            }
            const double scale = 1 / shares_[i][chosen_[i]];
            row.coefficient *= scale;
            multiply_rows(row.entries.data(), scale, row.entries.data(), row.entries.size());
            row.square = dot_product(row.entries.data(), row.entries.data(), row.entries.size());
        }
        return rows;
    }

    [[nodiscard]] double description_length(const std::vector<Row>& rows, double squares) const {
        const auto points = static_cast<double>(problem_.rows);
        const auto numbers = static_cast<double>(rows.size());
        double length = 0.5 * (points - numbers) * std::log(std::max(squares, exact_squares));
        for (const Row& row : rows) {
            length += 0.5 * std::log(points) + problem_.lengths[row.column];
        }
        return length;
    }

    const Kernels& kernels_ = chosen_kernels();
    Block<double>& library_;
    const SparseProblem& problem_;
    std::size_t count_;
    std::size_t rows_;
    std::vector<double> norms_;
    std::vector<double> left_;  // each column's squared length, outside those chosen
    std::vector<double> preference_;
    std::vector<std::size_t> chosen_;
    std::vector<std::vector<double>> shares_;  // of each chosen direction in each column
    Block<double> direction_{1};
};

}  // namespace

std::vector<Summand> sparse_regression(Block<double>& library, const SparseProblem& problem) {
    Selection selection(library, problem);
    selection.grow();
    return selection.prune();
}

}  // namespace symcore

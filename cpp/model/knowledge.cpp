#include "model/knowledge.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace symcore {
namespace {

constexpr double dimensional_constant_length = 12;
constexpr std::size_t probes_per_column = 768;
constexpr std::size_t lines_per_column = 24;
constexpr std::size_t most_bounded_columns = 8;  // that get lines of their own
constexpr double face_share = 0.5;               // of the lines' other values, that are extremes
constexpr double rounding_error = 1e-12;

/// Evenly spaced by rank, or by value.
double at_share(const std::vector<double>& sorted, double share, bool by_rank) {
    if (!by_rank || sorted.size() == 1) {
        return std::lerp(sorted.front(), sorted.back(), share);
    }
    const double place = share * static_cast<double>(sorted.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), sorted.size() - 2);
    return std::lerp(sorted[below], sorted[below + 1], place - static_cast<double>(below));
}

}  // namespace

Examiner::Examiner(Knowledge knowledge, const TableView<double>& inputs,
                   std::span<const std::size_t> rows)
    : knowledge_(std::move(knowledge)), columns_(inputs.columns) {
    const bool is_bounded = std::isfinite(knowledge_.lowest) || std::isfinite(knowledge_.highest);
    if (!is_bounded && knowledge_.trends.empty()) {
        return;
    }
    std::vector<std::vector<double>> sorted(columns_);
    if (is_bounded) {
        lines_.push_back({0, 0});  // the rows themselves
    }
    for (const std::size_t row : rows) {
        for (std::size_t column = 0; column < columns_; ++column) {
            sorted[column].push_back(inputs(row, column));
            if (is_bounded) {
                probes_.push_back(inputs(row, column));
            }
        }
    }
    std::ranges::for_each(sorted, std::ranges::sort);
    Random random(0);
    for (const auto& [column, rises] : knowledge_.trends) {
        add_lines(column, rises ? 1 : -1, sorted, random);
    }
    for (std::size_t column = 0; is_bounded && column < std::min(columns_, most_bounded_columns);
         ++column) {
        add_lines(column, 0, sorted, random);
    }
}

void Examiner::add_lines(std::size_t column, double direction,
                         const std::vector<std::vector<double>>& sorted, Random& random) {
    const std::size_t lines = columns_ == 1 ? 2 : lines_per_column;
    const std::size_t steps = probes_per_column / lines;
    std::vector<double> point(columns_);
    for (std::size_t line = 0; line < lines; ++line) {
        lines_.push_back({probes_.size() / columns_, direction});
        const bool by_rank = line % 2 == 0;
        for (std::size_t other = 0; other < columns_; ++other) {
            const double share = random.uniform();
            point[other] = at_share(sorted[other],
                                    random.chance(face_share) ? std::round(share) : share, by_rank);
        }
        for (std::size_t step = 0; step < steps; ++step) {
            const double share = static_cast<double>(step) / static_cast<double>(steps - 1);
            point[column] = at_share(sorted[column], share, by_rank);
            probes_.insert(probes_.end(), point.begin(), point.end());
        }
    }
}

std::optional<double> Examiner::units_length(const Tree& written) const {
    if (!knowledge_.units) {
        return 0;
    }
    const auto numbers = units_of_numbers(written, *knowledge_.units);
    if (!numbers) {
        return std::nullopt;
    }
    return dimensional_constant_length *
           static_cast<double>(std::ssize(*numbers) -
                               std::ranges::count_if(*numbers, is_dimensionless));
}

std::vector<std::size_t> Examiner::missing_columns(const Tree& written) const {
    std::vector<std::size_t> missing = knowledge_.required;
    for (const Node& node : written.nodes()) {
        if (node.op == Op::variable) {
            std::erase(missing, node.variable);
        }
    }
    return missing;
}

bool Examiner::has_right_shape(const Tree& written, OwnOperators own) const {
    return lines_.empty() || faults(values_of(expand(written, own), probes())).empty();
}

TableView<double> Examiner::probes() const {
    return {probes_.data(), probes_.size() / columns_, columns_,
            static_cast<std::ptrdiff_t>(columns_), 1};
}

std::vector<Fault> Examiner::faults(std::span<const double> values, Margins margins) const {
    const double lowest = knowledge_.lowest + margins.bounds;
    const double highest = knowledge_.highest - margins.bounds;
    std::vector<Fault> faults;
    for (std::size_t line = 0; line < lines_.size(); ++line) {
        const auto [first, direction] = lines_[line];
        const std::size_t end = line + 1 < lines_.size() ? lines_[line + 1].first : values.size();
        std::optional<std::size_t> last;
        for (std::size_t probe = first; probe < end; ++probe) {
            const double value = values[probe];
            if (value < lowest || value > highest) {
                faults.push_back({probe, {}, (value < lowest ? lowest : highest) - value});
            }
            if (last && direction != 0) {
                const double shortfall = margins.trends - direction * (value - values[*last]);
                if (shortfall > rounding_error * std::abs(values[*last])) {
                    faults.push_back({probe, last, direction * shortfall});
                }
            }
            last = std::isnan(value) ? last : probe;
        }
    }
    return faults;
}

}  // namespace symcore

#include "propose/factor_scan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace symcore {
namespace {

constexpr int most_steps = 14;
constexpr double longest_step = 0.8;  // in the logarithm of the number
constexpr int wave_starts = 10;
constexpr int other_starts = 4;

}  // namespace

Tree FactorScan::best_factor(const Block<double>& library, std::size_t count, const double* target,
                             Sample sample, int factors) {
    library_ = &library;
    count_ = count;
    sample_ = sample;
    rows_ = padded<double>(sample.rows);
    basis_.reset(rows_);
    for (std::size_t k = 0; k < count; ++k) {
        basis_.add(library[k]);
    }
    library_rank_ = basis_.rank();
    std::copy_n(target, rows_, scratch_[0]);
    basis_.project(scratch_[0]);

    Tree best;
    double least = no_fit;
    for (; factors > 0; --factors) {
        Tree factor = draw_factor();
        if (const double squares = tune(factor); squares < least) {
            least = squares;
            best = std::move(factor);
        }
    }
    return best;
}

/// Its one free number is the coefficient of its argument.
Tree FactorScan::draw_factor() {
    Random& random = sampler_.random();
    Tree argument = random.chance(0.8) ? sampler_.monomial() : sampler_.argument();
    for (Parameter& number : argument.parameters()) {
        number.free = false;
    }
    argument.parameters().front().free = true;
    if (!sampler_.has_functions() || random.chance(0.35)) {
        return raised(one() + argument,
                      random.one_of({-1.0, -1.0, -2.0, 0.5, 0.5, -0.5, -0.5, 1.5, -1.5}));
    }
    const Op op = sampler_.function();
    const Tree call = op == Op::log    ? Tree::apply(op, one() + argument)
                      : arity(op) == 1 ? Tree::apply(op, argument)
                                       : Tree::apply(op, argument, one());
    return op == Op::exp || random.chance(0.75) ? call
                                                : raised(call, random.one_of({-1.0, -1.0, 2.0}));
}

/// Takes the best of a few starts, and then secant steps on the residuals. Returns their square.
double FactorScan::tune(Tree& factor) {
    Random& random = sampler_.random();

    Parameter& number = *std::ranges::find_if(factor.parameters(), &Parameter::free);

    const bool is_wave = factor.count(Op::sin) + factor.count(Op::cos) > 0;

    objective_.load(factor);

    double* residuals = scratch_[2];
    double* trial = scratch_[3];
    double ratio = 1;
    double least = misfit(ratio, residuals);
    const auto try_ratio = [&](double other) {
        const double squares = misfit(other, trial);
        if (squares < least) {
            least = squares;
            ratio = other;
            std::swap(residuals, trial);
        }
        return squares;
    };
    try_ratio(1 / number.value);
    try_ratio(is_wave ? 0.5 / number.value : -1 / number.value);
    for (int start = is_wave ? wave_starts : other_starts; start > 0; --start) {
        try_ratio(is_wave ? random.log_uniform(0.1, 12)
                          : random.either_sign(random.log_uniform(0.1, 8)));
    }

    // After each try, `trial` holds the residuals of the worse of the two ratios.
    double step = 0.02;
    for (int steps = 0, slow = 0;
         steps < most_steps && slow < 3 && least != no_fit && std::abs(step) > 1e-13; ++steps) {
        const double before = least;
        const double from = ratio;
        if (try_ratio(from * std::exp(step)) == no_fit) {
            step /= -2;
            ++slow;
            continue;
        }
        const double other = ratio == from ? step : -step;
        std::transform(trial, trial + rows_, residuals, trial, std::minus{});
        step = -other * dot_product(residuals, trial, rows_) /
               (dot_product(trial, trial, rows_) + 1e-300);
        step = std::clamp(step, -longest_step, longest_step);
        slow = least > 0.8 * before ? slow + 1 : 0;
    }
    number.value *= ratio;
    return least;
}

/// The square of what P + Q*F leaves, when the loaded factor's number is multiplied by `ratio`.
double FactorScan::misfit(double ratio, double* residuals) {
    objective_.unknowns().front() = ratio;
    if (objective_.loss(sample_) == no_fit) {
        return no_fit;
    }
    objective_.charge(rows_ * count_ * (count_ + 4) / 16);
    basis_.truncate(library_rank_);
    for (std::size_t k = 0; k < count_; ++k) {
        multiply_rows((*library_)[k], objective_.values(), scratch_[1], rows_);
        basis_.add(scratch_[1]);
    }
    std::copy_n(scratch_[0], rows_, residuals);
    const double squares = basis_.project(residuals);
    return std::isfinite(squares) ? squares : no_fit;
}

}  // namespace symcore

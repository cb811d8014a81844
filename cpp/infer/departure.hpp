// "None of these": a smooth function that stands for all the formulas that were not listed.
//
// It is a Gaussian process, written as a sum of waves with Gaussian amplitudes (Rahimi and Recht,
// 2007). Its evidence is summed over a grid of lengths and sizes.
#pragma once

#include <cstddef>
#include <vector>

#include "infer/judge.hpp"

namespace symcore {

/// How a column is mapped to the range from -1 to 1.
struct Axis {
    std::size_t column;
    bool is_logarithmic;
    double centre;
    double reach;
};

/// From a fitted formula. Its terms are the formula's slope by each constant, and then the cosines
/// and the sines of the waves, in proportion to the noise.
struct Departure {
    double gain = 0;  // the logarithm of its evidence over that of the formula alone
    std::vector<Axis> axes;
    std::vector<double> frequencies;  // for each wave, along each axis
    std::vector<double> mean;         // of each term's amplitude
    std::vector<double> root;         // of their covariance, row after row
    double deviation = 0;             // of the noise that is left, as in a Posterior
};

/// Along these columns, on the judge's rows. No constant of the fit may vary.
[[nodiscard]] Departure departure_from(const Fit& fit, const std::vector<std::size_t>& columns,
                                       const Judge& judge, Labour& labour);

}  // namespace symcore

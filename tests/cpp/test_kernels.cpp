#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "formula/random.hpp"
#include "kernels/block.hpp"
#include "kernels/kernels.hpp"

using namespace symcore;

namespace {

using Wide = long double;

// Written apart from the operator table, so that a wrong entry there shows.
const std::map<std::string_view, Wide (*)(Wide, Wide)> standard_library{
    {"add", [](Wide a, Wide b) { return a + b; }},
    {"sub", [](Wide a, Wide b) { return a - b; }},
    {"mul", [](Wide a, Wide b) { return a * b; }},
    {"div", [](Wide a, Wide b) { return a / b; }},
    {"pow", [](Wide a, Wide b) { return std::pow(a, b); }},
    {"min", [](Wide a, Wide b) { return std::isunordered(a, b) ? NAN : std::fmin(a, b); }},
    {"max", [](Wide a, Wide b) { return std::isunordered(a, b) ? NAN : std::fmax(a, b); }},
    {"neg", [](Wide x, Wide) { return -x; }},
    {"sqrt", [](Wide x, Wide) { return std::sqrt(x); }},
    {"cbrt", [](Wide x, Wide) { return std::cbrt(x); }},
    {"exp", [](Wide x, Wide) { return std::exp(x); }},
    {"log", [](Wide x, Wide) { return std::log(x); }},
    {"sin", [](Wide x, Wide) { return std::sin(x); }},
    {"cos", [](Wide x, Wide) { return std::cos(x); }},
    {"tan", [](Wide x, Wide) { return std::tan(x); }},
    {"tanh", [](Wide x, Wide) { return std::tanh(x); }},
    {"sinh", [](Wide x, Wide) { return std::sinh(x); }},
    {"cosh", [](Wide x, Wide) { return std::cosh(x); }},
    {"asin", [](Wide x, Wide) { return std::asin(x); }},
    {"acos", [](Wide x, Wide) { return std::acos(x); }},
    {"atan", [](Wide x, Wide) { return std::atan(x); }},
    {"abs", [](Wide x, Wide) { return std::abs(x); }},
    {"erf", [](Wide x, Wide) { return std::erf(x); }},
    {"log10", [](Wide x, Wide) { return std::log10(x); }},
    {"log2", [](Wide x, Wide) { return std::log2(x); }},
    {"log1p", [](Wide x, Wide) { return std::log1p(x); }},
    {"expm1", [](Wide x, Wide) { return std::expm1(x); }},
    {"erfc", [](Wide x, Wide) { return std::erfc(x); }},
    {"asinh", [](Wide x, Wide) { return std::asinh(x); }},
    {"acosh", [](Wide x, Wide) { return std::acosh(x); }},
    {"atanh", [](Wide x, Wide) { return std::atanh(x); }},
    {"sign", [](Wide x, Wide) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0L, x); }},
};

template <class T>
double ulps_apart(T got, Wide wanted) {
    const auto rounded = static_cast<T>(wanted);
    if (got == rounded || (std::isnan(got) && std::isnan(rounded))) {
        return 0;
    }
    if (!std::isfinite(got) || !std::isfinite(rounded)) {
        return INFINITY;
    }
    const T size = std::abs(rounded);
    return static_cast<double>(std::abs(got - wanted) / (std::nextafter(size, T(INFINITY)) - size));
}

template <class T>
std::vector<T> special_values() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{Limits::quiet_NaN()};
    for (const T size : {T(0), T(0.5), T(1), T(2), T(3), Limits::denorm_min(), Limits::min() / 3,
                         Limits::min(), Limits::max(), Limits::infinity(), T(1e8),
                         std::log(Limits::max()) - T(0.01), -std::log(Limits::min()) + 5}) {
        values.insert(values.end(), {size, -size});
    }
    return values;
}

/// Runs of like size, since a vector whose lanes are all small may take a path of its own.
template <class T>
std::vector<T> random_values(std::uint64_t seed) {
    Random random(seed);
    std::vector<T> values;
    for (const double limit : {0.7, 1.0, 1.5, 4.0, 20.0, 100.0, 750.0, 1e4, 1e7}) {
        for (int i = 0; i < 1024; ++i) {
            values.push_back(static_cast<T>(random.uniform(-limit, limit)));
        }
    }
    for (int i = 0; i < 2048; ++i) {
        const int most = std::numeric_limits<T>::max_exponent;
        values.push_back(
            static_cast<T>(random.either_sign(std::exp2(random.uniform(-most, most)))));
    }
    for (int turn = 1; turn <= 2048; ++turn) {  // where sines and cosines nearly vanish
        values.push_back(static_cast<T>(turn * std::numbers::pi / 2));
    }
    return values;
}

template <class T>
void check_kernel(const ValueKernels<T>& kernels, const Operator& op, Layout layout,
                  std::vector<T> a, std::vector<T> b, T scalar) {
    a.resize(padded<T>(a.size()), 1);
    b.resize(a.size(), 1);
    std::vector<T> out(a.size());
    kernels.of[static_cast<int>(op.op)][static_cast<int>(layout)](a.data(), b.data(), scalar,
                                                                  out.data(), a.size());
    const auto reference = standard_library.at(op.name);
    double worst = 0;
    T left = 0;
    T right = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const T x = layout == Layout::scalar_left ? scalar : a[i];
        const T y = layout == Layout::scalar_right ? scalar : b[i];
        if (const double error = ulps_apart(out[i], reference(x, y)); error > worst) {
            worst = error;
            left = x;
            right = y;
        }
    }
    INFO(std::string(op.name), " of ", left, ", ", right, " in ", sizeof(T), " bytes");
    CHECK(worst <= 4);
}

template <class T>
void check_all(const ValueKernels<T>& kernels) {
    std::vector<T> a = random_values<T>(1);
    std::vector<T> b = random_values<T>(2);
    for (const T x : special_values<T>()) {
        for (const T y : special_values<T>()) {
            a.push_back(x);
            b.push_back(y);
        }
    }
    for (const Operator& op : operators) {
        check_kernel(kernels, op, Layout::rows, a, b, T(0));
        if (op.arity == 2) {
            check_kernel(kernels, op, Layout::scalar_left, a, b, T(1.7));
            check_kernel(kernels, op, Layout::scalar_right, a, b, T(-2.3));
        }
    }
    for (const T power : {0., 1., 2., 3., 4., 5., 0.5, 1.5, 2.5, -0.5, -1., -1.5, -2., -3., 15.7}) {
        check_kernel(kernels, about(Op::pow), Layout::scalar_right, a, b, power);
    }
}

}  // namespace

TEST_CASE("every kernel is within 4 ULP of the standard library, on each instruction set") {
    for (const Kernels* kernels : available_kernels()) {
        INFO(std::string(kernels->name));
        check_all(kernels->singles);
        check_all(kernels->doubles);
    }
}

namespace {

/// All that a search takes from the kernels, on one set of inputs.
std::vector<double> results_of(const Kernels& kernels) {
    const std::vector<double> a = random_values<double>(1);
    const std::vector<double> b = random_values<double>(2);
    std::vector<double> all;
    std::vector<double> out(a.size());
    const auto keep = [&](const std::vector<double>& values) {
        for (const double value : values) {
            all.push_back(std::isnan(value) ? 0 : value);
        }
    };
    for (const Operator& op : operators) {
        kernels.doubles.of[index(op.op)][0](a.data(), b.data(), 0, out.data(), a.size());
        keep(out);
        const std::vector<double> values = out;
        kernels.pull[index(op.op)][0][0](a.data(), b.data(), 0, values.data(), b.data(), out.data(),
                                         a.size());
        keep(out);
    }
    constexpr std::size_t rows = 104;
    constexpr std::size_t columns = 15;
    std::vector<double> sums(columns);
    kernels.add_dots(a.data(), b.data(), rows, columns, sums.data(), rows);
    keep(sums);
    out = b;
    kernels.deflate(a.data(), a.data(), out.data(), rows, columns, sums.data(), rows);
    keep(sums);
    keep({kernels.residual({a.data(), b.data(), a.data(), 0.3}, out.data(), &out[rows], rows)});
    return all;
}

}  // namespace

TEST_CASE("AVX2 and AVX-512 agree to the last bit") {
    const std::vector<const Kernels*>& all = available_kernels();
    const std::vector<double> fastest = results_of(*all.front());
    for (std::size_t k = 1; k + 1 < all.size(); ++k) {  // the baseline has no fused products
        CHECK(results_of(*all[k]) == fastest);
    }
}

TEST_CASE("dot products are right for any number of columns") {
    constexpr std::size_t rows = 24;
    const std::vector<double> values = random_values<double>(3);
    for (const Kernels* kernels : available_kernels()) {
        for (std::size_t count = 0; count < 20; ++count) {
            std::vector<double> sums(count + 1, 1);
            kernels->add_dots(values.data(), &values[rows], rows, count, sums.data(), rows);
            for (std::size_t k = 0; k < count; ++k) {
                CHECK(sums[k] == doctest::Approx(std::inner_product(values.data(), &values[rows],
                                                                    &values[(k + 1) * rows], 1.0)));
            }
            CHECK(sums.back() == 1);
        }
    }
}

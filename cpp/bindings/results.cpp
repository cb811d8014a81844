#include "infer/results.hpp"

#include "bindings/task.hpp"
#include "formula/written_form.hpp"
#include "infer/variants.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;

/// An exact number that a measurement speaks for.
std::optional<Expression> consistent_number(double value, double error) {
    constexpr double least_gain = -1;
    const std::optional<Match> match = likeliest_exact(value, error);
    if (!match || match->gain < least_gain) {
        return std::nullopt;
    }
    return Expression{written_form(Tree::monomial({match->number})), {}, {}};
}

void bind_doubt(py::module_& module) {
    const auto array = [](auto member) {
        return [=](const Doubt& doubt) { return array_of(doubt.departure.*member); };
    };
    py::class_<Axis>(module, "Axis")
        .def_readonly("column", &Axis::column)
        .def_readonly("is_logarithmic", &Axis::is_logarithmic)
        .def_readonly("centre", &Axis::centre)
        .def_readonly("reach", &Axis::reach);
    py::class_<Doubt>(module, "Doubt")
        .def_readonly("base", &Doubt::base)
        .def_property_readonly("axes", [](const Doubt& self) { return self.departure.axes; })
        .def_property_readonly("deviation",
                               [](const Doubt& self) { return self.departure.deviation; })
        .def_property_readonly("frequencies", array(&Departure::frequencies))
        .def_property_readonly("mean", array(&Departure::mean))
        .def_property_readonly("root", array(&Departure::root));
}

}  // namespace

void bind_results(py::module_& module) {
    const auto field = [](auto part, auto member) {
        return [=](const Result& result) { return (result.*part).*member; };
    };
    py::class_<Result>(module, "Result")
        .def_readonly("is_guess", &Result::is_guess)
        .def_readonly("exponents", &Result::exponents)
        .def_readonly("weight", &Result::weight)
        .def_readonly("holdout_r2", &Result::holdout_r2)
        .def_property_readonly("model", field(&Result::fit, &Fit::model))
        .def_property_readonly("loss", field(&Result::fit, &Fit::loss))
        .def_property_readonly("length", field(&Result::fit, &Fit::length))
        .def_property_readonly("has_converged", field(&Result::fit, &Fit::has_converged))
        .def_property_readonly("error", field(&Result::score, &Score::loss))
        .def_property_readonly("r2", field(&Result::score, &Score::r2))
        .def_property_readonly("root",
                               [](const Result& self) { return array_of(self.posterior.root); })
        .def_property_readonly("undetermined", field(&Result::posterior, &Posterior::undetermined))
        .def_property_readonly("freedom", field(&Result::posterior, &Posterior::freedom))
        .def_property_readonly("deviation", field(&Result::posterior, &Posterior::deviation))
        .def_property_readonly("power", field(&Result::posterior, &Posterior::power))
        .def_property_readonly("knee", field(&Result::posterior, &Posterior::knee))
        .def_property_readonly("correlation", field(&Result::posterior, &Posterior::correlation))
        .def_property_readonly("reduced_chi2", field(&Result::posterior, &Posterior::reduced_chi2));
    py::class_<Results>(module, "Results")
        .def_readonly("listed", &Results::listed)
        .def_readonly("by_size", &Results::by_size)
        .def_readonly("rivals", &Results::rivals)
        .def_readonly("doubts", &Results::doubts)
        .def_readonly("is_approximation", &Results::is_approximation)
        .def_readonly("wild", &Results::wild);
    py::class_<Exponent>(module, "Exponent")
        .def_readonly("column", &Exponent::column)
        .def_readonly("simple", &Exponent::simple)
        .def_readonly("estimate", &Exponent::estimate)
        .def_readonly("error", &Exponent::error);
    bind_doubt(module);
    module.def("consistent_number", &consistent_number, "value"_a, "error"_a);
}

}  // namespace symcore

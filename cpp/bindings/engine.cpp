#include "evolve/engine.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "bindings/bindings.hpp"
#include "expression/grammar.hpp"
#include "expression/normal_form.hpp"
#include "expression/text.hpp"
#include "expression/written_form.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;
using Vector = py::array_t<double, py::array::c_style | py::array::forcecast>;

std::span<const double> span_of(const Vector& vector) {
    return {vector.data(), static_cast<std::size_t>(vector.size())};
}

Rules rules_of(const std::vector<std::string>& operator_names, std::size_t maxsize,
               const std::vector<std::string>& without) {
    std::vector<Op> allowed;
    for (const std::string& name : operator_names) {
        const std::optional<Op> op = find_operator(name);
        if (!op) {
            throw py::value_error("unknown operator '" + name + "'");
        }
        allowed.push_back(*op);
    }
    Parts unused;
    for (std::size_t part = 0; part < part_names.size(); ++part) {
        unused[part] = std::ranges::count(without, part_names[part]) > 0;
    }
    return {allowed, maxsize, unused};
}

/// The engine, with the arrays that it reads.
class BoundEngine {
public:
    BoundEngine(py::array_t<double> inputs, Vector y, std::optional<Vector> weights,
                std::vector<std::string> names, const std::vector<std::string>& operator_names,
                std::size_t maxsize, const std::vector<std::string>& without, std::size_t islands,
                std::uint64_t seed)
        : inputs_(std::move(inputs)),
          y_(std::move(y)),
          weights_(std::move(weights)),
          names_(std::move(names)),
          engine_(checked_data(islands), rules_of(operator_names, maxsize, without), islands,
                  seed) {}

    [[nodiscard]] const Engine& engine() const { return engine_; }

    void run_epoch(std::uint64_t most_evaluations, double seconds, std::size_t threads) {
        run_interruptibly(
            [&](Cancellation& cancellation) {
                engine_.run_epoch(most_evaluations, threads, cancellation);
            },
            seconds);
    }

    void seed(const std::vector<Tokens>& guesses, std::size_t size, double share) {
        std::vector<Tree> seeds;
        seeds.reserve(guesses.size());
        for (const Tokens& guess : guesses) {
            seeds.push_back(read_tokens(guess, names_.size()));
        }
        engine_.seed(seeds, size, share);
    }

    [[nodiscard]] Expression best() const { return expression_of(engine_.front().best()); }

    [[nodiscard]] std::vector<std::pair<Expression, double>> front(double seconds,
                                                                   std::size_t threads) const {
        Front polished;
        run_interruptibly(
            [&](Cancellation& cancellation) {
                polished = engine_.polished_front(threads, cancellation);
            },
            seconds);
        std::vector<std::pair<Expression, double>> formulas;
        for (const auto& [size, candidate] : polished.by_size()) {
            formulas.emplace_back(expression_of(candidate), candidate.length);
        }
        return formulas;
    }

    [[nodiscard]] std::vector<Tokens> ranking(std::size_t count) const {
        std::vector<Tokens> spellings;
        for (const Candidate& candidate : engine_.ranking()) {
            if (spellings.size() == count) {
                break;
            }
            std::optional<Tokens> tokens = spell(candidate.tree);
            if (tokens && std::ranges::count(spellings, *tokens) == 0) {
                spellings.push_back(std::move(*tokens));
            }
        }
        return spellings;
    }

    [[nodiscard]] std::vector<std::pair<std::optional<Tokens>, bool>> founders(
        std::size_t island) const {
        std::vector<std::pair<std::optional<Tokens>, bool>> waiting;
        for (const Founder& founder : engine_.island(island).founders()) {
            waiting.emplace_back(spell(founder.tree), founder.is_seed);
        }
        return waiting;
    }

    [[nodiscard]] double screen(const Expression& child) {
        if (child.names != names_) {
            throw py::value_error("the formula's variables are not the table's");
        }
        Random random(0);
        refiner_.choose_variables(random);
        const Tree normal = normal_form(child.tree, engine_.problem().domain(), Factoring::never);
        return refiner_.screen_child(normal, Freedom::exponents, no_fit, random).loss;
    }

private:
    [[nodiscard]] Data checked_data(std::size_t islands) const {
        const Data data{view_of(inputs_), span_of(y_),
                        weights_ ? span_of(*weights_) : std::span<const double>{}};
        if (data.inputs.rows == 0 || data.inputs.rows != data.y.size() ||
            (weights_ && data.weights.size() != data.y.size()) || names_.empty() ||
            data.inputs.columns != names_.size() || names_.size() > most_columns || islands == 0) {
            throw py::value_error("the engine's arguments do not agree in size");
        }
        return data;
    }

    [[nodiscard]] Expression expression_of(const Candidate& candidate) const {
        return {written_form(candidate.tree), names_};
    }

    py::array_t<double> inputs_;
    Vector y_;
    std::optional<Vector> weights_;
    std::vector<std::string> names_;
    Engine engine_;
    Refiner refiner_{engine_.problem(), engine_.rules()};
};

template <auto getter>
auto of_engine(const BoundEngine& self) {
    return (self.engine().*getter)();
}

}  // namespace

void bind_engine(py::module_& module) {
    module.attr("PARTS") = part_names;
    py::class_<BoundEngine>(module, "Engine")
        .def(py::init<py::array_t<double>, Vector, std::optional<Vector>, std::vector<std::string>,
                      const std::vector<std::string>&, std::size_t, const std::vector<std::string>&,
                      std::size_t, std::uint64_t>(),
             "X"_a, "y"_a, "weights"_a, "names"_a, "operators"_a, "maxsize"_a, "without"_a,
             "islands"_a, "seed"_a)
        .def("run_epoch", &BoundEngine::run_epoch, "most_evaluations"_a, "seconds"_a, "threads"_a)
        .def("seed", &BoundEngine::seed, "guesses"_a, "population"_a, "share"_a)
        .def("best", &BoundEngine::best)
        .def("front", &BoundEngine::front, "seconds"_a, "threads"_a)
        .def("ranking", &BoundEngine::ranking, "count"_a)
        .def("screen", &BoundEngine::screen, "child"_a, "The loss of one child, once it is fitted.")
        .def("founders", &BoundEngine::founders, "island"_a)
        .def_property_readonly("epoch", of_engine<&Engine::epoch>)
        .def_property_readonly("evaluations", of_engine<&Engine::evaluations>)
        .def(
            "stalled",
            [](const BoundEngine& self, std::uint64_t patience) {
                return self.engine().stalled(patience);
            },
            "patience"_a)
        .def_property_readonly("solved", of_engine<&Engine::solved>);
}

}  // namespace symcore

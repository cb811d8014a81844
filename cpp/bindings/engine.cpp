#include "search/engine.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

#include "bindings/task.hpp"
#include "formula/normal_form.hpp"
#include "formula/text.hpp"
#include "formula/written_form.hpp"
#include "model/row_sample.hpp"
#include "neural/grammar.hpp"
#include "paper/plain_engine.hpp"
#include "parallel/wire.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;

/// A fitted formula.
struct Found {
    Expression expression;
    double length;
    double knee;  // 0, unless its errors are in proportion to |y| + knee
};

/// Either engine, with its task.
template <class Core>
struct Bound {
    static constexpr bool is_plain = std::is_same_v<Core, PlainEngine>;

    Bound(Task given, std::size_t size, std::uint64_t seed)
        : task(std::move(given)), engine(make_engine(std::max<std::size_t>(size, 1), seed)) {}

    [[nodiscard]] Core make_engine(std::size_t size, std::uint64_t seed) const {
        if constexpr (is_plain) {
            return {task.data(), task.rules, size, seed};
        } else {
            return {task.data(), task.rules, size, seed, task.knowledge};
        }
    }

    void run_epoch(std::uint64_t most_evaluations, double seconds, std::size_t threads) {
        run_interruptibly(
            [&](Cancellation& cancellation) {
                engine.run_epoch(most_evaluations, threads, cancellation);
            },
            seconds);
    }

    void seed(const std::vector<Tokens>& guesses, std::size_t size, double share) {
        std::vector<Tree> seeds;
        seeds.reserve(guesses.size());
        for (const Tokens& guess : guesses) {
            const Tree shape = read_tokens(guess, task.names.size());
            seeds.push_back(is_plain ? shape : with_distinct_coefficients(shape));
        }
        if constexpr (is_plain) {
            engine.seed(seeds, share);
        } else {
            engine.seed(seeds, size, share);
        }
    }

    [[nodiscard]] Expression expression_of(const Candidate& candidate) const {
        return {is_plain ? candidate.tree : written_form(candidate.tree), task.names, task.own};
    }

    [[nodiscard]] Found found(const Candidate& candidate) const {
        Found result{expression_of(candidate), candidate.length, 0};
        if constexpr (!is_plain) {
            result.knee = engine.final_problem().target(candidate.noise).knee;
        }
        return result;
    }

    /// The best of each size, and the few best of all.
    [[nodiscard]] std::pair<std::vector<Found>, std::vector<Found>> front(
        double seconds, std::size_t threads) const {
        Front last = engine.front();
        if constexpr (!is_plain) {
            run_interruptibly(
                [&](Cancellation& cancellation) {
                    last = engine.polished_front(threads, cancellation);
                },
                seconds);
        }
        std::pair<std::vector<Found>, std::vector<Found>> lists;
        for (const auto& [size, candidate] : last.by_size()) {
            lists.first.push_back(found(candidate));
        }
        for (const Candidate& candidate : last.leaders()) {
            lists.second.push_back(found(candidate));
        }
        return lists;
    }

    [[nodiscard]] std::optional<Tokens> spelling_of(const Tree& tree) const {
        if constexpr (is_plain) {
            return spell_plainly(tree);
        } else {
            return spell(tree, engine.problem().domain());
        }
    }

    /// The first `count` distinct spellings.
    [[nodiscard]] std::vector<Tokens> spell_best(const std::vector<Candidate>& ranking,
                                                 std::size_t count) const {
        std::vector<Tokens> spellings;
        for (const Candidate& candidate : ranking) {
            if (spellings.size() == count) {
                break;
            }
            std::optional<Tokens> tokens = spelling_of(candidate.tree);
            if (tokens && std::ranges::count(spellings, *tokens) == 0) {
                spellings.push_back(std::move(*tokens));
            }
        }
        return spellings;
    }

    Task task;
    Core engine;
};

template <class Core>
py::class_<Bound<Core>> bind_driving(py::module_& module, const char* name) {
    using Self = Bound<Core>;
    return py::class_<Self>(module, name)
        .def(py::init<Task, std::size_t, std::uint64_t>(), "task"_a, "size"_a, "seed"_a)
        .def("run_epoch", &Self::run_epoch, "most_evaluations"_a, "seconds"_a, "threads"_a)
        .def("seed", &Self::seed, "guesses"_a, "population"_a, "share"_a)
        .def("best",
             [](const Self& self) { return self.expression_of(self.engine.front().best()); })
        .def("front", &Self::front, "seconds"_a, "threads"_a)

        .def(
            "stalled",
            [](const Self& self, std::uint64_t patience) { return self.engine.stalled(patience); },
            "patience"_a)
        .def_property_readonly("epoch", [](const Self& self) { return self.engine.epoch(); })
        .def_property_readonly("evaluations",
                               [](const Self& self) { return self.engine.evaluations(); })
        .def_property_readonly("is_exact",
                               [](const Self& self) { return self.engine.front().best().exact; })
        .def_property_readonly("solved", [](const Self& self) { return self.engine.solved(); });
}

using Populations = std::vector<std::vector<Candidate>>;

py::bytes work(Bound<Engine>& self, const py::bytes& message, std::size_t shard, std::size_t shards,
               double seconds, std::size_t threads) {
    if (shard >= shards) {
        throw py::value_error("there is no such shard");
    }
    const auto orders = from_wire<Orders>(message);
    std::vector<Report> reports;
    run_interruptibly(
        [&](Cancellation& cancellation) {
            reports = self.engine.archipelago().run(orders, {shard, shards}, threads, cancellation);
        },
        seconds);
    return to_wire(std::move(reports));
}

void conclude_epoch(Bound<Engine>& self, const std::vector<py::bytes>& messages) {
    std::vector<Report> reports;
    for (const py::bytes& message : messages) {
        std::ranges::move(from_wire<std::vector<Report>>(message), std::back_inserter(reports));
    }
    self.engine.conclude_epoch(std::move(reports));
}

/// Of the front and of all the populations, here or `elsewhere`: the shortest description first.
std::vector<Tokens> ranking(Bound<Engine>& self, std::size_t count,
                            const std::vector<py::bytes>& elsewhere) {
    Populations populations = self.engine.archipelago().populations();
    for (const py::bytes& message : elsewhere) {
        auto more = from_wire<Populations>(message);
        for (std::size_t island = 0; island < more.size(); ++island) {
            std::ranges::move(more[island], std::back_inserter(populations.at(island)));
        }
    }
    std::vector<Candidate> all;
    for (const auto& [size, candidate] : self.engine.front().by_size()) {
        all.push_back(candidate);
    }
    for (std::vector<Candidate>& population : populations) {
        std::ranges::move(population, std::back_inserter(all));
    }
    std::ranges::stable_sort(all, {}, &Candidate::length);
    return self.spell_best(all, count);
}

std::vector<std::pair<std::optional<Tokens>, bool>> founders(Bound<Engine>& self,
                                                             std::size_t island) {
    std::vector<std::pair<std::optional<Tokens>, bool>> waiting;
    for (const Founder& founder : self.engine.archipelago().island(island).founders()) {
        waiting.emplace_back(self.spelling_of(founder.tree), founder.is_seed);
    }
    return waiting;
}

std::vector<std::optional<Found>> guess(Bound<Engine>& self,
                                        const std::vector<Expression>& formulas, double seconds,
                                        std::size_t threads) {
    std::vector<Tree> trees;
    trees.reserve(formulas.size());
    for (const Expression& formula : formulas) {
        trees.push_back(self.task.tree_of(formula));
    }
    std::vector<std::optional<Candidate>> fitted;
    run_interruptibly(
        [&](Cancellation& cancellation) {
            fitted = self.engine.take_guesses(trees, threads, cancellation);
        },
        seconds);
    std::vector<std::optional<Found>> results;
    results.reserve(fitted.size());
    for (const std::optional<Candidate>& candidate : fitted) {
        results.push_back(candidate ? std::optional(self.found(*candidate)) : std::nullopt);
    }
    return results;
}

/// The formula with every coefficient fitted, even those that were exact.
Expression loosen(const Bound<Engine>& self, const Expression& formula) {
    const Domain& domain = self.engine.problem().domain();
    const Tree normal = normal_form(self.task.tree_of(formula), domain);
    return self.expression_of({relax(normal, Freedom::coefficients, domain)});
}

double screen(const Bound<Engine>& self, const Expression& child, int repeats) {
    Random random(0);
    Refiner refiner(self.engine.problem(), self.engine.rules());
    refiner.choose_variables(random);
    double loss = no_fit;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const Tree normal =
            normal_form(self.task.tree_of(child), self.engine.problem().domain(), Factoring::never);
        loss =
            std::min(loss, refiner.screen_child(normal, Freedom::exponents, no_fit, random).loss);
    }
    return loss;
}

}  // namespace

void bind_engine(py::module_& module) {
    module.attr("FARTHEST_BEHIND") = farthest_behind;
    module.attr("INCONSISTENT_LENGTH") = inconsistent_length;
    module.attr("SEARCH_ROWS") = most_search_rows;
    py::class_<Found>(module, "Found")
        .def_readonly("expression", &Found::expression)
        .def_readonly("length", &Found::length)
        .def_readonly("knee", &Found::knee);
    bind_driving<PlainEngine>(module, "PlainEngine")
        .def(
            "ranking",
            [](const Bound<PlainEngine>& self, std::size_t count) {
                return self.spell_best(self.engine.ranking(), count);
            },
            "count"_a);
    bind_driving<Engine>(module, "Engine")
        .def("screen", &screen, "child"_a, "repeats"_a,
             "The least loss of so many fits of a child.")
        .def("founders", &founders, "island"_a)
        .def("guess", &guess, "formulas"_a, "seconds"_a, "threads"_a)
        .def("loosen", &loosen, "formula"_a)
        .def("ranking", &ranking, "count"_a, "elsewhere"_a = std::vector<py::bytes>{})
        .def(
            "plan_epoch",
            [](Bound<Engine>& self, std::uint64_t most_evaluations) {
                return py::bytes(to_wire(self.engine.plan_epoch(most_evaluations)));
            },
            "most_evaluations"_a)
        .def("work", &work, "orders"_a, "shard"_a, "shards"_a, "seconds"_a, "threads"_a)
        .def("conclude_epoch", &conclude_epoch, "reports"_a)
        .def("populations", [](Bound<Engine>& self) {
            return py::bytes(to_wire(self.engine.archipelago().populations()));
        });
}

}  // namespace symcore

#include "search/search.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>

#include "bindings/task.hpp"
#include "formula/normal_form.hpp"
#include "neural/grammar.hpp"
#include "paper/plain_engine.hpp"
#include "parallel/wire.hpp"

namespace symcore {
namespace {

using namespace pybind11::literals;
using Populations = std::vector<std::vector<Candidate>>;

/// Calls `work(labour)`, as `run_interruptibly` does.
template <class Work>
void with_labour(double seconds, std::size_t threads, Work work) {
    run_interruptibly(
        [&](Cancellation& cancellation) {
            Labour labour{std::max<std::size_t>(threads, 1), cancellation};
            work(labour);
        },
        seconds);
}

/// Either kind of search, with the arrays that it reads.
template <class Core>
struct Held {
    void run_epoch(std::uint64_t most_evaluations, double seconds, std::size_t threads) {
        with_labour(seconds, threads,
                    [&](Labour& labour) { core->run_epoch(most_evaluations, labour); });
    }

    [[nodiscard]] Results finish(double seconds, std::size_t threads) const {
        Results results;
        with_labour(seconds, threads, [&](Labour& labour) { results = core->finish(labour); });
        return results;
    }

    HeldTask task;
    std::unique_ptr<Core> core;
    std::optional<std::uint64_t> announced{};  // the seed of the last stage that shards were sent
};

template <class Core>
py::class_<Held<Core>> bind_driving(py::module_& module, const char* name) {
    using Self = Held<Core>;
    return py::class_<Self>(module, name)
        .def("run_epoch", &Self::run_epoch, "most_evaluations"_a, "seconds"_a, "threads"_a)
        .def("finish", &Self::finish, "seconds"_a, "threads"_a)
        .def("best", [](const Self& self) { return self.core->best(); })
        .def_property_readonly("epoch", [](const Self& self) { return self.core->epoch(); })
        .def_property_readonly("evaluations",
                               [](const Self& self) { return self.core->evaluations(); })
        .def_property_readonly("is_exact", [](const Self& self) { return self.core->is_exact(); });
}

/// The first `count` distinct spellings.
template <class Speller>
std::vector<Tokens> spell_best(const std::vector<Candidate>& ranking, std::size_t count,
                               Speller spelling_of) {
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

void bind_plain_search(py::module_& module) {
    using Self = Held<PlainEngine>;
    bind_driving<PlainEngine>(module, "PlainSearch")
        .def(py::init([](const HeldTask& task, std::size_t population, std::uint64_t seed) {
                 return Self{task, std::make_unique<PlainEngine>(
                                       task.task, std::max<std::size_t>(population, 1), seed)};
             }),
             "task"_a, "population"_a, "seed"_a)
        .def(
            "seed",
            [](Self& self, const std::vector<Tokens>& guesses, double share) {
                std::vector<Tree> seeds;
                seeds.reserve(guesses.size());
                for (const Tokens& guess : guesses) {
                    seeds.push_back(read_tokens(guess, self.task.task.table.inputs.columns));
                }
                self.core->seed(seeds, share);
            },
            "guesses"_a, "share"_a)
        .def(
            "ranking",
            [](const Self& self, std::size_t count) {
                return spell_best(self.core->ranking(), count,
                                  [](const Tree& tree) { return spell_plainly(tree); });
            },
            "count"_a);
}

Held<Search> make_search(const HeldTask& task, const Indices& extreme_rows, std::size_t islands,
                         std::uint64_t seed, std::uint64_t patience,
                         const std::vector<Model>& guesses, const std::vector<Model>& earlier,
                         double seconds, std::size_t threads) {
    const Data& table = task.task.table;
    for (const auto* models : {&guesses, &earlier}) {
        for (const Model& model : *models) {
            check_model(model, table.inputs.columns, table.group_count);
        }
    }
    const std::vector<Extremes> extremes = extremes_of(extreme_rows);
    Held<Search> held{task, nullptr};
    with_labour(seconds, threads, [&](Labour& labour) {
        held.core = std::make_unique<Search>(
            task.task, extremes,
            Tuning{std::max<std::size_t>(islands, 1), seed, patience, std::isfinite(seconds)},
            guesses, earlier, labour);
    });
    return held;
}

void seed(Held<Search>& self, const std::vector<Tokens>& guesses, std::size_t hole,
          std::size_t population, double share) {
    const Task& task = self.core->task();
    const std::size_t columns =
        task.form ? task.form->arguments.at(hole).size() : task.table.inputs.columns;
    Seeds seeds{{}, task.form ? hole : 0, population, share};
    for (const Tokens& guess : guesses) {
        seeds.shapes.push_back(with_distinct_coefficients(read_tokens(guess, columns)));
    }
    self.core->seed(std::move(seeds));
}

/// What the islands are searching: X, y and any weights.
py::tuple view(const Held<Search>& self) {
    const View& view = self.core->engine().stage().view;
    using Array = py::array_t<double>;
    return py::make_tuple(py::array_t<double, py::array::f_style>(
                              {view.inputs.rows, view.inputs.count}, view.inputs.cells.data()),
                          Array(std::ssize(view.y), view.y.data()),
                          view.weights.empty()
                              ? py::object(py::none())
                              : Array(std::ssize(view.weights), view.weights.data()));
}

/// Of the front and of all the populations, here or `elsewhere`: the shortest description first.
std::vector<Tokens> ranking(const Held<Search>& self, std::size_t count,
                            const std::vector<py::bytes>& elsewhere) {
    Engine& engine = self.core->engine();
    Populations populations = engine.archipelago().populations();
    for (const py::bytes& message : elsewhere) {
        auto more = from_wire<Populations>(message);
        for (std::size_t island = 0; island < more.size(); ++island) {
            std::ranges::move(more[island], std::back_inserter(populations.at(island)));
        }
    }
    std::vector<Candidate> all;
    std::ranges::copy(std::views::values(engine.front().by_size()), std::back_inserter(all));
    for (std::vector<Candidate>& population : populations) {
        std::ranges::move(population, std::back_inserter(all));
    }
    std::ranges::stable_sort(all, {}, &Candidate::length);
    return spell_best(all, count,
                      [&](const Tree& tree) { return spell(tree, engine.problem().domain()); });
}

std::vector<std::pair<std::optional<Tokens>, bool>> founders(const Held<Search>& self,
                                                             std::size_t island) {
    Engine& engine = self.core->engine();
    std::vector<std::pair<std::optional<Tokens>, bool>> waiting;
    for (const Founder& founder : engine.archipelago().island(island).population().founders) {
        waiting.emplace_back(spell(founder.tree, engine.problem().domain()), founder.is_seed);
    }
    return waiting;
}

double screen(const Held<Search>& self, const Expression& child, int repeats) {
    const Engine& engine = self.core->engine();
    const Domain& domain = engine.problem().domain();
    if (child.names.size() != domain.size() || !child.own.empty()) {
        throw py::value_error("the formula's variables are not the search's");
    }
    Random random(0);
    Refiner refiner(engine.problem(), engine.rules());
    refiner.choose_variables(random);
    double loss = no_fit;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const Tree normal = normal_form(child.tree, domain, Factoring::never);
        loss =
            std::min(loss, refiner.screen_child(normal, Freedom::exponents, no_fit, random).loss);
    }
    return loss;
}

/// An epoch's orders to shards, with its stage if that is new to them.
struct Dispatch {
    std::optional<Stage> stage;
    Orders orders;

    void transfer(auto& wire) { wire(stage, orders); }
};

py::bytes plan_epoch(Held<Search>& self, std::uint64_t most_evaluations, double seconds,
                     std::size_t threads) {
    Dispatch dispatch;
    with_labour(seconds, threads, [&](Labour& labour) {
        dispatch.orders = self.core->plan_epoch(most_evaluations, labour);
    });
    const Stage& stage = self.core->engine().stage();
    if (std::exchange(self.announced, stage.seed) != stage.seed) {
        dispatch.stage = stage;
    }
    return to_wire(std::move(dispatch));
}

void conclude_epoch(Held<Search>& self, const std::vector<py::bytes>& messages) {
    std::vector<Report> reports;
    for (const py::bytes& message : messages) {
        std::ranges::move(from_wire<std::vector<Report>>(message), std::back_inserter(reports));
    }
    self.core->conclude_epoch(std::move(reports));
}

/// Some of the islands of a search that runs elsewhere.
struct Worker {
    py::bytes work(const py::bytes& message, Shard shard, double seconds, std::size_t threads) {
        auto dispatch = from_wire<Dispatch>(message);
        if (dispatch.stage) {
            engine =
                std::make_unique<Engine>(std::move(*dispatch.stage), grammar.rules, grammar.own);
        }
        if (!engine || shard.remainder >= shard.divisor) {
            throw py::value_error("there is no such shard");
        }
        std::vector<Report> reports;
        with_labour(seconds, threads, [&](Labour& labour) {
            reports = engine->archipelago().run(dispatch.orders, shard, labour.threads,
                                                labour.cancellation);
        });
        return to_wire(std::move(reports));
    }

    [[nodiscard]] py::bytes populations() const {
        return to_wire(engine ? engine->archipelago().populations() : Populations{});
    }

    Grammar grammar;
    std::unique_ptr<Engine> engine;
};

}  // namespace

void bind_search(py::module_& module) {
    using Self = Held<Search>;
    bind_plain_search(module);
    bind_driving<Search>(module, "Search")
        .def(py::init(&make_search), "task"_a, "extreme_rows"_a, "islands"_a, "seed"_a,
             "patience"_a, "guesses"_a, "earlier"_a, "seconds"_a, "threads"_a)
        .def_property_readonly("is_solved", [](const Self& self) { return self.core->is_solved(); })
        .def_property_readonly("has_stalled",
                               [](const Self& self) { return self.core->has_stalled(); })
        .def_property_readonly("is_direct",
                               [](const Self& self) { return is_direct(self.core->task()); })
        .def_property_readonly("hole", [](const Self& self) { return self.core->hole(); })
        .def("view", &view)
        .def("seed", &seed, "guesses"_a, "hole"_a, "population"_a, "share"_a)
        .def("ranking", &ranking, "count"_a, "elsewhere"_a)
        .def("plan_epoch", &plan_epoch, "most_evaluations"_a, "seconds"_a, "threads"_a)
        .def("conclude_epoch", &conclude_epoch, "reports"_a)
        .def("founders", &founders, "island"_a)
        .def("screen", &screen, "child"_a, "repeats"_a,
             "The least loss of so many fits of a child.");
    py::class_<Worker>(module, "Worker")
        .def(py::init([](const Grammar& grammar) { return Worker{grammar, nullptr}; }), "rules"_a)
        .def(
            "work",
            [](Worker& self, const py::bytes& orders, std::size_t shard, std::size_t shards,
               double seconds, std::size_t threads) {
                return self.work(orders, {shard, shards}, seconds, threads);
            },
            "orders"_a, "shard"_a, "shards"_a, "seconds"_a, "threads"_a)
        .def("populations", &Worker::populations);
}

}  // namespace symcore

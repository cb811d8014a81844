#include "paper/plain_engine.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "formula/written_form.hpp"
#include "kernels/evaluate.hpp"
#include "model/problem.hpp"
#include "neural/grammar.hpp"
#include "propose/lexicase.hpp"

namespace symcore {
namespace {

// The authors' settings.
constexpr double crossover_rate = 0.5;
constexpr double mutation_rate = 0.2;

// Ramped half-and-half (Koza, 1992), with leaves that are mostly variables.
constexpr std::size_t first_depths = 3;
constexpr double leaf_share = 0.3;
constexpr double variable_share = 0.7;
constexpr int arithmetic_weight = 4;  // against each function

constexpr std::size_t lexicase_rows = 256;  // a selection seldom needs more than twenty
constexpr double exact_error = 1e-12;

/// A monomial in a seed is written out, with a coefficient of 1 or -1.
Tree without_monomials(Tree tree) {
    for (std::size_t node = 0; node < tree.size(); ++node) {
        if (tree[node].op == Op::monomial) {
            Tree monomial = tree.subtree(node);
            monomial.parameters().front().free = false;
            tree = tree.replaced(node, written_form(monomial));
        }
    }
    return tree;
}

}  // namespace

PlainEngine::PlainEngine(Task task, std::size_t population, std::uint64_t seed)
    : task_(std::move(task)), random_(seed) {
    for (const Operator& each : all_operators) {
        if (task_.rules.allows(each.op)) {
            operators_.insert(operators_.end(), each.op < Op::pow ? arithmetic_weight : 1, each.op);
        }
    }
    for (std::size_t k = 0; k < population; ++k) {
        population_.push_back({random_tree(1 + k / 2 % first_depths, k % 2 == 0)});
    }
    Individual fallback{Tree::constant({1})};
    score(fallback);
    front_.offer(candidate(fallback));
}

void PlainEngine::run_epoch(std::uint64_t /*most_evaluations*/, Labour& labour) {
    if (!std::exchange(has_newcomers_, false)) {
        breed();
    }
    parallel_for(population_.size(), labour.threads, [&](std::size_t k, std::size_t /*worker*/) {
        if (!labour.cancellation.requested()) {
            score(population_[k]);
        }
    });
    for (const Individual& individual : population_) {
        if (individual.loss != no_fit) {
            front_.offer(candidate(individual));
        }
    }
    ++epoch_;
}

void PlainEngine::seed(const std::vector<Tree>& seeds, double share) {
    const auto room = static_cast<std::size_t>(share * static_cast<double>(population_.size()));
    std::ranges::stable_sort(population_, std::greater{}, &Individual::loss);
    for (std::size_t k = 0; k < std::min(seeds.size(), room); ++k) {
        vary(population_[k], without_monomials(seeds[k]));
        has_newcomers_ = true;
    }
}

std::vector<Candidate> PlainEngine::ranking() const {
    std::vector<Candidate> all{front_.best()};
    for (const Individual& individual : population_) {
        if (individual.loss != no_fit) {
            all.push_back(candidate(individual));
        }
    }
    std::ranges::stable_sort(all, {}, &Candidate::length);
    return all;
}

Results PlainEngine::finish(Labour& labour) const {
    const Domain domain = describe_columns(task_.table.inputs, first_rows(task_.table.y.size()));
    const Examiner examiner({}, task_.table.inputs, {});
    const Judge judge(task_, Observations(task_.table), domain, examiner);
    std::vector<Shape> contenders;
    for (const Candidate& candidate : front_.all()) {
        const Model model{candidate.tree, domain.size(), {}};
        contenders.push_back({judge.fit(model, task_.losses().front(), in_haste, labour)});
        contenders.back().fit.length = contenders.back().evidence.as_law = candidate.length;
    }
    return list_results(std::move(contenders), judge, {}, labour, false);
}

Model PlainEngine::best() const { return {front_.best().tree, task_.table.inputs.columns, {}}; }

Tree PlainEngine::random_tree(std::size_t depth, bool full) {
    if (depth == 0 || (!full && random_.chance(leaf_share))) {
        return random_.chance(variable_share)
                   ? Tree::variable(random_.below(task_.table.inputs.columns))
                   : read_tokens({std::string(random_.pick(number_tokens))}, 0);
    }
    const Op op = random_.pick(operators_);
    const Tree first = random_tree(depth - 1, full);
    return Tree::apply(op, first, arity(op) == 2 ? random_tree(depth - 1, full) : Tree{});
}

void PlainEngine::breed() {
    std::vector<std::span<const float>> errors;
    for (Individual& individual : population_) {
        score(individual);
        errors.emplace_back(individual.errors);
    }
    std::vector<Individual> children;
    while (children.size() < population_.size()) {
        children.push_back(population_[select_lexicase(errors, random_)]);
    }
    for (std::size_t k = 1; k < children.size(); k += 2) {
        if (random_.chance(crossover_rate)) {
            const Tree a = children[k - 1].tree;
            const Tree b = children[k].tree;
            const std::size_t in_a = random_.below(a.size());
            const std::size_t in_b = random_.below(b.size());
            vary(children[k - 1], a.replaced(in_a, b.subtree(in_b)));
            vary(children[k], b.replaced(in_b, a.subtree(in_a)));
        }
    }
    for (Individual& child : children) {
        if (random_.chance(mutation_rate)) {
            const Tree graft = random_tree(random_.below(first_depths), true);
            vary(child, child.tree.replaced(random_.below(child.tree.size()), graft));
        }
    }
    population_ = std::move(children);
}

/// A child that breaks the rules stays a copy of its parent.
void PlainEngine::vary(Individual& child, Tree tree) const {
    if (task_.rules.admit(tree) && can_expand(tree, task_.own)) {
        child = {std::move(tree)};
    }
}

void PlainEngine::score(Individual& individual) const {
    if (!individual.errors.empty()) {
        return;
    }
    const std::vector<double> values =
        values_of(expand(individual.tree, task_.own), task_.table.inputs);
    double squares = 0;
    double size = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
        const double weight = task_.table.weights.empty() ? 1 : task_.table.weights[row];
        squares += weight * (values[row] - task_.table.y[row]) * (values[row] - task_.table.y[row]);
        size += weight * task_.table.y[row] * task_.table.y[row];
    }
    constexpr double worst = 1e30;
    const double loss = squares / (size > 0 ? size : 1);
    individual.loss = std::isfinite(loss) && task_.rules.admit(individual.tree) ? loss : no_fit;
    for (std::size_t row = 0; row < std::min(values.size(), lexicase_rows); ++row) {
        const double error = std::abs(values[row] - task_.table.y[row]);
        individual.errors.push_back(
            static_cast<float>(individual.loss != no_fit ? std::min(error, worst) : worst));
    }
}

Candidate PlainEngine::candidate(const Individual& individual) {
    const double loss =
        std::clamp(individual.loss, exact_error * exact_error, std::numeric_limits<double>::max());
    return {.tree = individual.tree,
            .loss = loss,
            .length = std::log(loss),
            .exact = loss <= exact_error * exact_error,
            .size = individual.tree.size()};
}

}  // namespace symcore

#include "evolve/refiner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "evolve/knob.hpp"
#include "expression/normal_form.hpp"
#include "expression/sites.hpp"
#include "expression/written_form.hpp"
#include "fit/description_length.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_relaxed_variables = 10;
constexpr std::size_t rows_per_number = 4;  // before an exact fit is believed
constexpr Effort settling{4, 1e-2, 2e-2};

}  // namespace

Refiner::Refiner(const Problem& problem, const Rules& rules)
    : rules_(&rules), objective_(problem) {}

void Refiner::choose_variables(Random& random) {
    const std::vector<std::size_t> order = random.permutation(objective_.domain().size());
    const std::size_t count =
        std::min({order.size(), most_relaxed_variables, objective_.problem().rows() / 2 + 1});
    variables_.assign(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(count));
    std::ranges::sort(variables_);
}

Sample Refiner::screen(Noise link) const {
    const Problem& problem = objective_.problem();
    return {&problem.target(noise_, link),
            std::min(problem.rows(), static_cast<std::size_t>(K(ROWS, 96)))};
}

Sample Refiner::all_rows() const {
    return {&objective_.problem().target(noise_), objective_.problem().rows()};
}

Fitted Refiner::screen_child(const Tree& normal, Freedom freedom, Random& random) {
    const Domain& domain = objective_.domain();
    Tree tree = relax(normal, Freedom::outer_coefficients, domain);
    if (fit(tree, objective_, screen(Noise::absolute), linear_solve) == no_fit) {
        return {};
    }
    if (tree[0].op == Op::add && freedom == Freedom::outer_exponents &&
        random.chance(K(COMMON, 0.6))) {
        tree = normal_form(tree, domain, Factoring::always);  // one monomial moves all the terms
    }
    if (tree[0].op != Op::add && freedom >= Freedom::outer_exponents &&
        random.chance(K(SETTLE, 0.7))) {
        // The inner exponents would run wild if they moved before the rest had settled.
        tree = relax(tree, Freedom::outer_exponents, domain, variables_);
        if (fit(tree, objective_, screen(random.chance(K(SLOG, 0.5)) ? Noise::relative : noise_),
                settling) == no_fit) {
            return {};
        }
        round_signed_exponents(tree, domain);
    }
    Tree relaxed = relax(tree, freedom, domain, variables_);
    if (freedom == Freedom::powers && objective_.loss(relaxed, screen()) == no_fit) {
        relaxed = relax(tree, Freedom::exponents, domain, variables_);
    }
    double loss = fit(relaxed, objective_, screen(), from_afar);
    if (loss != no_fit && round_signed_exponents(relaxed, domain)) {
        loss = fit(relaxed, objective_, screen(), from_afar);
    }
    return {std::move(relaxed), loss};
}

std::optional<Candidate> Refiner::finish(Fitted child, bool careful, bool plain) {
    const Sample sample = careful ? all_rows() : screen();
    child.loss = fit(child.tree, objective_, sample, from_nearby);
    if (child.loss == no_fit) {
        return std::nullopt;
    }
    child = snap_exponents(std::move(child), objective_, sample, plain || !rules_->allows(Op::pow));
    child.loss = fit(child.tree, objective_, all_rows(), from_nearby);
    if (child.loss == no_fit) {
        return std::nullopt;
    }
    return score(snap_coefficients(std::move(child), objective_, all_rows()).tree);
}

std::optional<Candidate> Refiner::assess(Tree normal, Effort effort) {
    if (fit(normal, objective_, all_rows(), effort) == no_fit) {
        return std::nullopt;
    }
    return score(normal_form(normal, objective_.domain()));
}

std::optional<Candidate> Refiner::score(Tree normal) {
    const Tree written = written_form(normal);
    if (!rules_->admit(written)) {
        return std::nullopt;
    }
    Candidate candidate;
    candidate.noise = noise_;
    candidate.loss = fit(normal, objective_, all_rows(), {0, 0, 0});
    candidate.length =
        description_length(normal, candidate.loss, all_rows(), objective_.domain().size());
    if (!std::isfinite(candidate.length)) {
        return std::nullopt;
    }
    candidate.size = written.size();
    candidate.terms = count_terms(normal);
    candidate.exact = candidate.loss <= all_rows().target->exact_loss &&
                      objective_.problem().distinct_rows() >=
                          rows_per_number * std::max(candidate.terms, normal.free_count());
    candidate.screen_loss = objective_.loss(screen());
    for (std::size_t row = 0; row < std::min(most_cases, screen().rows); ++row) {
        candidate.errors[row] =
            static_cast<float>(std::min(std::abs(objective_.residuals()[row]), 1e30));
    }
    candidate.tree = std::move(normal);
    return candidate;
}

}  // namespace symcore

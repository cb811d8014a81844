#include "infer/refiner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "formula/editing.hpp"
#include "formula/exact_number.hpp"
#include "formula/hash.hpp"
#include "formula/normal_form.hpp"
#include "formula/random_tree.hpp"
#include "formula/sites.hpp"
#include "formula/written_form.hpp"
#include "infer/description_length.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_relaxed_variables = 10;
constexpr std::size_t most_remembered = 1000;
constexpr double common_monomial_share = 0.6;  // of the sums
constexpr double settling_share = 0.7;         // of the products
constexpr double logarithmic_share = 0.5;      // of those

constexpr double first_share = 1e-6;  // of y, that a required column's term starts at

constexpr Effort settling{4, 1e-2, 2e-2};

/// atan(1/x) is finite at x = 0 in floating point, but has no value there on paper.
bool divides_by_zero(const Tree& normal, const Domain& domain) {
    for (std::size_t node = 0; node < normal.size(); ++node) {
        if (normal[node].op == Op::monomial &&
            std::ranges::any_of(normal.parameters(node).subspan(1), [&](Parameter exponent) {
                return exponent.value < 0 && domain[exponent.variable].has_zero;
            })) {
            return true;
        }
    }
    return false;
}

/// Fits a relaxed tree, and again if the exponents of signed columns then had to be made whole.
double fit_relaxed(Tree& relaxed, Objective& objective, Sample sample, Effort effort) {
    const double loss = fit(relaxed, objective, sample, effort);
    if (loss == no_fit || !round_signed_exponents(relaxed, objective.domain())) {
        return loss;
    }
    return fit(relaxed, objective, sample, effort);
}

}  // namespace

Refiner::Refiner(const Problem& problem, const Rules& rules) : rules_(&rules), objective_(problem) {
    set_noise(noise_);
}

void Refiner::choose_variables(Random& random) {
    const std::vector<std::size_t> order = random.permutation(objective_.domain().size());
    const std::size_t count =
        std::min({order.size(), most_relaxed_variables, objective_.problem().rows() / 2 + 1});
    variables_.assign(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(count));
    std::ranges::sort(variables_);
}

Sample Refiner::screen(Noise link) const {
    const Problem& problem = objective_.problem();
    return {&problem.target(noise_, link), std::min(problem.rows(), screen_rows_)};
}

Sample Refiner::screen() const { return {all_rows().target, screen(noise_).rows}; }

Sample Refiner::all_rows() const {
    return {&objective_.problem().target(noise_), objective_.problem().rows()};
}

Fitted Refiner::screen_child(const Tree& normal, Freedom freedom, double goal, Random& random) {
    const Domain& domain = objective_.domain();
    Tree tree = relax(normal, Freedom::outer_coefficients, domain);
    if (fit(tree, objective_, screen(Noise::absolute), linear_solve) == no_fit) {
        return {};
    }
    if (tree[0].op == Op::add && freedom == Freedom::outer_exponents &&
        random.chance(common_monomial_share)) {
        tree = normal_form(tree, domain, Factoring::always);  // one monomial moves all the terms
    }
    if (tree[0].op != Op::add && freedom >= Freedom::outer_exponents &&
        random.chance(settling_share)) {
        // The inner exponents would run wild if they moved before the rest had settled.
        tree = relax(tree, Freedom::outer_exponents, domain, variables_);
        if (fit(tree, objective_,
                screen(random.chance(logarithmic_share) ? Noise::relative : noise_),
                settling) == no_fit) {
            return {};
        }
        round_signed_exponents(tree, domain);
    }
    Tree relaxed = relax(tree, freedom, domain, variables_);
    if (freedom == Freedom::powers && objective_.loss(relaxed, screen()) == no_fit) {
        relaxed = relax(tree, Freedom::exponents, domain, variables_);
    }
    Effort effort = from_afar;
    effort.goal = goal;
    const double loss = fit_relaxed(relaxed, objective_, screen(), effort);
    return {std::move(relaxed), loss};
}

double Refiner::expected_loss(const Fitted& screened) const {
    const auto rows = static_cast<double>(screen().rows);
    const auto numbers = static_cast<double>(screened.tree.free_count());
    return screened.loss * rows / std::max(rows - 0.7 * numbers, 0.4 * rows);
}

std::optional<Candidate> Refiner::draft(Fitted screened, bool plain) {
    screened.loss = fit(screened.tree, objective_, screen(), from_nearby);
    if (screened.loss == no_fit) {
        return std::nullopt;
    }
    plain = plain || !rules_->allows(Op::pow);
    return score(snap_exponents(std::move(screened), objective_, screen(), plain).tree, true);
}

std::optional<Candidate> Refiner::finish(Tree normal) {
    Fitted fitted{std::move(normal)};
    fitted.loss = objective_.loss(fitted.tree, screen());
    if (fitted.loss == no_fit) {
        return std::nullopt;
    }
    if (finished_.size() == most_remembered) {
        finished_.clear();
    }
    const auto [entry, is_new] = finished_.try_emplace(2 * fingerprint(fitted) + index(noise_));
    if (is_new) {
        fitted.loss = fit(fitted.tree, objective_, all_rows(), from_nearby);
        if (fitted.loss != no_fit) {
            entry->second =
                score_snapped(snap_coefficients(fitted, objective_, all_rows()).tree, fitted.tree);
            if (entry->second && entry->second->is_barred) {
                entry->second = with_required_columns(*entry->second);
            }
        }
    }
    return entry->second;
}

std::optional<Candidate> Refiner::finish_carefully(Tree screened, bool plain) {
    const double loss = fit_relaxed(screened, objective_, all_rows(), from_nearby);
    if (loss == no_fit) {
        return std::nullopt;
    }
    plain = plain || !rules_->allows(Op::pow);
    return finish(snap_exponents({std::move(screened), loss}, objective_, all_rows(), plain).tree);
}

std::optional<Candidate> Refiner::polish(Tree normal) {
    Fitted fitted{std::move(normal)};
    fitted.loss = fit(fitted.tree, objective_, all_rows(), to_convergence);
    if (fitted.loss == no_fit) {
        return std::nullopt;
    }
    Fitted snapped = snap_coefficients(snap_exponents(fitted, objective_, all_rows(), false),
                                       objective_, all_rows());
    fit(snapped.tree, objective_, all_rows(), to_convergence);
    std::optional<Candidate> candidate = score_snapped(snapped.tree, fitted.tree);
    if (!candidate) {
        return std::nullopt;
    }
    candidate = with_positive_operands(std::move(*candidate));
    const Examiner* examiner = objective_.problem().examiner();
    Tree readable = normal_form(candidate->tree, objective_.domain(), Factoring::for_reading);
    if (const Tree written = written_form(readable);
        rules_->admit(written) && (examiner == nullptr || examiner->units_length(written))) {
        candidate->tree = std::move(readable);
        candidate->size = written.size();
    }
    return candidate;
}

std::optional<Candidate> Refiner::assess(Tree normal, Effort effort) {
    if (fit(normal, objective_, all_rows(), effort) == no_fit) {
        return std::nullopt;
    }
    return score(normal_form(normal, objective_.domain()));
}

/// A fraction may need an operator or room that a float does not, and no exact number has units. So
/// where the snapped tree is not allowed, its fractions go back to floats, or else all its numbers.
std::optional<Candidate> Refiner::score_snapped(Tree snapped, const Tree& fitted) {
    const Domain& domain = objective_.domain();
    std::optional<Candidate> candidate = score(normal_form(snapped, domain));
    if (!candidate) {
        snapped = normal_form(snapped, domain, Factoring::never);
        for (std::size_t node = 0; node < snapped.size(); ++node) {
            if (snapped[node].op == Op::monomial &&
                !is_whole(snapped.parameters(node).front().value)) {
                snapped.parameters(node).front().free = true;
            }
        }
        candidate = score(std::move(snapped));
    }
    if (candidate && !candidate->is_barred) {
        return candidate;
    }
    std::optional<Candidate> unsnapped = score(normal_form(fitted, domain));
    return unsnapped && !(candidate && unsnapped->is_barred) ? unsnapped : candidate;
}

std::optional<Candidate> Refiner::score(Tree normal, bool is_draft) {
    if (divides_by_zero(normal, objective_.domain())) {
        return std::nullopt;
    }
    const Tree written = written_form(normal);
    if (!(is_draft ? rules_->admit_operators(written) : rules_->admit(written)) ||
        !can_expand(written, objective_.problem().own())) {
        return std::nullopt;
    }
    Fitted fitted{std::move(normal)};
    fitted.loss = fit(fitted.tree, objective_, is_draft ? screen() : all_rows(), {0, 0, 0});
    const bool is_estimate = is_draft && screen().rows < all_rows().rows;
    Candidate candidate;
    candidate.noise = noise_;
    candidate.is_draft = is_draft;
    candidate.loss = is_estimate ? expected_loss(fitted) : fitted.loss;
    normal = std::move(fitted.tree);
    candidate.length = description_length(normal, candidate.loss, all_rows().baseline(),
                                          objective_.problem().choices());
    if (!std::isfinite(candidate.length)) {
        return std::nullopt;
    }
    candidate.size = written.size();
    candidate.terms = count_terms(normal);
    candidate.exact = !is_draft && is_exact(candidate.loss, all_rows().baseline(),
                                            objective_.problem().distinct_rows(),
                                            std::max(candidate.terms, normal.free_count()));
    candidate.screen_loss = is_draft ? fitted.loss : objective_.loss(screen());
    for (std::size_t row = 0; row < std::min(most_cases, screen().rows); ++row) {
        candidate.errors[row] =
            static_cast<float>(std::min(std::abs(objective_.residuals()[row]), 1e30));
    }
    if (!candidate.exact) {
        const auto values = [&](const Tree& part) {
            return objective_.predict(part, all_rows().rows);
        };
        candidate.length +=
            awkwardness(candidate.size, !is_draft && has_pole(written, objective_.domain(), values),
                        all_rows().rows);
    }
    candidate.tree = std::move(normal);
    return examine(candidate, written) ? std::optional(std::move(candidate)) : std::nullopt;
}

/// The normal form does not know whether an own operator is even or odd, but a fit can tell.
Candidate Refiner::with_positive_operands(Candidate candidate) {
    for (std::size_t node = 0; node < candidate.tree.size(); ++node) {
        const Tree& tree = candidate.tree;
        if (!is_own(tree[node].op) || tree.parameters(monomial_of(tree, node)).front().value > 0) {
            continue;
        }
        const Tree flipped = tree.replaced(node + 1, Tree::monomial({-1}) * tree.subtree(node + 1));
        for (const double sign : {1.0, -1.0}) {
            const Tree whole =
                flipped.replaced(node, Tree::monomial({sign}) * flipped.subtree(node));
            if (auto rival = assess(normal_form(whole, objective_.domain()), from_nearby);
                rival && rival->length < candidate.length + 1e-3) {
                candidate = std::move(*rival);
                break;
            }
        }
    }
    return candidate;
}

/// Charges for what goes against the user's knowledge. False if the units rule the formula out.
bool Refiner::examine(Candidate& candidate, const Tree& written) const {
    const Examiner* examiner = objective_.problem().examiner();
    if (examiner == nullptr) {
        return true;
    }
    const std::optional<double> units_length = examiner->units_length(written);
    candidate.length += units_length.value_or(inconsistent_length);
    const bool lacks_columns = !candidate.is_draft && !examiner->missing_columns(written).empty();
    if (lacks_columns || ((!candidate.is_draft || is_strict_) &&
                          !examiner->has_right_shape(written, objective_.problem().own()))) {
        candidate.is_barred = true;
        candidate.may_bend = !lacks_columns;
        candidate.exact = false;
        candidate.length += barred_length;
    }
    return units_length || candidate.is_draft;
}

/// A required column that explains little is snapped away, so it gets a term of its own.
std::optional<Candidate> Refiner::with_required_columns(const Candidate& barred) {
    const Problem& problem = objective_.problem();
    const double size = first_share * std::abs(farthest_from_zero(problem.y()));
    Tree tree = barred.tree;
    for (const std::size_t column : problem.examiner()->missing_columns(written_form(tree))) {
        Tree term = variable_power(column, 1, size * std::exp(-problem.domain()[column].centre));
        term.parameters().front().free = true;
        tree = tree + term;
    }
    std::optional<Candidate> mended;
    if (tree != barred.tree) {
        mended = assess(normal_form(tree, problem.domain(), Factoring::never), from_nearby);
    }
    return mended && !mended->is_barred ? mended : barred;
}

std::uint64_t fingerprint(const Fitted& fitted) {
    auto hash = static_cast<std::uint64_t>(std::llround(300 * std::log(fitted.loss + 1e-40)));
    for (const Node& node : fitted.tree.nodes()) {
        hash = extend_hash(hash, index(node.op));
    }
    for (const Parameter& parameter : fitted.tree.parameters()) {
        const std::uint64_t value =
            parameter.free ? 0 : std::bit_cast<std::uint64_t>(parameter.value);
        hash = extend_hash(hash, value + parameter.variable);
    }
    return hash;
}

Front front_of_mean(const Problem& problem, const Rules& rules) {
    Refiner refiner(problem, rules);
    refiner.set_noise(Noise::absolute);
    Tree start = Tree::monomial({farthest_from_zero(problem.y()), true});
    fit(start, refiner.objective(), refiner.screen(Noise::absolute), linear_solve);
    Front front;
    if (const auto mean = refiner.assess(std::move(start), to_convergence)) {
        front.offer(*mean);
    }
    return front;
}

}  // namespace symcore

#include "infer/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <tuple>
#include <utility>

#include "formula/prior.hpp"
#include "infer/posterior.hpp"
#include "infer/scales.hpp"
#include "infer/variants.hpp"

namespace symcore {
namespace {

constexpr double certain = 0.95;
constexpr double within_reach = 20;  // nats behind the leader, that other numbers could make up
constexpr double hopeless = 6;       // nats that an exact number is expected to lose
constexpr double alike = 2e-3;       // nats between two fits of one function
constexpr std::size_t most_freed = 10;

struct Variant {
    Fit fit;
    Evidence evidence;
    bool is_measured = true;  // whether it claims no more exact numbers than its shape has
    double support = no_fit;  // the length of all the variants that have its exact numbers
};

/// The variants of one shape. The first fits best.
using Family = std::vector<Variant>;

bool is_sound(const Fit& fit) { return fit.length != no_fit && !fit.is_barred; }

Evidence either_of(Evidence a, Evidence b) {
    return {either(a.as_law, b.as_law), std::min(a.as_approximation, b.as_approximation)};
}

class Weigher {
public:
    explicit Weigher(const Judge& judge) : judge_(judge) {}

    [[nodiscard]] Variant variant(const Model& model, Loss loss, Labour& labour) const {
        Fit fit = judge_.fit(model, loss, closely, labour);
        const Evidence evidence = evidence_of(fit, judge_, labour);
        return {std::move(fit), evidence};
    }

    /// From the loosest, each has one more exact number than the last.
    [[nodiscard]] Family family(Variant found, Labour& labour) const {
        const Fit& fit = found.fit;
        const Task& task = judge_.task();
        const bool is_given = fit.model.chance > 0 || (task.form && fit.model.fillings.empty());
        if (fit.is_exact || is_given || judge_.rows().groups() > 1) {
            return {std::move(found)};
        }
        Family chain{variant(loosest(fit.model), fit.loss, labour)};
        if (!is_sound(chain.front().fit)) {
            return {std::move(found)};
        }
        while (!task.form && !labour.cancellation.requested()) {
            const std::optional<Model> next = with_next_exact(chain.back().fit, labour);
            Variant exact = next ? variant(*next, fit.loss, labour) : Variant{};
            if (!is_sound(exact.fit) ||
                exact.fit.model.count_values() >= chain.back().fit.model.count_values()) {
                break;
            }
            exact.is_measured = false;
            chain.push_back(std::move(exact));
        }
        double support = no_fit;
        for (std::size_t k = chain.size(); k-- > 0;) {
            chain[k].support = support = either(support, chain[k].evidence.as_law);
        }
        found.is_measured = false;
        found.support = found.evidence.as_law;
        join(chain, {std::move(found)});
        return chain;
    }

    [[nodiscard]] bool agree(const Fit& a, const Fit& b) const {
        const auto is_rounding = [&](const Fit& fit) {
            return fit.is_exact ||
                   fit.misfit <= judge_.fitter(fit.loss).likelihood().baseline().exact_loss;
        };
        const auto rows = static_cast<double>(judge_.rows().size());
        return (is_rounding(a) && is_rounding(b)) ||
               (a.loss == b.loss && rows / 2 * std::abs(std::log(a.misfit / b.misfit)) < alike);
    }

    /// One formula counts once, however often it was found.
    void join(Family& family, Family others) const {
        for (Variant& other : others) {
            const auto twin = std::ranges::find_if(family, [&](const Variant& each) {
                return agree(each.fit, other.fit) &&
                       each.fit.model.title == other.fit.model.title &&
                       each.fit.model.count_values() == other.fit.model.count_values();
            });
            if (twin == family.end()) {
                family.push_back(std::move(other));
                continue;
            }
            other.support = twin->support = std::min(other.support, twin->support);
            other.is_measured = twin->is_measured = other.is_measured || twin->is_measured;
            if (other.evidence.as_law < twin->evidence.as_law - alike) {
                *twin = std::move(other);
            }
        }
    }

private:
    [[nodiscard]] Model loosest(const Model& model) const {
        const std::optional<Template>& form = judge_.task().form;
        if (!form) {
            return loosened(model, judge_.domain());
        }
        std::vector<Model> functions = form->functions_in(model);
        for (Model& function : functions) {
            function = loosened(function, Domain(function.columns), true);
        }
        return form->filled(model.constants, functions);
    }

    [[nodiscard]] std::optional<Model> with_next_exact(const Fit& fit, Labour& labour) const {
        const Posterior posterior = posterior_of(fit, judge_, labour);
        Match best{0, -hopeless};
        std::optional<std::size_t> chosen;
        for (std::size_t k = 0; k < fit.model.constants.size(); ++k) {
            const auto match = likeliest_exact(fit.model.constants[k].in(0), posterior.error(k));
            if (match && match->gain > best.gain && !is_exponent(fit.model, k)) {
                best = *match;
                chosen = k;
            }
        }
        if (!chosen) {
            return std::nullopt;
        }
        return with_exact(fit.model, *chosen, best.number, judge_.domain());
    }

    const Judge& judge_;
};

/// It is shown with the fewest constants that the evidence allows, and by its name if it has one.
Shape shape_of(const Family& family) {
    Evidence all;
    for (const Variant& variant : family) {
        all = either_of(all, variant.evidence);
    }
    const auto rank = [&](const Variant& each) {
        const bool is_allowed = each.is_measured || each.support <= all.as_law - std::log(certain);
        return std::tuple(!is_allowed, each.fit.model.count_values(), each.fit.model.title.empty(),
                          each.evidence.as_law);
    };
    return {std::ranges::min_element(family, {}, rank)->fit, false, all};
}

double law_length(const Shape& shape) { return shape.evidence.as_law; }

void add_family(std::vector<Family>& families, Family family, const Weigher& weigher) {
    const auto same = std::ranges::find_if(families, [&](const Family& other) {
        return weigher.agree(other.front().fit, family.front().fit);
    });
    if (same == families.end()) {
        families.push_back(std::move(family));
    } else {
        weigher.join(*same, std::move(family));
    }
}

std::vector<Family> families_of(std::span<const Shape> shapes, const Weigher& weigher,
                                Labour& labour) {
    Evidence best;
    for (const Shape& shape : shapes) {
        best = either_of(best, shape.evidence);
    }
    std::vector<Family> found(shapes.size());
    for_each_part(shapes.size(), labour, [&](std::size_t k, Labour& part) {
        const auto [as_law, as_approximation] = shapes[k].evidence;
        const bool may_lead = as_law < best.as_law + within_reach ||
                              as_approximation < best.as_approximation + within_reach;
        Variant variant{shapes[k].fit, shapes[k].evidence};
        found[k] = may_lead && (k == 0 || !part.cancellation.requested())
                       ? weigher.family(std::move(variant), part)
                       : Family{std::move(variant)};
    });
    std::vector<Family> families;
    for (Family& family : found) {
        add_family(families, std::move(family), weigher);
    }
    return families;
}

/// Adds a family for each.
std::vector<Exponent> free_exponents(const Fit& leader, const Judge& judge,
                                     std::vector<Family>& families, Labour& labour) {
    const Task& task = judge.task();
    if (leader.is_exact || task.form || !leader.model.title.empty() || leader.model.groups() > 1) {
        return {};
    }
    std::vector<Freed> all = with_each_exponent_freed(leader.model, judge.domain());
    std::vector<Exponent> exponents;
    const Weigher weigher(judge);
    for (const auto& [model, constant, column, simple] :
         std::span(all).first(std::min(all.size(), most_freed))) {
        if (labour.cancellation.requested()) {
            break;
        }
        Variant freed = weigher.variant(model, leader.loss, labour);
        if (freed.fit.length != no_fit) {
            exponents.push_back(
                {column, simple,
                 std::copysign(1.0, simple) * freed.fit.model.constants[constant].in(0),
                 posterior_of(freed.fit, judge, labour).error(constant)});
        }
        if (is_sound(freed.fit)) {
            add_family(families, weigher.family(std::move(freed), labour), weigher);
        }
    }
    return exponents;
}

}  // namespace

std::vector<Shape> weigh(std::vector<Shape> shapes, const Judge& judge, Labour& labour) {
    for_each_part(shapes.size(), labour, [&](std::size_t k, Labour& part) {
        shapes[k].evidence = evidence_of(shapes[k].fit, judge, part);
    });
    std::erase_if(shapes, [](const Shape& each) {
        return law_length(each) == no_fit || (each.fit.is_barred && !each.is_guess);
    });
    std::ranges::stable_sort(shapes, {}, law_length);
    const auto guesses = std::ranges::stable_partition(shapes, std::not_fn(&Shape::is_guess));
    const Weigher weigher(judge);
    std::vector<Family> families = families_of({shapes.begin(), guesses.begin()}, weigher, labour);

    std::vector<Shape> weighed;
    if (!families.empty()) {
        const auto length = [](const Family& family) { return law_length(shape_of(family)); };
        const auto leader = std::ranges::min_element(families, {}, length) - families.begin();
        const Fit shown = shape_of(families.begin()[leader]).fit;
        std::vector<Exponent> exponents = free_exponents(shown, judge, families, labour);
        std::ranges::transform(families, std::back_inserter(weighed), shape_of);
        weighed.begin()[leader].exponents = std::move(exponents);
    }
    // Of two forms of one law, the user's is shown.
    for (Shape& guess : guesses) {
        const auto same = std::ranges::find_if(weighed, [&](const Shape& other) {
            return !other.is_guess && !guess.fit.is_barred && weigher.agree(other.fit, guess.fit) &&
                   other.fit.model.count_values() >= guess.fit.model.count_values();
        });
        if (same != weighed.end()) {
            guess.evidence = either_of(guess.evidence, same->evidence);
            weighed.erase(same);
        }
        weighed.push_back(std::move(guess));
    }
    return weighed;
}

}  // namespace symcore

#include "infer/snap.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "formula/code_length.hpp"
#include "formula/exact_number.hpp"
#include "formula/normal_form.hpp"
#include "infer/description_length.hpp"
#include "infer/quick_fit.hpp"

namespace symcore {
namespace {

constexpr int most_rounds = 12;
constexpr double ridge = 1e-13;
constexpr double redundant = 1e11;  // an unknown whose variance is inflated this much is no unknown
constexpr double forced_saving = 1e6;
constexpr double farthest_coefficient = 0.5;  // a share of its value

constexpr double digits_per_cost = 1.3;  // keeps a number that is not exact from passing for one

enum class Role : std::uint8_t { coefficient, exponent, power };
enum class Phase : std::uint8_t { exponents, all_exponents, coefficients };

struct Unknown {
    Role role;
    std::size_t node;
    std::size_t parameter;  // an index of the tree's parameters
};

/// Fixing `unknown` at `position`, where its parameter is `exact`.
struct Choice {
    std::size_t unknown = 0;
    double position = 0;
    double exact = 0;
    double gain = 0;  // nats
};

std::vector<Unknown> list_unknowns(const Tree& tree) {
    std::vector<Unknown> unknowns;
    for (std::size_t node = 0; node < tree.size(); ++node) {
        for (std::size_t k = 0; is_leaf(tree[node].op) && k < tree.parameters(node).size(); ++k) {
            if (tree.parameters(node)[k].free) {
                const Role in_monomial = k == 0 ? Role::coefficient : Role::exponent;
                unknowns.push_back({tree[node].op == Op::monomial ? in_monomial : Role::power, node,
                                    tree[node].first + k});
            }
        }
    }
    return unknowns;
}

/// Near its minimum the loss is a quadratic, so the unknowns are jointly Gaussian. Fixing one then
/// has a known cost, and moves the others in a known way, with no new fit.
class Parabola {
public:
    Parabola(const Fitted& fitted, Objective& objective, Sample sample)
        : tree_(fitted.tree),
          variables_(objective.problem().choices()),
          unknowns_(list_unknowns(tree_)),
          open_(unknowns_.size(), false),
          variance_(noise_variance(fitted.loss, unknowns_.size(), sample.baseline())),
          digits_(digits_length(variance_, sample.baseline())) {
        if (unknowns_.empty() || objective.loss(tree_, sample) == no_fit) {
            return;
        }
        NormalEquations& equations = objective.linearise(sample);
        if (equations.factor(ridge) || equations.factor(std::sqrt(ridge))) {
            equations.invert(covariance_);
            mean_ = objective.unknowns();
            open_.flip();
            for (std::size_t k = 0; k < size(); ++k) {
                curvature_.push_back(equations.diagonal(k));
            }
        }
    }

    void refuse(std::size_t unknown) { open_[unknown] = false; }

    [[nodiscard]] std::optional<Choice> best_choice(Phase phase) const {
        Choice best;
        for (std::size_t k = 0; k < size(); ++k) {
            if (!open_[k]) {
                continue;
            }
            if (unknowns_[k].role == Role::coefficient) {
                consider_removal(k, best);
                if (phase == Phase::coefficients) {
                    consider_exact_numbers(k, best);
                }
            } else if (phase != Phase::coefficients) {
                consider_exact_powers(k, phase == Phase::all_exponents ? forced_saving : 0, best);
            }
        }
        return best.gain > 0 ? std::optional(best) : std::nullopt;
    }

    void fix(const Choice& choice) {
        const std::size_t n = size();
        const std::size_t k = choice.unknown;
        const auto row = std::span(covariance_).subspan(k * n, n);
        const std::vector<double> with(row.begin(), row.end());
        const double own = std::max(with[k], 1e-300);
        const double move = (choice.position - mean_[k]) / own;
        open_[k] = false;
        for (std::size_t a = 0; a < n; ++a) {
            mean_[a] += move * with[a];
            const double share = with[a] / own;
            for (std::size_t b = 0; b < n; ++b) {
                covariance_[a * n + b] -= share * with[b];
            }
        }
        fixed_.push_back(choice);
    }

    /// The tree with the choices made, and the other numbers where they are then expected.
    [[nodiscard]] Tree tree(const Domain& domain) {
        for (const Choice& choice : fixed_) {
            mean_[choice.unknown] = choice.position;
        }
        Tree tree = tree_;
        assign_unknowns(mean_, domain, tree);
        for (const Choice& choice : fixed_) {
            Parameter& parameter = tree.parameters()[unknowns_[choice.unknown].parameter];
            parameter = {choice.exact, false, parameter.variable};
        }
        return tree;
    }

private:
    [[nodiscard]] std::size_t size() const { return unknowns_.size(); }

    /// The nats of likelihood that moving unknown k by 1 costs; it grows with the square.
    [[nodiscard]] double stiffness(std::size_t k) const {
        const double spread = std::max(covariance_[k * size() + k], 1e-300);
        return spread * curvature_[k] > redundant ? 0 : 0.5 / (spread * variance_);
    }

    // The quadratic is not to be trusted far, so of two cheap moves the shorter goes first.
    void consider(std::size_t k, double position, double exact, double saving, Choice& best) const {
        const double distance = std::abs(position - mean_[k]);
        const double gain = saving - stiffness(k) * distance * distance - std::min(distance, 1.0);
        if (gain > best.gain) {
            best = {k, position, exact, gain};
        }
    }

    void consider_removal(std::size_t k, Choice& best) const {
        if (tree_.count(Op::monomial) > 1 || size() == 1) {
            // A number that others can stand in for is more likely 1 than 0.
            const double term_length = stiffness(k) == 0 ? 0 : 2;
            consider(k, 0, 0, digits_ + coefficient_length({1, true}) + term_length, best);
        }
    }

    void consider_exact_powers(std::size_t k, double bonus, Choice& best) const {
        const auto length = [&](Parameter power) {
            if (unknowns_[k].role == Role::exponent) {
                return exponent_length(power, variables_);
            }
            return power.value == 0 && !power.free ? 0 : power_length(power);
        };
        const double value = mean_[k];
        const double now = bonus + digits_ + length({value, true});
        for (const double exact : {0.0, std::copysign(1.0, value), std::round(value),
                                   std::round(2 * value) / 2, std::round(3 * value) / 3}) {
            consider(k, exact, exact, now - length({exact}), best);
        }
    }

    void consider_exact_numbers(std::size_t k, Choice& best) const {
        const auto numbers = tree_.parameters(unknowns_[k].node);
        if (std::ranges::any_of(numbers.subspan(1), &Parameter::free)) {
            return;  // its value depends on the units, through the free exponent
        }
        const double now = digits_ + coefficient_length({1, true});
        const double unit = numbers.front().value;
        const double value = unit * mean_[k];
        const double error = std::abs(unit) / std::sqrt(2 * stiffness(k));
        const double reach =
            std::min(error * std::sqrt(2 * now), farthest_coefficient * std::abs(value));
        const auto near = exact_numbers_between(std::abs(value) - reach, std::abs(value) + reach);
        for (const ExactNumber& number : near) {
            // Some exact number is near any other. It must be simpler than the digits that it
            // matches, and the error bar must rule out every rival that is about as simple.
            const auto is_rival = [&](const ExactNumber& other) {
                return &other != &number && other.cost < number.cost + 1 &&
                       std::abs(other.value - std::abs(value)) < 3 * error;
            };
            if (number.cost == 0 ||
                (digits_per_cost * number.cost < std::log(std::abs(value) / error) &&
                 std::ranges::none_of(near, is_rival))) {
                const double exact = std::copysign(number.value, value);
                consider(k, exact / unit, exact, now - number.cost, best);
            }
        }
        if (stiffness(k) == 0) {
            const double one = std::copysign(1.0, value);
            consider(k, one / unit, one, now, best);
        }
    }

    const Tree& tree_;
    std::size_t variables_;
    std::vector<Unknown> unknowns_;
    std::vector<bool> open_;
    double variance_;
    double digits_;
    std::vector<double> mean_;
    std::vector<double> covariance_;  // in units of the noise variance
    std::vector<double> curvature_;
    std::vector<Choice> fixed_;
};

/// Fixes as many numbers as look worthwhile, and checks by a fit. If that disappoints, it tries
/// half as many, down to one, which it then leaves alone.
Fitted snap(Fitted fitted, Objective& objective, Sample sample, Phase phase, Factoring factoring) {
    const Domain& domain = objective.domain();
    const auto length = [&](const Fitted& formula) {
        return description_length(formula.tree, formula.loss, sample.baseline(),
                                  objective.problem().choices());
    };
    std::size_t batch = most_unknowns;
    std::vector<std::size_t> refused;
    for (int round = 0; round < most_rounds; ++round) {
        Parabola parabola(fitted, objective, sample);
        for (const std::size_t unknown : refused) {
            parabola.refuse(unknown);
        }
        std::vector<std::size_t> chosen;
        for (std::optional<Choice> choice;
             chosen.size() < batch && (choice = parabola.best_choice(phase));) {
            parabola.fix(*choice);
            chosen.push_back(choice->unknown);
        }
        if (chosen.empty()) {
            break;
        }
        Fitted trial{normal_form(parabola.tree(domain), domain, factoring)};
        trial.loss = fit(trial.tree, objective, sample, from_nearby);
        // Exponents may be forced, but a term only goes if that pays.
        const bool removes = trial.tree.count(Op::monomial) < fitted.tree.count(Op::monomial);
        if (phase == Phase::all_exponents && !removes ? trial.loss != no_fit
                                                      : length(trial) < length(fitted)) {
            fitted = std::move(trial);
            refused.clear();
        } else if (chosen.size() == 1) {
            refused.push_back(chosen.front());
        } else {
            batch = chosen.size() / 2;
        }
    }
    return fitted;
}

}  // namespace

Fitted snap_exponents(Fitted fitted, Objective& objective, Sample sample, bool always) {
    fitted = snap(std::move(fitted), objective, sample,
                  always ? Phase::all_exponents : Phase::exponents, Factoring::if_shorter);
    fitted.tree = normal_form(fitted.tree, objective.domain());
    return fitted;
}

Fitted snap_coefficients(Fitted fitted, Objective& objective, Sample sample) {
    const Domain& domain = objective.domain();
    fitted = snap(std::move(fitted), objective, sample, Phase::coefficients, Factoring::if_shorter);
    if (fitted.tree.free_count() > 1) {
        if (Tree factored = normal_form(fitted.tree, domain, Factoring::always);
            factored != fitted.tree) {
            Fitted ratios = snap({std::move(factored), fitted.loss}, objective, sample,
                                 Phase::coefficients, Factoring::always);
            if (ratios.tree.free_count() < fitted.tree.free_count()) {
                fitted = std::move(ratios);
            }
        }
    }
    fitted.tree = normal_form(fitted.tree, domain);
    return fitted;
}

}  // namespace symcore

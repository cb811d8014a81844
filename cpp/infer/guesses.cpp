#include "infer/guesses.hpp"

#include <utility>

#include "formula/random_tree.hpp"

namespace symcore {

std::optional<Candidate> fit_guess(const Tree& normal, Refiner& refiner, Random& random) {
    constexpr int starts = 24;
    constexpr double clearly_better = 0.98;
    Objective& objective = refiner.objective();
    TreeSampler sampler(objective.domain(), {}, random);

    refiner.set_noise(Noise::absolute);
    Fitted best{normal};
    for (int start = 0; start < starts && best.loss > refiner.screen().target->exact_loss;
         ++start) {
        Fitted trial{normal};
        for (std::size_t node = 0; start > 0 && node < normal.size(); ++node) {
            if (normal[node].op == Op::monomial && normal.parameters(node).front().free) {
                const auto numbers = trial.tree.parameters(node);
                numbers.front() = sampler.coefficient(numbers.subspan(1));
            }
        }
        trial.loss = fit(trial.tree, objective, refiner.screen(), from_afar);
        if (trial.loss < clearly_better * best.loss) {
            best = std::move(trial);
        }
    }

    std::optional<Candidate> shortest;
    for (const Noise noise : noise_models) {
        refiner.set_noise(noise);
        for (const Tree& start : {normal, best.tree}) {
            std::optional<Candidate> fitted = refiner.assess(start, to_convergence);
            if (fitted && (!shortest || fitted->length < shortest->length)) {
                shortest = std::move(fitted);
            }
        }
    }
    return shortest;
}

}  // namespace symcore

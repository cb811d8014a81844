// Linear and stepwise regression on all rows, which find the many weak effects of a real table.
#include <algorithm>

#include "formula/normal_form.hpp"
#include "infer/linear_models.hpp"
#include "propose/proposer.hpp"

namespace symcore {
namespace {

constexpr std::size_t most_linear_terms = 11;
constexpr double terms_share = 0.7;  // of the steps, that add terms and do not free exponents

/// Once, on every fourth island.
class LinearModels final : public Proposer {
public:
    using Proposer::Proposer;

    [[nodiscard]] double claim() const override {
        return is_done_ || home.regime.simplifies || home.regime.noise != Noise::absolute ? 0
                                                                                          : urgent;
    }

    void propose() override {
        is_done_ = true;
        const Domain& domain = home.sampler.domain();
        std::vector<std::size_t> variables = home.random.permutation(domain.size());
        variables.resize(std::min(variables.size(), most_unknowns - 1));
        for (const Tree& model :
             linear_models(home.refiner.objective(), variables, most_linear_terms)) {
            home.keep(
                home.refiner.assess(normal_form(model, domain, Factoring::never), linear_solve));
        }
    }

private:
    bool is_done_ = false;
};

class Stepwise final : public Proposer {
public:
    using Proposer::Proposer;

    [[nodiscard]] double claim() const override { return home.regime.careful ? 0.5 : 0; }

    void propose() override {
        const Front& shared = *home.shared;
        const Tree& parent = (home.random.chance(0.5)
                                  ? shared.best_up_to(1 + home.random.below(shared.best().size + 1))
                                  : home.select_parent())
                                 .tree;
        const Domain& domain = home.sampler.domain();
        home.refiner.choose_variables(home.random);
        const bool by_terms = home.random.chance(terms_share);
        const Tree child =
            normal_form(by_terms ? home.breeder.widen(parent) : parent, domain, Factoring::never);
        const Freedom freedom = by_terms || !home.rules.uses(Part::relaxation)
                                    ? Freedom::coefficients
                                    : Freedom::outer_exponents;
        home.keep(home.refiner.finish_carefully(
            relax(child, freedom, domain, home.refiner.variables()), false));
    }
};

}  // namespace

void add_regression(Population& population, Proposers& proposers) {
    if (population.rules.uses(Part::regression)) {
        proposers.push_back(std::make_unique<Stepwise>(population));
        if (population.island % 4 == 1) {
            proposers.push_back(std::make_unique<LinearModels>(population));
        }
    }
}

}  // namespace symcore

// The sparse solvers' turns: for sums, for products, and for a function of the principal group.
#include "formula/normal_form.hpp"
#include "propose/product_solver.hpp"
#include "propose/proposer.hpp"
#include "propose/sum_solver.hpp"

namespace symcore {
namespace {

constexpr double champion_share = 0.4;  // of the parents
constexpr std::size_t most_factors = 4;

template <class Solver>
class Solving final : public Proposer {
public:
    Solving(Population& population, double share)
        : Proposer(population),
          solver_(population.refiner, population.sampler, population.rules),
          share_(share) {}

    [[nodiscard]] double claim() const override {
        return home.regime.simplifies && home.regime.most_terms <= 2 ? 0 : share_;
    }

    void propose() override {
        const bool takes_champion = !home.regime.simplifies && home.random.chance(champion_share);
        const Tree& parent = (takes_champion ? home.shared->best() : home.select_parent()).tree;
        home.learn_from(parent);
        if (const Tree child = solver_.propose(parent, draw_size()); !child.empty()) {
            home.offer(normal_form(child, home.sampler.domain(), Factoring::never),
                       Freedom::coefficients);
        }
    }

private:
    std::size_t draw_size() {
        if constexpr (std::is_same_v<Solver, ProductSolver>) {
            return 1 + home.random.below(most_factors);
        }
        return home.regime.simplifies ? home.regime.most_terms + 1
                                      : home.random.template one_of<std::size_t>({4, 7, 10, 14});
    }

    Solver solver_;
    double share_;
};

/// Once, on one island of each noise model.
class PrincipalGroup final : public Proposer {
public:
    using Proposer::Proposer;

    [[nodiscard]] double claim() const override {
        return is_done_ || home.regime.simplifies ? 0 : urgent;
    }

    void propose() override {
        is_done_ = true;
        for (const Tree& law :
             ProductSolver(home.refiner, home.sampler, home.rules).scan_principal_group()) {
            if (home.discoveries.empty() || !home.discoveries.best().exact) {
                const Tree normal = normal_form(law, home.sampler.domain(), Factoring::never);
                home.consider(
                    home.refiner.screen_child(normal, Freedom::coefficients, no_fit, home.random),
                    no_fit);
            }
        }
    }

private:
    bool is_done_ = false;
};

}  // namespace

void add_solvers(Population& population, Proposers& proposers) {
    if (population.rules.uses(Part::sums)) {
        proposers.push_back(std::make_unique<Solving<SumSolver>>(population, 1.3));
    }
    if (population.rules.uses(Part::products)) {
        proposers.push_back(std::make_unique<Solving<ProductSolver>>(population, 0.7));
        if (population.island % 8 == 0 || population.island % 8 == 5) {
            proposers.push_back(std::make_unique<PrincipalGroup>(population));
        }
    }
}

}  // namespace symcore

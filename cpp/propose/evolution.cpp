// Crossover and mutation.
#include "propose/proposer.hpp"

namespace symcore {
namespace {

// Shares of the turns.
constexpr double champion_share = 0.7;  // that learn from the best formula, and not from the mate
constexpr double rebuilding_share = 0.1;
constexpr double full_rebuilding_share = 0.5;  // for a parent that has no room to grow
constexpr double exact_rebuilding_share = 0.3;

class Evolution final : public Proposer {
public:
    using Proposer::Proposer;

    [[nodiscard]] double claim() const override { return 2; }

    void propose() override {
        Breeder& breeder = home.breeder;
        const Tree& parent = home.select_parent().tree;
        if (home.regime.simplifies) {
            home.learn_from(parent, &parent);
            home.offer(home.random.chance(exact_rebuilding_share) ? breeder.rebuild(parent)
                                                                  : breeder.rewrite(parent));
            return;
        }
        ++home.idle_children;
        const Tree& mate = home.random.pick(home.archive.members()).candidate.tree;
        home.learn_from(parent, home.random.chance(champion_share) ? nullptr : &mate);
        const std::size_t terms = count_terms(parent);
        const bool rebuilds =
            terms > 1 && home.random.chance(terms >= home.regime.most_terms ? full_rebuilding_share
                                                                            : rebuilding_share);
        home.offer(rebuilds ? breeder.rebuild(parent) : breeder.vary(parent, mate));
    }
};

}  // namespace

void add_evolution(Population& population, Proposers& proposers) {
    proposers.push_back(std::make_unique<Evolution>(population));
}

}  // namespace symcore

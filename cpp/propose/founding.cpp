// Fits the trees that a new population starts from: random ones, and seeds from outside.
#include <algorithm>
#include <utility>

#include "formula/normal_form.hpp"
#include "propose/proposer.hpp"

namespace symcore {
namespace {

constexpr double seed_leeway = 1.15;     // against the best seed
constexpr double champion_leeway = 1.5;  // of a seed, against the best formula

class Founding final : public Proposer {
public:
    using Proposer::Proposer;

    [[nodiscard]] double claim() const override {
        return home.founders.empty() || home.regime.simplifies ? 0 : urgent;
    }

    void propose() override {
        const Founder founder = std::move(home.founders.front());
        home.founders.pop_front();
        home.idle_children = 0;
        if (!founder.is_seed) {
            home.offer(founder.tree);
            return;
        }
        try_seed(founder.tree);
        if (home.founders.empty() || !home.founders.front().is_seed) {
            least_loss_ = no_fit;
            // The population grows little beyond its best seed, lest an approximation crowd it out.
            if (!home.archive.empty()) {
                home.regime.most_terms =
                    home.archive.members().front().candidate.terms + home.random.below(2);
            }
        }
    }

private:
    /// A seed is finished as it stands. On a few rows, snapping would take its weaker parts for
    /// noise.
    void try_seed(const Tree& shape) {
        const Domain& domain = home.sampler.domain();
        Refiner& refiner = home.refiner;
        const Tree start = home.breeder.with_best_start(shape);
        const Fitted fitted =
            refiner.screen_child(start, Freedom::coefficients, no_fit, home.random);
        if (fitted.loss == no_fit) {
            return;
        }
        least_loss_ = std::min(least_loss_, fitted.loss);
        if (fitted.loss <= seed_leeway * least_loss_ &&
            fitted.loss <= champion_leeway * home.shared->best().loss) {
            std::optional<Candidate> finished = refiner.finish(normal_form(fitted.tree, domain));
            if (!finished) {  // the fit has left its domain on some other row
                finished = refiner.finish(
                    normal_form(relax(start, Freedom::coefficients, domain), domain));
            }
            home.keep_finished(std::move(finished));
        } else {
            home.consider(fitted, home.archive.bar(Kind(fitted.tree)));
        }
        if (home.rules.uses(Part::relaxation)) {
            home.offer(normal_form(fitted.tree, domain, Factoring::always),
                       Freedom::outer_exponents);
        }
    }

    double least_loss_ = no_fit;  // of this population's seeds
};

}  // namespace

void add_founding(Population& population, Proposers& proposers) {
    proposers.push_back(std::make_unique<Founding>(population));
}

}  // namespace symcore

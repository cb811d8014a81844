#include "propose/regime.hpp"

#include <array>

namespace symcore {
namespace {

// Most populations stay small. Otherwise a bloated approximation crowds the law out.
constexpr std::array<std::size_t, 16> term_limits{2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6, 6, 8, 11};

constexpr double clean_loss = 1e-6;  // below it, a few rows show every effect
constexpr double noisy_loss = 1e-3;  // above it, there is much noise or no short law

constexpr double poor_loss = 0.1;

// Shares of the populations, or of those that are left for the choice.
constexpr double champions_noise_share = 0.6;
constexpr double relaxing_share = 0.6;
constexpr double plain_share = 0.6;
constexpr double focused_share = 0.4;
constexpr double careful_share = 0.5;
constexpr double migrant_share = 0.3;
constexpr double following_share = 0.6;

// Shares of the children.
constexpr double free_power_share = 0.35;
constexpr double rigid_sum_share = 0.3;

Regime draw_style(Noise noise, std::size_t most_terms, Random& random) {
    Regime regime{noise, most_terms};
    regime.relaxes_inside = random.chance(relaxing_share);
    regime.plain = !regime.relaxes_inside && random.chance(plain_share);
    regime.group_reuse = random.chance(focused_share) ? 0.85 : 0.3;
    regime.takes_migrant = random.chance(migrant_share);
    return regime;
}

}  // namespace

Regime Regime::first(std::size_t island, Random& random) {
    return draw_style(island % 2 == 0 ? Noise::relative : Noise::absolute,
                      term_limits[island * 5 % term_limits.size()], random);
}

Regime Regime::draw(const Candidate& champion, Random& random) {
    const Noise noise =
        random.chance(champions_noise_share) ? champion.noise : random.pick(noise_models);
    Regime regime = draw_style(noise, random.pick(term_limits), random);
    regime.careful = champion.loss > clean_loss && random.chance(careful_share);

    // Where no short law is in sight, the best formula is worth growing.
    if (regime.careful && champion.loss > noisy_loss && champion.terms > 3 &&
        random.chance(following_share)) {
        regime.noise = champion.noise;
        regime.most_terms = champion.terms + 2;
        regime.takes_migrant = true;
    }
    return regime;
}

Regime Regime::seeded(const Candidate& champion, Random& random) {
    // Relative errors also suit a formula that is merely poor.
    Regime regime =
        draw_style(champion.loss > poor_loss ? Noise::absolute : champion.noise, 1, random);
    regime.relaxes_inside = false;
    regime.plain = true;
    regime.careful = champion.loss > clean_loss;
    regime.takes_migrant = false;
    return regime;
}

Regime Regime::simplifying(const Candidate& exact, Random& random) {
    return {.noise = exact.noise,
            .most_terms = exact.terms,
            .relaxes_inside = random.chance(relaxing_share),
            .simplifies = true,
            .group_reuse = 0.7};
}

Freedom Regime::draw_freedom(bool is_sum, Random& random) const {
    if (relaxes_inside) {
        return random.chance(free_power_share) ? Freedom::powers : Freedom::exponents;
    }
    return is_sum && random.chance(rigid_sum_share) ? Freedom::coefficients
                                                    : Freedom::outer_exponents;
}

}  // namespace symcore

#include "propose/proposer.hpp"

#include <algorithm>
#include <cmath>

namespace symcore {
namespace {

constexpr double memory = 30'000;    // evaluations, over which a gain fades
constexpr double usual_work = 1000;  // at the usual rate, that every record is taken to include
constexpr double most_favour = 5;    // or least, as a factor on a claim

}  // namespace

Rota::Rota(Population& population) : population_(population) {
    for (const auto add : {add_founding, add_solvers, add_regression, add_evolution}) {
        add(population, proposers_);
    }
    records_.resize(proposers_.size());
}

bool Rota::is_urgent() const {
    return std::ranges::any_of(proposers_,
                               [](const auto& each) { return each->claim() == urgent; });
}

// Stride scheduling (Waldspurger and Weihl, 1995): each turn puts its proposer's next one off by
// its work over its share.
void Rota::take_turn() {
    std::size_t next = 0;
    double claim = 0;
    for (std::size_t k = 0; k < proposers_.size() && claim != urgent; ++k) {
        const double own = proposers_[k]->claim();
        if (own == urgent || (own > 0 && (claim == 0 || records_[k].due < records_[next].due))) {
            next = k;
            claim = own;
        }
    }
    const std::uint64_t evaluations = population_.evaluations();
    const double gain = population_.gain();
    proposers_[next]->propose();
    if (claim == urgent) {
        return;
    }
    const auto work = static_cast<double>(1 + population_.evaluations() - evaluations);
    Record& record = records_[next];
    record.gain += population_.gain() - gain;
    record.work += work;
    Record all;
    for (Record& each : records_) {
        each.gain *= memory / (memory + work);
        each.work *= memory / (memory + work);
        all = {all.gain + each.gain, all.work + each.work};
    }
    const double earned = all.gain > 0 ? record.gain / all.gain * all.work : record.work;
    const double favour = std::clamp((earned + usual_work) / (record.work + usual_work),
                                     1 / most_favour, most_favour);
    now_ = std::max(now_, record.due);
    record.due = now_ + work / (claim * favour);
}

}  // namespace symcore

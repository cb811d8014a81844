#include "search/archipelago.hpp"

#include <algorithm>

namespace symcore {
namespace {

std::size_t count_colonies(const Problem& problem, const Rules& rules, std::size_t count) {
    const bool has_units = problem.examiner() != nullptr && problem.examiner()->units();
    return rules.uses(Part::colonies) ? count * (has_units ? 5 : 4) / 8 : 0;
}

}  // namespace

Archipelago::Archipelago(const Problem& problem, const Rules& rules, std::size_t count,
                         std::uint64_t seed)
    : problem_(&problem),
      rules_(&rules),
      seed_(seed),
      colonies_(count_colonies(problem, rules, count)),
      islands_(count - colonies_.size()) {}

std::vector<Report> Archipelago::run(const Orders& orders, Shard shard, std::size_t threads,
                                     Cancellation& cancellation) {
    for (const Founding& founding : orders.foundings) {
        if (founding.island % shard.divisor == shard.remainder) {
            island(founding.island).found(founding.seeds, founding.size, orders.front);
        }
    }
    std::vector<Report> reports;
    for (std::size_t number = shard.remainder; number < orders.quotas.size();
         number += shard.divisor) {
        if (orders.quotas[number] > 0) {
            reports.push_back({number, 0, {}});
        }
    }
    parallel_for(reports.size(), threads, [&](std::size_t k, std::size_t /*worker*/) {
        Report& report = reports[k];
        const auto work = [&](auto& place) {
            place.run(std::min(orders.quotas[report.island], place.evaluations() + orders.share),
                      orders.front, cancellation);
            report.evaluations = place.evaluations();
            report.discoveries = place.take_discoveries().news_to(orders.front);
        };
        if (report.island < islands()) {
            work(island(report.island));
        } else {
            work(colony(report.island));
        }
    });
    return reports;
}

std::vector<std::vector<Candidate>> Archipelago::populations() const {
    std::vector<std::vector<Candidate>> all(islands());
    for (std::size_t number = 0; number < islands(); ++number) {
        if (islands_[number]) {
            for (const Archive::Member& member : islands_[number]->population().archive.members()) {
                all[number].push_back(member.candidate);
            }
        }
    }
    return all;
}

Island& Archipelago::island(std::size_t number) {
    std::unique_ptr<Island>& place = islands_.at(number);
    if (!place) {
        place = std::make_unique<Island>(*problem_, *rules_, seed_, number);
    }
    return *place;
}

Colony& Archipelago::colony(std::size_t number) {
    std::unique_ptr<Colony>& place = colonies_.at(number - islands());
    if (!place) {
        place = std::make_unique<Colony>(*problem_, *rules_, seed_, number);
    }
    return *place;
}

}  // namespace symcore

// Anything that offers candidates to a population.
#pragma once

#include <memory>
#include <vector>

#include "propose/population.hpp"

namespace symcore {

/// The claim of a proposer that must go before any other.
inline constexpr double urgent = infinity;

class Proposer {
public:
    explicit Proposer(Population& population) : home(population) {}
    Proposer(const Proposer&) = delete;
    Proposer(Proposer&&) = delete;
    Proposer& operator=(const Proposer&) = delete;
    Proposer& operator=(Proposer&&) = delete;
    virtual ~Proposer() = default;

    /// Its share of the work just now, beside the others', before their gains are counted.
    [[nodiscard]] virtual double claim() const = 0;

    /// One turn: it makes a child or a few, and offers them.
    virtual void propose() = 0;

protected:
    Population& home;  // NOLINT(*-non-private-member-variables-in-classes)
};

using Proposers = std::vector<std::unique_ptr<Proposer>>;

// Each is in the file of its name, and adds those that the rules do not switch off.
void add_founding(Population& population, Proposers& proposers);
void add_evolution(Population& population, Proposers& proposers);
void add_solvers(Population& population, Proposers& proposers);
void add_regression(Population& population, Proposers& proposers);

/// Shares the work among them by their claims, and by what each has lately gained for its work.
class Rota {
public:
    explicit Rota(Population& population);

    /// Whether a proposer must have a turn before the population may be given up.
    [[nodiscard]] bool is_urgent() const;

    void take_turn();

private:
    struct Record {
        double gain = 0;
        double work = 0;
        double due = 0;  // the least is next
    };

    Population& population_;
    Proposers proposers_;
    std::vector<Record> records_;
    double now_ = 0;
};

}  // namespace symcore

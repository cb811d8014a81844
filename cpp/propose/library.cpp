#include "propose/library.hpp"

#include <algorithm>

#include "formula/random_tree.hpp"

namespace symcore {
namespace {

constexpr double term_length = 3;      // nats, before any atom
constexpr double repeat_length = 0.7;  // of one more power of an atom
constexpr int highest_degree = 12;

}  // namespace

void Library::reset(Objective& objective, Sample sample) {
    objective_ = &objective;
    sample_ = sample;
    atoms_.clear();
    entries_.assign(1, {0, 0, 0, term_length});
    values_.reserve(1);
    std::fill_n(values_[0], Block<double>::rows, 1);
}

void Library::add_products(const std::vector<Atom>& atoms, std::size_t capacity) {
    const std::size_t rows = padded<double>(sample_.rows);
    const std::size_t first_atom = atoms_.size();
    for (const Atom& atom : atoms) {
        if (objective_->loss(atom.tree, sample_) != no_fit) {
            atom_values_.reserve(atoms_.size() + 1);
            std::copy_n(objective_->values(), rows, atom_values_[atoms_.size()]);
            atoms_.push_back(atom);
        }
    }

    std::vector<std::size_t> last_degree{0};
    for (int degree = 1; degree <= highest_degree && !last_degree.empty(); ++degree) {
        const std::size_t before = entries_.size();
        for (const std::size_t rest : last_degree) {
            const Entry entry = entries_[rest];
            for (std::size_t atom = rest == 0 ? first_atom : entry.atom; atom < atoms_.size();
                 ++atom) {
                const bool repeats = rest != 0 && atom == entry.atom;
                const bool cancels = rest != 0 && !repeats && atoms_[atom].family != 0 &&
                                     atoms_[atom].family == atoms_[entry.atom].family;
                if (!cancels && (!repeats || entry.power < atoms_[atom].most_power)) {
                    entries_.push_back(
                        {rest, atom, repeats ? entry.power + 1 : 1,
                         entry.length + (repeats ? repeat_length : atoms_[atom].length)});
                }
            }
            if (degree > 1 && entries_.size() > capacity) {
                entries_.resize(before);
                return;
            }
        }
        values_.reserve(entries_.size());
        last_degree.clear();
        for (std::size_t k = before; k < entries_.size(); ++k) {
            multiply_rows(values_[entries_[k].rest], atom_values_[entries_[k].atom], values_[k],
                          rows);
            last_degree.push_back(k);
        }
    }
}

Tree Library::tree(std::size_t entry) const {
    return entry == 0 ? one() : tree(entries_[entry].rest) * atoms_[entries_[entry].atom].tree;
}

}  // namespace symcore

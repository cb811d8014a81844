// Fits models to some rows of a task, and scores them.
#pragma once

#include <map>

#include "formula/domain.hpp"
#include "infer/fitter.hpp"
#include "infer/task.hpp"

namespace symcore {

/// It never changes, so threads may share it. All that it is given must outlive it.
class Judge {
public:
    Judge(const Task& task, const Observations& rows, const Domain& domain,
          const Examiner& examiner);

    [[nodiscard]] const Task& task() const { return *task_; }
    [[nodiscard]] const Observations& rows() const { return rows_; }
    [[nodiscard]] const Domain& domain() const { return *domain_; }
    [[nodiscard]] const Fitter& fitter(Loss loss) const { return fitters_.at(loss); }

    /// The same, for other rows of the table.
    [[nodiscard]] Judge on(const Observations& rows) const {
        return {*task_, rows, *domain_, *examiner_};
    }

    /// From the model's values.
    [[nodiscard]] Fit fit(const Model& model, Loss loss, Care care, Labour& labour) const;

    /// The length that a fit would have with so many values.
    [[nodiscard]] double length_with(const Fit& fit, std::size_t values) const;

private:
    [[nodiscard]] bool obeys_rules(const Model& model) const;
    [[nodiscard]] bool has_idle_kink(const Model& model, Labour& labour) const;
    [[nodiscard]] bool has_pole(const Model& model, Labour& labour) const;

    const Task* task_;
    Observations rows_;
    const Domain* domain_;
    const Examiner* examiner_;
    std::size_t distinct_rows_;
    std::map<Loss, Fitter> fitters_;
};

}  // namespace symcore

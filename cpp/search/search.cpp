#include "search/search.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "formula/editing.hpp"
#include "formula/hash.hpp"
#include "formula/prior.hpp"
#include "infer/scatter.hpp"

namespace symcore {
namespace {

constexpr std::uint64_t first_stage = 4000;  // evaluations
constexpr double stage_growth = 1.7;
constexpr std::uint64_t stage_cost = 100;  // of making a view, in evaluations
constexpr std::size_t seeds_per_stage = 8;
constexpr std::size_t leaders_per_stage = 3;
constexpr std::size_t lone_groups = 3;  // the largest, that are searched on their own
constexpr std::size_t fewest_lone_rows = 10;

constexpr std::uint64_t first_look = 60;  // for wild rows: evaluations for each row
constexpr std::uint64_t look_growth = 3;
constexpr std::size_t searched_witnesses = 5;
constexpr std::size_t textbook_witnesses = 3;
constexpr std::size_t textbook_contenders = 16;

constexpr double clear_progress = 2;  // nats
constexpr double least_change = 0.1;
constexpr double unexplained = 0.2;  // a loss that is more than noise usually is

// Shares of the time that is left.
constexpr double polishing_share = 0.4;
constexpr double refitting_share = 0.5;

std::vector<std::size_t> searched_part(const std::vector<std::size_t>& sample) {
    return on_rows<std::size_t>(sample, first_rows(std::min(sample.size(), most_search_rows)));
}

/// A constant, and with `slopes` a multiple of each argument too. Their values are unknown.
Model line(std::size_t arguments, bool slopes) {
    Model model{Tree::variable(arguments), arguments, {{}}};
    for (std::size_t k = 0; slopes && k < arguments; ++k) {
        model.formula = model.formula + Tree::variable(arguments + 1 + k) * Tree::variable(k);
        model.constants.emplace_back();
    }
    return model;
}

/// Those that beat all smaller ones or would if they were bent, and some that come near the best.
std::vector<Candidate> worth_bringing_back(const Front& front, std::size_t leaders) {
    std::vector<Candidate> found(front.leaders().begin(),
                                 front.leaders().begin() + static_cast<std::ptrdiff_t>(std::min(
                                                               leaders, front.leaders().size())));
    for (const auto& [size, candidate] : front.by_size()) {
        if (candidate.length <= front.shortest_up_to(size)) {
            found.push_back(candidate);
        }
    }
    std::ranges::copy(front.worth_bending(), std::back_inserter(found));
    std::ranges::stable_sort(found, {}, &Candidate::length);
    return found;
}

/// The best of each size, and those that come near the best of all. They come best first.
std::vector<Fit> contenders_among(const std::vector<Fit>& fits) {
    std::vector<Fit> kept;
    for (const Fit& fit : fits) {
        if (!fit.is_barred && (rank_of(fit) <= rank_of(fits.front()) + farthest_behind ||
                               std::ranges::count(kept, fit.size, &Fit::size) == 0)) {
            kept.push_back(fit);
        }
    }
    return kept;
}

}  // namespace

// Every search of a large table has one sample, so that their descriptions can be compared.
Search::Search(Task task, std::span<const Extremes> extremes, Tuning tuning,
               std::span<const Model> guesses, std::span<const Model> earlier, Labour& labour)
    : task_(std::move(task)),
      tuning_(tuning),
      sample_(choose_rows(task_.table, extremes,
                          task_.table.y.size() > most_search_rows ? 0 : tuning.seed)),
      domain_(describe_columns(task_.table.inputs, searched_part(sample_))),
      examiner_(task_.knowledge, task_.table.inputs,
                Observations(task_.table, searched_part(sample_)).rows()),
      last_judge_(task_, {task_.table, sample_}, domain_, examiner_),
      judge_(sample_.size() > most_search_rows && task_.holes() > 0
                 ? last_judge_.on({task_.table, searched_part(sample_)})
                 : last_judge_),
      contest_(judge_) {
    if (task_.form) {
        start_template(*task_.form, labour);
    } else if (!is_direct(task_)) {
        contest_.enter(std::array{line(domain_.size(), false)}, Trust::whole, labour);
    }
    for (const Model& model : earlier) {  // one at a time, so that none is lost when time is up
        const std::array one{recognised(model, task_)};
        std::ranges::move(contest_.enter(one, Trust::whole, labour), std::back_inserter(earlier_));
    }
    take_guesses(guesses, labour);
    contest_.crown(labour);
    if (!is_direct(task_) && contest_.champion() == nullptr) {
        throw std::invalid_argument(
            task_.form ? "the template is not finite on every row; give its constants starts"
                       : "y is too large or too small to fit; rescale it");
    }
    if (task_.holes() > 0) {
        start_stage(next_aim({}), labour);
    }
}

/// Constants that stand only in a hole's arguments get their starts from a line in that hole.
void Search::start_template(const Template& form, Labour& labour) {
    std::vector<Constant> constants = form.body.constants;
    for (const bool slopes : {true, false}) {
        std::vector<Model> functions;
        functions.reserve(form.arguments.size());
        for (const std::vector<Tree>& arguments : form.arguments) {
            functions.push_back(line(arguments.size(), slopes));
        }
        if (slopes && functions.empty()) {
            continue;
        }
        const Model start = form.filled(constants, functions);
        const Fit fit = contest_.enter({&start, 1}, Trust::much, labour).front();
        for (std::size_t k = 0; fit.misfit != no_fit && k < constants.size(); ++k) {
            constants[k].in(0) = fit.model.constants[k].in(0);
        }
    }
}

/// Under a template, a whole formula is a rival but never the answer.
void Search::take_guesses(std::span<const Model> guesses, Labour& labour) {
    for (const Fit& fit : Contest(judge_).enter(guesses, Trust::little, labour)) {
        guesses_.push_back(contest_.refined(fit, labour));
        guesses_.back().model.chance = shares::guesses / static_cast<double>(guesses.size());
        if (guesses_.back().length == no_fit) {
            throw std::invalid_argument("guess number " + std::to_string(guesses_.size()) +
                                        " is not finite on every row, or has more numbers than"
                                        " the rows can fix");
        }
        if (!task_.form || !fit.model.fillings.empty()) {
            contest_.add(guesses_.back());
        }
    }
}

Aim Search::next_aim(std::optional<std::size_t> hole) const {
    if (task_.form || task_.table.group_count == 1) {
        return {.hole = hole.value_or(stages_ % task_.holes())};
    }
    const std::vector<std::size_t> largest = last_judge_.rows().groups_by_size();
    const std::size_t group = largest[stages_ / 2 % std::min(largest.size(), lone_groups)];
    if (stages_ % 2 == 0 && last_judge_.rows().of_group(group).size() >= fewest_lone_rows) {
        return {.group = group, .is_alone = true};
    }
    return {.group = largest.front(), .scales = stages_ % 4 < 2};
}

void Search::start_stage(Aim aim, Labour& labour) {
    const Fit* champion = contest_.champion();
    View view = make_view(judge_, without(sample_, wild_), champion, aim);
    if (view.y.empty() && engine_) {
        return;
    }
    std::vector<Tree> seeds;
    for (const Fit& fit : contest_.fits()) {
        if ((is_direct(task_) || seeds.size() < seeds_per_stage) &&
            (!task_.form || !fit.model.fillings.empty())) {
            seeds.push_back(part_in_view(task_, fit.model, aim));
        }
    }
    const std::uint64_t so_far = evaluations();
    auto engine = view.y.empty()
                      ? nullptr
                      : std::make_unique<Engine>(Stage{std::move(view), tuning_.islands,
                                                       extend_hash(tuning_.seed, stages_), so_far},
                                                 task_.rules, task_.own);
    if (engine) {
        engine->take(seeds, labour.threads);
    }
    if (!engine || engine->front().empty()) {
        if (engine_) {
            return;
        }
        throw std::invalid_argument("y is too large or too small to fit; rescale it");
    }
    elsewhere_ = so_far;
    engine_ = std::move(engine);
    aim_ = aim;
    length_in_view_ = champion == nullptr ? no_fit : rank_of(*champion);
}

std::vector<Model> Search::brought_back(const std::vector<Candidate>& found) const {
    std::vector<Model> models;
    models.reserve(found.size());
    for (const Candidate& candidate : found) {
        models.push_back(bring_back(task_, contest_.champion(), aim_, candidate.tree,
                                    engine_->problem().domain()));
    }
    return models;
}

void Search::end_stage(std::optional<std::size_t> next_hole, Labour& labour) {
    const std::uint64_t rows = labour.rows;
    const double before = rank_of(*contest_.champion());
    contest_.enter(brought_back(worth_bringing_back(engine_->front(), leaders_per_stage)),
                   Trust::whole, labour);
    if (rank_of(*contest_.champion()) < before) {
        contest_.crown(labour);
    }
    elsewhere_ += stage_cost + (labour.rows - rows) / rows_per_evaluation;

    const double length = rank_of(*contest_.champion());
    const bool has_moved = length < length_in_view_ - least_change;
    solved_stages_ = engine_->is_solved() && !has_moved ? solved_stages_ + 1 : 0;
    note_progress(length, is_exact());
    reviewed_ = evaluations();
    ++stages_;
    if (const Aim aim = next_aim(next_hole); has_moved || aim != aim_) {
        start_stage(aim, labour);
    }
}

Orders Search::plan_epoch(std::uint64_t most_evaluations, Labour& labour) {
    const std::uint64_t now = evaluations();
    const auto due = static_cast<std::uint64_t>(stage_growth * static_cast<double>(reviewed_));
    const bool is_simplifying = is_exact() && engine().front().best().exact;
    const bool is_over = engine().is_solved() ||
                         (now >= std::max(due, reviewed_ + first_stage) && !is_simplifying) ||
                         (reviewed_ < end_of_patience() && now >= end_of_patience());
    // Seeds get a whole stage.
    if (!is_direct(task_) && (is_over || !seeds_.empty())) {
        end_stage(seeds_.empty() ? std::nullopt : std::optional(seeds_.back().hole), labour);
    }
    if (!is_exact() || !wild_.empty()) {
        look_for_wild_rows(labour);
    }
    if (!is_exact()) {
        textbook_.read(now, judge_, labour);
    }
    for (const Seeds& seeds : std::exchange(seeds_, {})) {
        if (seeds.hole == aim_.hole) {
            engine_->seed(seeds.shapes, seeds.population, seeds.share);
        }
    }
    return engine_->plan_epoch(most_evaluations);
}

void Search::conclude_epoch(std::vector<Report> reports) {
    engine().conclude_epoch(std::move(reports));
    ++epoch_;
    if (is_direct(task_)) {
        note_progress(engine_->front().best().length, is_exact());
        reviewed_ = evaluations();
    }
}

void Search::run_epoch(std::uint64_t most_evaluations, Labour& labour) {
    const Orders orders = plan_epoch(most_evaluations, labour);
    conclude_epoch(engine_->archipelago().run(orders, {}, labour.threads, labour.cancellation));
}

void Search::note_progress(double length, bool is_exact) {
    if (length < length_at_last_progress_ - (is_exact ? least_change : clear_progress)) {
        length_at_last_progress_ = length;
        last_progress_ = evaluations();
    }
}

/// Their values are near their last, but they may not yet have been fitted. The front's are added
/// to the contest's.
std::vector<Shape> Search::contenders(const Front* front, Labour& labour) const {
    Contest contest = contest_;
    std::vector<Shape> shapes;
    if (front != nullptr && is_direct(task_)) {
        for (const Candidate& found : front->all()) {
            shapes.push_back(
                {{.model = brought_back({found}).front(),
                  .loss = found.noise == Noise::relative ? Loss::relative : Loss::squared,
                  .length = found.length,
                  .size = found.size,
                  .is_exact = found.exact}});
        }
    } else if (front != nullptr) {
        contest.enter(brought_back(worth_bringing_back(*front, front->leaders().size())),
                      Trust::whole, labour);
        contest.crown(labour);
    }
    std::vector<Fit> fits = contenders_among(contest.fits());
    std::ranges::copy_if(earlier_, std::back_inserter(fits), [&](const Fit& fit) {
        return std::ranges::none_of(
            fits, [&](const Fit& other) { return other.model.formula == fit.model.formula; });
    });
    for (Fit& fit : fits) {
        const auto is_it = [&](const Fit& guess) {
            return guess.model.formula == fit.model.formula;
        };
        if (std::ranges::none_of(guesses_, is_it)) {
            shapes.push_back({std::move(fit)});
        }
    }
    for (const Fit& guess : guesses_) {
        shapes.push_back({guess, true});
    }
    std::ranges::stable_sort(shapes, {}, [](const Shape& each) { return rank_of(each.fit); });
    return shapes;
}

/// A few models that can tell what the errors are like. The best may have bent to pass through a
/// wild row, so the others are ever smaller.
std::vector<Model> Search::witnesses(std::vector<Shape> contenders) const {
    std::vector<Model> models = textbook_.best(textbook_witnesses);
    std::size_t taken = 0;
    std::size_t size = 0;
    for (Shape& each : contenders) {
        if (taken == 0 || (taken < searched_witnesses && 5 * each.fit.size <= 4 * size)) {
            size = each.fit.size;
            models.insert(taken++ == 0 ? models.begin() : models.end(), std::move(each.fit.model));
        }
    }
    return models;
}

/// Each look is at all the rows, so that one that was set aside in error comes back.
void Search::look_for_wild_rows(Labour& labour) {
    const std::uint64_t due = std::max(first_look * judge_.rows().size(), look_growth * looked_);
    if (task_.loss || evaluations() < due) {
        return;
    }
    looked_ = evaluations();
    const std::vector<Shape> shapes =
        contenders(is_direct(task_) ? &engine_->front() : nullptr, labour);
    std::vector<std::size_t> wild = find_wild_rows(witnesses(shapes), last_judge_, labour);
    if (wild == wild_ || labour.cancellation.requested()) {
        return;
    }
    wild_ = std::move(wild);
    judge_ = last_judge_.on({task_.table, searched_part(without(sample_, wild_))});
    contest_ = Contest(judge_);
    for (const Shape& shape : shapes) {
        if (!task_.form || !shape.fit.model.fillings.empty()) {
            contest_.add(contest_.refined(shape.fit, labour));
        }
    }
    length_at_last_progress_ = no_fit;
    ++stages_;
    start_stage(next_aim({}), labour);
}

Results Search::finish(Labour& labour) const {
    Cancellation polishing = labour.cancellation.part(polishing_share);
    const Front front = engine_ ? engine_->polished_front(labour.threads, polishing) : Front{};
    Cancellation cancellation = labour.cancellation.part(refitting_share);
    Labour refitting{labour.threads, cancellation};
    std::vector<Shape> shapes = contenders(engine_ ? &front : nullptr, refitting);
    if (shapes.empty()) {
        return {};
    }
    const Fit leader = shapes.front().fit;
    const std::vector<Model> models = witnesses(shapes);
    std::vector<std::size_t> wild =
        leader.is_exact && wild_.empty() ? wild_ : find_wild_rows(models, last_judge_, refitting);
    const Judge judge =
        wild.empty() ? last_judge_ : last_judge_.on({task_.table, without(sample_, wild)});
    const Loss noise = leader.is_exact ? leader.loss : likeliest_noise(models, judge, refitting);
    for (Model& curve : textbook_.best(leader.is_exact ? 0 : textbook_contenders)) {
        shapes.push_back({{.model = std::move(curve), .length = leader.length}});
    }
    for_each_part(shapes.size(), refitting, [&](std::size_t k, Labour& part) {
        Fit& fit = shapes[k].fit;
        const double lag = fit.length > barred_length / 2 ? 0 : fit.length - leader.length;
        const bool is_guess = shapes[k].is_guess;
        const Care care = is_guess || task_.holes() == 0 ? fully
                          : lag <= 3 * farthest_behind   ? closely
                                                         : in_haste;
        // What a much worse formula leaves is not noise. Least squares then suits its listed loss.
        const bool is_far = lag > 3 * farthest_behind + static_cast<double>(judge.rows().size());
        const bool is_outsider = task_.form && is_guess && fit.model.fillings.empty();
        fit = judge.fit(fit.model, is_far ? task_.noise_models().front() : noise, care, part);
        fit.is_barred = fit.is_barred || is_outsider;
    });
    Cancellation weighing = labour.cancellation.part(refitting_share);
    Labour part{labour.threads, weighing};
    return list_results(weigh(std::move(shapes), judge, part), judge, std::move(wild), labour,
                        true);
}

bool Search::is_solved() const {
    if (!engine_) {
        return true;
    }
    return is_direct(task_) ? engine_->is_solved() : is_exact() && solved_stages_ >= task_.holes();
}

bool Search::is_exact() const {
    if (is_direct(task_)) {
        return engine_->front().best().exact;
    }
    return contest_.champion()->is_exact && !contest_.champion()->is_barred;
}

// A short formula that explains most of the data and is soon found is seldom beaten later.
std::uint64_t Search::end_of_patience() const {
    const Candidate& best = engine().front().best();
    const std::uint64_t terms =
        std::min<std::size_t>(best.terms + (best.loss > unexplained ? 4 : 0), 9);
    return last_progress_ + std::max(tuning_.patience * terms * terms, 2 * last_progress_);
}

bool Search::has_stalled() const { return !engine_ || reviewed_ >= end_of_patience(); }

Model Search::best() const {
    return is_direct(task_) ? brought_back({engine_->front().best()}).front()
                            : contest_.champion()->model;
}

std::uint64_t Search::evaluations() const {
    return elsewhere_ + (engine_ ? engine_->evaluations() : 0);
}

Engine& Search::engine() const {
    if (!engine_) {
        throw std::logic_error("a template without holes has nothing to search");
    }
    return *engine_;
}

}  // namespace symcore

#include "parallel/parallel_for.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <system_error>
#include <utility>
#include <vector>

namespace symcore {
namespace {

constexpr std::chrono::milliseconds poll_interval{50};
constexpr double longest_wait = 1e9;  // seconds; any more would overflow the clock

}  // namespace

Cancellation::Cancellation(double seconds, std::function<bool()> interrupted)
    : interrupted_(std::move(interrupted)),
      owner_(std::this_thread::get_id()),
      next_poll_(Clock::now() + poll_interval) {
    const std::chrono::duration<double> wait(std::clamp(seconds, 0.0, longest_wait));
    deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

bool Cancellation::requested() {
    if (stopped_) {
        return true;
    }
    const Clock::time_point now = Clock::now();
    bool stop = now >= deadline_;
    if (!stop && interrupted_ && std::this_thread::get_id() == owner_ && now >= next_poll_) {
        next_poll_ = now + poll_interval;
        stop = interrupted_();
    }
    if (stop) {
        stopped_ = true;
    }
    return stop;
}

Cancellation Cancellation::part(double share) {
    const std::chrono::duration<double> left = deadline_ - Clock::now();
    return {stopped_ ? 0 : share * left.count(), [this] { return requested(); }};
}

void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t, std::size_t)>& task) {
    if (std::min(threads, count) <= 1) {
        for (std::size_t index = 0; index < count; ++index) {
            task(index, 0);
        }
        return;
    }
    std::atomic<std::size_t> next = 0;
    std::mutex failure_mutex;
    std::exception_ptr failure;
    const auto work = [&](std::size_t worker) {
        try {
            for (std::size_t index = next++; index < count; index = next++) {
                task(index, worker);
            }
        } catch (...) {
            next = count;
            const std::scoped_lock lock(failure_mutex);
            failure = std::current_exception();
        }
    };

    std::vector<std::thread> pool;
    const std::size_t workers = std::min(threads, count);
    pool.reserve(workers);
    for (std::size_t worker = 1; worker < workers; ++worker) {
        try {
            pool.emplace_back(work, worker);
        } catch (const std::system_error&) {
            break;  // the system has no more threads to give; the others share the work
        }
    }
    work(0);
    for (std::thread& thread : pool) {
        thread.join();
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

}  // namespace symcore

// Plain threads that live for one call, so that nothing is left running across a fork.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <thread>

namespace symcore {

/// Tells tasks to stop early: when time is up, or when the caller is interrupted.
class Cancellation {
public:
    using Clock = std::chrono::steady_clock;

    Cancellation() = default;

    /// `interrupted` is asked now and then, and only on the thread that makes this object.
    Cancellation(double seconds, std::function<bool()> interrupted);

    [[nodiscard]] bool requested();

    /// For a part of the work, which may take this share of the time that is left.
    [[nodiscard]] Cancellation part(double share);

private:
    std::atomic<bool> stopped_ = false;
    Clock::time_point deadline_ = Clock::time_point::max();
    std::function<bool()> interrupted_;
    std::thread::id owner_;
    Clock::time_point next_poll_;
};

/// Calls `task(index, worker)` once for each index below `count`, on up to `threads` workers, of
/// which the caller is one. If a task throws, the exception is rethrown when all have ended.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t index, std::size_t worker)>& task);

}  // namespace symcore

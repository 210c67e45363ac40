// Notices when the link to the referee has gone silent.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <thread>
#include <utility>

namespace sedma::internal {

// Counts ticks and does not read a clock, so however long the process is stopped, that adds only
// one tick. Its thread starts with the first limit, which a launched bot never has.
class Watchdog {
 public:
  explicit Watchdog(std::function<void()> on_silence) : on_silence_(std::move(on_silence)) {}

  ~Watchdog() {
    stop_.set_value();
    if (thread_.joinable()) thread_.join();
  }

  // Starts counting afresh. A limit of 0 means none.
  void expect_within(std::chrono::milliseconds limit) {
    if (limit.count() == 0) {
      ticks_left_ = 0;
      return;
    }
    // The first tick may be about to come, so it does not count.
    ticks_left_ = 1 + (limit.count() + kTick.count() - 1) / kTick.count();
    if (!thread_.joinable()) thread_ = std::thread(&Watchdog::run, this, stop_.get_future());
  }

  bool has_fired() const { return has_fired_; }

 private:
  static constexpr std::chrono::milliseconds kTick{200};

  void run(const std::future<void>& stop) {
    while (stop.wait_for(kTick) == std::future_status::timeout) {
      if (--ticks_left_ == 0) {
        has_fired_ = true;
        on_silence_();
      }
    }
  }

  std::function<void()> on_silence_;
  // Not positive when there is no limit.
  std::atomic<std::int64_t> ticks_left_{0};
  std::atomic<bool> has_fired_{false};
  std::promise<void> stop_;
  std::thread thread_;
};

}  // namespace sedma::internal

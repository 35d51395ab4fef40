// The thread pool's promises to readers and writers.
#include "isoslab.h"

extern "C" {
#include "runtime/team.h"
}

#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <vector>

namespace {

using Task = std::function<isoslab_status(int64_t, isoslab_fault *)>;

class Team : public testing::Test {
protected:
  isoslab_status run(int threadLimit, int64_t count, Task task) {
    isoslab_clear_fault(&fault);
    auto call = [](void *user, int64_t index, isoslab_fault *own) {
      return (*static_cast<Task *>(user))(index, own);
    };
    return isoslab_run_tasks(team.get(), threadLimit, count, call, &task, &fault);
  }

  std::unique_ptr<isoslab_team, void (*)(isoslab_team *)> team{isoslab_team_create(8),
                                                               isoslab_team_destroy};
  isoslab_fault fault{};
};

TEST_F(Team, RunsEachTaskOnceWithinTheLimitBetweenLoops) {
  for (int limit : {8, 1, 3, 20, 2}) {
    std::vector<int> calls(200);
    std::atomic<int> busy = 0;
    auto task = [&](int64_t index, isoslab_fault *) {
      EXPECT_LE(++busy, limit);
      std::this_thread::yield();
      calls.at(index)++;
      busy--;
      return ISOSLAB_OK;
    };
    EXPECT_EQ(run(limit, 0, task), ISOSLAB_OK);
    EXPECT_EQ(run(limit, 200, task), ISOSLAB_OK);
    auto add = [](void *user, uint64_t begin, uint64_t end) {
      for (uint64_t i = begin; i < end; i++)
        static_cast<int *>(user)[i]++;
    };
    isoslab_parallel_for(team.get(), calls.size(), 7, add, calls.data());
    EXPECT_EQ(calls, std::vector<int>(200, 2));
  }
}

TEST_F(Team, ATaskMayWaitForALowerOne) {
  std::vector<std::promise<void>> done(100);
  EXPECT_EQ(run(4, 100,
                [&](int64_t index, isoslab_fault *) {
                  if (index > 0)
                    done.at(index - 1).get_future().wait();
                  done.at(index).set_value();
                  return ISOSLAB_OK;
                }),
            ISOSLAB_OK);
}

TEST_F(Team, ReportsTheLowestFailureEvenIfItComesLast) {
  std::promise<void> higherFailed;
  auto task = [&](int64_t index, isoslab_fault *own) {
    EXPECT_LE(index, 5);
    if (index == 3)
      higherFailed.get_future().wait();
    if (index == 5)
      higherFailed.set_value();
    if (index != 3 && index != 5)
      return ISOSLAB_OK;
    return ISOSLAB_FAIL(own, ISOSLAB_ERROR_IO, "task %d", static_cast<int>(index));
  };
  EXPECT_EQ(run(2, 100, task), ISOSLAB_ERROR_IO);
  EXPECT_STREQ(fault.message, "task 3");
}

TEST_F(Team, LeavesInterruptsToTheCallersThread) {
  const std::thread::id caller = std::this_thread::get_id();
  std::promise<void> secondStarted; // so that the two tasks run on different threads
  run(2, 2, [&](int64_t index, isoslab_fault *) {
    if (index == 0)
      secondStarted.get_future().wait();
    else
      secondStarted.set_value();
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    EXPECT_EQ(sigismember(&blocked, SIGINT), std::this_thread::get_id() != caller);
    EXPECT_EQ(sigismember(&blocked, SIGSEGV), 0);
    return ISOSLAB_OK;
  });
}

} // namespace

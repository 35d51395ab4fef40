// What the work queue overlaps. Steps here wait for each other, so that no result rests on timing.
extern "C" {
#include "queue.h"
}

#include <gtest/gtest.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

namespace {

using Steps = std::set<size_t>;

class Queue : public testing::Test {
protected:
  // A step finishes once `may_finish` holds for it.
  outcome Run(size_t step_count, size_t worker_count, std::function<bool(size_t)> may_finish) {
    may_finish_ = std::move(may_finish);
    records.resize(step_count);
    std::vector<Worker> workers(worker_count, Worker{this, {}});
    queue_job job{};
    job.step_count = step_count;
    job.records = records.data();
    job.workers = workers.data();
    job.worker_size = sizeof(Worker);
    job.worker_count = worker_count;
    job.load = Load;
    job.run = RunStep;
    size_t resumed_count = 0;
    return queue_run(&job, &resumed_count);
  }

  std::vector<step_record> records;
  Steps loaded_early, started;
  size_t failing_step = SIZE_MAX;

private:
  struct Worker {
    Queue *test;
    size_t slots[QUEUE_SLOTS];
  };

  static void Load(void *user, int slot, size_t step, int is_early) {
    auto *worker = static_cast<Worker *>(user);
    worker->slots[slot] = step;
    const std::lock_guard<std::mutex> lock(worker->test->mutex_);
    if (is_early)
      worker->test->loaded_early.insert(step);
    worker->test->changed_.notify_all();
  }

  static outcome RunStep(void *user, queue_task *task) {
    auto *worker = static_cast<Worker *>(user);
    Queue &test = *worker->test;
    std::unique_lock<std::mutex> lock(test.mutex_);
    EXPECT_TRUE(test.started.insert(task->step).second) << "a step ran twice";
    test.changed_.notify_all();
    const bool may_finish = test.changed_.wait_for(lock, std::chrono::minutes(1),
                                                   [&] { return test.may_finish_(task->step); });
    task->record.results[0] = worker->slots[task->slot];
    return may_finish && task->step != test.failing_step ? SUCCEEDED : FAILED;
  }

  std::function<bool(size_t)> may_finish_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

TEST_F(Queue, TheNextStepLoadsWhileThisOneRuns) {
  EXPECT_EQ(Run(4, 1, [&](size_t step) { return step == 3 || loaded_early.count(step + 1); }),
            SUCCEEDED);
}

TEST_F(Queue, NoWorkerHoardsAStepThatAnotherCouldRun) {
  EXPECT_EQ(Run(3, 3, [&](size_t) { return started.size() == 3; }), SUCCEEDED);
}

TEST_F(Queue, EveryStepRunsOnceWithWhatWasLoadedForIt) {
  ASSERT_EQ(Run(500, 5, [](size_t) { return true; }), SUCCEEDED);
  for (size_t step = 0; step < records.size(); ++step) {
    EXPECT_TRUE(records[step].is_done);
    EXPECT_EQ(records[step].results[0], step);
  }
}

TEST_F(Queue, NothingStartsAfterAFailure) {
  failing_step = 1;
  EXPECT_EQ(Run(5, 1, [](size_t) { return true; }), FAILED);
  EXPECT_EQ(started, (Steps{0, 1}));
  EXPECT_TRUE(records[0].is_done);
  EXPECT_FALSE(records[1].is_done);
}

} // namespace

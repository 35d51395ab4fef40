#ifndef ISOSLAB_BENCHMARK_FILES_PARALLEL_H
#define ISOSLAB_BENCHMARK_FILES_PARALLEL_H

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

// Calls job(number, buffer) for numbers below job_count, with a zeroed buffer for each thread.
// Returns whether all calls returned true.
template <typename Job>
bool RunJobs(int thread_count, uint64_t job_count, size_t buffer_size, const Job &job) {
  std::atomic<uint64_t> next{0};
  std::atomic<bool> succeeded{true};
  std::vector<std::thread> threads(thread_count);
  for (std::thread &thread : threads)
    thread = std::thread([&] {
      std::vector<uint8_t> buffer(buffer_size);
      for (uint64_t number = next++; number < job_count && succeeded; number = next++)
        if (!job(number, buffer.data()))
          succeeded = false;
    });
  for (std::thread &thread : threads)
    thread.join();
  return succeeded;
}

#endif

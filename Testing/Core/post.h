// Ranks as threads, for calls that take an isoslab_ranks.
#pragma once

#include "isoslab.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

// Carries messages between threads. As with MPI, a send may wait until it has been received.
class Post {
public:
  // Runs `work` once for each rank, all at the same time. The ranks have no slices yet.
  static void run(size_t rankCount, const std::function<void(isoslab_ranks)> &work) {
    Post post(static_cast<int>(rankCount));
    std::vector<std::thread> threads(rankCount);
    for (int rank = 0; rank < post.rankCount; rank++)
      threads[rank] = std::thread([&, rank] {
        Office office{&post, rank};
        work({sizeof(isoslab_ranks), rank, post.rankCount, 0, 0, minimum, exchange, &office, sum});
      });
    for (std::thread &thread : threads)
      thread.join();
  }

private:
  struct Office {
    Post *post;
    int rank;
  };

  explicit Post(int ranks) : rankCount(ranks) {}

  static isoslab_status exchange(void *user, int to, const void *sent, size_t sentSize, int source,
                                 void *received, size_t receivedSize) {
    auto [post, rank] = *static_cast<Office *>(user);
    EXPECT_TRUE(to != rank && source != rank && (to < 0 || sentSize > 0));
    EXPECT_TRUE(to < 0 || source < 0 || (to + source - 2 * rank) % post->rankCount == 0);
    std::unique_lock lock(post->mutex);
    auto &outbox = post->boxes[{rank, to}], &inbox = post->boxes[{source, rank}];
    if (to >= 0)
      outbox.emplace_back(sent, sentSize);
    post->news.notify_all();
    if (source >= 0) {
      post->news.wait(lock, [&] { return !inbox.empty(); });
      EXPECT_EQ(inbox.front().second, receivedSize);
      memcpy(received, inbox.front().first, std::min(receivedSize, inbox.front().second));
      inbox.pop_front();
      post->news.notify_all();
    }
    post->news.wait(lock, [&] { return outbox.empty(); });
    return ISOSLAB_OK;
  }

  static isoslab_status minimum(void *user, int64_t *values, size_t count) {
    return reduce(user, values, count, INT64_MAX,
                  [](int64_t a, int64_t b) { return std::min(a, b); });
  }

  static isoslab_status sum(void *user, int64_t *values, size_t count) {
    return reduce(user, values, count, 0, [](int64_t a, int64_t b) { return a + b; });
  }

  static isoslab_status reduce(void *user, int64_t *values, size_t count, int64_t start,
                               int64_t (*join)(int64_t, int64_t)) {
    Post *post = static_cast<Office *>(user)->post;
    std::unique_lock lock(post->mutex);
    const int round = post->arrivals++ / post->rankCount;
    auto &joined = post->rounds.try_emplace(round, count, start).first->second;
    EXPECT_EQ(joined.size(), count);
    for (size_t i = 0; i < count; i++)
      joined.at(i) = join(joined.at(i), values[i]);
    post->news.notify_all();
    post->news.wait(lock, [&] { return post->arrivals / post->rankCount > round; });
    std::copy_n(joined.begin(), count, values);
    return ISOSLAB_OK;
  }

  const int rankCount;
  std::mutex mutex;
  std::condition_variable news;
  std::map<std::pair<int, int>, std::deque<std::pair<const void *, size_t>>> boxes;
  std::map<int, std::vector<int64_t>> rounds;
  int arrivals = 0;
};

// Records the progress of a call, and cancels it from a given fraction on.
#pragma once

#include <vector>

struct Watcher {
  static int look(void *user, double fraction) {
    auto *self = static_cast<Watcher *>(user);
    self->fractions.push_back(fraction);
    return fraction < self->cancelAt;
  }
  double cancelAt = 2;
  std::vector<double> fractions;
};

// What the in-memory benchmarks share: flags, clocks and the peer's threads.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

// The word after `name` on the command line, or `fallback`.
inline std::string flagValue(int argc, char **argv, const char *name, const char *fallback) {
  for (int i = 1; i + 1 < argc; i++)
    if (std::strcmp(argv[i], name) == 0)
      return argv[i + 1];
  return fallback;
}

inline std::vector<std::string> splitAtCommas(const std::string &text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, ',');)
    words.push_back(word);
  return words;
}

template <class Work> double millisecondsOf(const Work &work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

#if __has_include(<vtkSMPTools.h>)
#include <vtkSMPTools.h>
#include <vtkVersion.h>

// VTK runs on one thread unless it is told otherwise.
inline void useAllCoresForVtk() {
  if (!vtkSMPTools::SetBackend("TBB"))
    vtkSMPTools::SetBackend("STDThread");
  std::printf("VTK %s, %s on %d threads\n", vtkVersion::GetVTKVersion(), vtkSMPTools::GetBackend(),
              vtkSMPTools::GetEstimatedNumberOfThreads());
}
#endif

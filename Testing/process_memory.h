// What this process has mapped, for tests and benchmarks.
#pragma once

#include <cstdint>
#include <fstream>
#include <unistd.h>

struct ProcessMemory {
  ProcessMemory() {
    std::ifstream("/proc/self/statm") >> addressBytes >> residentBytes;
    addressBytes *= sysconf(_SC_PAGESIZE);
    residentBytes *= sysconf(_SC_PAGESIZE);
  }
  int64_t addressBytes = 0, residentBytes = 0;
};

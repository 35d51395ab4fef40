// A fixture for tests that reach OpenCL through the mock loader. They need a program of their own.
#pragma once

#include "support.h"

#include <chrono>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <thread>

class FaultyGpuTest : public testing::Test {
protected:
  void SetUp() override {
    setenv("ISOSLAB_OPENCL_LIBRARY", FAULTY_OPENCL, 1);
    setenv("ISOSLAB_CUDA_LIBRARY", "no-such-library.so", 1);
    setenv("ISOSLAB_CACHE_DIR", "", 1);
    setenv("ISOSLAB_TRUST_OPENCL", "1", 1); // or its trials would meet the failures first
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    // Asks the real loader, so that Isoslab has not yet looked for devices when a test starts.
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    using List = int (*)(unsigned, void *, unsigned *);
    unsigned platforms = 0;
    if (!loader ||
        reinterpret_cast<List>(dlsym(loader, "clGetPlatformIDs"))(0, nullptr, &platforms) != 0)
      goWithout("opencl", "no OpenCL platform");
  }

  void TearDown() override { fail("", 0); }

  static void fail(const char *call, int after) {
    setenv("FAULTY_OPENCL_CALL", call, 1);
    setenv("FAULTY_OPENCL_AFTER", std::to_string(after).c_str(), 1);
  }

  // "auto" opens its GPU in the background, and until then it answers on the CPU.
  static bool eventually(const std::function<bool()> &usedGpu) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(10);
    while (!usedGpu()) {
      if (std::chrono::steady_clock::now() > deadline)
        return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    return true;
  }

  // Runs checks in a new process, where no device has been opened.
  static void inNewProcess(const std::function<void()> &checks) {
    EXPECT_EXIT((checks(), std::exit(HasFailure())), testing::ExitedWithCode(0), "");
  }
};

// The same with a cache folder that new processes share. A new process runs the test again up to
// its own part, so only the first process may change files.
class CachingGpuTest : public FaultyGpuTest {
protected:
  void SetUp() override {
    FaultyGpuTest::SetUp();
    isFirstProcess = !getenv("CACHE_TEST_FOLDER");
    std::string name = testing::TempDir() + "cache-XXXXXX";
    folder = isFirstProcess ? mkdtemp(name.data()) : getenv("CACHE_TEST_FOLDER");
    setenv("CACHE_TEST_FOLDER", folder.c_str(), 1);
    setenv("ISOSLAB_CACHE_DIR", (folder / "new/sub folder").c_str(), 1);
  }
  void TearDown() override {
    unsetenv("CACHE_TEST_FOLDER");
    std::filesystem::remove_all(folder);
  }

  bool isFirstProcess = false;
  std::filesystem::path folder;
};

// Where "auto" sends jobs, given made-up timings.
extern "C" {
#include "runtime/timings.h"
}

#include <gtest/gtest.h>

namespace {

class Timings : public testing::Test {
protected:
  // Gives a letter for each run. The GPU's first three are slow. Times are in milliseconds.
  std::string run(int count, uint64_t size, bool isRepeat, double cpuTime, double gpuTime) {
    std::string choices;
    for (int n = 0; n < count; n++) {
      isoslab_timings *timings = isoslab_timings_of(&timing_table, {this, size, isRepeat, variant});
      bool onGpu = isoslab_gpu_is_next(timings, cpuGuess / 1000);
      const double settling = timings->run_counts[1] < 3 ? std::min(49 * gpuTime, 500.0) : 0;
      isoslab_note_run(timings, onGpu, (onGpu ? gpuTime + settling : cpuTime) / 1000);
      choices += onGpu ? 'G' : 'c';
    }
    return choices;
  }
  isoslab_timing_table timing_table{};
  uint64_t variant = 0;
  double cpuGuess = 0;
};

TEST_F(Timings, ALargeResidentVolumeLeavesOnlyASlowGpu) {
  EXPECT_EQ(run(200, 1 << 30, true, 100, 5), std::string(200, 'G'));
  EXPECT_EQ(run(200, 1 << 29, true, 100, 500), "GGGG" + std::string(196, 'c'));
}

TEST_F(Timings, APromptGpuIsNotInterruptedByASlowerTrial) {
  EXPECT_EQ(run(200, 1 << 30, true, 95, 25), std::string(200, 'G'));
  // The CPU ran this once, while the GPU was opening.
  isoslab_note_run(isoslab_timings_of(&timing_table, {this, 1 << 29, true, variant}), false, 0.095);
  EXPECT_EQ(run(200, 1 << 29, true, 95, 25), std::string(200, 'G'));
}

TEST_F(Timings, NeitherIsAQuickIsovalueNorTheFrameOfItsMesh) {
  EXPECT_EQ(run(200, 1 << 25, true, 12, 4), std::string(200, 'G'));
  cpuGuess = 16;
  EXPECT_EQ(run(200, 1 << 24, false, 35, 1), std::string(200, 'G'));
}

TEST_F(Timings, LongJobsAreTriedLess) {
  EXPECT_EQ(run(8, 1 << 30, false, 5000, 60000), "GGcccccc");
  EXPECT_EQ(run(8, 1 << 29, false, 60000, 5000), "GGcGGGGG");
}

TEST_F(Timings, AGuessSparesOnlyAFastGpuTheComparison) {
  cpuGuess = 60000;
  EXPECT_EQ(run(8, 1 << 30, false, 60000, 2000), "GGGGGGGG");
  EXPECT_EQ(run(8, 1 << 29, false, 60000, 90000), "GGcccccc");
}

TEST_F(Timings, DifferentWorkOfOneSizeIsJudgedApart) {
  EXPECT_EQ(run(10, 1 << 24, false, 1, 2), "GGGGcccccc");
  variant = 1;
  EXPECT_EQ(run(10, 1 << 24, false, 8, 4), "GGGGccccGG");
}

TEST_F(Timings, NewVolumesMoveToACpuThatBeatsTheBus) {
  EXPECT_EQ(run(12, 1 << 30, false, 67, 88), "GGGGcccccccc");
  EXPECT_EQ(run(12, 1 << 29, false, 131, 37), "GGGGccGGGGGG");
}

TEST_F(Timings, SmallJobsStartOnTheCpuAndMoveOnlyIfThatPays) {
  EXPECT_EQ(run(12, 1 << 18, true, 2, 1), "ccccGGGGGGGG");
  EXPECT_EQ(run(12, 1 << 18, false, 1, 2), "ccccGGGGcccc");
}

TEST_F(Timings, AShortJobGivesTheCpuAllItsTrials) {
  EXPECT_EQ(run(10, 1 << 21, false, 4, 1), "GGGGccccGG");
}

TEST_F(Timings, TheChoiceFollowsAChangeOfSurface) {
  run(12, 1 << 30, false, 131, 88);
  EXPECT_EQ(run(60, 1 << 30, false, 67, 88).substr(52), "cccccccc");
  EXPECT_EQ(run(6, 1 << 30, false, 131, 88), "cccGGG");
}

} // namespace

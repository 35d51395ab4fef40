// Where "auto" sends jobs, given made-up timings.
extern "C" {
#include "runtime/pace.h"
}

#include <gtest/gtest.h>

namespace {

class Pace : public testing::Test {
protected:
  // Gives a letter for each run. The GPU's first three are slow.
  std::string run(int count, uint64_t size, bool isRepeat, double cpuSeconds, double gpuSeconds) {
    std::string choices;
    for (int n = 0; n < count; n++) {
      isoslab_pace *pace = isoslab_pace_of(&paces, {this, size, isRepeat});
      bool onGpu = isoslab_gpu_is_next(pace);
      isoslab_note_run(pace, onGpu,
                       !onGpu                    ? cpuSeconds
                       : pace->run_counts[1] < 3 ? 50 * gpuSeconds
                                                 : gpuSeconds);
      choices += onGpu ? 'G' : 'c';
    }
    return choices;
  }
  isoslab_paces paces{};
};

TEST_F(Pace, ALargeResidentVolumeNeverLeavesTheGpu) {
  EXPECT_EQ(run(200, 1 << 30, true, 1, 1), std::string(200, 'G'));
}

TEST_F(Pace, NewVolumesMoveToACpuThatBeatsTheBus) {
  EXPECT_EQ(run(12, 1 << 30, false, 67, 88), "GGGGcccccccc");
  EXPECT_EQ(run(12, 1 << 29, false, 131, 37), "GGGGccGGGGGG");
}

TEST_F(Pace, SmallJobsStartOnTheCpuAndMoveOnlyIfThatPays) {
  EXPECT_EQ(run(12, 1 << 18, true, 2, 1), "ccccGGGGGGGG");
  EXPECT_EQ(run(12, 1 << 18, false, 1, 2), "ccccGGGGcccc");
}

TEST_F(Pace, AShortJobGivesTheCpuAllItsTrials) {
  EXPECT_EQ(run(10, 1 << 21, false, 4e-3, 1e-3), "GGGGccccGG");
}

TEST_F(Pace, TheChoiceFollowsAChangeOfSurface) {
  run(12, 1 << 30, false, 131, 88);
  EXPECT_EQ(run(60, 1 << 30, false, 67, 88).substr(52), "cccccccc");
  EXPECT_EQ(run(6, 1 << 30, false, 131, 88), "cccGGG");
}

} // namespace

// The disk cache of OpenCL programs. The mock loader shows whether one was compiled.
#include "Core/faults.h"

#include <filesystem>
#include <fstream>

namespace {
namespace fs = std::filesystem;

class ProgramCache : public CachingGpuTest {
protected:
  // The preparation's program is the quickest to compile.
  static void expectDownsampling(const char *failingCall, isoslab_status expected) {
    inNewProcess([&] {
      fail(failingCall, 0);
      Volume flat({4, 4, 4}, ISOSLAB_UINT8, [](int, int, int) { return 7; });
      isoslab_preparation steps = isoslab_preparation_defaults();
      steps.downsample = 4;
      flat.c.preparation = &steps;
      float mean = 0;
      ASSERT_EQ(isoslab_prepare(Context("opencl"), &flat.c, Dims{}.data(), Dims{1, 1, 1}.data(),
                                &mean, nullptr),
                expected);
      EXPECT_EQ(mean, expected == ISOSLAB_OK ? 7 : 0);
    });
  }
};

TEST_F(ProgramCache, ASecondProcessCompilesNothingUnlessTheFileIsDamaged) {
  expectDownsampling("", ISOSLAB_OK);
  expectDownsampling("clCreateProgramWithSource", ISOSLAB_OK);
  expectDownsampling("clCreateProgramWithBinary", ISOSLAB_OK);
  if (isFirstProcess) {
    std::vector<fs::path> files(fs::directory_iterator(folder / "new/sub folder"), {});
    ASSERT_EQ(files.size(), 1U);
    std::fstream(files[0]).seekp(100) << "damage";
  }
  expectDownsampling("clCreateProgramWithSource", ISOSLAB_ERROR_DEVICE);
  expectDownsampling("", ISOSLAB_OK);
  expectDownsampling("clCreateProgramWithSource", ISOSLAB_OK);
}

TEST_F(ProgramCache, AFolderThatCannotBeMadeIsNoError) {
  std::ofstream(folder / "new") << "a file";
  expectDownsampling("", ISOSLAB_OK);
}

} // namespace

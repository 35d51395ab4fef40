// The disk cache of OpenCL programs. The mock loader shows whether one was compiled.
#include "Core/faults.h"

#include <filesystem>
#include <fstream>

namespace {
namespace fs = std::filesystem;

// A new process runs the test again up to its own part, so only the first process may change files.
class ProgramCache : public FaultyGpuTest {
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
    fs::remove_all(folder);
  }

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

  bool isFirstProcess = false;
  fs::path folder;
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

// OpenCL drivers that give wrong results or crash, through the mock loader.
#include "Core/faults.h"

namespace {
using testing::IsSubstring;

class Verdict : public CachingGpuTest {
protected:
  void SetUp() override {
    CachingGpuTest::SetUp();
    unsetenv("ISOSLAB_TRUST_OPENCL");
  }

  // The device that made a histogram, or the error.
  static std::string histogramOn(const char *device) {
    Context context(device);
    const Volume ball = ballVolume(9, 3);
    double threshold = 0;
    return isoslab_otsu(context, &ball.c, &threshold) == ISOSLAB_OK
               ? isoslab_last_report(context)->device + std::string(isoslab_warning(context))
               : isoslab_error(context);
  }

  static void expectWith(const char *variable, const char *value, const char *expected) {
    inNewProcess([&] {
      setenv(variable, value, 1);
      EXPECT_PRED_FORMAT2(IsSubstring, expected, histogramOn("opencl") + ".");
    });
  }
};

// A histogram does not use the kernel join_runs, so only a trial meets it.
TEST_F(Verdict, ADriverThatMiscountsStaysRefusedUntilItChanges) {
  expectWith("FAULTY_OPENCL_SKIP", "join_runs", "gave other results than cpu");
  inNewProcess([] {
    EXPECT_PRED_FORMAT2(IsSubstring, "trial of measure", isoslab_backend_problem("opencl"));
    EXPECT_PRED_FORMAT2(IsSubstring, "cpu\"all\" leaves out opencl:0", histogramOn("all"));
  });
  expectWith("ISOSLAB_TRUST_OPENCL", "1", "opencl:0.");
  expectWith("FAULTY_OPENCL_DRIVER", "mended", "opencl:0.");
}

TEST_F(Verdict, ACompilerThatCrashesTakesOnlyTheTrialDown) {
  expectWith("FAULTY_OPENCL_CRASH", "join_runs", "its OpenCL driver crashed");
}

TEST_F(Verdict, AFailedCallIsNoVerdictAndAPassIsKept) {
  expectWith("FAULTY_OPENCL_CALL", "clCreateBuffer", "failed in clCreateBuffer");
  expectWith("FAULTY_OPENCL_CALL", "", "opencl:0.");
  expectWith("FAULTY_OPENCL_CRASH", "join_runs", "opencl:0.");
}

TEST_F(Verdict, AutoSaysWhyItLeavesADriverThatCutsLoopsShort) {
  inNewProcess([] {
    setenv("FAULTY_OPENCL_SKIP", "stir", 1);
    Context context("auto");
    EXPECT_EQ(isoslab_open_devices(context), ISOSLAB_OK);
    EXPECT_PRED_FORMAT2(IsSubstring, "long loop; using cpu instead", isoslab_warning(context));
  });
}

} // namespace

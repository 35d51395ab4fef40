// What "auto", "all" and bare names take on machines that the mock drivers make up.
#include "Core/faults.h"

namespace {
using testing::IsSubstring;

class Choice : public FaultyGpuTest {
protected:
  void SetUp() override {
    FaultyGpuTest::SetUp();
    if (access("/dev/nvidiactl", F_OK) == 0)
      GTEST_SKIP() << "\"all\" would also speak of the real GPU";
  }

  static void onMachine(const char *cudaCards, const char *openclCards,
                        const std::function<void()> &checks) {
    if (*cudaCards) {
#ifdef MOCK_CUDA
      setenv("ISOSLAB_CUDA_LIBRARY", MOCK_CUDA, 1);
#else
      GTEST_SKIP() << "built without CUDA";
#endif
    }
    inNewProcess([&] {
      setenv("MOCK_CUDA_CARDS", cudaCards, 1);
      setenv("FAULTY_OPENCL_CARDS", openclCards, 1);
      checks();
    });
  }

  // The devices that open, then any error or warning.
  static std::string opened(const char *device) {
    Context context(device);
    if (isoslab_open_devices(context) != ISOSLAB_OK)
      return isoslab_error(context);
    const std::string warning = isoslab_warning(context);
    return isoslab_last_report(context)->device + (warning.empty() ? "" : ": " + warning);
  }
};

TEST_F(Choice, ADiscreteGpuComesBeforeAnIntegratedOne) {
  onMachine("", "Intel UHD,Intel Arc,Radeon", [] {
    EXPECT_EQ(opened("auto"), "opencl:1");
    EXPECT_EQ(opened("opencl"), "opencl:1");
    EXPECT_PRED_FORMAT2(IsSubstring, "opencl:1,opencl:2: \"all\" leaves out opencl:0 (Intel UHD)",
                        opened("all"));
    setenv("PALS_LOCAL_RANKID", "1", 1);
    EXPECT_EQ(opened("opencl"), "opencl:2");
  });
}

TEST_F(Choice, AllNamesTheGpusThatAJobCannotUse) {
  onMachine("", "Radeon", [] {
    setenv("FAULTY_OPENCL_WEAK", "1", 1);
    EXPECT_PRED_FORMAT2(IsSubstring, "cpu: \"all\" leaves out opencl:0 (Radeon): division",
                        opened("all"));
  });
  onMachine("", "Radeon,Radeon", [] {
    Context context("all");
    double threshold = 0;
    const Volume ball = ballVolume(9, 3);
    EXPECT_EQ(isoslab_otsu(context, &ball.c, &threshold), ISOSLAB_OK);
    EXPECT_STREQ(isoslab_warning(context),
                 "\"all\" leaves out opencl:1 (Radeon): this work runs on one device");
  });
}

TEST_F(Choice, AnOldCardRunsOpenCl) {
  onMachine("o", "NVIDIA Old", [] {
    EXPECT_PRED_FORMAT2(IsSubstring,
                        "NVIDIA Old cannot be used: this build needs compute capability",
                        isoslab_backend_problem("cuda"));
    EXPECT_PRED_FORMAT2(IsSubstring, "the card has 2.0", opened("cuda"));
    EXPECT_STREQ(isoslab_device_at(2)->name, "opencl:0");
    EXPECT_EQ(opened("auto") + " " + opened("all"), "opencl:0 opencl:0");
  });
}

TEST_F(Choice, AnOldDriverRunsOpenCl) {
  onMachine("n", "NVIDIA New", [] {
    setenv("MOCK_CUDA_VERSION", "10020", 1);
    EXPECT_PRED_FORMAT2(IsSubstring, "the driver is for CUDA 10.2", opened("cuda"));
    EXPECT_EQ(opened("auto") + " " + opened("all"), "opencl:0 opencl:0");
  });
}

TEST_F(Choice, AnOldCardWithoutOpenClIsNamed) {
  onMachine("o", "", [] {
    setenv("ISOSLAB_OPENCL_LIBRARY", "no-such-library.so", 1);
    EXPECT_PRED_FORMAT2(IsSubstring, "cpu: device cuda:0 (NVIDIA Old) cannot be", opened("auto"));
    EXPECT_PRED_FORMAT2(IsSubstring, "cpu: \"all\" leaves out cuda:0", opened("all"));
  });
}

TEST_F(Choice, OldAndNewCardsEachWorkOnce) {
  onMachine("on", "NVIDIA New,NVIDIA Old,Radeon", [] {
    EXPECT_EQ(isoslab_backend_problem("cuda"), nullptr);
    EXPECT_PRED_FORMAT2(IsSubstring, "cannot be used", isoslab_device_at(2)->description);
    EXPECT_PRED_FORMAT2(IsSubstring, "compute capability", opened("cuda:0"));
    EXPECT_EQ(opened("auto") + " " + opened("cuda"), "cuda:1 cuda:1");
    EXPECT_EQ(opened("all"), "cuda:1,opencl:1,opencl:2");
  });
}

TEST_F(Choice, NewCardsAreListedWithoutOpeningThem) {
  onMachine("nn", "NVIDIA New,NVIDIA New", [] {
    EXPECT_EQ(isoslab_device_count(), 6U);
    void *mock = dlopen(getenv("ISOSLAB_CUDA_LIBRARY"), RTLD_NOW);
    EXPECT_EQ(*static_cast<int *>(dlsym(mock, "mock_cuda_opened_count")), 0);
    EXPECT_EQ(opened("all"), "cuda:0,cuda:1");
  });
}

} // namespace

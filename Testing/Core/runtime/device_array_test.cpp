// Shared and pooled device arrays, as the mock driver counts them.
#include "Core/faults.h"
#include "pool_access.h"

#include <isoslab_pipeline.h>

#include <atomic>

namespace {

class DeviceArrays : public FaultyGpuTest {
protected:
  void SetUp() override {
    FaultyGpuTest::SetUp();
    if (IsSkipped() || HasFatalFailure())
      return;
    volume.c.handle = isoslab_new_handle();
    bytesBefore = counter("faulty_opencl_buffer_bytes");
  }

  static uint64_t counter(const char *name) {
    return *static_cast<const std::atomic<size_t> *>(dlsym(dlopen(FAULTY_OPENCL, RTLD_NOW), name));
  }
  uint64_t allocated() const { return counter("faulty_opencl_buffer_bytes") - bytesBefore; }

  isoslab_report contour(Context &context) {
    const Mesh mesh = context.contour(volume.c, options);
    EXPECT_TRUE(sameBytes(mesh, expected));
    return mesh.report;
  }

  Volume volume = ballVolume(40, 15);
  Options options{{0}};
  const Mesh expected = referenceMesh(volume.c, options);
  const uint64_t size = volume.bytes.size();
  uint64_t bytesBefore = 0;
};

TEST_F(DeviceArrays, AVolumeExistsOnceAndLivesWhileAnyContextHoldsIt) {
  for (int leaver = 0; leaver < 2; leaver++) {
    std::vector<Context> contexts;
    contexts.emplace_back("opencl:0");
    contexts.emplace_back("opencl:0");
    const uint64_t peak = contour(contexts[0]).peak_device_bytes;
    EXPECT_EQ(allocated(), peak);
    EXPECT_EQ(contour(contexts[1]).peak_device_bytes, peak) << "each holder counts it";
    EXPECT_LE(allocated(), 2 * peak - size);
    contexts.erase(contexts.begin() + leaver);
    EXPECT_EQ(allocated(), peak);
    EXPECT_EQ(contour(contexts[0]).uploaded_bytes, 0U);
    contexts.clear();
    EXPECT_EQ(allocated(), 0U);
  }
}

TEST_F(DeviceArrays, AFailedCallSharesNothingAndSpoilsNothing) {
  for (const char *call : {"clCreateBuffer", "clEnqueueWriteBuffer", "clEnqueueNDRangeKernel",
                           "clEnqueueReadBuffer"}) {
    Context failing("opencl:0"), other("opencl:0");
    fail(call, 1);
    EXPECT_EQ(failing.contour(volume.c, options).status, ISOSLAB_ERROR_DEVICE) << call;
    fail("", 0);
    EXPECT_EQ(contour(other).uploaded_bytes, size) << call;
    fail(call, 0);
    EXPECT_EQ(failing.contour(volume.c, options).status, ISOSLAB_ERROR_DEVICE) << call;
    fail("", 0);
    EXPECT_EQ(contour(failing).uploaded_bytes, 0U) << call;
  }
  EXPECT_EQ(allocated(), 0U);
}

TEST_F(DeviceArrays, PlanningStatesTheNeedsAndDropsNothing) {
  Context context("opencl:0");
  contour(context);
  release_array(take_pooled_array(MiB));
  const uint64_t before = allocated();
  const Volume other = ballVolume(50, 20);
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &other.c;
  chain.contour = &options;
  uint64_t hostBytes = 0, deviceBytes = 0;
  ASSERT_EQ(isoslab_chain_needs(context, &chain, &hostBytes, &deviceBytes), ISOSLAB_OK);
  EXPECT_EQ(allocated(), before);
  EXPECT_EQ(contour(context).uploaded_bytes, 0U);
  isoslab_set_host_budget(context, hostBytes);
  isoslab_set_device_budget(context, deviceBytes);
  EXPECT_EQ(context.contour(other.c, options).status, ISOSLAB_OK);
  isoslab_set_device_budget(context, deviceBytes - 1);
  EXPECT_EQ(context.contour(other.c, options).status, ISOSLAB_ERROR_BUDGET);
}

TEST_F(DeviceArrays, ThePoolServesALoopWithoutTheDriver) {
  Context context("opencl:0");
  const uint64_t working = contour(context).peak_device_bytes;
  isoslab_device_array *first = take_pooled_array(MiB);
  hold_array(first);
  release_array(first);
  EXPECT_EQ(idle_array_bytes(), 0U) << "it still has a holder";
  release_array(first);
  const uint64_t created = counter("faulty_opencl_buffer_count");
  for (uint64_t wanted : {MiB, MiB + 1000, MiB - 1000}) {
    contour(context);
    isoslab_device_array *array = take_pooled_array(wanted);
    EXPECT_EQ(array, first);
    release_array(array);
  }
  EXPECT_EQ(counter("faulty_opencl_buffer_count"), created);
  EXPECT_GT(allocated(), working + MiB);

  isoslab_device_array *late = take_pooled_array(100);
  EXPECT_NE(late, first) << "a small mesh does not tie up a large array";
  isoslab_release_memory(context);
  release_array(late);
  EXPECT_EQ(allocated(), 0U);
}

TEST_F(DeviceArrays, IdleArraysStayWithinTheBudget) {
  Context context("opencl:0");
  const uint64_t working = contour(context).peak_device_bytes;
  std::vector<isoslab_device_array *> arrays(8);
  for (auto &array : arrays)
    array = take_pooled_array(MiB);
  isoslab_set_device_budget(context, working + 3 * MiB);
  for (auto *array : arrays)
    release_array(array);
  EXPECT_GT(idle_array_bytes(), 2 * MiB);
  EXPECT_LE(allocated(), working + 3 * MiB);
  const Volume large = ballVolume(100, 15);
  EXPECT_EQ(context.contour(large.c, options).status, ISOSLAB_OK);
  EXPECT_LE(allocated(), working + 3 * MiB);
}

TEST_F(DeviceArrays, AFullDeviceGetsItsIdleArraysBack) {
  Context first("opencl:0"), second("opencl:0");
  contour(first);
  release_array(take_pooled_array(32 * MiB));
  ASSERT_GE(idle_array_bytes(), 32 * MiB);
  setenv("FAULTY_OPENCL_MEMORY", std::to_string(bytesBefore + allocated()).c_str(), 1);
  contour(second);
  EXPECT_EQ(idle_array_bytes(), 0U);
  EXPECT_EQ(take_pooled_array(64 * MiB), nullptr);
  unsetenv("FAULTY_OPENCL_MEMORY");
}

} // namespace

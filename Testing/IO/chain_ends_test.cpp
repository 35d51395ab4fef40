// A source as a chain's reader, and a sink as its writer.
#include "sink_support.h"
#include "source_support.h"

namespace sink_testing {
namespace {

class ChainEnds : public InFolder {
protected:
  // Two samples, with the values 3 and 7, lie apart in zeros.
  void SetUp() override {
    InFolder::SetUp();
    std::string samples(size_t{5} * 3 * 3, '\0');
    samples[21] = 3;
    samples[23] = 7;
    std::ofstream(Path("a.raw"), std::ios::binary) << samples;
    options.raw_dims[0] = 5;
    options.raw_dims[1] = options.raw_dims[2] = 3;
    ASSERT_EQ(isoslab_set_device(context.get(), "cpu"), ISOSLAB_OK);
  }

  isoslab_status Run(const source_test::Source &source, const std::string &name) {
    const isoslab_volume volume = source.volume();
    const std::string path = Path(name);
    const Sink sink = NewSink();
    isoslab_reader reader = isoslab_reader_defaults();
    isoslab_writer writer = isoslab_writer_defaults();
    EXPECT_EQ(isoslab_source_reader(source.get(), &reader), ISOSLAB_OK);
    EXPECT_EQ(isoslab_sink_writer(sink.get(), path.c_str(), "RAS", "mm", 0, &writer), ISOSLAB_OK);
    isoslab_chain chain = isoslab_chain_defaults();
    chain.volume = &volume;
    chain.reader = &reader;
    chain.contour = &contour;
    chain.writer = &writer;
    isoslab_result *result = nullptr;
    const isoslab_status status = isoslab_run(context.get(), &chain, &result);
    isoslab_result_destroy(result);
    return status;
  }

  isoslab_status Run(const std::string &name) {
    return Run(source_test::Source(Path("a.raw"), options), name);
  }

  void SetIsovalues(std::vector<double> values) {
    isovalues = std::move(values);
    contour.isovalues = isovalues.data();
    contour.isovalue_count = isovalues.size();
  }

  std::unique_ptr<isoslab_context, void (*)(isoslab_context *)> context{isoslab_context_create(),
                                                                        isoslab_context_destroy};
  isoslab_source_options options = isoslab_source_defaults();
  isoslab_contour_options contour = isoslab_contour_defaults();
  std::vector<double> isovalues;
};

TEST_F(ChainEnds, TheFileHasTheMeshItsSpaceAndSeveralIsovalues) {
  SetIsovalues({1});
  ASSERT_EQ(Run("a.stl"), ISOSLAB_OK);
  EXPECT_EQ(Contents("a.stl").size(), 84U + 2 * 8 * 50); // two octahedra
  EXPECT_PRED2(Contains, Contents("a.stl"), "SPACE=RAS UNIT=mm");
  ASSERT_EQ(Run("one.vtp"), ISOSLAB_OK);
  EXPECT_FALSE(Contains(Contents("one.vtp"), "Isovalue"));
  SetIsovalues({1, 5});
  ASSERT_EQ(Run("two.vtp"), ISOSLAB_OK);
  EXPECT_PRED2(Contains, Contents("two.vtp"), "Isovalue");
}

TEST_F(ChainEnds, LabelsThatAreFoundGiveTheSameFileAsGivenOnes) {
  contour.by_label = 1;
  ASSERT_EQ(Run("found.obj"), ISOSLAB_OK);
  EXPECT_PRED2(Contains, Contents("found.obj"), "label_7\n");
  SetIsovalues({3, 7});
  ASSERT_EQ(Run("given.obj"), ISOSLAB_OK);
  EXPECT_EQ(Contents("given.obj"), Contents("found.obj"));
}

TEST_F(ChainEnds, StlRefusesPointsThatWouldRunTogether) {
  options.has_origin = 1;
  options.origin[0] = 1e12;
  SetIsovalues({1});
  EXPECT_EQ(Run("a.stl"), ISOSLAB_ERROR_LIMIT);
  EXPECT_PRED2(Contains, isoslab_error(context.get()), "a.stl: STL holds float32");
  EXPECT_EQ(Listing(), Names{"a.raw"});
}

TEST_F(ChainEnds, AChangedInputLeavesNoFile) {
  const source_test::Source source(Path("a.raw"), options);
  std::ofstream(Path("a.raw"), std::ios::app) << "more";
  SetIsovalues({1});
  EXPECT_EQ(Run(source, "a.ply"), ISOSLAB_ERROR_IO);
  EXPECT_PRED2(Contains, isoslab_error(context.get()), "a.raw: it changed");
  EXPECT_EQ(Listing(), Names{"a.raw"});
}

} // namespace
} // namespace sink_testing

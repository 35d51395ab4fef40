// A caller's struct is taken from the first release's size up to this one's, as in the core.
#include "sink_support.h"

#include <isoslab_source.h>
#include <isoslab_wire.h>

#include <functional>

namespace sink_testing {
namespace {

// `call` passes the struct, and returns the error or "". `first_size` is that of release 0.1.
template <typename Struct>
void ExpectSizes(Struct value, size_t first_size,
                 const std::function<std::string(const Struct *)> &call) {
  Struct padded[2] = {value, value};
  const auto error_at = [&](size_t size) {
    padded[0].struct_size = size;
    return call(padded);
  };
  EXPECT_PRED2(Contains, error_at(0), "_defaults()");
  EXPECT_PRED2(Contains, error_at(first_size - 1), "_defaults()");
  EXPECT_PRED2(Contains, error_at(sizeof value + 8), "from a newer Isoslab");
  EXPECT_FALSE(Contains(error_at(first_size), "struct_size"));
  EXPECT_FALSE(Contains(error_at(sizeof value), "struct_size"));
}

class StructSize : public InFolder {
protected:
  std::string Open(const isoslab_source_options *options) {
    std::ofstream(Path("a.raw")) << "x";
    isoslab_source_open(source.get(), Path("a.raw").c_str(), options);
    return isoslab_source_error(source.get());
  }

  static isoslab_source_options OneSample() {
    isoslab_source_options options = isoslab_source_defaults();
    std::fill_n(options.raw_dims, 3, 1);
    return options;
  }

  std::unique_ptr<isoslab_source, void (*)(isoslab_source *)> source{isoslab_source_create(),
                                                                     isoslab_source_destroy};
};

TEST_F(StructSize, SourceOptions) {
  ExpectSizes<isoslab_source_options>(OneSample(), offsetof(isoslab_source_options, has_channel),
                                      [&](const auto *options) { return Open(options); });
}

TEST_F(StructSize, WhatAnOlderStructLacksHasItsDefault) {
  isoslab_source_options options = OneSample();
  options.unit = "mm";
  options.struct_size = offsetof(isoslab_source_options, has_channel);
  ASSERT_EQ(Open(&options), "");
  EXPECT_STREQ(isoslab_source_describe(source.get())->unit, "");
}

TEST_F(StructSize, Selection) {
  const isoslab_source_options options = OneSample();
  ASSERT_EQ(Open(&options), "");
  ExpectSizes<isoslab_selection>(isoslab_selection_defaults(), sizeof(isoslab_selection),
                                 [&](const auto *selection) {
                                   isoslab_source_select(source.get(), selection);
                                   return isoslab_source_error(source.get());
                                 });
}

TEST_F(StructSize, SinkOptions) {
  const Sink sink = NewSink();
  ExpectSizes<isoslab_sink_options>(isoslab_sink_defaults(),
                                    offsetof(isoslab_sink_options, wide_labels),
                                    [&](const auto *options) {
                                      isoslab_sink_open(sink.get(), Path("a.ply").c_str(), options);
                                      return isoslab_sink_error(sink.get());
                                    });
}

TEST_F(StructSize, WireOptions) {
  const std::unique_ptr<isoslab_wire_source, void (*)(isoslab_wire_source *)> scan(
      isoslab_wire_create(), isoslab_wire_destroy);
  ExpectSizes<isoslab_wire_options>(
      isoslab_wire_defaults(), sizeof(isoslab_wire_options), [&](const auto *options) {
        isoslab_wire_open(scan.get(), "absent.h5", "absent.xml", options);
        return isoslab_wire_error(scan.get());
      });
}

} // namespace
} // namespace sink_testing

// The files of wire scans are tested through the command, which cannot pass a wrong struct.
#include "isoslab_wire.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <memory>
#include <string>

namespace {

TEST(WireOptions, ASizeFromNoReleaseIsRefused) {
  const std::unique_ptr<isoslab_wire_source, void (*)(isoslab_wire_source *)> source(
      isoslab_wire_create(), isoslab_wire_destroy);
  isoslab_wire_options options = isoslab_wire_defaults();
  const auto is_refused = [&](size_t size) {
    options.struct_size = size;
    return isoslab_wire_open(source.get(), "absent.h5", "absent.xml", &options) ==
               ISOSLAB_ERROR_ARGUMENT &&
           std::string(isoslab_wire_error(source.get())).find("struct_size") != std::string::npos;
  };
  EXPECT_TRUE(is_refused(0));
  EXPECT_TRUE(is_refused(offsetof(isoslab_wire_options, memory_bytes)));
  EXPECT_TRUE(is_refused(sizeof options + 8));
  EXPECT_FALSE(is_refused(sizeof options));
}

} // namespace

// What the table of formats says of names and first bytes.
#include "sink_support.h"

#include <isoslab_field_sink.h>
#include <isoslab_mesh_reader.h>
#include <isoslab_source.h>

namespace sink_testing {
namespace {

TEST(FormatNames, EachUseHasItsOwnExtensions) {
  EXPECT_EQ(isoslab_mesh_format_of("a.b/c.PlY"), ISOSLAB_MESH_PLY);
  EXPECT_EQ(isoslab_mesh_format_of(".vtp"), ISOSLAB_MESH_VTP);
  EXPECT_EQ(isoslab_field_format_of("a.NC"), ISOSLAB_FIELD_NETCDF);
  EXPECT_TRUE(isoslab_path_names_mesh("a.OBJ"));
  EXPECT_FALSE(isoslab_path_names_mesh("a.glb"));
  for (const char *path : {"a.nrrd", "a.ply/b", "ply", "a.ply ", "", (const char *)nullptr})
    EXPECT_EQ(isoslab_mesh_format_of(path), ISOSLAB_MESH_UNKNOWN);
  for (const char *path : {"a.nhdr", "a.nc4", "a.mha", "a.stl", (const char *)nullptr})
    EXPECT_EQ(isoslab_field_format_of(path), ISOSLAB_FIELD_UNKNOWN);
}

TEST(FormatNames, TheListHasOnlyVolumes) {
  const std::string list = isoslab_source_formats();
  EXPECT_EQ(list.rfind("BMP, ", 0), 0U);
  EXPECT_PRED2(Contains, list, ", PNG, raw, MetaImage, NRRD");
  for (const char *other : {"PLY", "GIF", "CZI"})
    EXPECT_FALSE(Contains(list, other));
}

using Detection = InFolder;

TEST_F(Detection, AHeaderWithoutAnExtensionIsFoundInEachEncoding) {
  const auto can_read = [&](const std::string &bytes) {
    std::ofstream(Path("header"), std::ios::binary) << bytes;
    return isoslab_source_can_read(Path("header").c_str()) != 0;
  };
  for (const std::string text : {"NRRD0004\n", "\n ndims = 3\n", "Dear reader\n"}) {
    std::string little = "\xff\xfe", big = "\xfe\xff";
    for (const char c : text) {
      little += {c, '\0'};
      big += {'\0', c};
    }
    for (const std::string &bytes : {text, "\xef\xbb\xbf" + text, little, big})
      EXPECT_EQ(can_read(bytes), text[0] != 'D') << text;
  }
}

} // namespace
} // namespace sink_testing

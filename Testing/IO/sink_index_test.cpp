// The indices of a time series, and users' text in them.
#include "sink_support.h"

#include <cmath>

namespace sink_testing {
namespace {

class SeriesIndex : public InFolder {
protected:
  isoslab_status Write(isoslab_index_format format, const char *name, double time = 0.1) {
    const char *const files[] = {"a.vtp", name};
    const double times[] = {-2.0, time};
    return isoslab_write_index(NewOutput().get(), Path("index").c_str(), format, files, times, 2);
  }
};

TEST_F(SeriesIndex, PvdKeepsNamesAsText) {
  ASSERT_EQ(Write(ISOSLAB_INDEX_PVD, "<é&\"\t>.vtp"), ISOSLAB_OK);
  EXPECT_PRED2(Contains, Contents("index"),
               "<DataSet timestep=\"-2\" part=\"0\" file=\"a.vtp\"/>\n"
               "<DataSet timestep=\"0.1\" part=\"0\" file=\"&#60;é&#38;&#34;&#9;&#62;.vtp\"/>\n");
}

TEST_F(SeriesIndex, JsonKeepsNamesAsText) {
  ASSERT_EQ(Write(ISOSLAB_INDEX_SERIES, "\\é\"\n.ply"), ISOSLAB_OK);
  EXPECT_PRED2(Contains, Contents("index"),
               "{\"time\": -2, \"name\": \"a.vtp\"},\n"
               "{\"time\": 0.1, \"name\": \"\\\\é\\\"\\n.ply\"}\n]}");
}

TEST_F(SeriesIndex, RefusesWhatItCannotHold) {
  EXPECT_EQ(Write(ISOSLAB_INDEX_PVD, "bell\a.vtp"), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(Write(ISOSLAB_INDEX_SERIES, "latin\xE9.ply"), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(Write(ISOSLAB_INDEX_PVD, "b.vtp", NAN), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(Listing(), Names{});
}

TEST(Escaping, AcceptsOnlyWellFormedUtf8) {
  for (const char *text : {"", "µ", "€", "\xF0\x9F\xA6\xB4", "\xF4\x8F\xBF\xBF"})
    EXPECT_TRUE(isoslab_print_escaped(nullptr, text, ISOSLAB_MARKUP_XML)) << text;
  for (const char *text : {"\x80", "\xC0\xAF", "\xE2\x82", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    EXPECT_FALSE(isoslab_print_escaped(nullptr, text, ISOSLAB_MARKUP_JSON));
}

} // namespace
} // namespace sink_testing

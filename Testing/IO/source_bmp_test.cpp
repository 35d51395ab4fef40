// BMP files written byte by byte.
#include "source_files.h"

namespace {
using namespace source_test;
using namespace std::string_literals;

class SourceBmp : public InFolder {
protected:
  std::string pixels(const Bmp &bmp) const {
    return text_of(Source(write("a.bmp", bmp.file())).read());
  }
};

TEST_F(SourceBmp, RowZeroIsTheTopRow) {
  EXPECT_EQ(pixels({3, 2, 8, "def.abc.", grey_palette(256)}), "abcdef");
  EXPECT_EQ(pixels({3, -2, 8, "abc.def.", grey_palette(256)}), "abcdef");
}

TEST_F(SourceBmp, GreyPalettesMapToTheirGreys) {
  EXPECT_EQ(pixels({9, 1, 1, "\xa1\x80..", grey_palette(2, 'a')}), "babaaaabb");
  EXPECT_EQ(pixels({3, 1, 4, "\x1f\x20..", grey_palette(16, 'a')}), "bpc");
  EXPECT_EQ(pixels({2, 1, 8, "\x00\x19.."s, grey_palette(26, 'z', -1)}), "za");
  EXPECT_FALSE(Source(path("a.bmp")).info().has_labels);
}

TEST_F(SourceBmp, AColourPaletteKeepsItsIndices) {
  EXPECT_EQ(pixels({3, 1, 4, "\x12\x00.."s, grey_palette(2, 50) + little(0xff00, 4)}), "\1\2\0"s);
  EXPECT_TRUE(Source(path("a.bmp")).info().has_labels);
}

TEST_F(SourceBmp, GreyRgbMapsToItsGrey) {
  const std::string masks = little(0xff000000, 4) + little(0xff0000, 4) + little(0xff00, 4);
  EXPECT_EQ(pixels({2, 1, 24, "aaabbb.."}), "ab");
  EXPECT_EQ(pixels({2, 1, 32, "aaaXbbbY"}), "ab");
  EXPECT_EQ(pixels({2, 1, 32, "XaaaYbbb", masks, 3}), "ab");
}

TEST_F(SourceBmp, RefusesColourInAnySlice) {
  EXPECT_TRUE(
      refuses(opening(write("a.bmp", Bmp{2, 1, 24, "aaabbc.."}.file())), {"a.bmp", "true colour"}));
  write("s1.bmp", Bmp{1, 1, 24, "aba."}.file());
  write("s2.bmp", Bmp{1, 1, 24, "aaa."}.file());
  EXPECT_TRUE(refuses(reading(path("s2.bmp")), {"s1.bmp", "true colour"}));
}

TEST_F(SourceBmp, DecodesRuns) {
  const std::string run = "\2\1", literal = "\0\3\2\3\4\0"s, end_row = "\0\0"s, end = "\0\1"s;
  const std::string move = "\0\2\1\2"s, overlong = "\x09\5";
  EXPECT_EQ(pixels({5, 5, 8, run + literal + end_row + run + move + overlong + end,
                    grey_palette(6, 'a'), 1}),
            "aaaaa"
            "aaaff"
            "aaaaa"
            "bbaaa"
            "bbcde");
  EXPECT_EQ(pixels({8, 1, 4, "\3\x12\0\5\x34\x50\x10\0\0\1"s, grey_palette(6, 'a'), 2}),
            "bcbdefab");
  EXPECT_TRUE(refuses(reading(write("a.bmp", Bmp{2, 2, 8, run + end_row, {}, 1}.file())),
                      {"a.bmp", "truncated"}));
}

TEST_F(SourceBmp, RefusesWhatItCannotRead) {
  const auto open = [&](const Bmp &bmp) { return opening(write("a.bmp", bmp.file())); };
  EXPECT_TRUE(refuses(open({1, 1, 24, "aaa.", {}, 4}), {"a.bmp", "compression 4"}));
  EXPECT_TRUE(refuses(open({1, 1, 7, "aaa."}), {"a.bmp", "7 bits"}));
  EXPECT_TRUE(refuses(open({-1, 1, 8, "aaa."}), {"a.bmp", "x axis"}));
  EXPECT_TRUE(refuses(open({1, INT32_MIN, 8, "a..."}), {"a.bmp", "y axis"}, ISOSLAB_ERROR_LIMIT));
  EXPECT_TRUE(refuses(open({1 << 17, 1 << 17, 8, "a..."}), {"limit"}, ISOSLAB_ERROR_LIMIT));
}

} // namespace

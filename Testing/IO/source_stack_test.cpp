// Which files make a stack, and in which order.
#include "source_files.h"

#include <sys/stat.h>

namespace {
using namespace source_test;
using Names = std::vector<std::string>;

class SourceStack : public InFolder {
protected:
  // Each slice is one pixel, a letter from `first` on.
  void write_slices(const Names &names, char first = 'a') const {
    for (const std::string &name : names)
      write(name, grey_bmp(1, {first++}));
  }

  static std::string letters(const std::string &input) { return text_of(Source(input).read()); }

  std::vector<const char *> arguments(const Names &names) {
    std::vector<const char *> pointers;
    paths_.clear();
    paths_.reserve(names.size());
    for (const std::string &name : names)
      pointers.push_back(paths_.emplace_back(path(name)).c_str());
    return pointers;
  }

  bool are_slices(const Names &names, const isoslab_source_options *options = nullptr) {
    return isoslab_paths_are_slices(arguments(names).data(), names.size(), options);
  }

private:
  Names paths_;
};

TEST(SourceNaturalOrder, ComparesNumbersByValue) {
  const Names sorted = {"",
                        "1",
                        "a",
                        "a01",
                        "a1",
                        "A2",
                        "a2",
                        "a2b",
                        "a10",
                        "a99999999999999999999998",
                        "a99999999999999999999999",
                        "B",
                        "é"};
  for (size_t i = 0; i < sorted.size(); ++i)
    for (size_t j = 0; j < sorted.size(); ++j) {
      const int order = isoslab_natural_compare(sorted[i].c_str(), sorted[j].c_str());
      EXPECT_EQ((order > 0) - (order < 0), (i > j) - (i < j)) << sorted[i] << " " << sorted[j];
    }
}

TEST_F(SourceStack, FolderGlobAndMemberGiveOneVolume) {
  write_slices({"grès 8bit 8.bmp", "grès 8bit 9.BMP", "Grès 8bit 10.bmp", "grès 8bit 11.Bmp"});
  for (const std::string &input : {folder, folder + "/", path("*"), path("grès 8bit 9.BMP")})
    EXPECT_EQ(letters(input), "abcd") << input;
}

TEST_F(SourceStack, SkipsStraysAndListsThem) {
  write_slices({"rec0001.bmp", "rec0002.bmp", "rec0003.bmp"});
  write("rec_spr.bmp", grey_bmp(2, "xxxx"));
  for (const char *name : {"._rec0001.bmp", "Thumbs.db", "rec0001.log", "sub/rec0004.bmp"})
    write(name, "junk");
  for (const std::string &input : {folder, path("rec0002.bmp")}) {
    const Source source(input);
    const isoslab_source_info &info = source.info();
    EXPECT_EQ(text_of(source.read()), "abc");
    EXPECT_EQ(Names(info.skipped_files, info.skipped_files + info.skipped_file_count),
              (Names{"._rec0001.bmp", "rec0001.log", "rec_spr.bmp", "Thumbs.db"}));
    EXPECT_EQ(Names(info.files, info.files + info.file_count),
              (Names{path("rec0001.bmp"), path("rec0002.bmp"), path("rec0003.bmp")}));
  }
  EXPECT_EQ(letters(path("*.bmp")), "abc");
  EXPECT_EQ(letters(path("rec_spr.bmp")), "xxxx");
}

TEST_F(SourceStack, FindsTheNumberThatCounts) {
  write_slices({"middle/z1_ch0.bmp", "middle/z2_ch0.bmp", "middle/z3_ch0.bmp"});
  write_slices({"stamped/90_s1.bmp", "stamped/17_s2.bmp", "stamped/55_s3.bmp"});
  write_slices({"nested/z9/s.bmp", "nested/z10/s.bmp", "nested/z11/s.bmp"});
  for (const char *input : {"middle", "middle/z2_ch0.bmp", "stamped", "nested/*/s.bmp"})
    EXPECT_EQ(letters(path(input)), "abc") << input;
}

TEST_F(SourceStack, ZCountsSlicesEvenIfTimeRunsLonger) {
  write_slices({"z0_t1.bmp", "z1_t1.bmp", "z0_t2.bmp", "z1_t2.bmp", "z0_t3.bmp", "z1_t3.bmp"});
  EXPECT_EQ(letters(path("z0_t2.bmp")), "cd");
}

TEST_F(SourceStack, SignsAndPointsCountByValue) {
  const std::vector<Names> stacks = {
      {"z_-2", "z_-1", "z_0", "z_1"},     {"z-2", "z-1", "z0", "z+1"},
      {"s--2", "s--1", "s-0", "s-1"},     {"z_-4", "z_-3", "z_-2", "z_-1"},
      {"s-1", "s-2", "s-3", "s-4"},       {"z_-0.5", "z_0", "z_0.5", "z_1"},
      {"z0.25", "z0.5", "z0.75", "z1.0"}, {"z0.00", "z0.33", "z0.67", "z1.00"},
      {"s1.8", "s1.9", "s1.10", "s1.11"}};
  for (size_t i = 0; i < stacks.size(); ++i) {
    const std::string prefix = "stack" + std::to_string(i) + "/";
    for (size_t z = 0; z < 4; ++z)
      write_slices({prefix + stacks[i][z] + ".bmp"}, "abcd"[z]);
    EXPECT_EQ(letters(path(prefix)), "abcd") << stacks[i][0];
    EXPECT_EQ(letters(path(prefix + stacks[i][2] + ".bmp")), "abcd") << stacks[i][0];
  }
  write_slices({"gap/z0.0.bmp", "gap/z0.5.bmp", "gap/z1.5.bmp", "gap/z2.0.bmp"});
  EXPECT_TRUE(refuses(opening(path("gap/z0.0.bmp")), {"slice 1.0 is missing"}));
}

TEST_F(SourceStack, NoSliceIsLeftOutUnnoticed) {
  write_slices({"s1.bmp", "s2.bmp", "s3.bmp", "s_resumed4.bmp", "s_resumed5.bmp"});
  for (const std::string &input : {folder, path("s1.bmp")})
    EXPECT_TRUE(refuses(opening(input), {"s_resumed4.bmp", "rename"}, ISOSLAB_ERROR_ARGUMENT));
  EXPECT_EQ(letters(path("s*.bmp")), "abcde");
  write_slices({"s2 copy.bmp", "top.bmp"});
  EXPECT_TRUE(refuses(opening(path("s*.bmp")), {"s2 copy.bmp"}, ISOSLAB_ERROR_ARGUMENT));
  const Source source(path("top.bmp"));
  EXPECT_EQ(isoslab_source_open_slices(
                source.get(), arguments({"s1.bmp", "s2.bmp", "top.bmp"}).data(), 3, nullptr),
            ISOSLAB_ERROR_ARGUMENT);
}

TEST_F(SourceStack, APreviewDoesNotPassForOtherSlices) {
  write_slices({"preview.bmp"});
  for (const char *name : {"s1.gif", "s2.GIF", "s3.gif"})
    write(name, "GIF89a");
  EXPECT_TRUE(refuses(opening(folder), {"GIF", "s1.gif"}));
}

TEST_F(SourceStack, RefusesAGap) {
  write_slices({"s01.bmp", "s02.bmp", "s04.bmp", "s05.bmp"});
  for (const std::string &input : {folder, path("s*.bmp"), path("s01.bmp")})
    EXPECT_TRUE(refuses(opening(input), {"s04.bmp", "gap", "slice 3 is missing"}));
  write_slices({"two/s01.bmp", "two/s03.bmp"});
  EXPECT_TRUE(refuses(opening(path("two/s01.bmp")), {"s03.bmp", "gap"}));
}

TEST_F(SourceStack, AcceptsAnEvenStepAndSaysSo) {
  write_slices({"s0.bmp", "s5.bmp", "s10.bmp", "s15.bmp"});
  EXPECT_EQ(letters(folder), "abcd");
  EXPECT_NE(std::string(Source(folder).info().notes[0]).find("steps of 5"), std::string::npos);
  write_slices({"s25.bmp"});
  EXPECT_TRUE(refuses(opening(folder), {"s25.bmp", "slice 20 is missing"}));
}

TEST_F(SourceStack, RefusesADoubledNumber) {
  write_slices({"s1.bmp", "s2.bmp", "s02.bmp"});
  EXPECT_TRUE(refuses(opening(folder), {"s2.bmp", "s02.bmp", "same slice number"}));
}

TEST_F(SourceStack, TwoStacksNeedAMember) {
  write_slices({"n/scan1_0.bmp", "n/scan1_1.bmp", "n/scan1_2.bmp", "w/a0.bmp", "w/a1.bmp"});
  write_slices({"n/scan2_0.bmp", "n/scan2_1.bmp", "n/scan2_2.bmp", "w/b0.bmp", "w/b1.bmp"}, 'v');
  for (const char *input : {"n", "w"})
    EXPECT_TRUE(refuses(opening(path(input)), {"several stacks"}, ISOSLAB_ERROR_ARGUMENT));
  EXPECT_EQ(letters(path("n/scan2_1.bmp")), "vwx");
  EXPECT_EQ(letters(path("n/scan1_*")), "abc");
  EXPECT_EQ(letters(path("w/b0.bmp")), "yz");
}

TEST_F(SourceStack, APictureCanStandAlone) {
  write_slices({"depth4.bmp", "depth8.bmp", "s1.bmp", "s2.bmp"});
  EXPECT_EQ(letters(path("depth8.bmp")), "b");
  isoslab_source_options options = isoslab_source_defaults();
  options.single_file = 1;
  EXPECT_EQ(text_of(Source(path("s2.bmp"), options).read()), "d");
}

TEST_F(SourceStack, UnnumberedSlicesGoByName) {
  write_slices({"a.bmp", "B.bmp", "c.bmp"});
  EXPECT_EQ(letters(folder), "abc");
}

TEST_F(SourceStack, NamesTheSliceThatDoesNotFit) {
  write_slices({"s1.bmp", "s2.bmp", "s3.bmp"});
  write("s1.bmp", grey_bmp(2, "ab"));
  EXPECT_TRUE(refuses(opening(folder), {"s1.bmp: ", "size", "2 x 1", "1 x 1"}));
  write("s1.bmp", Bmp{1, 1, 8, little(0, 4), little(0xff, 4)}.file());
  EXPECT_TRUE(refuses(opening(folder), {"s1.bmp: ", "type", "colour palette"}));
  write("s1.bmp", grey_bmp(1, "a").substr(0, 500));
  EXPECT_TRUE(refuses(opening(folder), {"s1.bmp: ", "truncated"}));
  write("s1.bmp", "");
  EXPECT_TRUE(refuses(opening(folder), {"s1.bmp: ", "empty"}));
}

TEST_F(SourceStack, NoticesChangesAfterOpening) {
  write_slices({"s1.bmp", "s2.bmp", "s3.bmp"});
  const Source source(folder);
  write("s2.bmp", grey_bmp(4, "abcdefgh"));
  EXPECT_TRUE(refuses([&] { source.read(); }, {"s2.bmp", "changed"}));
  const Source other(path("s[3].bmp"));
  std::filesystem::remove(path("s3.bmp"));
  EXPECT_TRUE(refuses([&] { other.read(); }, {"s3.bmp", "No such file"}));
}

TEST_F(SourceStack, SaysWhenThereIsNothingToOpen) {
  EXPECT_TRUE(refuses(opening(path("absent.bmp")), {"absent.bmp", "No such file"}));
  EXPECT_TRUE(refuses(opening(path("*.bmp")), {"*.bmp", "no file matches"}));
  EXPECT_TRUE(refuses(opening(folder), {folder, "no BMP, TIFF, PNG"}));
  EXPECT_TRUE(refuses(opening(write("a.txt", "words")), {"a.txt", "unknown format"}));
  EXPECT_TRUE(refuses(opening(""), {"no file name"}, ISOSLAB_ERROR_ARGUMENT));
  ASSERT_EQ(mkfifo(path("pipe.bmp").c_str(), 0600), 0);
  EXPECT_TRUE(refuses(opening(path("pipe.bmp")), {"pipe.bmp", "not a regular file"}));
}

TEST_F(SourceStack, TellsSlicesFromASeries) {
  write_slices({"s10.bmp", "s9.bmp"});
  write("preview.bmp", grey_bmp(2, "xx"));
  write("scan.log", "words");
  for (const char *name : {"t1.mhd", "t2.mhd", "t1.raw", "t2.raw"})
    write(name, "12345678");
  const Names expanded = {"preview.bmp", "s10.bmp", "s9.bmp", "scan.log"};
  EXPECT_TRUE(are_slices(expanded));
  EXPECT_FALSE(are_slices({"s9.bmp"}));
  EXPECT_FALSE(are_slices({"preview.bmp", "t1.mhd", "t2.mhd"}));
  const isoslab_source_options slice = raw_options({4, 2, 1}), volume = raw_options({2, 2, 2});
  EXPECT_TRUE(are_slices({"t1.raw", "t2.raw"}, &slice));
  EXPECT_FALSE(are_slices({"t1.raw", "t2.raw"}, &volume));

  const Source source(path("preview.bmp"));
  source.check(isoslab_source_open_slices(source.get(), arguments(expanded).data(), 4, nullptr));
  EXPECT_EQ(text_of(source.read()), "ba");
}

TEST_F(SourceStack, TiffVolumesAreASeries) {
  if (!is_built_with("TIFF"))
    GTEST_SKIP() << "built without libtiff";
  for (const char *name : {"t1.tif", "t2.tiff"})
    write(name, tiff_header(1, 1, "ImageJ=1\nimages=3\nslices=3\n") + "abc");
  EXPECT_FALSE(are_slices({"t1.tif", "t2.tiff"}));
  EXPECT_EQ(letters(path("t1.tif")), "abc");
  EXPECT_TRUE(refuses(opening(folder), {"t2.tiff", "several pages"}));
}

TEST_F(SourceStack, ProbesWithoutOpening) {
  EXPECT_FALSE(isoslab_source_can_read(folder.c_str()));
  EXPECT_FALSE(isoslab_source_can_read(write("a.txt", "words").c_str()));
  EXPECT_FALSE(isoslab_source_can_read(path("absent.bmp").c_str()));
  write_slices({"s1.bmp", "unnamed"});
  for (const std::string &input : {folder, path("unnamed"), path("s*"), write("a.RAW", "x")})
    EXPECT_TRUE(isoslab_source_can_read(input.c_str())) << input;
}

TEST_F(SourceStack, KeepsNoFileOpen) {
  const auto open_count = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  for (int z = 0; z < 200; ++z)
    write_slices({"s" + std::to_string(z) + ".bmp"});
  const auto before = open_count();
  const Source source(folder);
  EXPECT_EQ(source.read().size(), 200u);
  EXPECT_EQ(open_count(), before);
}

} // namespace

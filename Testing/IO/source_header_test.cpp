// MetaImage and NRRD.
#include "source_files.h"

#include <clocale>

namespace {
using namespace source_test;
using Numbers = std::vector<double>;
using SourceMetaImage = InFolder;
using SourceNrrd = InFolder;
using SourceHeader = InFolder;

constexpr char meta[] = "ObjectType = Image\nNDims = 3\nDimSize = 2 1 3\nElementType = MET_UCHAR\n";
constexpr char nrrd[] = "NRRD0004\ndimension: 3\nsizes: 2 1 3\ntype: unsigned char\n";

std::string meta_with(const std::string &rest) {
  return meta + rest;
}
std::string nrrd_with(const std::string &rest) {
  return nrrd + rest;
}
std::string samples(const std::string &file) {
  return text_of(Source(file).read());
}
Numbers three(const double *values) {
  return {values, values + 3};
}

std::string replaced(std::string text, const std::string &from, const std::string &to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

TEST_F(SourceHeader, FindsDataFilesInEveryForm) {
  write("all of it.raw", "abcdef");
  write("50%d #2.raw", "abcdef");
  write("sub/Upper.RAW", "abcdef");
  write("s 08.raw", "ab");
  write("s 10.raw", "cd");
  write("s 12.raw", "ef");
  for (const char *files : {"all of it.raw", "\"all of it.raw\"", "50%d #2.raw", "sub\\upper.raw",
                            "s %02d.raw 8 12 2", "s %02d.raw 8 12 2 2",
                            "LIST\ns 08.raw\ns 10.raw\n\ns 12.raw", "LIST 3D\nall of it.raw\n"}) {
    EXPECT_EQ(samples(write("a.mhd", meta_with("ElementDataFile = ") + files)), "abcdef");
    EXPECT_EQ(samples(write("a.nhdr", nrrd_with("encoding: raw\ndata file: ") + files)), "abcdef");
  }
  EXPECT_EQ(samples(write("a.mhd", meta_with("ElementDataFile = s %02d.raw 12 8 -2"))), "efcdab");
  EXPECT_EQ(Source(path("a.mhd")).info().file_count, 4u);
}

TEST_F(SourceHeader, RefusesBadDataFiles) {
  write("short.raw", "abcde");
  write("long.raw", "abcdefg");
  const auto open = [&](const char *files) {
    return opening(write("a.mhd", meta_with("ElementDataFile = ") + files));
  };
  EXPECT_TRUE(refuses(open("short.raw"), {"short.raw", "has 5 bytes", "need 6"}));
  EXPECT_TRUE(refuses(open("long.raw"), {"long.raw", "has 7 bytes", "need 6"}));
  EXPECT_TRUE(refuses(open("absent.raw"), {"a.mhd", "absent.raw is missing"}));
  EXPECT_TRUE(refuses(open("s%d.raw 1 3 1"), {"a.mhd", "s1.raw is missing"}));
  EXPECT_TRUE(refuses(open("%n%s 1 3 1"), {"a.mhd", "missing"}));
  EXPECT_TRUE(refuses(open("s%d.raw 1 3 0"), {"a.mhd", "step"}));
  EXPECT_TRUE(refuses(open("LIST\nshort.raw\nlong.raw"), {"a.mhd", "3 slices", "2 data files"}));
  EXPECT_TRUE(refuses(open("s%d.raw 1 2000000000 1"), {"a.mhd", "files"}, ISOSLAB_ERROR_LIMIT));
}

TEST_F(SourceHeader, ReadsHeadersAsEditorsSaveThem) {
  write("é.raw", "abcdef");
  for (const auto &[name, text] :
       {std::pair{"a.MHD", meta_with("ElementDataFile = é.raw\n")},
        std::pair{"a.NHDR", nrrd_with("encoding: raw\ndata file: é.raw\n")}}) {
    std::string upper = text, utf16 = "\xff\xfe";
    for (char &c : upper)
      c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    for (const char c : replaced(text, "é", "\xe9"))
      utf16 += {c, '\0'};
    for (const std::string &variant :
         {replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), replaced(text, "\n", " \t\n\n"),
          replaced(text, " ", "\t "), replaced(text, "\n", "\n# words\n"), "\xef\xbb\xbf" + text,
          upper, utf16, replaced(text, "3\n", "3 # words\n"),
          replaced(text, ".raw", ".raw\t# words"),
          replaced(text, " 3",
                   "\xc2\xa0"
                   "3")})
      EXPECT_EQ(samples(write(name, variant)), "abcdef") << variant;
  }
  const std::string attached = replaced(nrrd_with("encoding: raw\n\n"), "\n", "\r\n");
  EXPECT_EQ(samples(write("a.nrrd", attached + "\n\rcdef")), "\n\rcdef");
}

TEST_F(SourceHeader, IgnoresTheLocale) {
  if (!std::setlocale(LC_ALL, "de_DE.UTF-8"))
    GTEST_SKIP() << "no German locale is installed";
  const std::string file = write("a.nrrd", nrrd_with("spacings: 1.5 1 1\nencoding: raw\n\nabcdef"));
  EXPECT_EQ(Source(file).info().spacing[0], 1.5);
  std::setlocale(LC_ALL, "C");
}

TEST_F(SourceHeader, RefusesAnEndlessHeader) {
  const std::string file = write("a.mhd", std::string(ISOSLAB_MAX_HEADER_BYTES + 2, 'x'));
  EXPECT_TRUE(refuses(opening(file), {"a.mhd", "limit"}, ISOSLAB_ERROR_LIMIT));
}

TEST_F(SourceMetaImage, ReadsEveryEncoding) {
  write("padded.raw", "..abcdef");
  for (const char *rest : {"ElementDataFile = LOCAL\nabcdef", "ElementDataFile = Local\nabcdef\n",
                           "BinaryData = False\nElementDataFile = LOCAL\n97 98 99\n100 101 102\n",
                           "HeaderSize = 2\nElementDataFile = padded.raw",
                           "ElementDataFile = padded.raw\nHeaderSize = -1"})
    EXPECT_EQ(samples(write("a.mha", meta_with(rest))), "abcdef") << rest;
  EXPECT_EQ(samples(write("a.mha", "NDims = 2\nDimSize = 1 1\nElementType = MET_LONG\n"
                                   "ElementByteOrderMSB = True\nElementDataFile = LOCAL\nabcd")),
            "dcba");
}

TEST_F(SourceMetaImage, TheFourthAxisIsTime) {
  const Source source(write("a.mha", "NDims = 4\nDimSize = 1 1 2 3\nElementType = MET_CHAR\n"
                                     "ElementSize = 1 2 3 0.5\nPosition = 4 5 6 7\n"
                                     "ElementDataFile = LOCAL\nabcdef"));
  EXPECT_EQ(three(source.info().spacing), (Numbers{1, 2, 3}));
  EXPECT_EQ(three(source.info().origin), (Numbers{4, 5, 6}));
  ASSERT_EQ(source.info().time_step_count, 3);
  EXPECT_EQ(three(source.info().times), (Numbers{7, 7.5, 8}));
  isoslab_selection selection = isoslab_selection_defaults();
  selection.time_step = 2;
  source.select(selection);
  EXPECT_EQ(text_of(source.read()), "ef");
}

TEST_F(SourceMetaImage, NamesTheFieldThatIsWrong) {
  const std::pair<const char *, const char *> cases[] = {
      {"ElementSpacing = 1,5 1 1", "\"ElementSpacing\" is \"1,5 1 1\""},
      {"ElementSpacing = 1 1", "3 values"},
      {"ElementSpacing = 1 0 1", "spacing is 0"},
      {"Offset = 0 inf 0", "not finite"},
      {"TransformMatrix = 1 0 0 1 0 0 0 0 1", "do not span"},
      {"ElementNumberOfChannels = 0", "ElementNumberOfChannels"},
      {"CompressedData = maybe", "True or False"},
      {"DimSize = 3 1 2", "line 5 gives DimSize"},
      {"no field", "line 5"}};
  for (const auto &[line, words] : cases)
    EXPECT_TRUE(
        refuses(opening(write("a.mha", meta_with(line) + "\nElementDataFile = LOCAL\nabcdef")),
                {"a.mha", words}));
  EXPECT_TRUE(refuses(opening(write("a.mha", meta)), {"lacks the field \"ElementDataFile\""}));
}

TEST_F(SourceNrrd, ReadsEveryEncoding) {
  for (const char *rest :
       {"encoding: raw\nkey:=sizes: 9\n\nabcdef", "encoding: HEX\n\n6162 63\n646566",
        "encoding: text\n\n97, 98 99\r\n100\t101 102",
        "encoding: raw\nlineskip: 2\nbyte skip: 1\n\none\ntwo\n.abcdef..",
        "encoding: raw\nbyte skip: -1\n\n...abcdef"})
    EXPECT_EQ(samples(write("a.nrrd", nrrd_with(rest))), "abcdef") << rest;
}

TEST_F(SourceNrrd, TextMustFitItsType) {
  const auto file = [&](const std::string &type, const std::string &text) {
    return write("a.nrrd", "NRRD0001\ndimension: 2\nsizes: 2 1\nencoding: ascii\ntype: " + type +
                               "\n\n" + text);
  };
  EXPECT_EQ(samples(file("int8", "-128 127")), stored<int8_t>({-128, 127}));
  EXPECT_EQ(samples(file("uint64", "18446744073709551615 1e3")), stored<uint64_t>({~0ull, 1000}));
  EXPECT_EQ(samples(file("float", "-1.5e3 0.1")), stored<float>({-1500.f, 0.1f}));
  for (const char *text : {"1 128", "1 -129", "1 1.5", "1 x"})
    EXPECT_TRUE(refuses(reading(file("int8", text)), {"a.nrrd", "sample 2", "int8"}));
  EXPECT_TRUE(refuses(reading(file("uint64", "1 -1")), {"sample 2"}));
  EXPECT_TRUE(refuses(reading(file("int8", "1")), {"a.nrrd", "truncated"}));
  EXPECT_TRUE(refuses(reading(file("float", "1,5 2,5")), {"a.nrrd", "more samples"}));
}

TEST_F(SourceNrrd, ReadsBothKindsOfGeometry) {
  const Source oriented(
      write("a.nrrd", nrrd_with("space directions: (0,2,0) ( -3, 0, 0 ) (0,3,4)\n"
                                "space origin: (7,8,9)\nspace units: \"mm\" \"mm\" "
                                "\"mm\"\nencoding: raw\n\nabcdef")));
  const isoslab_source_info &info = oriented.info();
  EXPECT_EQ(three(info.spacing), (Numbers{2, 3, 5}));
  EXPECT_EQ(three(info.origin), (Numbers{7, 8, 9}));
  EXPECT_EQ(Numbers(info.direction, info.direction + 9), (Numbers{0, -1, 0, 1, 0, .6, 0, 0, .8}));
  EXPECT_STREQ(info.unit, "mm");

  const Source aligned(write("a.nrrd", nrrd_with("spacings: nan NaN -2\naxis mins: 10 nan 5\n"
                                                 "axis maxs: 18 nan nan\ncenters: cell ??? node\n"
                                                 "encoding: raw\n\nabcdef")));
  EXPECT_EQ(three(aligned.info().spacing), (Numbers{4, 1, -2}));
  EXPECT_EQ(three(aligned.info().origin), (Numbers{12, 0, 5}));
}

TEST_F(SourceNrrd, TellsTimeFromComponents) {
  const auto file = [&](const std::string &axes) {
    return write("a.nrrd",
                 "NRRD0005\ndimension: 4\ntype: uint8\nencoding: raw\n" + axes + "\n\nabcdef");
  };
  const Source series(file("sizes: 2 1 1 3\nkinds: space space space time\nspacings: 1 1 1 0.25"));
  ASSERT_EQ(series.info().time_step_count, 3);
  EXPECT_EQ(three(series.info().times), (Numbers{0, 0.25, 0.5}));
  EXPECT_EQ(Source(file("sizes: 1 2 1 3\nkinds: scalar domain domain domain")).dims(),
            (Dims{2, 1, 3}));
  for (const char *axes : {"sizes: 3 2 1 1\nkinds: RGB-color domain domain domain",
                           "sizes: 3 2 1 1\nspace directions: none (1,0,0) (0,1,0) (0,0,1)"})
    EXPECT_TRUE(refuses(opening(file(axes)), {"a.nrrd", "3 channels"}, ISOSLAB_ERROR_ARGUMENT));
}

TEST_F(SourceNrrd, NamesTheFieldThatIsWrong) {
  const std::string wide = "NRRD0004\ndimension: 2\nsizes: 1 1\ntype: short\nencoding: raw\n\nab";
  EXPECT_TRUE(refuses(opening(write("a.nrrd", wide)), {"lacks the field \"endian\""}));
  EXPECT_TRUE(refuses(opening(write("a.nrrd", replaced(wide, "short", "block"))), {"\"block\""}));
  EXPECT_TRUE(refuses(opening(write("a.nrrd", replaced(wide, "raw", "zrl"))), {"\"zrl\""}));
  EXPECT_TRUE(refuses(opening(write("a.nrrd", replaced(wide, "0004", "0009"))), {"NRRD0005"}));
}

class SourceStream : public InFolder {
protected:
  void SetUp() override {
    InFolder::SetUp();
    if (!is_built_with("ZLIB"))
      GTEST_SKIP() << "built without zlib";
  }

  std::string volume(const std::string &data, const std::string &fields = "") const {
    write("a.gz", data);
    return write("a.nhdr",
                 "NRRD0004\ndimension: 3\nsizes: 200 200 20\ntype: uchar\nencoding: gz\n" + fields +
                     "data file: a.gz\n");
  }

  static constexpr size_t slice_size = 40000;
  const std::string all = noise(20 * slice_size);
};

TEST_F(SourceStream, ReadsInAnyOrderAndSkipsAfterDecoding) {
  const Source source(volume(zlib_stream("..." + all), "byte skip: 3\n"));
  for (const int first : {7, 15, 0, 12, 13, 2})
    EXPECT_TRUE(text_of(source.read(first, 5)) == all.substr(first * slice_size, 5 * slice_size));
  const isoslab_selection selection = selection_of({3, 5, 1}, {150, 199, 19}, {2, 60, 3});
  source.select(selection);
  EXPECT_EQ(source.read(), crop(bytes_of(all), source.dims(), 1, selection));
}

TEST_F(SourceStream, OverlappingSlabsDoNotStartItAgain) {
  const Source source(volume(zlib_stream(all)));
  const auto bytes_read = [] {
    std::string key;
    size_t count = 0;
    std::ifstream("/proc/self/io") >> key >> count;
    return count;
  };
  if (!bytes_read())
    GTEST_SKIP() << "the system does not count what a process reads";
  source.read(0, 18);
  const size_t before = bytes_read();
  EXPECT_TRUE(text_of(source.read(15, 5)) == all.substr(15 * slice_size));
  EXPECT_LT(bytes_read() - before, std::filesystem::file_size(path("a.gz")) / 2);
  EXPECT_TRUE(text_of(source.read(0, 1)) == all.substr(0, slice_size));
}

TEST_F(SourceStream, RefusesDataOfAnotherLengthOrChecksum) {
  std::string flipped = zlib_stream(all);
  flipped[100] ^= 1;
  EXPECT_TRUE(refuses(reading(volume(flipped)), {"a.gz", "damaged"}));
  EXPECT_TRUE(refuses(reading(volume(zlib_stream(all.substr(1)))), {"a.gz", "truncated"}));
  EXPECT_TRUE(refuses(reading(volume(zlib_stream(all + "x"))), {"a.gz", "more samples"}));
  EXPECT_TRUE(refuses(opening(volume(zlib_stream("x"))), {"a.gz", "too small"}));
}

TEST_F(SourceStream, ReadsAStreamForEachSliceOrSlab) {
  for (const size_t depth : {1, 5}) {
    for (size_t z = 0; z < 20; z += depth)
      write("s" + std::to_string(z), zlib_stream(all.substr(z * slice_size, depth * slice_size)));
    const std::string header = "NDims = 3\nDimSize = 200 200 20\nElementType = MET_UCHAR\n"
                               "CompressedData = True\nElementDataFile = s%d 0 19 ";
    EXPECT_TRUE(samples(write("a.mhd", header + std::to_string(depth))) == all);
  }
}

} // namespace

// Feeds damaged files to the parsers that are our own. Most useful under the sanitizers.
// ISOSLAB_FUZZ_ROUNDS and ISOSLAB_FUZZ_SEED make a longer or a different run.
#include "fuzz_seeds.h"

#include <random>

namespace {
using namespace source_test;
using namespace std::string_literals;

std::vector<Seed> make_seeds() {
  const std::string meta =
      "ObjectType = Image\nNDims = 3\nDimSize = 2 2 3\nElementType = MET_SHORT\n"
      "ElementSpacing = 1 2.5 3\nTransformMatrix = 1 0 0 0 1 0 0 0 1\n";
  const std::string nrrd =
      "NRRD0004\ndimension: 4\nsizes: 2 2 3 1\ntype: short\nendian: big\n"
      "kinds: space space space time\nunits: \"m\" \"m\" \"m\" \"s\"\n"
      "space directions: (1,0,0) (0,2,0) (0,0,3) none\nspace origin: (1,2,3)\n";
  const std::string masks = little(0xff0000, 4) + little(0xff00, 4) + little(0xff, 4);
  const std::string runs = "\2\1\0\3\2\3\4\0\0\0\2\1\0\2\1\1\x09\5\0\1"s;
  std::vector<Seed> seeds = {
      {"one.bmp", Bmp{32, 3, 1, noise(12), grey_palette(2, 9)}.file()},
      {"four.bmp", Bmp{8, -3, 4, noise(12), noise(64)}.file()},
      {"eight.bmp", Bmp{4, 3, 8, noise(12), grey_palette(9)}.file()},
      {"rgb.bmp", Bmp{4, 2, 24, std::string(24, 'a')}.file()},
      {"masks.bmp", Bmp{2, 2, 32, std::string(16, 'a'), masks, 3}.file()},
      {"runs.bmp", Bmp{5, 4, 8, runs, grey_palette(6), 1}.file()},
      {"nibbles.bmp", Bmp{7, 4, 4, "\3\x12\0\5\x34\x50\x10\0\0\1"s, grey_palette(6), 2}.file()},
      {"local.mha", meta + "ElementDataFile = LOCAL\n" + noise(24)},
      {"pattern.mhd", meta + "HeaderSize = -1\nElementDataFile = s%02d.raw 1 3 1\n", false},
      {"list.nhdr", nrrd + "encoding: raw\ndata file: LIST 2\ns01.raw\ns02.raw\ns03.raw"},
      {"skip.nrrd", nrrd + "encoding: raw\nline skip: 1\nbyte skip: 2\n\nline\n" + noise(26)},
      {"text.nrrd", nrrd + "encoding: text\n\n1 -2 3 4 5 6 7 8 9 10 11 2"},
      {"hex.nrrd", nrrd + "encoding: hex\n\n" + std::string(48, 'c')}};
  if (is_built_with("ZLIB"))
    seeds.push_back({"gzip.nrrd", nrrd + "encoding: gzip\n\n" + zlib_stream(noise(24))});
  if (is_built_with("TIFF"))
    seeds.push_back({"imagej.tif",
                     tiff_header(3, 2,
                                 "ImageJ=1\nimages=6\nslices=3\nframes=2\nunit=\\u00B5m\n"
                                 "zunit=nm\nspacing=2.5\nfinterval=3\nxorigin=1\n") +
                         noise(36),
                     false});
  if (is_built_with("TIFF"))
    seeds.push_back({"shaped.tif",
                     tiff_header(3, 2,
                                 R"({"shape": [2, 3, 2, 3], "axes": "TZYX", )"
                                 R"("truncated": true, "spacing": 2.5, "unit": "um"})") +
                         noise(36),
                     false});
  if (is_built_with("TIFF") && is_built_with("EXPAT")) {
    // Its two blocks name two files, so it opens as a set, but both are this file's only page.
    const std::string xml =
        R"(<OME UUID="u"><Image><Pixels DimensionOrder="XYCZT" SizeX="3" SizeY="2" SizeZ="2" )"
        R"(PhysicalSizeX="2"><Channel Name="a"/><TiffData IFD="0"/><TiffData FirstZ="1">)"
        R"(<UUID FileName="ome.tif">v</UUID></TiffData></Pixels></Image></OME>)";
    seeds.push_back({"ome.tif", tiff_header(3, 2, xml) + noise(6), false});
  }
  for (const std::vector<Seed> &more : {dicom_seeds(), array_seeds(), text_seeds()})
    seeds.insert(seeds.end(), more.begin(), more.end());
  return seeds;
}

unsigned long setting(const char *name, unsigned long fallback) {
  const char *value = std::getenv(name);
  return value ? std::stoul(value) : fallback;
}

class SourceFuzz : public InFolder {
protected:
  void SetUp() override {
    InFolder::SetUp();
    for (const char *name : {"s01.raw", "s02.raw", "s03.raw", "ct.vol"})
      write(name, noise(8));
  }

  size_t below(size_t limit) { return random_() % limit; }

  void mutate(std::string &bytes) {
    static const char *const words[] = {"0",          "-1",
                                        "65536",      "16777216",
                                        "2147483648", "9223372036854775807",
                                        "1e400",      "nan",
                                        "%s",         "%9d",
                                        "\n",         "\r",
                                        "\"",         "(",
                                        "none",       "LIST",
                                        " ",          ",",
                                        "4",          "16",
                                        "\xff\xfe",   "-9223372036854775808"};
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 8, 12, 24, 32, 255, 65535, ~0u, 1u << 31};
    const size_t at = below(bytes.size() + 1), digit = bytes.find_first_of("0123456789", at);
    switch (below(6)) {
    case 0: bytes.replace(at, 1, 1, static_cast<char>(below(256))); break;
    case 1: bytes.replace(at / 2 * 2, 4, little(numbers[below(std::size(numbers))], 4)); break;
    case 2: bytes.replace(std::min(digit, bytes.size()), 1, words[below(std::size(words))]); break;
    case 3: bytes.insert(at, words[below(std::size(words))]); break;
    case 4: bytes.erase(at, below(24)); break;
    default: bytes.insert(at, bytes.substr(below(bytes.size() + 1), below(48)));
    }
    // No header may name a file outside the test's folder. XML's tags keep their slashes.
    for (size_t i = 0; i < bytes.size(); ++i)
      if (bytes[i] == '/' && bytes[i + 1] != '>' && (!i || bytes[i - 1] != '<'))
        bytes[i] = '_';
  }

  // What opens must store every sample, and the same ones under a selection.
  void check_reads(const Source &source) {
    const Dims dims = source.dims();
    if (dims[0] * dims[1] * dims[2] > 100000)
      return;
    const Bytes all = source.read(0, dims[2], 0x00);
    ASSERT_EQ(all, source.read(0, dims[2], 0xff));
    isoslab_selection selection = isoslab_selection_defaults();
    for (int axis = 0; axis < 3; ++axis) {
      selection.first[axis] = below(dims[axis]);
      selection.last[axis] = selection.first[axis] + below(dims[axis]);
      selection.rate[axis] = 1 + below(3);
    }
    source.select(selection);
    ASSERT_EQ(source.read(), crop(all, dims, isoslab_type_size(source.info().type), selection));
  }

  bool is_read(const std::string &input) {
    try {
      check_reads(Source(input));
      return true;
    } catch (const Refusal &refusal) {
      EXPECT_EQ(std::string(refusal.what()).rfind(folder, 0), 0u) << refusal.what();
      return false;
    }
  }

  const unsigned long rounds = setting("ISOSLAB_FUZZ_ROUNDS", 400);

private:
  std::mt19937 random_{static_cast<uint32_t>(setting("ISOSLAB_FUZZ_SEED", 1))};
};

TEST_F(SourceFuzz, EveryTruncationIsRefused) {
  for (const Seed &seed : make_seeds()) {
    ASSERT_TRUE(is_read(write(seed.name, seed.bytes))) << seed.name;
    for (size_t size = 0; size < seed.bytes.size(); ++size)
      EXPECT_FALSE(is_read(write(seed.name, seed.bytes.substr(0, size))) && seed.needs_every_byte)
          << seed.name << " cut to " << size;
  }
}

TEST_F(SourceFuzz, DamagedFilesAreReadOrRefusedByName) {
  for (const Seed &seed : make_seeds()) {
    unsigned long read_count = 0;
    for (unsigned long round = 0; round < rounds; ++round) {
      std::string bytes = seed.bytes;
      for (size_t count = 1 + below(3); count > 0; --count)
        mutate(bytes);
      read_count += is_read(write(seed.name, bytes));
      ASSERT_FALSE(HasFailure()) << seed.name << ": " << testing::PrintToString(bytes);
    }
    // Otherwise the run would not reach the decoders, or not the checks.
    EXPECT_GT(read_count, 0u) << seed.name;
    EXPECT_LT(read_count, rounds) << seed.name;
  }
}

// Each round damages one file of a store.
TEST_F(SourceFuzz, DamagedStoresAreReadOrRefusedByName) {
  const std::string image =
      R"({"multiscales":[{"axes":[{"name":"z","unit":"nanometer"},"y","x"],"datasets":[{"path":)"
      R"("0","coordinateTransformations":[{"type":"scale","scale":[1,2.5,3]}]}]}]})";
  const std::string nested =
      R"({"zarr_format":2,"shape":[3,2,3],"chunks":[2,2,3],"dtype":">f2","fill_value":"NaN",)"
      R"("order":"F","compressor":null})";
  const std::string sharded =
      R"({"zarr_format":3,"node_type":"array","shape":[1,3,2,3],"data_type":"int16",)"
      R"("fill_value":-1,"chunk_grid":{"name":"regular","configuration":{"chunk_shape":)"
      R"([1,4,2,3]}},"chunk_key_encoding":{"name":"v2"},"codecs":[{"name":"sharding_indexed",)"
      R"("configuration":{"chunk_shape":[1,2,2,3],"index_codecs":["bytes"],"codecs":[{"name":)"
      R"("transpose","configuration":{"order":[0,3,1,2]}},"bytes")" +
      std::string(is_built_with("ZLIB") ? R"(,"gzip"]}}]})" : "]}}]}");
  const std::string chunk = is_built_with("ZLIB") ? zlib_stream(noise(24)) : noise(24);
  const std::vector<Seed> files = {
      {"a.zarr/.zgroup", R"({"zarr_format":2})"},
      {"a.zarr/.zattrs", image},
      {"a.zarr/0/.zarray", nested},
      {"a.zarr/0/1.0.0", noise(24)},
      {"b.zarr/zarr.json", sharded},
      {"b.zarr/0.0.0.0", chunk + std::string(16, '\xff') + little(0, 8) + little(chunk.size(), 8)}};
  for (const Seed &file : files)
    write(file.name, file.bytes);
  for (const Seed &file : files) {
    const std::string store = path(file.name.substr(0, file.name.find('/')));
    ASSERT_TRUE(is_read(store)) << file.name;
    unsigned long read_count = 0;
    for (unsigned long round = 0; round < rounds; ++round) {
      std::string bytes = file.bytes;
      mutate(bytes);
      write(file.name, bytes);
      read_count += is_read(store);
      ASSERT_FALSE(HasFailure()) << file.name << ": " << testing::PrintToString(bytes);
    }
    EXPECT_GT(read_count, 0u) << file.name;
    EXPECT_LT(read_count, rounds) << file.name;
    write(file.name, file.bytes);
  }
}

TEST_F(SourceFuzz, AMemberIsAlwaysPartOfItsStack) {
  static const char *const parts[] = {
      "0", "1", "2", "3", "01", "_", "-", ".", "a", "A", "99999999999999999999"};
  for (unsigned long round = 0; round < rounds; ++round) {
    std::string member;
    for (size_t count = 1 + below(8); count > 0; --count) {
      std::string name = "stack/";
      for (int part = 0; part < 3; ++part)
        name += parts[below(std::size(parts))];
      member = write(name + (below(8) ? ".bmp" : ".BMP"), grey_bmp(1, "a"));
    }
    is_read(path("stack"));
    if (is_read(member)) {
      const Source source(member);
      const isoslab_source_info &info = source.info();
      ASSERT_EQ(std::count(info.files, info.files + info.file_count, member), 1) << member;
    }
    std::filesystem::remove_all(path("stack"));
  }
}

} // namespace

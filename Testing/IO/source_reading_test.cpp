// Raw data, and what all formats share: selections, threads, budgets and fingerprints.
#include "source_files.h"

#include <cmath>

namespace {
using namespace source_test;
using SourceRaw = InFolder;
using SourceReading = InFolder;

TEST_F(SourceRaw, ReadsEveryTypeInBothByteOrders) {
  for (int type = ISOSLAB_INT8; type <= ISOSLAB_FLOAT64; ++type) {
    isoslab_source_options options = raw_options({5, 3, 2}, static_cast<isoslab_type>(type));
    options.raw_offset = 3;
    const size_t size = isoslab_type_size(options.raw_type);
    std::string samples = noise(30 * size);
    write("a.bmp", "BM?" + samples);
    EXPECT_EQ(text_of(Source(path("a.bmp"), options).read()), samples);
    for (auto sample = samples.begin(); sample != samples.end(); sample += size)
      std::reverse(sample, sample + size);
    options.raw_big_endian = 1;
    EXPECT_EQ(text_of(Source(path("a.bmp"), options).read()), samples);
  }
}

TEST_F(SourceRaw, SizeMustMatch) {
  const std::string file = write("a.raw", noise(24));
  EXPECT_TRUE(refuses(opening(file, raw_options({2, 3, 5})), {"a.raw", "has 24 bytes", "need 30"}));
  EXPECT_TRUE(refuses(opening(file, raw_options({2, 3, 3})), {"a.raw", "has 24 bytes", "need 18"}));
  EXPECT_TRUE(refuses(opening(file, raw_options({5, 1, 0})), {"a.raw", "has 24 bytes", "need 25"}));
  EXPECT_EQ(Source(file, raw_options({2, 3, 0})).dims(), (Dims{2, 3, 4}));
  EXPECT_TRUE(refuses(opening(file), {"a.raw", "dimensions"}, ISOSLAB_ERROR_ARGUMENT));
}

TEST_F(SourceRaw, RefusesSizesBeyondTheLimits) {
  const std::string file = write("a.raw", "x");
  for (const Dims dims : {Dims{INT64_MAX, INT64_MAX, 1}, Dims{1 << 24, 1 << 24, 1},
                          Dims{1, 1, (1 << 24) + 1}, Dims{1 << 16, 1 << 16, 1 << 24}})
    EXPECT_TRUE(refuses(opening(file, raw_options(dims)), {"a.raw", "limit"}, ISOSLAB_ERROR_LIMIT));
  EXPECT_TRUE(
      refuses(opening(file, raw_options({-1, 1, 1})), {"positive"}, ISOSLAB_ERROR_ARGUMENT));
  isoslab_source_options options = raw_options({1, 1, 1});
  options.raw_offset = UINT64_MAX;
  EXPECT_TRUE(refuses(opening(file, options), {"a.raw", "truncated"}));
}

TEST_F(SourceRaw, ReadsAFileForEachSlice) {
  write("head.9", "ab");
  write("head.10", "cd");
  write("head.txt", "notes");
  for (const int64_t depth : {0, 1, 2})
    for (const std::string &input : {folder, path("head.10")})
      EXPECT_EQ(text_of(Source(input, raw_options({2, 1, depth})).read()), "abcd");
  EXPECT_TRUE(refuses(opening(folder, raw_options({2, 1, 3})), {"has 2 slices", "give 3"}));
}

TEST_F(SourceReading, ReachesPastFourGigabytes) {
  const int64_t side = 2048, depth = 1030;
  const std::string header = tiff_header(side, side, "ImageJ=1.54f\nimages=1030\nslices=1030\n");
  const std::string file = write("huge.tif", header);
  const uint64_t size = header.size() + side * side * depth;
  std::filesystem::resize_file(file, size - 3); // sparse
  std::ofstream(file, std::ios::app) << "end";
  const auto last_samples = [&](const Source &source) {
    source.select(selection_of({side - 3, side - 1, depth - 1}, {side, side, depth}, {1, 1, 1}));
    return text_of(source.read());
  };
  isoslab_source_options options = raw_options({side, side, depth});
  options.raw_offset = header.size();
  EXPECT_EQ(last_samples(Source(file, options)), "end");
  if (!is_built_with("TIFF"))
    GTEST_SKIP() << "built without libtiff";
  EXPECT_EQ(last_samples(Source(file)), "end");
  std::filesystem::resize_file(file, size - 1);
  EXPECT_TRUE(refuses(opening(file), {"huge.tif", "truncated"}));
}

void expect_selections(const std::string &input, isoslab_source_options options, Dims dims,
                       const Bytes &all) {
  const Dims end = {INT64_MAX, INT64_MAX, INT64_MAX};
  for (const int thread_count : {1, 4}) {
    options.thread_count = thread_count;
    const Source source(input, options);
    for (const isoslab_selection &selection :
         {selection_of({0, 0, 0}, end, {1, 1, 1}), selection_of({0, 3, 1}, end, {1, 1, 2}),
          selection_of({1, 2, 1}, {5, 700, 2}, {1, 1, 1}), selection_of({2, 1, 0}, end, {3, 7, 2}),
          selection_of({0, 0, 0}, end, {1, 300, 1}), selection_of({4, 4, 2}, end, {999, 999, 9})}) {
      source.select(selection);
      EXPECT_TRUE(source.read() ==
                  crop(all, dims, isoslab_type_size(source.info().type), selection))
          << input << " at a y rate of " << selection.rate[1];
    }
  }
}

TEST_F(SourceReading, SelectionsEqualCroppingOnAnyThreadCount) {
  // Large slices are shared out by rows, and small ones in groups.
  for (const Dims dims : {Dims{1102, 1001, 3}, Dims{62, 50, 400}}) {
    const size_t slice_size = dims[0] * dims[1];
    const std::string all = noise(slice_size * dims[2]), stack = std::to_string(dims[0]);
    for (int64_t z = 0; z < dims[2]; ++z)
      write(stack + "/" + std::to_string(z) + ".bmp",
            grey_bmp(dims[0], all.substr(z * slice_size, slice_size)));
    expect_selections(path(stack), isoslab_source_defaults(), dims, bytes_of(all));
    const Dims halved = {dims[0] / 2, dims[1], dims[2]};
    expect_selections(write("a.raw", all), raw_options(halved, ISOSLAB_INT16), halved,
                      bytes_of(all));
  }
}

TEST_F(SourceReading, SelectedSamplesKeepTheirPlaces) {
  const Source source(write("a.mha", "NDims = 3\nDimSize = 9 9 9\nElementType = MET_UCHAR\n"
                                     "ElementSpacing = 2 3 5\nOffset = 10 20 30\n"
                                     "TransformMatrix = 0 1 0 -1 0 0 0 0 1\n"
                                     "ElementDataFile = LOCAL\n" +
                                         noise(729)));
  source.select(selection_of({5, 4, 7}, {8, 8, 8}, {3, 1, 2}));
  const isoslab_volume volume = source.volume();
  EXPECT_EQ((Dims{volume.dims[0], volume.dims[1], volume.dims[2]}), (Dims{2, 5, 1}));
  EXPECT_EQ((Dims{volume.start[0], volume.start[1], volume.start[2]}), (Dims{1, 4, 3}));
  const double expected[3] = {10 - 4 * 3, 20 + 5 * 2, 30 + 7 * 5};
  for (int row = 0; row < 3; ++row) {
    double position = volume.origin[row];
    for (int axis = 0; axis < 3; ++axis)
      position += volume.direction[3 * row + axis] * volume.spacing[axis] * volume.start[axis];
    EXPECT_EQ(position, expected[row]);
  }
}

TEST_F(SourceReading, RefusesBadRequestsAndStaysUsable) {
  const Source source(write("a.raw", "abcd"), raw_options({2, 1, 2}));
  isoslab_selection later = isoslab_selection_defaults();
  later.time_step = 1;
  for (const isoslab_selection &selection : {later, selection_of({2, 0, 0}, {9, 9, 9}, {1, 1, 1}),
                                             selection_of({0, 0, 0}, {9, 9, 9}, {1, 0, 1})})
    EXPECT_TRUE(refuses([&] { source.select(selection); }, {}, ISOSLAB_ERROR_ARGUMENT));
  EXPECT_TRUE(refuses([&] { source.read(1, 2); }, {"a.raw"}, ISOSLAB_ERROR_ARGUMENT));
  EXPECT_TRUE(refuses([&] { source.read(-1, 1); }, {"a.raw"}, ISOSLAB_ERROR_ARGUMENT));
  EXPECT_EQ(text_of(source.read()), "abcd");

  EXPECT_EQ(isoslab_source_open(source.get(), path("absent").c_str(), nullptr), ISOSLAB_ERROR_IO);
  EXPECT_EQ(isoslab_source_describe(source.get()), nullptr);
  EXPECT_TRUE(refuses([&] { source.volume(); }, {"no volume is open"}, ISOSLAB_ERROR_ARGUMENT));
}

TEST_F(SourceReading, OptionsReplaceTheGeometry) {
  isoslab_source_options options = raw_options({1, 1, 1});
  options.has_spacing = options.has_origin = 1;
  options.spacing[0] = options.spacing[1] = options.spacing[2] = -0.5;
  options.origin[2] = 7;
  const Source source(write("a.raw", "x"), options);
  EXPECT_EQ(source.volume().spacing[1], -0.5);
  EXPECT_EQ(source.volume().origin[2], 7);
  options.spacing[0] = NAN;
  EXPECT_TRUE(refuses(opening(path("a.raw"), options), {"spacing"}, ISOSLAB_ERROR_ARGUMENT));
}

TEST_F(SourceReading, TheAllowanceLimitsWorkingMemory) {
  isoslab_source_options options = raw_options({2, 1, 2});
  options.thread_count = 16;
  const auto working_bytes = [&](uint64_t allowance) {
    options.memory_bytes = allowance;
    return isoslab_source_working_bytes(Source(write("a.raw", "abcd"), options).get());
  };
  const uint64_t one_thread = working_bytes(1);
  EXPECT_GT(one_thread, 1u);
  EXPECT_EQ(working_bytes(0), 16 * one_thread);
  EXPECT_EQ(working_bytes(4 * one_thread - 1), 3 * one_thread);
}

TEST_F(SourceReading, TheFingerprintFollowsFilesAndOptions) {
  isoslab_source_options options = raw_options({1, 1, 1}, ISOSLAB_INT16);
  const auto fingerprint = [&](const std::string &input) {
    const Source source(input, options);
    uint64_t hash = 0;
    source.check(isoslab_source_fingerprint(source.get(), &hash));
    return hash;
  };
  write("s1.raw", "ab");
  const std::string second = write("s2.raw", "cd");
  const uint64_t original = fingerprint(folder);
  options.thread_count = 5;
  EXPECT_EQ(fingerprint(path("./s2.raw")), original);
  options.raw_big_endian = 1;
  EXPECT_NE(fingerprint(folder), original);
  options.raw_big_endian = 0;
  std::filesystem::last_write_time(second, std::filesystem::last_write_time(second) +
                                               std::chrono::seconds(2));
  EXPECT_NE(fingerprint(folder), original);
}

// As rsync replaces a file: the same size and time of modification, and other samples.
void replace_file(const std::string &file, const std::string &successor) {
  std::filesystem::last_write_time(successor, std::filesystem::last_write_time(file));
  std::filesystem::rename(successor, file);
}

TEST_F(SourceReading, NoticesASliceThatIsReplaced) {
  const isoslab_source_options options = raw_options({2, 1, 1});
  for (int z = 0; z < 40; ++z)
    write("s" + std::to_string(z) + ".raw", "ab");
  const Source source(folder, options);
  uint64_t before = 0, after = 0;
  source.check(isoslab_source_fingerprint(source.get(), &before));
  EXPECT_EQ(isoslab_source_check_unchanged(source.get()), ISOSLAB_OK);
  replace_file(path("s30.raw"), write("new", "cd"));
  EXPECT_EQ(text_of(source.read(3, 1)), "ab");
  EXPECT_TRUE(refuses([&] { source.read(30, 1); }, {"s30.raw", "replaced"}));
  EXPECT_EQ(isoslab_source_check_unchanged(source.get()), ISOSLAB_ERROR_IO);
  const Source again(folder, options);
  again.check(isoslab_source_fingerprint(again.get(), &after));
  EXPECT_NE(after, before);
}

TEST_F(SourceReading, NoticesAHeaderThatIsRemoved) {
  write("a.raw", "ab");
  const Source source(write("a.mhd", "NDims = 2\nDimSize = 2 1\nElementType = MET_UCHAR\n"
                                     "ElementDataFile = a.raw\n"));
  std::filesystem::remove(path("a.mhd"));
  EXPECT_TRUE(refuses([&] { source.read(); }, {"a.mhd", "changed"}));
}

TEST_F(SourceReading, NamesTheLibraryThatAFormatLacks) {
  const std::string nrrd = "NRRD0004\ndimension: 2\nsizes: 1 1\ntype: uchar\nencoding: ";
  const std::string cases[][4] = {{"TIFF", "libtiff", "a.tif", "II" + little(42, 6)},
                                  {"HDF5", "libhdf5", "a.h5", "\x89HDF\r\n\x1a\n"},
                                  {"NETCDF", "libnetcdf", "a.nc", "CDF\1"},
                                  {"ZLIB", "zlib", "a.nrrd", nrrd + "gzip\n\nx"},
                                  {"BZIP2", "libbz2", "b.nrrd", nrrd + "bzip2\n\nx"}};
  for (const auto &[option, library, name, bytes] : cases) {
    const std::string file = write(name, bytes);
    EXPECT_TRUE(isoslab_source_can_read(file.c_str()));
    EXPECT_TRUE(refuses(reading(file), {name}));
    EXPECT_NE(bool(refuses(reading(file), {"built without " + library})), is_built_with(option));
  }
}

} // namespace

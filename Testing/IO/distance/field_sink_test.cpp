// Fields written in parts and by several outputs. The command's tests open them with other readers.
#include "../source_files.h"
#include "Core/post.h"

#include <isoslab_field_sink.h>
#include <isoslab_volume_sink.h>

#include <numeric>

using namespace source_test;

namespace {

using Output = std::unique_ptr<isoslab_output, void (*)(isoslab_output *)>;

Output new_output() {
  return {isoslab_output_create(), isoslab_output_destroy};
}

class FieldSink : public InFolder {
protected:
  void describe(const std::string &name, Dims dims) {
    std::copy(dims.begin(), dims.end(), grid.dims);
    field.format = isoslab_field_format_of(name.c_str());
    field.grid = &grid;
    samples.resize(dims[0] * dims[1] * dims[2] + 1);
    std::iota(samples.begin(), samples.end(), -3.3f);
  }

  isoslab_status put(const Output &output, int64_t first, int64_t count) {
    const int64_t slice = grid.dims[0] * grid.dims[1];
    const std::vector<float> part(&samples[first * slice], &samples[(first + count) * slice]);
    return isoslab_write_field(output.get(), &field, first, count, part.data(),
                               samples[(first + count) * slice]);
  }

  // From the last part to the first.
  std::string save(const std::string &name, int64_t thickness) {
    const Output output = new_output();
    isoslab_output_open(output.get(), path(name).c_str());
    for (int64_t end = grid.dims[2]; end > 0; end -= thickness)
      put(output, std::max<int64_t>(end - thickness, 0), std::min(thickness, end));
    EXPECT_EQ(isoslab_output_commit(output.get()), ISOSLAB_OK);
    return contents(name);
  }

  std::string contents(const std::string &name) const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  isoslab_volume grid = isoslab_volume_defaults();
  isoslab_field_file field = isoslab_field_file_defaults();
  std::vector<float> samples;
};

} // namespace

TEST_F(FieldSink, BytesDoNotDependOnTheCuts) {
  for (const char *name : {"a.nrrd", "a.NC", "a.vti"})
    for (const Dims &dims : {Dims{1, 1, 6}, {1, 1, 7}, {2, 1, 7}, {3, 5, 4}, {601, 43, 5}}) {
      describe(name, dims);
      const std::string whole = save(name, dims[2]);
      for (int thickness = 1; thickness < 4; ++thickness)
        EXPECT_TRUE(save(name, thickness) == whole) << name << " " << dims[0] << " " << thickness;
    }
}

TEST_F(FieldSink, SourcesReadBackSamplesAndPlaces) {
  const double turned[9] = {0, -0.6, 0.8, 1, 0, 0, 0, 0.8, 0.6};
  const double mirrored[9] = {-1, 0, 0, 0, 1, 0, 0, 0, -1};
  grid.origin[0] = 5e6 + 0.01;
  grid.spacing[1] = -0.3;
  grid.spacing[2] = 0.01;
  grid.start[1] = -7;
  field.unit = "µm";
  field.space = "RAS";
  for (const std::string name : {"a.nrrd", "a.nc"})
    for (const double *direction : {turned, mirrored}) {
      if (name == "a.nc" && !is_built_with("NETCDF"))
        GTEST_SKIP() << "built without NetCDF";
      std::copy_n(direction, 9, grid.direction);
      describe(name, {5, 4, direction == turned ? 3 : 1});
      save(name, 2);
      samples.pop_back();
      const Source source(path(name));
      const isoslab_source_info &info = source.info();
      EXPECT_EQ(text_of(source.read()), stored(samples));
      EXPECT_STREQ(info.unit, name == "a.nrrd" ? "um" : "µm"); // NRRD holds only ASCII
      EXPECT_STREQ(info.space, name == "a.nrrd" ? "RAS" : "");
      for (int i = 0; i < 9; ++i)
        EXPECT_NEAR(info.direction[i] * info.spacing[i % 3], direction[i] * grid.spacing[i % 3],
                    1e-15);
      for (int row = 0; row < 3; ++row)
        EXPECT_DOUBLE_EQ(info.origin[row], grid.origin[row] + direction[3 * row + 1] * 2.1);
    }
}

TEST_F(FieldSink, UsersTextCannotAddFields) {
  field.unit = "mm\"\nencoding: gzip";
  field.space = "RAS\n\n";
  describe("a.nrrd", {2, 2, 2});
  const std::string bytes = save("a.nrrd", 2);
  field.unit = field.space = nullptr;
  EXPECT_EQ(bytes, save("a.nrrd", 2));
}

TEST_F(FieldSink, RefusesWhatItCannotWrite) {
  const auto status_of = [&](int64_t first, int64_t count) {
    const Output output = new_output();
    isoslab_output_open(output.get(), path("a.vti").c_str());
    isoslab_write_field(output.get(), &field, first, count, samples.data(), 0);
    return isoslab_output_commit(output.get());
  };
  describe("a.vti", {2, 2, 2});
  EXPECT_EQ(status_of(1, 2), ISOSLAB_ERROR_ARGUMENT);
  field.name = "a\"b";
  EXPECT_EQ(status_of(0, 2), ISOSLAB_ERROR_ARGUMENT);
  field.name = "ab";
  for (const size_t size : {size_t{0}, offsetof(isoslab_field_file, space), sizeof field + 8}) {
    field.struct_size = size;
    EXPECT_EQ(status_of(0, 2), ISOSLAB_ERROR_ARGUMENT);
  }
  field.struct_size = sizeof field;
  grid.spacing[0] = NAN;
  EXPECT_EQ(status_of(0, 2), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(FieldSink, ASharedFileAppearsWhenItsOpenerCommits) {
  describe("a.vti", {4, 1, 5});
  const std::string name = write("a.vti", "old");
  const Output host = new_output(), guest = new_output();
  uint64_t ticket = 0;
  EXPECT_EQ(isoslab_output_join(guest.get(), name.c_str(), ticket), ISOSLAB_ERROR_IO);
  ASSERT_EQ(isoslab_output_open_shared(host.get(), name.c_str(), &ticket), ISOSLAB_OK);
  EXPECT_EQ(isoslab_output_join(guest.get(), name.c_str(), ticket + 1), ISOSLAB_ERROR_IO);
  EXPECT_NE(strstr(isoslab_output_error(guest.get()), "all of the processes share"), nullptr);
  ASSERT_EQ(isoslab_output_join(guest.get(), name.c_str(), ticket), ISOSLAB_OK);
  put(guest, 2, 3);
  put(host, 0, 2);
  ASSERT_EQ(isoslab_output_commit(guest.get()), ISOSLAB_OK);
  EXPECT_EQ(contents("a.vti"), "old");
  ASSERT_EQ(isoslab_output_commit(host.get()), ISOSLAB_OK);
  EXPECT_EQ(contents("a.vti"), save("b.vti", 5));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
}

TEST_F(FieldSink, OneThatJoinsAndGivesUpRemovesTheDraft) {
  const Output host = new_output();
  uint64_t ticket = 0;
  ASSERT_EQ(isoslab_output_open_shared(host.get(), path("a.raw").c_str(), &ticket), ISOSLAB_OK);
  ASSERT_EQ(isoslab_output_join(new_output().get(), path("a.raw").c_str(), ticket), ISOSLAB_OK);
  EXPECT_TRUE(std::filesystem::is_empty(folder));
  EXPECT_EQ(isoslab_output_commit(host.get()), ISOSLAB_ERROR_IO);
}

namespace {

class VolumeSink : public FieldSink {
protected:
  // Each rank writes its share a slice at a time. Gives how many of them succeeded.
  int save_on_ranks(const std::string &name, const std::vector<int64_t> &shares, int lazy = -1) {
    const size_t size = grid.dims[0] * grid.dims[1] * isoslab_type_size(grid.type);
    std::vector<isoslab_status> statuses(shares.size());
    Post::run(shares.size(), [&](isoslab_ranks ranks) {
      const int rank = ranks.rank;
      ranks.first_slice = std::accumulate(shares.begin(), shares.begin() + rank, int64_t{0});
      ranks.slice_count = shares[rank];
      isoslab_volume_sink_options options = isoslab_volume_sink_defaults();
      options.ranks = &ranks;
      isoslab_volume_sink *sink = isoslab_volume_sink_create();
      isoslab_volume_sink_open(sink, path(name).c_str(), &grid, &options, 0);
      for (int64_t z = rank == lazy; z < ranks.slice_count; ++z)
        isoslab_volume_sink_write(
            sink, 1, reinterpret_cast<char *>(samples.data()) + (ranks.first_slice + z) * size);
      statuses[rank] = isoslab_volume_sink_finish(sink);
      isoslab_volume_sink_destroy(sink);
    });
    return static_cast<int>(std::count(statuses.begin(), statuses.end(), ISOSLAB_OK));
  }
};

} // namespace

TEST_F(VolumeSink, WritesFloatsAsTheFieldWriterDoes) {
  grid.type = ISOSLAB_FLOAT32;
  for (const char *name : {"a.nrrd", "a.nc", "a.vti"}) {
    describe(name, {5, 2, 7});
    const std::string expected = save(name, 7);
    ASSERT_EQ(save_on_ranks(name, {2, 5}), 2);
    EXPECT_EQ(contents(name), expected) << name;
  }
}

TEST_F(VolumeSink, BytesDoNotDependOnTheRanks) {
  grid.type = ISOSLAB_UINT8;
  for (const std::string name : {"a.vti", "a.tif", "a.raw", "a.nii.gz"})
    for (int64_t width = 1; width < 5 && (name != "a.nii.gz" || is_built_with("ZLIB")); ++width) {
      describe(name, {width, 1, 7});
      ASSERT_EQ(save_on_ranks(name, {7}), 1);
      const std::string expected = contents(name);
      for (const std::vector<int64_t> &shares :
           {std::vector<int64_t>{0, 2, 0, 4, 1, 0}, std::vector<int64_t>(7, 1)}) {
        ASSERT_EQ(save_on_ranks(name, shares), static_cast<int>(shares.size()));
        EXPECT_EQ(contents(name), expected) << name << " " << width;
      }
    }
}

TEST_F(VolumeSink, AMissingSliceFailsAllRanksAndLeavesNothing) {
  for (const char *name : {"a.raw", "a.zarr"}) {
    describe(name, {3, 2, 6});
    EXPECT_EQ(save_on_ranks(name, {6}, 0), 0);
    for (int lazy = 0; lazy < 3; ++lazy)
      EXPECT_EQ(save_on_ranks(name, {2, 1, 3}, lazy), 0);
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

// Only the first and the last slice are written, so the draft takes little room on the disk.
TEST_F(VolumeSink, LibtiffFindsASliceBeyond4GiB) {
  if (!is_built_with("TIFF"))
    GTEST_SKIP() << "built without libtiff";
  describe("a.tif", {1024, 1024, 1});
  grid.type = ISOSLAB_FLOAT32;
  grid.dims[2] = 1100;
  Post::run(2, [&](isoslab_ranks ranks) {
    ranks.first_slice = ranks.rank ? 1099 : 0;
    ranks.slice_count = 1;
    isoslab_volume_sink_options options = isoslab_volume_sink_defaults();
    options.ranks = &ranks;
    isoslab_volume_sink *sink = isoslab_volume_sink_create();
    EXPECT_EQ(isoslab_volume_sink_open(sink, path("a.tif").c_str(), &grid, &options, 0),
              ISOSLAB_OK);
    isoslab_volume_sink_write(sink, 1, samples.data() + ranks.rank);
    if (ranks.rank == 0)
      std::filesystem::create_hard_link(*std::filesystem::directory_iterator(folder),
                                        path("b.tif"));
    EXPECT_NE(isoslab_volume_sink_finish(sink), ISOSLAB_OK);
    isoslab_volume_sink_destroy(sink);
  });
  const Bytes last(reinterpret_cast<uint8_t *>(samples.data() + 1),
                   reinterpret_cast<uint8_t *>(samples.data() + samples.size()));
  EXPECT_TRUE(Source(path("b.tif")).read(1099, 1) == last);
  // Without ImageJ's description, each page is found by its own directory, as in ITK.
  std::fstream(path("b.tif"), std::ios::in | std::ios::out).seekp(24).put('-');
  EXPECT_TRUE(Source(path("b.tif")).read(1099, 1) == last);
}

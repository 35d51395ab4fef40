// Volumes that are read or given in parts, and meshes that are written in pieces.
#include "streams.h"

#include <algorithm>
#include <numeric>

namespace {

class Streaming : public DeviceTest {
protected:
  // Slices [first, last] of the volume.
  isoslab_volume part(int64_t first, int64_t last) const {
    isoslab_volume piece = volume.c;
    std::copy_n(volume.c.dims, 3, piece.whole_dims);
    first = std::max<int64_t>(first, 0);
    piece.start[2] = first;
    piece.dims[2] = std::min<int64_t>(last, 22) - first + 1;
    piece.samples = volume.bytes.data() + first * 40 * 30 * sizeof(uint16_t);
    return piece;
  }

  isoslab_contour_stream *begin(const Options &options, int64_t first = 0, int64_t count = 22) {
    isoslab_contour_stream *stream = nullptr;
    EXPECT_EQ(isoslab_contour_begin(context, &options, first, count, &stream), ISOSLAB_OK);
    return stream;
  }

  Mesh end(isoslab_contour_stream *stream) {
    isoslab_mesh *mesh = nullptr;
    isoslab_status status = isoslab_contour_end(stream, &mesh);
    return context.collect(status, mesh, volume.c);
  }

  Volume volume = randomVolume({40, 30, 23}, ISOSLAB_UINT16, 1);
};
FOR_ALL_DEVICES(Streaming);

TEST_P(Streaming, EachSliceIsReadOnceInOrderForAllIsovalues) {
  Options options({20, 70});
  Mesh expected = referenceMesh(volume.c, options.withEverything());
  std::vector<int64_t> all(23);
  std::iota(all.begin(), all.end(), 0);
  for (const std::string &devices : {GetParam(), GetParam() + ",cpu,cpu"}) {
    for (int slices : {0, 1, 2, 5, 21}) {
      Reader reader(volume);
      options.slices_per_slab = slices;
      EXPECT_TRUE(sameBytes(Context(devices).contour(reader.volume, options), expected))
          << devices << slices;
      EXPECT_EQ(reader.slicesRead, all);
    }
  }
}

TEST_P(Streaming, AFailedReadOrWriteEndsTheJob) {
  Options options({50});
  options.slices_per_slab = 2;
  for (const std::string &devices : {GetParam(), "cpu," + GetParam()}) {
    Context own(devices);
    for (int64_t from : {0, 11, 22}) {
      Reader reader(volume);
      reader.failFrom = from;
      EXPECT_TRUE(
          failsWith(own.contour(reader.volume, options), ISOSLAB_ERROR_IO, "could not be read"));
    }
    isoslab_contour_options writing = options;
    Writer writer(writing, ISOSLAB_UINT16);
    writer.failAt = 5;
    EXPECT_TRUE(failsWith(own.contour(Reader(volume).volume, writing), ISOSLAB_ERROR_IO,
                          "could not be written"));
    EXPECT_EQ(writer.pieceCount, 5U);
    EXPECT_TRUE(isSound(own.contour(volume.c, options)));
  }
}

TEST_P(Streaming, PiecesAddUpToEachSurfaceWithinTheBudget) {
  for (const std::string &devices : {GetParam(), GetParam() + ",cpu"}) {
    Context own(devices);
    isoslab_set_host_budget(own, 150 << 10);
    Options options({20, 70});
    Writer writer(options.withEverything(), ISOSLAB_UINT16);
    Mesh counts = own.contour(Reader(volume).volume, options);
    EXPECT_LE(counts.report.peak_host_bytes, 150U << 10);
    EXPECT_EQ(counts.triangleCount,
              writer.surfaces[0].triangleCount + writer.surfaces[1].triangleCount);
    for (size_t surface = 0; surface < 2; surface++) {
      Options one({options.values[surface]});
      one.with_gradients = one.with_scalars = 1;
      EXPECT_TRUE(sameBytes(writer.surfaces[surface], referenceMesh(volume.c, one)));
    }
  }
}

TEST_P(Streaming, PartsGiveTheWholesBytes) {
  Options options({20, 70});
  Mesh expected = referenceMesh(volume.c, options.withEverything());
  for (int64_t step : {1, 7, 22}) {
    isoslab_contour_stream *stream = begin(options);
    for (int64_t first = 0; first < 22; first += step) {
      int64_t count = std::min(step, 22 - first);
      isoslab_volume piece =
          step == 7 && first == 7 ? volume.c : part(first - 1, first + count + 1);
      EXPECT_EQ(isoslab_contour_add(stream, &piece, count), ISOSLAB_OK) << isoslab_error(context);
    }
    EXPECT_TRUE(sameBytes(end(stream), expected)) << step;
  }
}

TEST_P(Streaming, ARangeOfLayersIsTheVolumeWithTheOthersAsGhosts) {
  Volume ghosts({39, 29, 22}, ISOSLAB_UINT8, [](int, int, int z) { return z < 5 || z >= 12; });
  isoslab_volume flagged = volume.c;
  flagged.cell_flags = ghosts.bytes.data();
  for (isoslab_normals normals : {ISOSLAB_NORMALS_GRADIENT, ISOSLAB_NORMALS_FACES}) {
    Options options({50}, ISOSLAB_MARCHING_TETRAHEDRA);
    options.normals = normals;
    options.slices_per_slab = 3;
    Reader reader(volume);
    isoslab_contour_stream *stream = begin(options, 5, 7);
    isoslab_contour_add(stream, &reader.volume, 7);
    EXPECT_TRUE(sameBytes(end(stream), referenceMesh(flagged, options)));
    EXPECT_EQ(std::pair(reader.slicesRead.front(), reader.slicesRead.back()), std::pair(4L, 13L));
  }
}

TEST_P(Streaming, WrongOrMissingPartsGiveNoMesh) {
  Options options({50});
  auto afterSecond = [&](isoslab_volume second, int64_t count) {
    isoslab_contour_stream *stream = begin(options);
    isoslab_contour_add(stream, &volume.c, 10);
    isoslab_contour_add(stream, &second, count);
    return end(stream);
  };
  isoslab_volume moved = volume.c;
  moved.origin[1] = 1;
  EXPECT_TRUE(
      failsWith(afterSecond(part(10, 22), 12), ISOSLAB_ERROR_ARGUMENT, "must hold slices 9 to 22"));
  EXPECT_TRUE(failsWith(afterSecond(volume.c, 11), ISOSLAB_ERROR_ARGUMENT, "1 layers missing"));
  EXPECT_TRUE(failsWith(afterSecond(volume.c, 13), ISOSLAB_ERROR_ARGUMENT, "12 are left"));
  EXPECT_TRUE(failsWith(afterSecond(moved, 12), ISOSLAB_ERROR_ARGUMENT, "differs from the first"));

  isoslab_contour_stream *open = begin(options);
  EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_ARGUMENT, "in use"));
  EXPECT_NE(isoslab_contour_end(open, nullptr), ISOSLAB_OK);
  EXPECT_TRUE(isSound(afterSecond(volume.c, 12)));
}

} // namespace

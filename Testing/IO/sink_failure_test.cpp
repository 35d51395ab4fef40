// A sink that fails says why, and leaves the folder as it was.
#include "sink_support.h"

#include <csignal>
#include <sys/resource.h>

namespace sink_testing {
namespace {

// Stands in for a full disk.
class FileSizeLimit {
public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    signal(SIGXFSZ, handler_);
  }

private:
  void (*handler_)(int);
  rlimit before_{};
};

class SinkFailure : public InFolder {
protected:
  isoslab_status Open(const std::string &name) {
    return isoslab_sink_open(sink.get(), Path(name).c_str(), &options);
  }

  void ExpectFailure(isoslab_status status, const std::string &reason) {
    EXPECT_EQ(isoslab_sink_finish(sink.get()), status);
    EXPECT_PRED2(Contains, isoslab_sink_error(sink.get()), reason);
    EXPECT_EQ(Listing(), Names{});
  }

  Sink sink = NewSink();
  isoslab_sink_options options = isoslab_sink_defaults();
  const Surface surface = RandomSurface(20000, 40000, ISOSLAB_FLOAT32);
};

// The count is refused before the arrays are read, so they need not be as long as it says.
TEST_F(SinkFailure, CountsBeyond32BitsAreRefused) {
  const struct {
    const char *name;
    uint64_t points, triangles;
    const char *reason;
  } cases[] = {{"a.ply", INT32_MAX - 19999, 0, "2147483647 points"},
               {"a.ply", 0, UINT32_MAX - 39999, "4294967295 triangles"},
               {"a.stl", 0, UINT32_MAX - 39999, "4294967295 triangles"},
               {"a.stl", 0, UINT64_MAX, "write .vtp instead"}};
  options.surface_count = 2;
  for (const auto &each : cases) {
    ASSERT_EQ(Open(each.name), ISOSLAB_OK);
    WriteWhole(sink.get(), {surface});
    int32_t unread[3] = {};
    isoslab_mesh piece{};
    piece.point_count = each.points;
    piece.triangle_count = each.triangles;
    piece.point_type = ISOSLAB_FLOAT32;
    piece.index_type = ISOSLAB_INT32;
    piece.points = piece.triangles = unread;
    EXPECT_EQ(isoslab_sink_write(sink.get(), 1, &piece), ISOSLAB_ERROR_LIMIT);
    ExpectFailure(ISOSLAB_ERROR_LIMIT, each.reason);
  }
}

TEST_F(SinkFailure, AFullDiskLeavesNothing) {
  options.thread_count = 3;
  for (const char *name : {"a.ply", "a.stl", "a.obj", "a.vtp"})
    for (const uint64_t memory : {isoslab_sink_minimum_bytes(1), UINT64_C(64) << 20})
      for (const rlim_t room : {0, 300000, 700000}) {
        options.memory_bytes = memory;
        ASSERT_EQ(Open(name), ISOSLAB_OK);
        {
          const FileSizeLimit limit(room);
          WriteWhole(sink.get(), {surface});
          isoslab_sink_finish(sink.get());
        }
        ExpectFailure(ISOSLAB_ERROR_IO, Path(name) + ": File too large");
      }
}

TEST_F(SinkFailure, ProgressRisesToOneAndCanCancel) {
  std::vector<double> fractions;
  options.progress_user = &fractions;
  options.progress = [](void *user, double fraction) {
    static_cast<std::vector<double> *>(user)->push_back(fraction);
    return static_cast<int>(fraction < 1.0);
  };
  for (const char *name : {"a.ply", "a.stl", "a.obj", "a.vtp"}) {
    fractions.clear();
    ASSERT_EQ(Open(name), ISOSLAB_OK);
    WriteWhole(sink.get(), {surface});
    ExpectFailure(ISOSLAB_CANCELLED, "cancelled");
    EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
    EXPECT_EQ(fractions.back(), 1.0);
  }
}

TEST_F(SinkFailure, AnUnfinishedFileIsDiscarded) {
  ASSERT_EQ(Open("first.ply"), ISOSLAB_OK);
  WriteWhole(sink.get(), {surface});
  ASSERT_EQ(Open("second.ply"), ISOSLAB_OK);
  WriteWhole(sink.get(), {surface});
  sink.reset();
  EXPECT_EQ(Listing(), Names{});
}

TEST_F(SinkFailure, IdsMustNamePointsOfTheirOwnSurface) {
  options.surface_count = 2;
  for (const char *name : {"a.ply", "a.stl", "a.obj", "a.vtp"})
    for (const int64_t id : {-1, 20000}) {
      Surface broken = surface;
      broken.ids[5000] = id;
      ASSERT_EQ(Open(name), ISOSLAB_OK);
      WriteWhole(sink.get(), {broken, surface});
      ExpectFailure(ISOSLAB_ERROR_ARGUMENT, "names a point");
    }
}

TEST_F(SinkFailure, BadPiecesAreRefused) {
  ASSERT_EQ(Open("a.ply"), ISOSLAB_OK);
  WritePoints(sink.get(), 1, surface, 0, 1, ISOSLAB_FLOAT32);
  ExpectFailure(ISOSLAB_ERROR_ARGUMENT, "surface_count");

  ASSERT_EQ(Open("a.ply"), ISOSLAB_OK);
  WritePoints(sink.get(), 0, surface, 0, 1, ISOSLAB_FLOAT32);
  WritePoints(sink.get(), 0, surface, 1, 1, ISOSLAB_FLOAT64);
  ExpectFailure(ISOSLAB_ERROR_ARGUMENT, "another type");

  ASSERT_EQ(Open("a.ply"), ISOSLAB_OK);
  WriteTriangles(sink.get(), 0, surface, 0, 1, ISOSLAB_UINT8);
  ExpectFailure(ISOSLAB_ERROR_ARGUMENT, "int32 or int64");
}

TEST_F(SinkFailure, BadOptionsAreRefused) {
  ExpectFailure(ISOSLAB_ERROR_ARGUMENT, "not open");
  EXPECT_EQ(Open("a.txt"), ISOSLAB_ERROR_ARGUMENT);
  ExpectFailure(ISOSLAB_ERROR_ARGUMENT, ".ply, .stl, .obj, .vtp, .glb or .3mf");
  EXPECT_EQ(Open("missing/a.ply"), ISOSLAB_ERROR_IO);
  ExpectFailure(ISOSLAB_ERROR_IO, "missing/a.ply: No such file");
  options.memory_bytes = isoslab_sink_minimum_bytes(1) - 1;
  EXPECT_EQ(Open("a.ply"), ISOSLAB_ERROR_BUDGET);
  ExpectFailure(ISOSLAB_ERROR_BUDGET, std::to_string(isoslab_sink_minimum_bytes(1)));
  options.surface_count = 0;
  EXPECT_EQ(Open("a.ply"), ISOSLAB_ERROR_LIMIT);
}

} // namespace
} // namespace sink_testing

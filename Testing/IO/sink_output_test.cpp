// Outputs appear whole or not at all, also on file systems without unnamed files.
#include "sink_support.h"

#include <csignal>
#include <cstdarg>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool has_unnamed_files = true;
static thread_local int latest_open_flags;

// These two take the place of the C library's, so that they can answer as NFS does.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int fstatfs(int, struct statfs *system) noexcept {
  *system = {};
  system->f_type = has_unnamed_files ? EXT4_SUPER_MAGIC : NFS_SUPER_MAGIC;
  return 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int openat(int folder, const char *path, int flags, ...) {
  const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = is_unnamed || (flags & O_CREAT) ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  latest_open_flags = flags;
  if (is_unnamed && !has_unnamed_files) {
    errno = EOPNOTSUPP;
    return -1;
  }
  return static_cast<int>(syscall(SYS_openat, folder, path, flags, mode));
}

namespace sink_testing {
namespace {

namespace fs = std::filesystem;

class OutputFile : public InFolder, public testing::WithParamInterface<bool> {
protected:
  OutputFile() { has_unnamed_files = GetParam(); }
  ~OutputFile() override { has_unnamed_files = true; }

  Output Started(const std::string &name, const std::string &text) {
    Output output = NewOutput();
    isoslab_output_open(output.get(), Path(name).c_str());
    isoslab_output_write(output.get(), 0, text.data(), text.size());
    return output;
  }

  isoslab_status Put(const std::string &name, const std::string &text) {
    return isoslab_output_commit(Started(name, text).get());
  }
};

TEST_P(OutputFile, AppearsOnlyWhenCommitted) {
  const Output output = Started("a", "new");
  EXPECT_FALSE(fs::exists(Path("a")));
  EXPECT_EQ(isoslab_output_commit(output.get()), ISOSLAB_OK);
  EXPECT_STREQ(isoslab_output_error(output.get()), "");
  EXPECT_EQ(Contents("a"), "new");
  EXPECT_EQ(Listing(), Names{"a"});
}

TEST_P(OutputFile, AFileThatIsProtectedBeforeOrAfterTheOpeningStays) {
  ASSERT_EQ(Put("a", "older"), ISOSLAB_OK);
  const Output early = Started("a", "new");
  fs::permissions(Path("a"), fs::perms::owner_read);
  EXPECT_EQ(isoslab_output_commit(early.get()), ISOSLAB_ERROR_IO);
  EXPECT_TRUE(Contains(isoslab_output_error(Started("a", "new").get()), "write-protected"));
  EXPECT_EQ(Contents("a"), "older");
  EXPECT_EQ(Listing(), Names{"a"});
}

TEST_P(OutputFile, AnOlderFileStaysUntilThenAndPassesOnItsMode) {
  ASSERT_EQ(Put("a", "older"), ISOSLAB_OK);
  const auto mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(Path("a"), mode);
  Started("a", "discarded");
  EXPECT_EQ(Contents("a"), "older");
  EXPECT_EQ(Listing(), Names{"a"});
  EXPECT_EQ(Put("a", "new"), ISOSLAB_OK);
  EXPECT_EQ(Contents("a"), "new");
  EXPECT_EQ(fs::status(Path("a")).permissions(), mode);
}

TEST_P(OutputFile, KilledAttemptsDoNotPileUp) {
  for (int attempt = 0; attempt < 3; ++attempt)
    EXPECT_EXIT(
        {
          const Output output = Started("a", "a longer first attempt");
          raise(SIGKILL);
        },
        testing::KilledBySignal(SIGKILL), "");
  EXPECT_FALSE(fs::exists(Path("a")));
  EXPECT_LE(Listing().size(), 1U);
  EXPECT_EQ(Put("a", "new"), ISOSLAB_OK);
  EXPECT_EQ(Contents("a"), "new");
  EXPECT_EQ(Listing(), Names{"a"});
}

TEST_P(OutputFile, TwoWritersNeverMix) {
  const Output first = Started("a", "the first");
  const Output second = Started("a", "second");
  EXPECT_EQ(isoslab_output_commit(first.get()), ISOSLAB_OK);
  EXPECT_EQ(Contents("a"), "the first");
  if (isoslab_output_commit(second.get()) == ISOSLAB_OK)
    EXPECT_EQ(Contents("a"), "second");
  else
    EXPECT_PRED2(Contains, isoslab_output_error(second.get()), "another process");
  EXPECT_EQ(Listing(), Names{"a"});
}

TEST_P(OutputFile, OnlySharedOnesOnNfsAreWrittenThrough) {
  const int expected = has_unnamed_files ? 0 : O_DSYNC;
  const Output host = NewOutput(), guest = NewOutput();
  uint64_t ticket = 0;
  ASSERT_EQ(isoslab_output_open_shared(host.get(), Path("a").c_str(), &ticket), ISOSLAB_OK);
  EXPECT_EQ(latest_open_flags & O_DSYNC, expected);
  ASSERT_EQ(isoslab_output_join(guest.get(), Path("a").c_str(), ticket), ISOSLAB_OK);
  EXPECT_EQ(latest_open_flags & O_DSYNC, expected);
  Started("b", "alone");
  EXPECT_EQ(latest_open_flags & O_DSYNC, 0);
}

TEST_P(OutputFile, FollowsLinksAndTakesTheLongestName) {
  const std::string name(255, 'n');
  fs::create_directory(Path("folder"));
  fs::create_symlink("folder/" + name, Path("link"));
  for (const char *text : {"created", "replaced"}) {
    EXPECT_EQ(Put("link", text), ISOSLAB_OK);
    EXPECT_EQ(Contents("folder/" + name), text);
  }
  EXPECT_TRUE(fs::is_symlink(Path("link")));
}

TEST_P(OutputFile, RefusesWhatIsNoRegularFile) {
  fs::create_directory(Path("folder"));
  fs::create_symlink("loop", Path("loop"));
  EXPECT_PRED2(Contains, isoslab_output_error(Started("folder", "").get()), "not a regular file");
  EXPECT_EQ(Put("loop", ""), ISOSLAB_ERROR_IO);
  EXPECT_EQ(Put(std::string(256, 'n'), ""), ISOSLAB_ERROR_IO);
  EXPECT_EQ(Listing(), (Names{"folder", "loop"}));
}

TEST_P(OutputFile, ASinkSpillsWithoutATrace) {
  const Surface surface = RandomSurface(9000, 9000, ISOSLAB_FLOAT32);
  isoslab_sink_options options = isoslab_sink_defaults();
  options.memory_bytes = isoslab_sink_minimum_bytes(1);
  const Sink sink = NewSink();
  isoslab_sink_open(sink.get(), Path("a.ply").c_str(), &options);
  WriteWhole(sink.get(), {surface});
  EXPECT_LE(Listing().size(), 1U);
  EXPECT_EQ(isoslab_sink_finish(sink.get()), ISOSLAB_OK);
  EXPECT_TRUE(ReadPly(Contents("a.ply")).ids == surface.ids);
  EXPECT_EQ(Listing(), Names{"a.ply"});
}

INSTANTIATE_TEST_SUITE_P(All, OutputFile, testing::Bool(),
                         [](const auto &each) { return each.param ? "Unnamed" : "Hidden"; });

} // namespace
} // namespace sink_testing

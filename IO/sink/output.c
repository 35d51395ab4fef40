/* Files that appear whole or not at all.
 *
 * O_TMPFILE gives a file that even kill -9 cannot leave behind. Network and FAT file systems lack
 * it; there the file has a hidden name that follows from the final one, so that attempts do not
 * pile up, and a lock keeps two live processes from sharing it.
 */
#include "output.h"

#include "platform/threads.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>

#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { HIDDEN_NAME_SIZE = 48, LINK_DEPTH = 40 };

typedef enum output_role { ROLE_ALONE, ROLE_HOST, ROLE_GUEST } output_role;

struct isoslab_output {
  output_role role;
  int folder;
  int descriptor;
  int is_named;          /* the open file is `hidden_name` */
  char path[PATH_MAX];   /* as given, for messages */
  char target[PATH_MAX]; /* with links followed */
  const char *name;      /* the last part of `target` */
  char hidden_name[HIDDEN_NAME_SIZE];
  isoslab_mutex failure_mutex;
  atomic_int status;
  char message[PATH_MAX + 512];
};

isoslab_status output_status(const isoslab_output *output) {
  return (isoslab_status)atomic_load(&output->status);
}

isoslab_status output_fail(isoslab_output *output, isoslab_status status, const char *format, ...) {
  isoslab_lock(&output->failure_mutex);
  if (output_status(output) == ISOSLAB_OK) {
    const int used =
        snprintf(output->message, sizeof output->message, "cannot write %s: ", output->path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(output->message + used, sizeof output->message - used, format, arguments);
    va_end(arguments);
    atomic_store(&output->status, status);
  }
  isoslab_unlock(&output->failure_mutex);
  return output_status(output);
}

isoslab_status output_fail_with_errno(isoslab_output *output) {
  char text[128];
  return output_fail(output, ISOSLAB_ERROR_IO, "%s", strerror_r(errno, text, sizeof text));
}

isoslab_output *isoslab_output_create(void) {
  isoslab_output *output = calloc(1, sizeof *output);
  if (output) {
    output->folder = output->descriptor = -1;
    isoslab_mutex_init(&output->failure_mutex);
  }
  return output;
}

void output_discard(isoslab_output *output) {
  if (output->is_named)
    unlinkat(output->folder, output->hidden_name, 0);
  if (output->descriptor >= 0)
    close(output->descriptor);
  if (output->folder >= 0)
    close(output->folder);
  output->is_named = 0;
  output->folder = output->descriptor = -1;
}

void isoslab_output_destroy(isoslab_output *output) {
  if (!output)
    return;
  output_discard(output);
  isoslab_mutex_destroy(&output->failure_mutex);
  free(output);
}

const char *isoslab_output_error(const isoslab_output *output) {
  return output_status(output) == ISOSLAB_OK ? "" : output->message;
}

int output_descriptor(const isoslab_output *output) {
  return output->descriptor;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static isoslab_status open_folder(isoslab_output *output) {
  char link[PATH_MAX];
  memcpy(output->target, output->path, sizeof output->target);
  for (int depth = 0; depth < LINK_DEPTH; ++depth) {
    char *slash = strrchr(output->target, '/');
    const char *folder = !slash ? "." : slash == output->target ? "/" : output->target;
    output->name = slash ? slash + 1 : output->target;
    if (slash)
      *slash = '\0';
    const int previous = output->folder;
    const int next = openat(depth ? previous : AT_FDCWD, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (next < 0)
      return output_fail_with_errno(output);
    output->folder = next;
    if (depth)
      close(previous);
    const ssize_t length = readlinkat(next, output->name, link, sizeof link - 1);
    if (length < 0)
      return errno == EINVAL || errno == ENOENT ? ISOSLAB_OK : output_fail_with_errno(output);
    link[length] = '\0';
    memcpy(output->target, link, length + 1);
  }
  errno = ELOOP;
  return output_fail_with_errno(output);
}

/* A hash, because the final name may already be as long as names can be. */
static void choose_hidden_name(isoslab_output *output) {
  uint64_t hash = UINT64_C(0xCBF29CE484222325);
  for (const char *c = output->name; *c; ++c)
    hash = (hash ^ (unsigned char)*c) * UINT64_C(0x100000001B3);
  snprintf(output->hidden_name, HIDDEN_NAME_SIZE, ".isoslab-%016" PRIx64 ".partial", hash);
}

static int open_unnamed(const isoslab_output *output) {
  return openat(output->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
}

/* Linux's NFS client may widen a write to the whole cached page, and so send stale bytes over what
 * another machine wrote beside it. It never does with O_DSYNC: see nfs_can_extend_write(). */
static int hidden_flags(const isoslab_output *output) {
  struct statfs system;
  const int is_shared_on_nfs = output->role != ROLE_ALONE &&
                               fstatfs(output->folder, &system) == 0 &&
                               system.f_type == NFS_SUPER_MAGIC;
  return O_RDWR | O_NOFOLLOW | O_CLOEXEC | (is_shared_on_nfs ? O_DSYNC : 0);
}

static isoslab_status open_hidden(isoslab_output *output) {
  output->descriptor =
      openat(output->folder, output->hidden_name, hidden_flags(output) | O_CREAT, 0666);
  if (output->descriptor < 0)
    return output_fail_with_errno(output);
  /* A file system without locks still gets its file. Comparing the inodes catches a holder that
   * renamed the file just before it let go of the lock. */
  struct stat opened, named;
  if ((flock(output->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
      fstat(output->descriptor, &opened) != 0 ||
      fstatat(output->folder, output->hidden_name, &named, 0) != 0 || opened.st_ino != named.st_ino)
    return output_fail(output, ISOSLAB_ERROR_IO, "another process is writing it");
  output->is_named = 1;
  return ftruncate(output->descriptor, 0) == 0 ? ISOSLAB_OK : output_fail_with_errno(output);
}

/* A rename needs no leave from the file that it replaces, so this asks for it. The mode counts for
 * root too. */
static isoslab_status check_replaceable(isoslab_output *output, const struct stat *existing) {
  if (!S_ISREG(existing->st_mode))
    return output_fail(output, ISOSLAB_ERROR_IO, "it is not a regular file");
  if (!(existing->st_mode & S_IWUSR) ||
      (faccessat(output->folder, output->name, W_OK, AT_EACCESS) != 0 && errno == EACCES))
    return output_fail(output, ISOSLAB_ERROR_IO,
                       "it is write-protected; choose another name, or make it writable");
  return ISOSLAB_OK;
}

static isoslab_status open_file(isoslab_output *output) {
  struct stat existing;
  const int exists = fstatat(output->folder, output->name, &existing, 0) == 0;
  if (!*output->name)
    return output_fail(output, ISOSLAB_ERROR_IO, "it is not a regular file");
  if (exists && check_replaceable(output, &existing) != ISOSLAB_OK)
    return output_status(output);
  choose_hidden_name(output);
  if (output->role == ROLE_GUEST) { /* isoslab_output_join() explains a failure */
    output->descriptor = openat(output->folder, output->hidden_name, hidden_flags(output));
    return output->descriptor >= 0 || errno == ENOENT ? ISOSLAB_OK : output_fail_with_errno(output);
  }
  /* Naming an unnamed file goes through /proc. */
  if (output->role == ROLE_ALONE && access("/proc/self/fd", F_OK) == 0)
    output->descriptor = open_unnamed(output);
  if (output->descriptor < 0 && open_hidden(output) != ISOSLAB_OK)
    return output_status(output);
  if (exists) /* a private file stays private; some file systems have no modes to keep */
    (void)fchmod(output->descriptor, existing.st_mode & 0777);
  return ISOSLAB_OK;
}

static isoslab_status open_as(isoslab_output *output, const char *path, output_role role) {
  output_discard(output);
  output->role = role;
  atomic_store(&output->status, ISOSLAB_OK);
  if (snprintf(output->path, PATH_MAX, "%s", path ? path : "") >= PATH_MAX)
    return output_fail(output, ISOSLAB_ERROR_LIMIT, "the path is too long");
  if (open_folder(output) != ISOSLAB_OK || open_file(output) != ISOSLAB_OK)
    output_discard(output);
  return output_status(output);
}

isoslab_status isoslab_output_open(isoslab_output *output, const char *path) {
  return open_as(output, path, ROLE_ALONE);
}

/* The ticket is the file's first bytes until they are overwritten. It tells this file from one that
 * an earlier run left on another machine's own disk. */
isoslab_status isoslab_output_open_shared(isoslab_output *output, const char *path,
                                          uint64_t *ticket) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  *ticket = (uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec;
  if (open_as(output, path, ROLE_HOST) == ISOSLAB_OK &&
      isoslab_output_write(output, 0, ticket, sizeof *ticket) == ISOSLAB_OK &&
      fdatasync(output->descriptor) != 0 && errno != EINVAL)
    output_fail_with_errno(output);
  return output_status(output);
}

isoslab_status isoslab_output_join(isoslab_output *output, const char *path, uint64_t ticket) {
  uint64_t found = 0;
  if (open_as(output, path, ROLE_GUEST) == ISOSLAB_OK &&
      (pread(output->descriptor, &found, sizeof found, 0) != sizeof found || found != ticket))
    output_fail(output, ISOSLAB_ERROR_IO,
                "its folder is not on a file system that all of the processes share");
  return output_status(output);
}

int output_open_scratch(isoslab_output *output) {
  int descriptor = open_unnamed(output);
  if (descriptor >= 0)
    return descriptor;
  char name[HIDDEN_NAME_SIZE + 8];
  snprintf(name, sizeof name, "%s-spill", output->hidden_name);
  descriptor = openat(output->folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (descriptor < 0)
    output_fail_with_errno(output);
  else
    unlinkat(output->folder, name, 0);
  return descriptor;
}

static isoslab_status transfer(isoslab_output *output, int descriptor, uint64_t offset, char *data,
                               size_t size, int is_write) {
  while (size > 0 && output_status(output) == ISOSLAB_OK) {
    const ssize_t done = is_write ? pwrite(descriptor, data, size, (off_t)offset)
                                  : pread(descriptor, data, size, (off_t)offset);
    if (done < 0 && errno == EINTR)
      continue;
    if (done == 0)
      errno = EIO;
    if (done <= 0)
      return output_fail_with_errno(output);
    data += done;
    offset += done;
    size -= done;
  }
  return output_status(output);
}

isoslab_status output_write_to(isoslab_output *output, int descriptor, uint64_t offset,
                               const void *data, size_t size) {
  return transfer(output, descriptor, offset, (char *)data, size, 1);
}

isoslab_status output_read_from(isoslab_output *output, int descriptor, uint64_t offset, void *data,
                                size_t size) {
  return transfer(output, descriptor, offset, data, size, 0);
}

isoslab_status isoslab_output_write(isoslab_output *output, uint64_t offset, const void *data,
                                    size_t size) {
  return output_write_to(output, output->descriptor, offset, data, size);
}

/* Returns 0, or -1 with errno. */
static int give_name(isoslab_output *output) {
  /* NFS reports a full disk only on close. Closing a copy keeps the lock. */
  const int copy = fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0 || close(copy) != 0)
    return -1;
  if (output->role == ROLE_GUEST)
    return 0;
  if (!output->is_named) {
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    if (linkat(AT_FDCWD, self, output->folder, output->name, AT_SYMLINK_FOLLOW) == 0)
      return 0;
    /* Only a rename replaces a file in one step. */
    unlinkat(output->folder, output->hidden_name, 0);
    if (linkat(AT_FDCWD, self, output->folder, output->hidden_name, AT_SYMLINK_FOLLOW) != 0)
      return -1;
    output->is_named = 1;
  }
  if (renameat(output->folder, output->hidden_name, output->folder, output->name) != 0)
    return -1;
  output->is_named = 0;
  return 0;
}

isoslab_status isoslab_output_commit(isoslab_output *output) {
  struct stat existing; /* it may have been protected since the opening */
  if (output->folder >= 0 && fstatat(output->folder, output->name, &existing, 0) == 0)
    check_replaceable(output, &existing);
  if (output_status(output) == ISOSLAB_OK && give_name(output) != 0)
    output_fail_with_errno(output);
  output_discard(output);
  return output_status(output);
}

/* Files that appear whole or not at all.
 *
 * O_TMPFILE gives a file that even kill -9 cannot leave behind. Network and FAT file systems lack
 * it; there the file has a hidden name that follows from the final one, so that attempts do not
 * pile up, and a lock keeps two live processes from sharing it.
 */
#include "platform/files.h"

#include "platform/posix_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LINK_DEPTH = 40 };

static const char not_regular[] = "it is not a regular file";

void isoslab_init_draft(isoslab_draft *draft) {
  draft->is_named = false;
  draft->folder = draft->file = ISOSLAB_NO_FILE;
}

/* Without a guest's part the file cannot become whole, and its host may not live to remove it. */
static bool is_given_up_by_guest(const isoslab_draft *draft) {
  return draft->file >= 0 && draft->role == ISOSLAB_DRAFT_GUEST &&
         still_has_name(draft->file, draft->folder, draft->hidden_name);
}

void isoslab_discard_draft(isoslab_draft *draft) {
  if (draft->is_named || is_given_up_by_guest(draft))
    unlinkat(draft->folder, draft->hidden_name, 0);
  isoslab_close_file(draft->file);
  isoslab_close_file(draft->folder);
  isoslab_init_draft(draft);
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static bool open_folder(isoslab_draft *draft) {
  char link[sizeof draft->target];
  for (int depth = 0; depth < LINK_DEPTH; ++depth) {
    char *slash = strrchr(draft->target, '/');
    const char *folder = !slash ? "." : slash == draft->target ? "/" : draft->target;
    draft->name = slash ? slash + 1 : draft->target;
    if (slash)
      *slash = '\0';
    const int previous = draft->folder;
    const int next = openat(depth ? previous : AT_FDCWD, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (next < 0)
      return false;
    draft->folder = next;
    isoslab_close_file(previous);
    const ssize_t length = readlinkat(next, draft->name, link, sizeof link - 1);
    if (length < 0)
      return errno == EINVAL || errno == ENOENT;
    link[length] = '\0';
    memcpy(draft->target, link, length + 1);
  }
  errno = ELOOP;
  return false;
}

static int open_unnamed(const isoslab_draft *draft) {
  return openat(draft->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
}

/* Linux's NFS client may widen a write to the whole cached page, and so send stale bytes over what
 * another machine wrote beside it. It never does with O_DSYNC: see nfs_can_extend_write(). */
static int hidden_flags(const isoslab_draft *draft) {
  struct statfs system;
  const bool is_shared_on_nfs = draft->role != ISOSLAB_DRAFT_ALONE &&
                                fstatfs(draft->folder, &system) == 0 &&
                                system.f_type == NFS_SUPER_MAGIC;
  return O_RDWR | O_NOFOLLOW | O_CLOEXEC | (is_shared_on_nfs ? O_DSYNC : 0);
}

static const char *open_hidden(isoslab_draft *draft) {
  draft->file = openat(draft->folder, draft->hidden_name, hidden_flags(draft) | O_CREAT, 0666);
  if (draft->file < 0)
    return strerror(errno);
  if (!lock_named_file(draft->file, draft->folder, draft->hidden_name))
    return "another process is writing it";
  draft->is_named = true;
  return isoslab_resize_file(draft->file, 0) ? NULL : strerror(errno);
}

/* A rename needs no permission on the file that it replaces, so this checks for it. The mode counts
 * for root too. `existing` has mode 0 if there is no file. */
static const char *check_replaceable(const isoslab_draft *draft, struct stat *existing) {
  if (fstatat(draft->folder, draft->name, existing, 0) != 0) {
    existing->st_mode = 0;
    return NULL;
  }
  if (!S_ISREG(existing->st_mode))
    return not_regular;
  if (!(existing->st_mode & S_IWUSR) ||
      (faccessat(draft->folder, draft->name, W_OK, AT_EACCESS) != 0 && errno == EACCES))
    return "it is write-protected; choose another name, or make it writable";
  return NULL;
}

const char *isoslab_open_draft(isoslab_draft *draft, const char *path, isoslab_draft_role role) {
  draft->role = role;
  if (snprintf(draft->target, sizeof draft->target, "%s", path) >= (int)sizeof draft->target)
    return strerror(ENAMETOOLONG);
  if (!open_folder(draft))
    return strerror(errno);
  struct stat existing;
  const char *cause = *draft->name ? check_replaceable(draft, &existing) : not_regular;
  if (cause)
    return cause;
  hidden_name_for(draft->name, draft->hidden_name);
  if (role == ISOSLAB_DRAFT_GUEST) {
    draft->file = openat(draft->folder, draft->hidden_name, hidden_flags(draft));
    return draft->file >= 0 || errno == ENOENT ? NULL : strerror(errno);
  }
  /* Naming an unnamed file goes through /proc. */
  if (role == ISOSLAB_DRAFT_ALONE && access("/proc/self/fd", F_OK) == 0)
    draft->file = open_unnamed(draft);
  if (draft->file < 0)
    cause = open_hidden(draft);
  /* A private file stays private. Some file systems have no modes to keep. */
  if (!cause && existing.st_mode)
    (void)fchmod(draft->file, existing.st_mode & 0777);
  return cause;
}

isoslab_file isoslab_open_scratch(const isoslab_draft *draft) {
  isoslab_file file = open_unnamed(draft);
  if (file >= 0)
    return file;
  char name[sizeof draft->hidden_name + 8];
  snprintf(name, sizeof name, "%s-spill", draft->hidden_name);
  file = openat(draft->folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file >= 0)
    unlinkat(draft->folder, name, 0);
  return file;
}

static bool give_name(isoslab_draft *draft) {
  /* NFS reports a full disk only on close. Closing a copy keeps the lock. */
  const int copy = fcntl(draft->file, F_DUPFD_CLOEXEC, 0);
  if (copy < 0 || close(copy) != 0)
    return false;
  if (draft->role == ISOSLAB_DRAFT_GUEST) {
    close(draft->file);
    draft->file = ISOSLAB_NO_FILE;
    return true;
  }
  if (!draft->is_named) {
    char self[32];
    isoslab_path_of_file(draft->file, self);
    if (linkat(AT_FDCWD, self, draft->folder, draft->name, AT_SYMLINK_FOLLOW) == 0)
      return true;
    /* Only a rename replaces a file in one step. */
    unlinkat(draft->folder, draft->hidden_name, 0);
    if (linkat(AT_FDCWD, self, draft->folder, draft->hidden_name, AT_SYMLINK_FOLLOW) != 0)
      return false;
    draft->is_named = true;
  }
  if (renameat(draft->folder, draft->hidden_name, draft->folder, draft->name) != 0)
    return false;
  draft->is_named = false;
  return true;
}

const char *isoslab_commit_draft(isoslab_draft *draft) {
  struct stat existing;
  /* The older file may have been protected since the draft was opened. */
  const char *cause = draft->folder >= 0 ? check_replaceable(draft, &existing) : NULL;
  return cause || give_name(draft) ? cause : strerror(errno);
}

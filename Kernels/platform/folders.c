/* A folder cannot be without a name, so its draft has a hidden one that follows from the final one.
 * As with files, attempts then do not pile up, and a lock keeps two live processes apart. */
#include "platform/folders.h"

#include "platform/posix_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16, ROOM_FOR_NAMES = 128 };

static isoslab_entry_kind kind_of(DIR *listing, const struct dirent *entry) {
  struct stat status = {.st_mode = DTTOIF(entry->d_type)};
  if (entry->d_type == DT_UNKNOWN)
    fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
  return S_ISREG(status.st_mode)   ? ISOSLAB_ENTRY_FILE
         : S_ISDIR(status.st_mode) ? ISOSLAB_ENTRY_FOLDER
                                   : ISOSLAB_ENTRY_OTHER;
}

bool isoslab_list_entries(const char *folder, isoslab_entry_fn visit, void *user) {
  DIR *listing = opendir(folder);
  if (!listing)
    return false;
  int cause = 0;
  for (bool goes_on = true; goes_on;) {
    errno = 0;
    const struct dirent *entry = readdir(listing);
    cause = errno;
    goes_on = entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
                        visit(user, entry->d_name, kind_of(listing, entry)));
  }
  closedir(listing);
  errno = cause;
  return cause == 0;
}

bool isoslab_is_link(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool isoslab_write_new_file(const char *path, size_t root_length, const void *data, size_t size) {
  const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  int file = open(path, flags, 0666);
  if (file < 0 && errno == ENOENT) {
    char folder[ISOSLAB_PATH_SIZE];
    for (const char *end = strchr(path + root_length + 1, '/'); end; end = strchr(end + 1, '/')) {
      snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
      if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return false;
    }
    file = open(path, flags, 0666);
  }
  if (file < 0)
    return false;
  const int cause = isoslab_write_at(file, 0, data, size) ? 0 : errno;
  const bool is_closed = isoslab_close_file(file);
  if (cause)
    errno = cause;
  return is_closed && !cause;
}

static int remove_below(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status;
  (void)kind;
  return place->level ? remove(path) : 0;
}

/* It follows no link, and stays on its file system. */
static bool empty_folder(const char *path) {
  return nftw(path, remove_below, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0;
}

static void remove_folder(const char *path) {
  empty_folder(path);
  rmdir(path);
}

void isoslab_init_folder_draft(isoslab_folder_draft *draft) {
  draft->lock = ISOSLAB_NO_FILE;
}

void isoslab_discard_folder_draft(isoslab_folder_draft *draft) {
  if (draft->lock != ISOSLAB_NO_FILE)
    remove_folder(draft->path);
  isoslab_close_file(draft->lock);
  isoslab_init_folder_draft(draft);
}

/* Both paths are absolute, so that a change of the working folder cannot lead a removal astray. */
static bool find_paths(isoslab_folder_draft *draft, const char *path) {
  char given[ISOSLAB_PATH_SIZE], parent[ISOSLAB_PATH_SIZE], hidden[HIDDEN_NAME_SIZE];
  if (!realpath(path, given))
    snprintf(given, sizeof given, "%s", path);
  char *slash = strrchr(given, '/');
  const char *name = slash ? slash + 1 : given;
  if (slash)
    *slash = '\0';
  if (!realpath(!slash ? "." : slash == given ? "/" : given, parent))
    return false;
  hidden_name_for(name, hidden);
  const int room = ISOSLAB_PATH_SIZE - ROOM_FOR_NAMES;
  errno = ENAMETOOLONG;
  return snprintf(draft->target, room, "%s/%s", parent, name) < room &&
         snprintf(draft->path, room, "%s/%s", parent, hidden) < room;
}

const char *isoslab_open_folder_draft(isoslab_folder_draft *draft, const char *path,
                                      isoslab_draft_role role) {
  if (!find_paths(draft, path))
    return strerror(errno);
  if (role == ISOSLAB_DRAFT_GUEST)
    return NULL;
  if (mkdir(draft->path, 0777) != 0 && errno != EEXIST)
    return strerror(errno);
  const int lock = open(draft->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (lock < 0)
    return strerror(errno);
  if (!lock_named_file(lock, AT_FDCWD, draft->path)) {
    close(lock);
    return "another process is writing it";
  }
  draft->lock = lock;
  return empty_folder(draft->path) ? NULL : strerror(errno);
}

/* A rename replaces only an empty folder, so the older one steps aside first. */
const char *isoslab_commit_folder_draft(isoslab_folder_draft *draft, bool replaces) {
  char older[ISOSLAB_PATH_SIZE + 8];
  snprintf(older, sizeof older, "%s-older", draft->path);
  struct stat status;
  if (replaces && stat(draft->target, &status) == 0)
    (void)fchmod(draft->lock, status.st_mode & 07777); /* A private folder stays private. */
  remove_folder(older);
  if (replaces && rename(draft->target, older) != 0)
    return strerror(errno);
  if (rename(draft->path, draft->target) != 0) {
    const int cause = errno;
    if (replaces)
      rename(older, draft->target);
    return strerror(cause);
  }
  remove_folder(older);
  isoslab_close_file(draft->lock);
  isoslab_init_folder_draft(draft);
  return NULL;
}

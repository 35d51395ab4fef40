/* Files and folders. A call that fails returns false, NULL or ISOSLAB_NO_FILE, and sets errno. */
#ifndef ISOSLAB_PLATFORM_FILES_H
#define ISOSLAB_PLATFORM_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define ISOSLAB_PATH_SIZE 4096

/* ---- Names ---- */

typedef struct isoslab_file_info {
  uint64_t device, inode; /* together they identify the file */
  uint64_t size;
  /* In nanoseconds. A program can set the time of modification, but not the time of change. */
  uint64_t modified, changed;
  bool is_regular, is_folder;
  bool is_protected; /* its mode forbids its owner to write to it */
  bool is_own;       /* it belongs to the user of this process */
} isoslab_file_info;

/* These follow links. */
bool isoslab_describe_path(const char *path, isoslab_file_info *info);
bool isoslab_path_exists(const char *path);
bool isoslab_is_regular_file(const char *path);
bool isoslab_is_folder(const char *path);
bool isoslab_is_same_file(const char *path, const char *other);
bool isoslab_absolute_path(const char *path, char absolute[ISOSLAB_PATH_SIZE]);

bool isoslab_remove_file(const char *path);
/* Replaces any file called `to` in one step. */
bool isoslab_rename_file(const char *from, const char *to);
/* Makes the missing folders above a file, for this user alone. */
void isoslab_make_folders_above(const char *path);

/* Returns false to end the listing. */
typedef bool (*isoslab_name_fn)(void *user, const char *name);
/* Visits the names in a folder in any order, but not those of folders. */
bool isoslab_list_folder(const char *folder, isoslab_name_fn visit, void *user);
/* Does the same for the paths that match a glob. Its first `literal_length` bytes hold no
 * wildcards, whatever they look like. */
bool isoslab_list_matches(const char *pattern, size_t literal_length, isoslab_name_fn visit,
                          void *user);

/* ---- Open files. They have no position, so threads can share them. ---- */

typedef int isoslab_file;
#define ISOSLAB_NO_FILE (-1)

/* It does not wait for the writer of a named pipe. */
isoslab_file isoslab_open_to_read(const char *path);
/* Creates a file for this user alone. `path` ends in XXXXXX, which is replaced to make it new. */
isoslab_file isoslab_open_temporary(char *path);
/* An empty, sparse file in memory. */
isoslab_file isoslab_open_in_memory(void);
/* Accepts ISOSLAB_NO_FILE. Some file systems report a full disk only here. */
bool isoslab_close_file(isoslab_file file);

bool isoslab_describe_file(isoslab_file file, isoslab_file_info *info);
/* A path by which this process can open the file again, even if it has no name. */
void isoslab_path_of_file(isoslab_file file, char path[32]);

/* Returns how many bytes it read, which is 0 at the end of the file and -1 after an error. */
int64_t isoslab_read_some(isoslab_file file, uint64_t offset, void *data, size_t size);
/* These move all the bytes, or fail. */
bool isoslab_read_at(isoslab_file file, uint64_t offset, void *data, size_t size);
bool isoslab_write_at(isoslab_file file, uint64_t offset, const void *data, size_t size);
bool isoslab_resize_file(isoslab_file file, uint64_t size);
/* Fails only if there is no room. A file system that cannot reserve blocks counts as success. */
bool isoslab_reserve_file(isoslab_file file, uint64_t size);
/* Waits until what was written is on the disk, if the file system can tell. */
bool isoslab_flush_file(isoslab_file file);

/* Opens or creates a file to read and append, and holds its lock until fclose(). errno is
 * EWOULDBLOCK if another holds the lock. A file system without locks still gives the file. */
FILE *isoslab_open_locked(const char *path);
bool isoslab_describe_stream(FILE *stream, isoslab_file_info *info);

/* How many files this process may have open at once. */
uint64_t isoslab_open_file_limit(void);
/* Raises that as far as the system lets it. */
void isoslab_raise_open_file_limit(void);
bool isoslab_can_open_another_file(void);

/* ---- Drafts: files that appear whole or not at all ---- */

typedef enum isoslab_draft_role {
  ISOSLAB_DRAFT_ALONE,
  ISOSLAB_DRAFT_HOST, /* makes a draft that other processes join */
  ISOSLAB_DRAFT_GUEST /* joins one; its `file` is ISOSLAB_NO_FILE if there is none */
} isoslab_draft_role;

typedef struct isoslab_draft {
  isoslab_file file;
  /* The rest is private. */
  isoslab_draft_role role;
  isoslab_file folder;
  bool is_named;                  /* `file` is called `hidden_name` */
  char target[ISOSLAB_PATH_SIZE]; /* with links followed */
  const char *name;               /* the last part of `target` */
  char hidden_name[48];
} isoslab_draft;

/* Makes a draft that is not open. */
void isoslab_init_draft(isoslab_draft *draft);
/* These two return NULL, or the cause of their failure. Discard the draft after a failure to open
 * it, and after any commit. A guest's commit only makes sure that its writes have arrived. */
const char *isoslab_open_draft(isoslab_draft *draft, const char *path, isoslab_draft_role role);
const char *isoslab_commit_draft(isoslab_draft *draft);
void isoslab_discard_draft(isoslab_draft *draft);
/* A file without a name in the draft's folder, for the caller to close. */
isoslab_file isoslab_open_scratch(const isoslab_draft *draft);

#endif

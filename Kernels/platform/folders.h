/* Trees of folders. A call that fails returns false and sets errno, unless it says otherwise. */
#ifndef ISOSLAB_PLATFORM_FOLDERS_H
#define ISOSLAB_PLATFORM_FOLDERS_H

#include "platform/files.h"

/* Links count as what they are, not as what they lead to. */
typedef enum isoslab_entry_kind {
  ISOSLAB_ENTRY_FILE,
  ISOSLAB_ENTRY_FOLDER,
  ISOSLAB_ENTRY_OTHER
} isoslab_entry_kind;

/* Returns false to end the listing. */
typedef bool (*isoslab_entry_fn)(void *user, const char *name, isoslab_entry_kind kind);
/* Visits all that a folder holds, in any order. */
bool isoslab_list_entries(const char *folder, isoslab_entry_fn visit, void *user);

/* Also for a link that leads nowhere. */
bool isoslab_is_link(const char *path);

/* Writes a new file, and makes the missing folders above it, but none within the first
 * `root_length` bytes of its path. */
bool isoslab_write_new_file(const char *path, size_t root_length, const void *data, size_t size);

/* ---- Folders that appear whole or not at all ---- */

typedef struct isoslab_folder_draft {
  char target[ISOSLAB_PATH_SIZE]; /* with links followed */
  char path[ISOSLAB_PATH_SIZE];   /* where to write: a hidden folder beside the target */
  isoslab_file lock;              /* private; ISOSLAB_NO_FILE unless this process made the folder */
} isoslab_folder_draft;

/* Makes a draft that is not open. */
void isoslab_init_folder_draft(isoslab_folder_draft *draft);
/* These two return NULL, or the cause of their failure. Discard the draft after a failure to open
 * it, and after any commit. A guest only learns the paths, and does not commit. */
const char *isoslab_open_folder_draft(isoslab_folder_draft *draft, const char *path,
                                      isoslab_draft_role role);
/* With `replaces`, this DELETES the folder at the target, which the caller must have examined. */
const char *isoslab_commit_folder_draft(isoslab_folder_draft *draft, bool replaces);
void isoslab_discard_folder_draft(isoslab_folder_draft *draft);

#endif

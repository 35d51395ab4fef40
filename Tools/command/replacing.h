/* Looks at a file that a job would replace, before any work is done. */
#ifndef ISOSLAB_COMMAND_REPLACING_H
#define ISOSLAB_COMMAND_REPLACING_H

#include "command.h"
#include "platform/extensions.h"

#include <stdbool.h>

/* The start of a file, followed by a zero. It is empty unless the file is a regular one. */
typedef struct file_head {
  bool exists; /* as a regular file */
  size_t size;
  char bytes[16384];
} file_head;

void file_head_read(file_head *head, const char *path);

static inline bool file_head_starts_with(const file_head *head, const char *text) {
  return strncmp(head->bytes, text, strlen(text)) == 0;
}

static inline bool file_head_holds(const file_head *head, const char *text) {
  return isoslab_memmem(head->bytes, head->size, text, strlen(text)) != NULL;
}

/* Fails if there is a regular file that may not be replaced, such as a write-protected one. */
outcome replacing_check_allowed(const char *path);
/* For a file that the user did not name and Isoslab did not write. `role` is what would replace it.
 */
outcome replacing_refuse(const char *path, const char *role);

#endif

#include "volumes/companions.h"

#include "common/paths.h"

bool companion_is_packed(const char *path) {
  return text_equal(path_extension(path), "gz");
}

static void copy_unpacked_name(const char *path, char name[ISOSLAB_PATH_SIZE]) {
  const size_t length = strlen(path) - (companion_is_packed(path) ? strlen(".gz") : 0);
  snprintf(name, ISOSLAB_PATH_SIZE, "%.*s", (int)length, path);
}

bool companion_add(const char *path, const char *extensions, text_list *paths) {
  char name[ISOSLAB_PATH_SIZE];
  copy_unpacked_name(path, name);
  if (!*path_extension(name))
    return false;
  char *extension = name + (path_extension(name) - name);
  for (size_t length; *extensions; extensions += length + (extensions[length] == '|')) {
    length = strcspn(extensions, "|");
    snprintf(extension, sizeof name - (size_t)(extension - name), "%.*s", (int)length, extensions);
    if (!isoslab_is_regular_file(name))
      for (char *c = extension; *c; ++c)
        *c = (char)(*c >= 'a' ? *c - 'a' + 'A' : *c);
    if (isoslab_is_regular_file(name)) {
      text_list_add(paths, "%s", name);
      return !paths->out_of_memory;
    }
  }
  return false;
}

bool companion_add_header(const char *path, text_list *paths) {
  char name[ISOSLAB_PATH_SIZE];
  copy_unpacked_name(path, name);
  if (text_equal(path_extension(name), "img"))
    return companion_add(path, "hdr|hdr.gz", paths);
  return text_is_one_of(path_extension(path), "vol|raw") &&
         companion_add(path, "vgi|pcr|xtekct", paths);
}

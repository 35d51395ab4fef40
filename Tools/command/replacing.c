#include "replacing.h"

#include "platform/files.h"
#include "terminal.h"

#include <isoslab_sink.h>

void file_head_read(file_head *head, const char *path) {
  head->exists = isoslab_is_regular_file(path);
  FILE *stream = head->exists ? fopen(path, "re") : NULL;
  head->size = stream ? fread(head->bytes, 1, sizeof head->bytes - 1, stream) : 0;
  head->bytes[head->size] = '\0';
  if (stream)
    fclose(stream);
}

outcome replacing_check_allowed(const char *path) {
  if (!isoslab_is_regular_file(path))
    return SUCCEEDED;
  isoslab_output *output = isoslab_output_create();
  if (!output)
    return out_of_memory();
  const outcome result = isoslab_output_open(output, path) == ISOSLAB_OK
                             ? SUCCEEDED
                             : complain(FAILED, "%s", isoslab_output_error(output));
  isoslab_output_destroy(output);
  return result;
}

outcome replacing_refuse(const char *path, const char *role) {
  return complain(MISUSED,
                  "%s would replace %s, which Isoslab did not write; choose another name with -o, "
                  "or move that file",
                  role, path);
}

/* NumPy's .npy files, whose header is a Python dictionary. */
#include "volumes/bytes.h"
#include "volumes/file_start.h"
#include "volumes/stored_array.h"

#include <stdlib.h>

enum { VERSION_OFFSET = 6, LENGTH_OFFSET = 8, MOST_AXES = 5, MOST_COLOURS = 4 };

/* What follows 'key': in the dictionary; "" if it has no such key. */
static const char *value_of(const char *header, const char *key) {
  const char *found = strstr(header, key);
  if (!found)
    return "";
  found += strlen(key);
  return found + strspn(found, "'\": ");
}

static bool read_type(const char *name, isoslab_type *type, array_layout *layout) {
  if (!*name || !strchr("<>|=", *name) || !name[1] || !strchr("biuf", name[1]))
    return false;
  const size_t size = strtoul(name + 2, NULL, 10);
  layout->big_endian = *name == '>' || (*name == '=' && ISOSLAB_IS_BIG_ENDIAN);
  layout->is_half = name[1] == 'f' && size == 2;
  return source_find_type(name[1] == 'i'                       ? SAMPLE_SIGNED
                          : name[1] == 'f' && !layout->is_half ? SAMPLE_FLOAT
                                                               : SAMPLE_UNSIGNED,
                          size, type);
}

/* Returns the number of axes, or 0. */
static int read_shape(const char *text, int64_t shape[MOST_AXES]) {
  int rank = 0;
  if (*text++ != '(')
    return 0;
  for (char *end; text_is_digit(*text) && rank < MOST_AXES; text = end + strspn(end, "L, "))
    shape[rank++] = strtoll(text, &end, 10);
  return *text == ')' ? rank : 0;
}

/* The samples stay in the file's order, and the grid is turned so that they lie where they would
 * in C's order. */
static void reverse_axes(isoslab_source *source, int rank) {
  memset(source->info.direction, 0, sizeof source->info.direction);
  for (int axis = 0; axis < 3; ++axis)
    source->info.direction[3 * (axis < rank ? rank - 1 - axis : axis) + axis] = 1;
  text_list_add(&source->notes,
                "The array is in Fortran order, so its first axis is the first of the dimensions, "
                "of a spacing and of a crop. Its last axis still runs along x in space.");
}

isoslab_status npy_open(isoslab_source *source) {
  const char *path = source->files.items[0];
  isoslab_fault *fault = &source->fault;
  file_start start;
  source->info.format = "NumPy";
  ISOSLAB_TRY(file_start_of(path, LENGTH_OFFSET + 4, &start, fault));
  const size_t width = start.bytes[VERSION_OFFSET] == 1 ? 2 : 4;
  const size_t length = bytes_to_unsigned(start.bytes + LENGTH_OFFSET, width, false);
  array_layout layout = {.offset = LENGTH_OFFSET + width + length};
  /* Only padding makes the header of a plain array longer than the start. */
  char header[sizeof start.bytes] = "";
  memcpy(header, start.bytes + LENGTH_OFFSET + width,
         IO_MIN(length, start.size - LENGTH_OFFSET - width));
  if (layout.offset > start.size && start.size < sizeof start.bytes)
    return FAIL_FILE(fault, path, "truncated: it ends within its header");
  isoslab_type type;
  if (!read_type(value_of(header, "descr"), &type, &layout))
    return FAIL_FILE(fault, path, "its samples are not booleans, integers or real numbers");
  int64_t shape[MOST_AXES], lengths[4] = {1, 1, 1, 1};
  int rank = read_shape(value_of(header, "shape"), shape);
  const bool is_fortran = text_starts_with(value_of(header, "fortran_order"), "True");
  const bool has_channels =
      rank == 5 || (rank == 4 && (shape[3] <= MOST_COLOURS || source->options.has_channel));
  layout.channels =
      (array_channels){.count = has_channels ? shape[--rank] : 1, .place = is_fortran ? 4 : 0};
  if (rank < 2 || layout.channels.count < 1)
    return FAIL_FILE(fault, path, "it is no array of 2 to 5 dimensions");
  if (is_fortran && rank == 4)
    return FAIL_FILE(fault, path,
                     "its time steps are interleaved, in Fortran order; save what "
                     "numpy.ascontiguousarray() makes of it");
  ISOSLAB_TRY(
      source_choose_channel(source, path, layout.channels.count, NULL, &layout.channels.chosen));
  for (int axis = 0; axis < rank; ++axis)
    lengths[axis] = shape[is_fortran ? axis : rank - 1 - axis];
  if (is_fortran)
    reverse_axes(source, rank);
  ISOSLAB_TRY(source_set_shape(source, path, type, lengths));
  return stored_array_open(source, &layout);
}

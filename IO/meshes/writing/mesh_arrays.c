#include "meshes/writing/mesh_arrays.h"

#include "common/text.h"

#include <stddef.h>
#include <stdlib.h>

static bool adopt_name(const char *name, bool may_be_unicode, char word[MESH_NAME_SIZE],
                       isoslab_output *output) {
  if (!name || !*name || strlen(name) > ISOSLAB_MAX_NAME_LENGTH) {
    output_fail(output, ISOSLAB_ERROR_ARGUMENT,
                "the name of an array or a group must have from 1 to %d bytes",
                ISOSLAB_MAX_NAME_LENGTH);
    return false;
  }
  const bool keeps_unicode =
      may_be_unicode && isoslab_print_escaped(NULL, name, ISOSLAB_MARKUP_XML);
  for (; *name; ++name) {
    const int letter = text_lower(*name);
    const bool is_plain = (letter >= 'a' && letter <= 'z') || text_is_digit(*name) ||
                          strchr("+-.:", *name) || (keeps_unicode && *name & 0x80);
    *word++ = is_plain ? *name : '_';
  }
  *word = '\0';
  return true;
}

/* Replacing characters may have made a word equal to another, so that a reader would merge the two.
 * It then gets a number. Words lie `stride` bytes apart. */
static void set_apart(char *words, size_t stride, size_t count, size_t index) {
  char *word = words + index * stride;
  size_t length = IO_MIN(strlen(word), MESH_NAME_SIZE - sizeof "_4294967295");
  while ((word[length] & 0xC0) == 0x80) /* within a character */
    --length;
  for (size_t other = 0, number = index; other < count;) {
    const bool is_taken = other != index && strcmp(word, words + other * stride) == 0;
    if (is_taken)
      snprintf(word + length, MESH_NAME_SIZE - length, "_%zu", number++);
    other = is_taken ? 0 : other + 1;
  }
}

static void adopt_list(mesh_arrays *arrays, mesh_element element, const isoslab_array_info *given,
                       size_t count, isoslab_output *output) {
  size_t *row_size = &arrays->row_sizes[element];
  if (count > 0 && !given) {
    output_fail(output, ISOSLAB_ERROR_ARGUMENT, "a list of arrays is NULL");
    return;
  }
  if (!(arrays->lists[element] = calloc(count + 1, sizeof(mesh_array)))) {
    output_fail(output, ISOSLAB_ERROR_MEMORY, "out of memory");
    return;
  }
  for (size_t i = 0; i < count && output_status(output) == ISOSLAB_OK; ++i) {
    mesh_array *array = &arrays->lists[element][arrays->counts[element]++];
    if (!adopt_name(given[i].name, false, array->word, output))
      return;
    snprintf(array->name, sizeof array->name, "%s", given[i].name);
    array->type = given[i].type;
    array->component_count = given[i].component_count;
    array->span = (row_span){*row_size, isoslab_type_size(array->type) * array->component_count};
    if (array->component_count < 1 || array->span.size == 0)
      output_fail(output, ISOSLAB_ERROR_ARGUMENT, "the array %s has no type or no components",
                  array->word);
    else if ((*row_size += array->span.size) > ISOSLAB_MAX_ROW_SIZE)
      output_fail(output, ISOSLAB_ERROR_LIMIT, "the arrays take more than %d bytes a %s",
                  ISOSLAB_MAX_ROW_SIZE, element == MESH_POINTS ? "point" : "triangle");
  }
  mesh_array *list = arrays->lists[element];
  for (size_t i = 0; i < arrays->counts[element]; ++i)
    if (strcmp(list[i].word, list[i].name) != 0)
      set_apart((char *)list + offsetof(mesh_array, word), sizeof *list, arrays->counts[element],
                i);
}

static void adopt_groups(mesh_arrays *arrays, const char *const *names, isoslab_output *output) {
  if (!(arrays->group_words = calloc(arrays->group_count + 1, MESH_NAME_SIZE))) {
    output_fail(output, ISOSLAB_ERROR_MEMORY, "out of memory");
    return;
  }
  for (size_t i = 0; i < arrays->group_count; ++i)
    if (!adopt_name(names ? names[i] : NULL, true, arrays->group_words[i], output))
      return;
  for (size_t i = 0; i < arrays->group_count; ++i)
    if (strcmp(arrays->group_words[i], names[i]) != 0)
      set_apart((char *)arrays->group_words, MESH_NAME_SIZE, arrays->group_count, i);
}

void mesh_arrays_adopt(mesh_arrays *arrays, const isoslab_sink_options *options, bool are_kept,
                       isoslab_output *output) {
  *arrays =
      (mesh_arrays){.group_count = options->group_count, .group_array = options->cell_array_count};
  if (are_kept) {
    adopt_list(arrays, MESH_POINTS, options->point_arrays, options->point_array_count, output);
    adopt_list(arrays, MESH_TRIANGLES, options->cell_arrays, options->cell_array_count, output);
  }
  adopt_groups(arrays, options->group_names, output);
}

void mesh_arrays_free(mesh_arrays *arrays) {
  free(arrays->lists[MESH_POINTS]);
  free(arrays->lists[MESH_TRIANGLES]);
  free(arrays->group_words);
}

static void *const *arrays_of(const isoslab_mesh *piece, mesh_element element) {
  return element == MESH_POINTS ? piece->point_arrays : piece->cell_arrays;
}

static bool has_array(const isoslab_mesh *piece, mesh_element element, size_t index) {
  const size_t count = element == MESH_POINTS ? piece->point_array_count : piece->cell_array_count;
  return index < count && arrays_of(piece, element) && arrays_of(piece, element)[index];
}

bool mesh_arrays_are_in(const mesh_arrays *arrays, mesh_element element,
                        const isoslab_mesh *piece) {
  for (size_t i = 0; i < arrays->counts[element]; ++i)
    if (!has_array(piece, element, i))
      return false;
  return element == MESH_POINTS || arrays->group_count == 0 ||
         has_array(piece, element, arrays->group_array);
}

void mesh_arrays_pack_row(const mesh_arrays *arrays, mesh_element element,
                          const isoslab_mesh *piece, uint64_t index, char *row) {
  for (size_t i = 0; i < arrays->counts[element]; ++i) {
    const row_span span = arrays->lists[element][i].span;
    memcpy(row + span.offset, (const char *)arrays_of(piece, element)[i] + index * span.size,
           span.size);
  }
}

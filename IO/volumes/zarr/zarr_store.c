/* Finds the array to read in a store, and the image that it is a level of. */

#include "common/paths.h"
#include "platform/folders.h"
#include "volumes/zarr/zarr_array.h"

#include <stdlib.h>

/* A plate has its images three groups down, and a level lies no further below its image. */
enum { MOST_DEPTH = 4, MOST_CHOICES = 200 };

/* The path without slashes at its end, or the folder of a file of metadata. */
static void root_of(const char *path, char root[ISOSLAB_PATH_SIZE]) {
  size_t length = IO_MIN(strlen(path), ISOSLAB_PATH_SIZE - 1);
  if (zarr_is_metadata_name(path_name(path)) && isoslab_is_regular_file(path))
    length = IO_MIN(length, (size_t)(path_name(path) - path));
  while (length > 1 && path[length - 1] == '/')
    --length;
  snprintf(root, ISOSLAB_PATH_SIZE, "%.*s", length ? (int)length : 1, length ? path : ".");
}

bool zarr_is_store(const char *path) {
  char root[ISOSLAB_PATH_SIZE];
  root_of(path, root);
  return isoslab_is_folder(root) &&
         (zarr_is_node(root) || text_equal(path_extension(root), "zarr"));
}

static const json_object *levels_of(const zarr_node *group, size_t image) {
  return zarr_member(zarr_item(zarr_ome(group, "multiscales"), image), "datasets");
}

/* ---- What a store offers ---- */

typedef struct search {
  const char *folder;
  size_t root_length;
  int depth;
  bool lists_levels; /* instead of their image */
  text_list *choices;
} search;

static bool search_entry(void *user, const char *name, isoslab_entry_kind kind);

static void search_group(search *within, const zarr_node *group) {
  const char *own = within->folder + within->root_length + (within->depth > 0);
  const json_object *levels = levels_of(group, 0);
  if (zarr_length(levels) && !within->lists_levels) {
    text_list_add(within->choices, "%s", own);
    return;
  }
  if (within->depth < MOST_DEPTH)
    isoslab_list_entries(within->folder, search_entry, within);
}

/* A node that cannot be loaded stays a choice, so that no other is taken for the only one. */
static bool search_entry(void *user, const char *name, isoslab_entry_kind kind) {
  const search *outer = user;
  char folder[ISOSLAB_PATH_SIZE];
  isoslab_fault ignored;
  if (kind == ISOSLAB_ENTRY_FILE || *name == '.' ||
      zarr_join(folder, outer->folder, name, &ignored))
    return true;
  search inner = *outer;
  inner.folder = folder;
  ++inner.depth;
  zarr_node node;
  if (zarr_load_node(&node, folder, &ignored) ||
      (node.is_array && zarr_length(zarr_member(node.metadata, "shape")) >= 2))
    text_list_add(outer->choices, "%s", folder + outer->root_length + 1);
  else if (node.version && !node.is_array)
    search_group(&inner, &node);
  zarr_free_node(&node);
  return outer->choices->count < MOST_CHOICES;
}

static void list_choices(const zarr_node *group, bool lists_levels, text_list *choices) {
  search whole = {group->folder, strlen(group->folder), 0, lists_levels, choices};
  if (!group->is_array)
    search_group(&whole, group);
  text_list_sort(choices);
}

/* ---- Choosing ---- */

/* Replaces a group by the node within it that `name` leads to. That may be no node. */
static isoslab_status descend(zarr_node *node, const char *name, isoslab_fault *fault) {
  char folder[ISOSLAB_PATH_SIZE];
  ISOSLAB_TRY(zarr_join(folder, node->folder, name + strspn(name, "/"), fault));
  zarr_free_node(node);
  return zarr_load_node(node, folder, fault);
}

static isoslab_status refuse_choices(isoslab_source *source, const zarr_node *group,
                                     const text_list *choices, const char *wanted) {
  char text[2048];
  text_list_join(choices, text, sizeof text);
  if (wanted)
    return FAIL_ARGUMENT(&source->fault, group->folder, "it has no dataset \"%s\"%s%s", wanted,
                         *text ? ", only " : "", text);
  if (choices->count)
    return FAIL_ARGUMENT(&source->fault, group->folder,
                         "it has several volumes; choose the dataset to read, one of: %s", text);
  return FAIL_FILE(&source->fault, group->folder, "%s",
                   group->version ? "this Zarr group holds no array of two or more axes"
                                  : "it is no Zarr store: it has no zarr.json, .zgroup or .zarray");
}

/* Takes the dataset that is named, or without a name the only one. */
static isoslab_status choose(isoslab_source *source, zarr_node *node, const char *wanted) {
  char folder[ISOSLAB_PATH_SIZE];
  ISOSLAB_TRY(zarr_join(folder, node->folder, wanted ? wanted : "", &source->fault));
  if (wanted && zarr_is_node(folder))
    return descend(node, wanted, &source->fault);
  text_list choices = {0};
  list_choices(node, wanted != NULL, &choices);
  const isoslab_status status = choices.out_of_memory ? FAIL_MEMORY(&source->fault, node->folder)
                                : choices.count == 1 && !wanted
                                    ? descend(node, choices.items[0], &source->fault)
                                    : refuse_choices(source, node, &choices, wanted);
  text_list_clear(&choices);
  return status;
}

static bool stays_below(const char *path) {
  int depth = 1;
  for (const char *c = path; *c; ++c)
    depth += *c == '/';
  return depth <= MOST_DEPTH && !strstr(path, "..");
}

static isoslab_status find_array(isoslab_source *source, zarr_node *node) {
  isoslab_fault *fault = &source->fault;
  if (source->options.dataset)
    ISOSLAB_TRY(choose(source, node, source->options.dataset));
  if (!node->is_array && !zarr_length(levels_of(node, 0)))
    ISOSLAB_TRY(choose(source, node, NULL));
  if (node->is_array)
    return ISOSLAB_OK;
  const char *finest = zarr_member_text(zarr_item(levels_of(node, 0), 0), "path");
  if (!stays_below(finest))
    return FAIL_FILE(fault, node->folder, "the path of its first level leads out of its reach");
  ISOSLAB_TRY(descend(node, finest, fault));
  return node->is_array ? ISOSLAB_OK
                        : FAIL_FILE(fault, node->folder, "the image's first level is missing");
}

static void match_level(zarr_image *image, const char *array_folder) {
  const json_object *multiscales = zarr_ome(&image->group, "multiscales");
  for (size_t i = 0; i < zarr_length(multiscales); ++i)
    for (size_t j = 0; j < zarr_length(levels_of(&image->group, i)) && !image->level; ++j) {
      json_object *level = zarr_item(levels_of(&image->group, i), j);
      const char *path = zarr_member_text(level, "path");
      char folder[ISOSLAB_PATH_SIZE];
      isoslab_fault ignored;
      if (stays_below(path) && !zarr_join(folder, image->group.folder, path, &ignored) &&
          isoslab_is_same_file(folder, array_folder)) {
        image->multiscale = zarr_item(multiscales, i);
        image->level = level;
      }
    }
}

/* It goes by the name where it can, since a level may be a link to another place. */
static void go_up(char folder[ISOSLAB_PATH_SIZE]) {
  char *name = folder + (path_name(folder) - folder);
  const size_t length = strlen(folder);
  if (!name[strspn(name, ".")])
    snprintf(folder + length, ISOSLAB_PATH_SIZE - length, "/..");
  else if (name == folder)
    memcpy(folder, ".", 2);
  else
    name[name - 1 > folder ? -1 : 0] = '\0';
}

static isoslab_status find_image(zarr_image *image, const zarr_node *array, isoslab_fault *fault) {
  char folder[ISOSLAB_PATH_SIZE];
  memcpy(folder, array->folder, sizeof folder);
  for (int depth = 0; depth <= MOST_DEPTH && !image->level; ++depth, go_up(folder)) {
    ISOSLAB_TRY(zarr_load_node(&image->group, folder, fault));
    match_level(image, array->folder);
    if (!image->level)
      zarr_free_node(&image->group);
  }
  return ISOSLAB_OK;
}

static isoslab_status open_array(isoslab_source *source, const char *root, zarr_node *node,
                                 zarr_image *image) {
  zarr_array *array = NULL;
  ISOSLAB_TRY(zarr_load_node(node, root, &source->fault));
  ISOSLAB_TRY(find_array(source, node));
  ISOSLAB_TRY(find_image(image, node, &source->fault));
  ISOSLAB_TRY(zarr_create_reader(source, &array));
  ISOSLAB_TRY(zarr_describe_array(array, node, &source->fault));
  ISOSLAB_TRY(zarr_describe_volume(source, array, node, image));
  source->info.format = image->level ? "OME-Zarr" : "Zarr";
  if (!image->level && strcmp(node->folder, root) != 0)
    snprintf(source->array_name, sizeof source->array_name, "%.1000s", path_name(node->folder));
  zarr_list_node_files(node, &source->files);
  zarr_list_node_files(&image->group, &source->files);
  if (source->files.out_of_memory)
    return FAIL_MEMORY(&source->fault, root);
  zarr_plan_reading(source);
  const json_object *own = zarr_member(node->attributes, "isoslab");
  own = own ? own : zarr_member(image->group.attributes, "isoslab");
  return zarr_survey(source, array, zarr_member(own, "has_all_chunks"));
}

isoslab_status zarr_open(isoslab_source *source) {
  char root[ISOSLAB_PATH_SIZE];
  root_of(source->files.items[0], root);
  text_list_clear(&source->files);
  zarr_node node = {.version = 0};
  zarr_image image = {.level = NULL};
  const isoslab_status status = open_array(source, root, &node, &image);
  zarr_free_node(&node);
  zarr_free_node(&image.group);
  return status;
}

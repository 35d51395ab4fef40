#include "volumes/zarr/zarr_node.h"

#include "common/input_file.h"

#include <stdlib.h>

enum { KEY_ROOM = 768, MOST_JSON_DEPTH = 256 };

json_object *zarr_member(const json_object *map, const char *key) {
  json_object *value = NULL;
  json_object_object_get_ex(map, key, &value);
  return value;
}

size_t zarr_length(const json_object *list) {
  return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

json_object *zarr_item(const json_object *list, size_t index) {
  return index < zarr_length(list) ? json_object_array_get_idx(list, index) : NULL;
}

const char *zarr_text(json_object *value) {
  return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

bool zarr_integers(const json_object *list, int count, int64_t *numbers) {
  for (int i = 0; i < count; ++i) {
    if (!json_object_is_type(zarr_item(list, i), json_type_int))
      return false;
    numbers[i] = json_object_get_int64(zarr_item(list, i));
  }
  return zarr_length(list) == (size_t)count;
}

bool zarr_reals(const json_object *list, int count, double *numbers) {
  for (int i = 0; i < count; ++i) {
    const json_object *item = zarr_item(list, i);
    if (!json_object_is_type(item, json_type_int) && !json_object_is_type(item, json_type_double))
      return false;
    numbers[i] = json_object_get_double(item);
  }
  return zarr_length(list) == (size_t)count;
}

json_object *zarr_ome(const zarr_node *node, const char *key) {
  const json_object *ome = zarr_member(node->attributes, "ome");
  return zarr_member(ome, key) ? zarr_member(ome, key) : zarr_member(node->attributes, key);
}

isoslab_status zarr_join(char path[ISOSLAB_PATH_SIZE], const char *folder, const char *name,
                         isoslab_fault *fault) {
  const int room = ISOSLAB_PATH_SIZE - KEY_ROOM;
  return snprintf(path, room, "%s%s%s", folder, *name ? "/" : "", name) < room
             ? ISOSLAB_OK
             : FAIL_LIMIT(fault, folder, "a path within it is too long");
}

bool zarr_is_metadata_name(const char *name) {
  return text_is_one_of(name, "zarr.json|.zarray|.zgroup|.zattrs|.zmetadata");
}

static bool holds(const char *folder, const char *name) {
  char path[ISOSLAB_PATH_SIZE];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path &&
         isoslab_path_exists(path);
}

bool zarr_is_node(const char *folder) {
  return holds(folder, "zarr.json") || holds(folder, ".zarray") || holds(folder, ".zgroup");
}

static isoslab_status parse(const input_file *file, json_object **map, isoslab_fault *fault) {
  if (file->size > ISOSLAB_MAX_HEADER_BYTES)
    return FAIL_LIMIT(fault, file->path, "it exceeds the limit of %" PRId64 " bytes",
                      ISOSLAB_MAX_HEADER_BYTES);
  char *text = calloc(file->size + 1, 1);
  json_tokener *parser = json_tokener_new_ex(MOST_JSON_DEPTH);
  isoslab_status status = text && parser ? input_read(file, 0, file->size, text, fault)
                                         : FAIL_MEMORY(fault, file->path);
  if (!status) {
    *map = json_tokener_parse_ex(parser, text, (int)file->size + 1);
    if (!json_object_is_type(*map, json_type_object))
      status = FAIL_FILE(fault, file->path, "damaged or truncated: it is no JSON object");
  }
  if (parser)
    json_tokener_free(parser);
  free(text);
  return status;
}

static isoslab_status load(const char *folder, const char *name, json_object **map,
                           isoslab_fault *fault) {
  char path[ISOSLAB_PATH_SIZE];
  input_file file;
  ISOSLAB_TRY(zarr_join(path, folder, name, fault));
  ISOSLAB_TRY(input_open(&file, path, fault));
  const isoslab_status status = parse(&file, map, fault);
  input_close(&file);
  return status;
}

static const char *metadata_name(const zarr_node *node) {
  return node->version == 3 ? "zarr.json" : node->is_array ? ".zarray" : ".zgroup";
}

isoslab_status zarr_load_node(zarr_node *node, const char *folder, isoslab_fault *fault) {
  *node = (zarr_node){.is_array = holds(folder, ".zarray")};
  ISOSLAB_TRY(zarr_join(node->folder, folder, "", fault));
  if (!zarr_is_node(folder))
    return ISOSLAB_OK;
  node->version = holds(folder, "zarr.json") ? 3 : 2;
  ISOSLAB_TRY(load(folder, metadata_name(node), &node->metadata, fault));
  if (json_object_get_int64(zarr_member(node->metadata, "zarr_format")) != node->version)
    return FAIL_FILE(fault, folder, "its %s does not have the zarr_format %d", metadata_name(node),
                     node->version);
  if (node->version == 2)
    return holds(folder, ".zattrs") ? load(folder, ".zattrs", &node->attributes, fault)
                                    : ISOSLAB_OK;
  node->is_array = !strcmp(zarr_member_text(node->metadata, "node_type"), "array");
  node->attributes = json_object_get(zarr_member(node->metadata, "attributes"));
  return ISOSLAB_OK;
}

void zarr_free_node(zarr_node *node) {
  json_object_put(node->metadata);
  json_object_put(node->attributes);
  node->metadata = node->attributes = NULL;
  node->version = 0;
}

void zarr_list_node_files(const zarr_node *node, text_list *paths) {
  if (node->version)
    text_list_add(paths, "%s/%s", node->folder, metadata_name(node));
  if (node->version == 2 && node->attributes)
    text_list_add(paths, "%s/.zattrs", node->folder);
}

/* The metadata of a Zarr group or array. All functions on JSON accept NULL. */
#ifndef ISOSLAB_IO_ZARR_NODE_H
#define ISOSLAB_IO_ZARR_NODE_H

#include "common/errors.h"
#include "common/text.h"

#include <json.h>

typedef struct zarr_node {
  char folder[ISOSLAB_PATH_SIZE];
  int version; /* 2 or 3; 0 if the folder is no node */
  bool is_array;
  json_object *metadata, *attributes;
} zarr_node;

bool zarr_is_metadata_name(const char *name);
bool zarr_is_node(const char *folder);
/* Free the node whatever the outcome. */
isoslab_status zarr_load_node(zarr_node *node, const char *folder, isoslab_fault *fault);
void zarr_free_node(zarr_node *node);
/* Adds the paths of its metadata. */
void zarr_list_node_files(const zarr_node *node, text_list *paths);
/* Leaves room for a chunk's key. */
isoslab_status zarr_join(char path[ISOSLAB_PATH_SIZE], const char *folder, const char *name,
                         isoslab_fault *fault);

/* An OME key: version 0.5 has it under "ome", and earlier ones among the attributes. */
json_object *zarr_ome(const zarr_node *node, const char *key);

/* NULL unless it is there. */
json_object *zarr_member(const json_object *map, const char *key);
json_object *zarr_item(const json_object *list, size_t index);
/* 0 unless it is a list. */
size_t zarr_length(const json_object *list);
/* "" unless it is a string. */
const char *zarr_text(json_object *value);

static inline const char *zarr_member_text(const json_object *map, const char *key) {
  return zarr_text(zarr_member(map, key));
}

/* These two are false unless it is a list of exactly `count` such numbers. */
bool zarr_integers(const json_object *list, int count, int64_t *numbers);
bool zarr_reals(const json_object *list, int count, double *numbers);

#endif

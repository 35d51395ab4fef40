/* Turns an array's list of codecs into the few steps that Isoslab takes, or refuses it by name. */
#include "volumes/zarr/zarr_array.h"

typedef struct codec_list {
  zarr_array *array;
  isoslab_fault *fault;
} codec_list;

static isoslab_status refuse(const codec_list *list, const char *name, const char *where) {
  return FAIL_FILE(list->fault, list->array->folder,
                   "Isoslab does not read the codec \"%.100s\"%s; save the array with Blosc, zstd "
                   "or gzip",
                   name, where);
}

static isoslab_status add_compressor(const codec_list *list, const char *name,
                                     zarr_codecs *codecs) {
  const char *bare = text_starts_with(name, "numcodecs.") ? strchr(name, '.') + 1 : name;
  const block_codec *codec = text_is_one_of(bare, "blosc")       ? &blosc_block
                             : text_is_one_of(bare, "zstd")      ? &zstd_block
                             : text_is_one_of(bare, "gzip|zlib") ? &zlib_block
                                                                 : NULL;
  if (!codec || codecs->compressor || codecs->has_checksum)
    return refuse(list, name, codec ? " after another one" : "");
  if (!codec->decode)
    return FAIL_FILE(list->fault, list->array->folder,
                     "cannot read Zarr's %s chunks: this Isoslab was built without %s", bare,
                     codec->library);
  codecs->compressor = codec;
  return ISOSLAB_OK;
}

static void set_order(zarr_codecs *codecs, int rank, bool is_reversed) {
  for (int i = 0; i < rank; ++i)
    codecs->order[i] = is_reversed ? rank - 1 - i : i;
}

static isoslab_status transpose(const codec_list *list, const json_object *settings,
                                zarr_codecs *codecs) {
  const zarr_codecs before = *codecs;
  const int rank = list->array->rank;
  int64_t order[ZARR_MAX_RANK];
  uint64_t seen = 0;
  const bool has_order = zarr_integers(zarr_member(settings, "order"), rank, order);
  for (int i = 0; has_order && i < rank && order[i] >= 0 && order[i] < rank; ++i) {
    codecs->order[i] = before.order[order[i]];
    seen |= UINT64_C(1) << order[i];
  }
  return seen + 1 == UINT64_C(1) << rank
             ? ISOSLAB_OK
             : FAIL_FILE(list->fault, list->array->folder,
                         "the order of its transpose codec does not name each axis once");
}

/* A codec without settings may be a bare name. */
static const char *name_of(json_object *codec) {
  return zarr_text(zarr_member(codec, "name") ? zarr_member(codec, "name") : codec);
}

static isoslab_status read_list(const codec_list *list, const json_object *items,
                                zarr_codecs *codecs) {
  bool has_bytes = false;
  set_order(codecs, list->array->rank, false);
  for (size_t i = 0; i < zarr_length(items); ++i) {
    const char *name = name_of(zarr_item(items, i));
    const json_object *settings = zarr_member(zarr_item(items, i), "configuration");
    if (has_bytes && !codecs->has_checksum && text_is_one_of(name, "crc32c")) {
      codecs->has_checksum = true;
    } else if (has_bytes) {
      ISOSLAB_TRY(add_compressor(list, name, codecs));
    } else if (text_is_one_of(name, "transpose")) {
      ISOSLAB_TRY(transpose(list, settings, codecs));
    } else if (text_is_one_of(name, "bytes|endian")) {
      has_bytes = true;
      codecs->is_big_endian = text_is_one_of(zarr_member_text(settings, "endian"), "big");
    } else {
      return refuse(list, name,
                    text_starts_with(name, "sharding") ? " within or after another" : "");
    }
  }
  return has_bytes ? ISOSLAB_OK
                   : FAIL_FILE(list->fault, list->array->folder, "its codecs lack \"bytes\"");
}

static isoslab_status read_sharding(const codec_list *list, const json_object *settings) {
  zarr_array *array = list->array;
  array->is_sharded = true;
  array->is_index_first = text_is_one_of(zarr_member_text(settings, "index_location"), "start");
  if (!zarr_integers(zarr_member(settings, "chunk_shape"), array->rank, array->chunk))
    return FAIL_FILE(list->fault, array->folder, "its shards' chunks must have %d lengths",
                     array->rank);
  ISOSLAB_TRY(read_list(list, zarr_member(settings, "codecs"), &array->codecs));
  const json_object *index_items = zarr_member(settings, "index_codecs");
  ISOSLAB_TRY(read_list(list, index_items, &array->index_codecs));
  return zarr_length(index_items) == 1U + array->index_codecs.has_checksum
             ? ISOSLAB_OK
             : FAIL_FILE(list->fault, array->folder,
                         "Isoslab reads a shard's index only as bytes, with or without crc32c");
}

static isoslab_status read_version_2(const codec_list *list, const json_object *metadata) {
  const json_object *filter = zarr_item(zarr_member(metadata, "filters"), 0);
  const json_object *compressor = zarr_member(metadata, "compressor");
  const char *order = zarr_member_text(metadata, "order");
  if (filter)
    return refuse(list, zarr_member_text(filter, "id"), " as a filter");
  if (!text_is_one_of(order, "C|F"))
    return FAIL_FILE(list->fault, list->array->folder, "its order is neither C nor F");
  set_order(&list->array->codecs, list->array->rank, text_is_one_of(order, "F"));
  return compressor ? add_compressor(list, zarr_member_text(compressor, "id"), &list->array->codecs)
                    : ISOSLAB_OK;
}

isoslab_status zarr_choose_codecs(zarr_array *array, const zarr_node *node, isoslab_fault *fault) {
  const codec_list list = {array, fault};
  if (node->version == 2)
    return read_version_2(&list, node->metadata);
  const json_object *items = zarr_member(node->metadata, "codecs");
  if (!text_is_one_of(name_of(zarr_item(items, 0)), "sharding_indexed"))
    return read_list(&list, items, &array->codecs);
  if (zarr_length(items) > 1)
    return refuse(&list, name_of(zarr_item(items, 1)), " on whole shards");
  return read_sharding(&list, zarr_member(zarr_item(items, 0), "configuration"));
}

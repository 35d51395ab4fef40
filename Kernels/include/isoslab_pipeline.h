/* One call for a whole chain: read, prepare, threshold, select, contour or measure, and write. The
 * steps share one host budget, one progress and one report. isoslab.h has the conventions. */
#ifndef ISOSLAB_PIPELINE_H
#define ISOSLAB_PIPELINE_H

#include "isoslab_picture.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A chain sets aside this part of the host budget for its reader, and this one for its writer. Each
 * gets its least_bytes if that is more. The writer of a simplified mesh gets a quarter as much. */
#define ISOSLAB_READER_SHARE 8
#define ISOSLAB_WRITER_SHARE 4

/* What stands behind a volume's `read` function. Either function may be NULL. */
typedef struct isoslab_reader {
  size_t struct_size;
  uint64_t least_bytes;
  /* Is called before a result is kept, and fails if the input has changed meanwhile. */
  isoslab_status (*check)(void *user);
  /* Gives the cause of a failure in `read` or `check`, or "" if there was none. */
  const char *(*error)(void *user);
  void *user;
} isoslab_reader;

static inline isoslab_reader isoslab_reader_defaults(void) {
  isoslab_reader reader;
  memset(&reader, 0, sizeof reader);
  reader.struct_size = sizeof reader;
  return reader;
}

/* Takes a chain's mesh in pieces. Only `write` is required. */
typedef struct isoslab_writer {
  size_t struct_size;
  uint64_t (*least_bytes)(size_t surface_count); /* each patch counts as a surface */
  /* Is called before the first piece, with the options that the contour will have. So that a file
   * that cannot be written shows at once, it is also called before the threshold or the labels are
   * looked for; the options then have no isovalues, and the second call starts afresh. */
  isoslab_status (*open)(void *user, const isoslab_contour_options *options,
                         isoslab_type sample_type, uint64_t memory_bytes);
  isoslab_write_fn write;
  /* Is called after the last piece, unless the chain has failed. */
  isoslab_status (*finish)(void *user, isoslab_progress_fn progress, void *progress_user);
  /* Gives the cause of a failure in the three above, or "" if there was none. */
  const char *(*error)(void *user);
  void *user;
} isoslab_writer;

static inline isoslab_writer isoslab_writer_defaults(void) {
  isoslab_writer writer;
  memset(&writer, 0, sizeof writer);
  writer.struct_size = sizeof writer;
  return writer;
}

typedef struct isoslab_chain {
  size_t struct_size;
  /* The input. Its preparation is fitted once for all steps. */
  const isoslab_volume *volume;
  const isoslab_reader *reader; /* may be NULL */

  /* Any rule but the given one replaces the isovalues or the threshold in the options below. */
  isoslab_threshold_rule threshold_rule;
  /* May be NULL. The threshold is then that of these parts, and `volume` may be NULL too. */
  const isoslab_parts *parts;

  /* At most one of these three. With none, the chain ends after the fit and the threshold. */
  const isoslab_contour_options *contour;
  const isoslab_measure_options *measure;
  const isoslab_distance_options *distance;

  /* Instead of those, a chain may end in a box of the prepared image, which it stores as
   * isoslab_prepare() does. The flags may be NULL. */
  void *prepared_samples;
  uint8_t *prepared_flags;
  int64_t prepared_start[3], prepared_dims[3];

  /* For a contour: where its mesh goes, or NULL to keep it. */
  const isoslab_writer *writer;
  /* For a contour: only these cell layers, as for isoslab_contour_begin(). A count of 0 is all. */
  int64_t first_layer, layer_count;
  /* For measures: also the wall distances and the tortuosity. If those cannot be had, such as for
   * want of memory, the rest stands, with a warning. */
  int with_paths;
  /* For a distance field: where it goes, as for isoslab_distance(). */
  float *distances;
  /* For a contour that is written in pieces or only counted: also its picture, within the host
   * budget. Unless the surfaces fill the volume's box or that is framed, this reads it twice. */
  const isoslab_picture_options *picture;
  /* Instead of another end: the whole image, in slabs to a writer. See isoslab_image.h. */
  const struct isoslab_image_options *image;
  /* For measures: also the pore sizes, at their threshold and on their side. See isoslab_pores.h.
   */
  const struct isoslab_pore_size_options *pore_sizes;
  /* Instead of another end: the phases of a labelled scan. */
  const struct isoslab_phase_options *phases;
  /* Instead of another end: flow and conduction. See isoslab_flow.h. */
  const struct isoslab_flow_options *flow;

  /* May be NULL. All ranks then run the chain at once on the same volume, and each reads and works
   * on the slices of isoslab_divide_slices(). They share the threshold, the measures, the image,
   * and a contour that is written or counted if isoslab_ranks_share_contour(); the writers must be
   * those of the same ranks. Rank 0 takes the other steps alone, and only its result has theirs.
   *
   * A rank that fails returns at once. The ranks' functions must then fail on the others. */
  const struct isoslab_ranks *ranks;
  /* May be NULL. Takes the place of the volume's `read` in the steps that rank 0 takes alone. */
  isoslab_read_fn read_alone;
} isoslab_chain;

static inline isoslab_chain isoslab_chain_defaults(void) {
  isoslab_chain chain;
  memset(&chain, 0, sizeof chain);
  chain.struct_size = sizeof chain;
  return chain;
}

static inline int isoslab_ranks_share_contour(const isoslab_contour_options *options,
                                              int with_picture) {
  return !with_picture && !options->by_label && options->smooth_steps == 0 &&
         options->simplify == 0 && options->target_triangles == 0;
}

/* What was not asked for is NULL. To keep a part beyond isoslab_result_destroy(), set its member to
 * NULL and destroy it later by its own function. */
typedef struct isoslab_result {
  const isoslab_preparation *preparation; /* as it was fitted */
  double threshold;                       /* as it was found; NaN under the given rule */
  uint64_t surface_count;                 /* 0 for all labels, if the mesh is kept in memory */
  isoslab_mesh *mesh;                     /* with a writer, it has counts and no arrays */
  isoslab_measures *measures;
  isoslab_paths *paths;
  const char *why_no_paths; /* if they were asked for and left out */
  isoslab_picture *picture;
  struct isoslab_pore_sizes *pore_sizes;
  struct isoslab_phases *phases;
  struct isoslab_flow_result *flow;
} isoslab_result;

/* *result is NULL after a failure. After ISOSLAB_ERROR_BUDGET, the message and the report state
 * budgets that serve the whole chain, its reader and its writer included. */
ISOSLAB_API isoslab_status isoslab_run(isoslab_context *context, const isoslab_chain *chain,
                                       isoslab_result **result);
/* Accepts NULL. */
ISOSLAB_API void isoslab_result_destroy(isoslab_result *result);

/* The smallest budgets with which the chain runs on the context's device; that of the device is 0
 * for the CPU and for "auto", which can do without a GPU. It reads no sample, writes nothing and
 * needs no place for distances. Components and labels may need more, depending on what the volume
 * holds, and paths are not counted. If the chain has ranks, all of them must make this call. */
ISOSLAB_API isoslab_status isoslab_chain_needs(isoslab_context *context, const isoslab_chain *chain,
                                               uint64_t *host_bytes, uint64_t *device_bytes);

#ifdef __cplusplus
}
#endif

#endif

/* What the finisher's own files share. A mesh goes from the queues through a store to the builder.
 */
#ifndef ISOSLAB_FINISH_FINISHER_H
#define ISOSLAB_FINISH_FINISHER_H

#include "finish/enclosure.h"
#include "finish/finish.h"
#include "finish/places.h"
#include "mesh/builder.h"
#include "runtime/planner.h"
#include "simplify/simplify.h"

/* The inner context has one part in so many of each budget. */
#define ISOSLAB_INNER_SHARE 8
/* Surfaces that come one after another wait in one part in so many of the host budget. */
#define ISOSLAB_QUEUE_SHARE 4
/* The store takes the surfaces in bands of so many cell layers. */
#define ISOSLAB_BAND_LAYERS 4
#define ISOSLAB_FINISH_GRAIN 16384

/* The columns of a store. The input's point arrays and cell arrays follow, and then any patches.
 *
 * A store holds all surfaces as one mesh. Where two labels touch it has their wall once, and each
 * point and triangle there has two sides, one for each label. */
enum {
  ISOSLAB_STORED_PLACES,
  ISOSLAB_STORED_RAW_PLACES, /* before smoothing */
  ISOSLAB_STORED_ERRORS,
  ISOSLAB_STORED_NORMALS, /* these three have a value for each side */
  ISOSLAB_STORED_GRADIENTS,
  ISOSLAB_STORED_NUMBERS, /* the low half of the point's id in its surface, once it has one */
  ISOSLAB_STORED_POINT_SURFACES,
  ISOSLAB_STORED_TRIANGLES,
  ISOSLAB_STORED_RAW_TRIANGLES, /* before simplifying */
  ISOSLAB_STORED_SURFACES,
  ISOSLAB_STORED_ARRAYS
};

typedef struct isoslab_store {
  uint32_t counts[2], room[2]; /* by kind */
  isoslab_column *columns;
} isoslab_store;

#define ISOSLAB_STORED(store, type, name) ((type *)(store)->columns[ISOSLAB_STORED_##name].data)

/* The surfaces of an element's sides share a word, which for one side is just its surface. */
static inline uint32_t isoslab_surface_on(uint32_t surfaces, uint32_t side) {
  return (surfaces ^ (side ? surfaces >> 16 : 0)) & 0xffff;
}

static inline uint32_t isoslab_side_count(uint32_t surfaces) {
  return surfaces >> 16 ? 2 : 1;
}

/* One surface's pieces that the store has not taken yet. Pairs are by kind. */
typedef struct isoslab_queue_pair {
  struct isoslab_parcel *first[2], *last[2];
  uint64_t seen[2];     /* in the running pass over the input */
  uint64_t received[2]; /* in all passes */
  uint64_t taken[2];
  bool is_cut[2]; /* the running pass gives no more */
  /* The surface's points in the latest band: how many, and where band_points lists them. */
  uint32_t band_count, band_start;
} isoslab_queue_pair;

/* A point's height counts the cell layers below it. */
typedef struct isoslab_heights {
  isoslab_vector_double axis;
  double offset;
} isoslab_heights;

/* How far a run over the surfaces has come. All but the counts are heights. */
typedef struct isoslab_frontier {
  double cut;              /* of the latest band */
  double window_cut;       /* of the latest window */
  double settled;          /* points that started below it are smooth */
  double low;              /* where simplifying goes on */
  double final;            /* all below it has left the store */
  double ceiling;          /* the running pass keeps only what bands up to here need */
  uint32_t band_firsts[2]; /* no later than the latest band's elements in the store */
  bool ends_in_triangles;  /* the latest piece had some */
  uint32_t smoothing_room; /* in triangles; it only grows, so that the memory is reused */
  uint64_t new_point_count, window_count;
  uint64_t counts_before[2], final_count;
  bool is_holding; /* the final triangles wait for another pass of the simplifier */
  double error_bound;
} isoslab_frontier;

struct isoslab_finisher {
  isoslab_context *context, *inner;
  isoslab_contour_options options, inner_options;
  isoslab_contour_stream *inner_stream;
  isoslab_contour_fn contour; /* NULL if the input comes once, in parts */
  const void *user;
  isoslab_worker host;
  uint64_t device_budget; /* of both contexts */
  uint64_t inner_device_bytes;
  uint64_t inner_needs[2]; /* the host and device budgets that leave it enough, if it has refused */

  /* The input. */
  isoslab_array *arrays;  /* as the store's columns */
  size_t array_counts[2]; /* of the mesh, by kind */
  bool has_patches, has_flat_caps, drops_cavities;
  bool is_piece;    /* its open borders must still meet other pieces' */
  bool takes_turns; /* the surfaces come slab by slab, and not one after another */
  bool may_cross;   /* the surfaces overlap from the start */
  bool has_windows; /* otherwise the store takes the whole mesh */
  uint32_t sides;
  isoslab_type scalar_type;
  isoslab_heights heights;
  double height_error; /* in units of the positions' last bit */
  double bottom, top;
  double most_points; /* that one surface can have */
  double origin[3];
  isoslab_enclosure box; /* of an image */
  double voxel;          /* 0 unless it is an image */
  double tolerance;      /* of the windows, in space */

  /* The rest exists from the first piece on. */
  bool has_double_points;
  size_t column_count;
  isoslab_store store, held;
  isoslab_queue_pair *queues;
  struct isoslab_parcel *spare_parcels[2];
  uint32_t *band_points; /* their ids in the store */
  uint32_t band_point_count, band_point_room;
  isoslab_frontier front;
  double progress;
  uint64_t queued_bytes, held_bytes; /* the second has the first, and the inner context's share */

  isoslab_contour_options outer_options;
  isoslab_builder builder;
  isoslab_pool *lasting_pool; /* of the builder's piece, and of the next */
  isoslab_block *drawing_work;
};

static inline double isoslab_height_of(const isoslab_finisher *own, const void *points,
                                       uint64_t point) {
  return isoslab_dot_double(own->heights.axis,
                            isoslab_place_of(points, own->has_double_points, point)) -
         own->heights.offset;
}

static inline isoslab_team *isoslab_team_of(const isoslab_finisher *own) {
  return own->context->teams[0];
}

static inline bool isoslab_simplifies(const isoslab_finisher *own) {
  return own->options.simplify > 0 || own->options.target_triangles > 0;
}

/* The length in space that the option `simplify` counts in. */
static inline double isoslab_unit_of(const isoslab_finisher *own) {
  return own->voxel > 0 ? own->voxel : 1;
}

/* ---- input.c ---- */

isoslab_status isoslab_take_volume(isoslab_finisher *own, const isoslab_volume *volume);
isoslab_status isoslab_take_grid(isoslab_finisher *own, const isoslab_unstructured *given);
/* The contour's first piece tells it. */
void isoslab_take_precision(isoslab_finisher *own, isoslab_type point_type);

/* ---- needs.c ---- */

/* Replaces a refusal of the budgets by one that covers the whole job. */
isoslab_status isoslab_restate_budgets(isoslab_finisher *own);

/* ---- store.c ---- */

/* Counts memory that the pool does not charge, or with `is_freed` no longer does. */
isoslab_status isoslab_hold_bytes(isoslab_finisher *own, uint64_t size, bool is_freed);

isoslab_status isoslab_open_stores(isoslab_finisher *own);
uint64_t isoslab_store_bytes(const isoslab_finisher *own, const isoslab_store *store,
                             const uint64_t counts[2]);
/* Makes room for so many more elements. */
isoslab_status isoslab_widen_store(isoslab_finisher *own, isoslab_store *store,
                                   const uint64_t more[2]);
void isoslab_empty_store(isoslab_finisher *own, isoslab_store *store);

/* Both stores, and the queues. */
void isoslab_empty_stores(isoslab_finisher *own);

/* Working memory for a range of a store's elements. Pairs are by kind. */
typedef struct isoslab_sieve {
  isoslab_block *block;
  uint8_t *is_kept[2], *is_due[2], *zones;
  uint32_t *lists[2], *new_ids;
  char *passage; /* through which elements move down */
  uint64_t passage_size;
} isoslab_sieve;

uint64_t isoslab_sieve_bytes(const isoslab_finisher *own, const uint32_t counts[2]);
isoslab_status isoslab_open_sieve(isoslab_finisher *own, const uint32_t counts[2],
                                  isoslab_sieve *sieve);
/* Lists the indices whose mark is not 0, and gives their number. */
uint32_t isoslab_list_marked(isoslab_team *team, const uint8_t *marks, uint32_t count,
                             uint32_t *list);
void isoslab_gather_listed(isoslab_team *team, void *to, const void *from, const uint32_t *list,
                           uint64_t count, size_t size);
/* Of the store's elements from `firsts` on, leaves those that the sieve keeps. If `merged` is not
 * NULL, it has for each of those points the earlier one that takes its place, or itself. */
void isoslab_compact_store(isoslab_finisher *own, isoslab_store *store, const uint32_t firsts[2],
                           const isoslab_sieve *sieve, const uint32_t *merged);
/* Removes the triangles that have gone, and the points that only they had. */
isoslab_status isoslab_drop_gone(isoslab_finisher *own, isoslab_store *store);

/* ---- queues.c ---- */

isoslab_status isoslab_queue_piece(isoslab_finisher *own, size_t surface,
                                   const isoslab_mesh *piece);
uint64_t isoslab_queued_bytes(const isoslab_finisher *own, const uint64_t counts[2]);
/* Before another pass over the input, which gives all pieces again. */
void isoslab_rewind_queues(isoslab_finisher *own);
void isoslab_empty_queues(isoslab_finisher *own);
void isoslab_free_spare_parcels(isoslab_finisher *own);
/* Moves into the store all that lies below the height front.cut - 1, and a little more. */
isoslab_status isoslab_take_band(isoslab_finisher *own);

/* ---- walls.c ---- */

/* Joins the points and triangles from `firsts` on to their twins of other labels. */
isoslab_status isoslab_join_labels(isoslab_finisher *own, const uint32_t firsts[2]);

/* ---- windows.c ---- */

void isoslab_start_run(isoslab_finisher *own);
/* Takes the bands up to a height that all surfaces have passed, and works on each full window. */
isoslab_status isoslab_advance(isoslab_finisher *own, double height);
/* Does so with all that is left. */
isoslab_status isoslab_end_run(isoslab_finisher *own);
/* Has the held surfaces simplified once more as a whole, if they gain by it, and passes them on. */
isoslab_status isoslab_release_held(isoslab_finisher *own);
/* How many layers of a window were in the one before, and how many are new at the least. */
double isoslab_window_overlap(const isoslab_finisher *own);
#define ISOSLAB_WINDOW_LAYERS 16
/* The most triangles that wait for another pass. */
uint64_t isoslab_most_held(const isoslab_finisher *own);

/* ---- output.c ---- */

isoslab_status isoslab_open_output(isoslab_finisher *own);
/* Passes on the store's elements that lie below a height, and have not been. It then keeps only
 * what reaches up to `kept`. */
isoslab_status isoslab_pass_on(isoslab_finisher *own, double final, double kept);
/* Passes on all that is held, with new normals if it has changed. */
isoslab_status isoslab_pass_on_held(isoslab_finisher *own, bool has_changed);

/* ---- on_device.c ---- */

/* Replaces a mesh in host memory by one on the context's CUDA device, as the options say. */
isoslab_status isoslab_move_to_device(isoslab_finisher *own, isoslab_mesh **mesh);

#endif

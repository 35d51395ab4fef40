#include "mesh/ranges.h"

#include "mesh/range_kernels.h"
#include "runtime/loops.h"

#include <math.h>
#include <stdlib.h>

/* A GPU makes these columns, and each has so many slots. One more for each, at the buffer's start,
 * takes their union. */
enum { GPU_COLUMNS = ISOSLAB_COLUMN_GRADIENTS + 1, SLOTS = 512 };
/* The stages and a slicer's last step have the buffers after this one. */
enum { RANGE_BUFFER = ISOSLAB_MAX_BUFFERS - 5 };
/* Fewer vectors are not worth a group of their own. */
#define SMALLEST_SHARE 1024
/* Tuples that the host takes side by side. */
enum { LANES = 16 };

typedef struct column_ranges {
  isoslab_type type;
  size_t width; /* components; 0 if the column gets no ranges */
  double *ends; /* see range_kernels.h */
  _Atomic uint64_t noted_count;
  uint64_t saved_count; /* at the checkpoint */
  const void *array;    /* the mesh's, if the ends have become its ranges */
} column_ranges;

/* One allocation. All ends follow the columns, and then their copy from the checkpoint. */
typedef struct isoslab_ranges {
  isoslab_range_fn loop;
  uint32_t used_slots[ISOSLAB_MAX_DEVICES][GPU_COLUMNS]; /* by worker, since it was collected */
  double *ends;
  size_t end_count, column_count;
  column_ranges columns[];
} isoslab_ranges;

static size_t end_count_of(const column_ranges *column) {
  return column->width ? 2 * (column->width + 1) : 0;
}

/* NULL if the column's elements are not to be noted now. */
static column_ranges *ranges_of(const isoslab_builder *builder, size_t column) {
  column_ranges *found =
      builder->ranges && !builder->receiver ? &builder->ranges->columns[column] : NULL;
  return found && found->width ? found : NULL;
}

/* An end soon stops moving, so threads mostly just read it. */
static void widen(double *ends, size_t side, double value) {
  double end;
  __atomic_load(&ends[side], &end, __ATOMIC_RELAXED);
  while ((side % 2 ? value > end : value < end) &&
         !__atomic_compare_exchange(&ends[side], &end, &value, true, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
    continue;
}

/* ---- On the host ---- */

typedef struct host_run {
  column_ranges *column;
  const void *values;
} host_run;

#define ONE_BY_ONE_CASE(code, T)                                                                   \
  case code:                                                                                       \
    for (uint64_t i = begin; i < end; i++) {                                                       \
      double square = 0;                                                                           \
      for (size_t c = 0; c < width; c++) {                                                         \
        double value = (double)((const T *)run->values)[i * width + c];                            \
        widen(ends, 2 * c, value);                                                                 \
        widen(ends, 2 * c + 1, value);                                                             \
        square += value * value;                                                                   \
      }                                                                                            \
      widen(ends, 2 * width, square);                                                              \
      widen(ends, 2 * width + 1, isoslab_comparable_square(square));                               \
    }                                                                                              \
    break;

static void note_one_by_one(const host_run *run, uint64_t begin, uint64_t end) {
  const size_t width = run->column->width;
  double *ends = run->column->ends;
  switch (run->column->type) { ISOSLAB_ALL_TYPES(ONE_BY_ONE_CASE) }
}

/* Keeps the ends of each of `length` lanes over so many rows, which the compiler vectorises.
 * `value` is an expression of `row` and `lane`. The lanes then widen `width` pairs of ends in turn.
 */
#define NOTE_LANES(T, length, value, ends, width)                                                  \
  do {                                                                                             \
    T least[3 * LANES], greatest[3 * LANES];                                                       \
    for (size_t lane = 0; lane < (length); lane++)                                                 \
      greatest[lane] = -(least[lane] = ISOSLAB_ENDLESS);                                           \
    for (size_t row = 0; row < row_count; row++) {                                                 \
      _Pragma("GCC unroll 1") for (size_t lane = 0; lane < (length); lane++) {                     \
        const T own = (value);                                                                     \
        least[lane] = ISOSLAB_FARTHER(0, own, least[lane]);                                        \
        greatest[lane] = ISOSLAB_FARTHER(1, own, greatest[lane]);                                  \
      }                                                                                            \
    }                                                                                              \
    for (size_t lane = 0; lane < (length); lane++) {                                               \
      widen(ends, 2 * (lane % (width)), least[lane]);                                              \
      widen(ends, 2 * (lane % (width)) + 1, greatest[lane]);                                       \
    }                                                                                              \
  } while (0)

/* `width` is a constant, 1 or 3. */
#define DEFINE_NOTE_ROWS(T)                                                                        \
  ISOSLAB_INLINE double square_of_##T(const T *tuple, size_t width) {                              \
    double square = (double)tuple[0] * tuple[0];                                                   \
    return isoslab_comparable_square(                                                              \
        width == 1 ? square : square + (double)tuple[1] * tuple[1] + (double)tuple[2] * tuple[2]); \
  }                                                                                                \
  ISOSLAB_INLINE void note_rows_##T(const T *values, size_t width, size_t row_count,               \
                                    double *ends) {                                                \
    NOTE_LANES(T, (width * LANES), values[row * width * LANES + lane], ends, width);               \
    NOTE_LANES(double, LANES, square_of_##T(values + (row * LANES + lane) * width, width),         \
               ends + 2 * width, 1);                                                               \
  }
DEFINE_NOTE_ROWS(float)
DEFINE_NOTE_ROWS(double)

ISOSLAB_INLINE void note_run(const host_run *run, uint64_t begin, uint32_t count) {
  const column_ranges *column = run->column;
  size_t row_count = count / LANES, width = column->width;
  const float *floats = run->values;
  const double *doubles = run->values;
  if (row_count == 0 || column->type < ISOSLAB_FLOAT32 || (width != 1 && width != 3))
    row_count = 0;
  else if (column->type == ISOSLAB_FLOAT32 && width == 3)
    note_rows_float(floats + 3 * begin, 3, row_count, column->ends);
  else if (column->type == ISOSLAB_FLOAT32)
    note_rows_float(floats + begin, 1, row_count, column->ends);
  else if (width == 3)
    note_rows_double(doubles + 3 * begin, 3, row_count, column->ends);
  else
    note_rows_double(doubles + begin, 1, row_count, column->ends);
  note_one_by_one(run, begin + row_count * LANES, begin + count);
}

static isoslab_range_fn note_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(note_loop, note_run, note_run)

/* Reads the first `distinct_count` of the elements. */
static void note_on_host(const isoslab_builder *builder, size_t column, uint64_t at, uint64_t count,
                         uint64_t distinct_count) {
  column_ranges *own = ranges_of(builder, column);
  if (!own || count == 0)
    return;
  builder->ranges->loop(&(host_run){own, isoslab_column_at(builder, column, at)}, 0,
                        distinct_count);
  own->noted_count += count;
}

void isoslab_note_ranges(const isoslab_builder *builder, size_t column, uint64_t at,
                         uint64_t count) {
  note_on_host(builder, column, at, count, count);
}

void isoslab_note_point_ranges(const isoslab_builder *builder, uint64_t at, uint64_t count) {
  for (size_t column = ISOSLAB_COLUMN_POINTS; column <= ISOSLAB_COLUMN_GRADIENTS; column++)
    isoslab_note_ranges(builder, column, at, count);
}

void isoslab_note_constant(const isoslab_builder *builder, size_t column, uint64_t at,
                           uint64_t count) {
  note_on_host(builder, column, at, count, 1);
}

/* ---- On a GPU ---- */

void isoslab_state_range_needs(const isoslab_builder *builder, isoslab_needs *needs) {
  if (builder->ranges)
    needs->buffers[RANGE_BUFFER] = sizeof(double[GPU_COLUMNS][SLOTS + 1][ISOSLAB_VECTOR_ENDS]);
}

static uint32_t first_slot_of(size_t column) {
  return (uint32_t)(GPU_COLUMNS + column * SLOTS);
}

void isoslab_note_gpu_ranges(const isoslab_builder *builder, isoslab_gpu *gpu, size_t column,
                             uint64_t count, void *buffer, uint64_t offset) {
  column_ranges *own = ranges_of(builder, column);
  if (!own || !gpu->link.device->info.has_float64)
    return;
  size_t worker = 0;
  while (builder->context->workers[worker].gpu != gpu)
    worker++;
  uint32_t *used_count = &builder->ranges->used_slots[worker][column];
  const uint32_t first_slot = first_slot_of(column);
  const uint32_t group_count =
      (uint32_t)isoslab_min(isoslab_divide_up(count, SMALLEST_SHARE), SLOTS);
  ISOSLAB_LAUNCH(gpu, own->type == ISOSLAB_FLOAT64 ? "note_ranges_double" : "note_ranges_float",
                 (uint64_t)group_count * ISOSLAB_GROUP, ISOSLAB_ARGUMENT(buffer),
                 ISOSLAB_ARGUMENT(offset), ISOSLAB_ARGUMENT(count),
                 ISOSLAB_ARGUMENT(gpu->buffers[RANGE_BUFFER].handle), ISOSLAB_ARGUMENT(first_slot),
                 ISOSLAB_ARGUMENT(*used_count), ISOSLAB_ARGUMENT(group_count));
  *used_count = (uint32_t)isoslab_max(*used_count, group_count);
  own->noted_count += count;
}

isoslab_status isoslab_collect_ranges(const isoslab_builder *builder, isoslab_worker *worker) {
  uint32_t *used_counts = builder->ranges ? builder->ranges->used_slots[worker->index] : NULL;
  if (!used_counts || used_counts[ISOSLAB_COLUMN_POINTS] == 0)
    return ISOSLAB_OK;
  isoslab_gpu *gpu = worker->gpu;
  void *slots = gpu->buffers[RANGE_BUFFER].handle;
  for (uint32_t column = 0; column < GPU_COLUMNS; column++) {
    const uint32_t first_slot = first_slot_of(column);
    ISOSLAB_LAUNCH(gpu, "join_ranges", ISOSLAB_GROUP, ISOSLAB_ARGUMENT(slots),
                   ISOSLAB_ARGUMENT(first_slot), ISOSLAB_ARGUMENT(used_counts[column]),
                   ISOSLAB_ARGUMENT(column));
  }
  double ends[GPU_COLUMNS][ISOSLAB_VECTOR_ENDS];
  if (isoslab_gpu_fetch(gpu, ends, slots, 0, sizeof ends) != ISOSLAB_OK)
    return isoslab_forward_fault(&worker->fault, &gpu->fault);
  for (size_t column = 0; column < GPU_COLUMNS; used_counts[column++] = 0)
    for (size_t side = 0; side < ISOSLAB_VECTOR_ENDS && used_counts[column] > 0; side++)
      widen(builder->ranges->columns[column].ends, side, ends[column][side]);
  return ISOSLAB_OK;
}

/* ---- From the start to the mesh ---- */

static void describe(const isoslab_builder *builder, const isoslab_array *arrays, size_t index,
                     column_ranges *column) {
  switch (index) {
  case ISOSLAB_COLUMN_TRIANGLES:
  case ISOSLAB_COLUMN_OFFSETS: column->width = 0; return;
  case ISOSLAB_COLUMN_POINTS: column->type = builder->point_type; break;
  case ISOSLAB_COLUMN_NORMALS:
  case ISOSLAB_COLUMN_GRADIENTS: column->type = ISOSLAB_FLOAT32; break;
  case ISOSLAB_COLUMN_SCALARS: column->type = builder->scalar_type; break;
  case ISOSLAB_COLUMN_LABELS: column->type = ISOSLAB_INT32; break;
  case ISOSLAB_COLUMN_WIDE_LABELS:
    column->type = builder->scalar_type == ISOSLAB_UINT64 ? ISOSLAB_UINT64 : ISOSLAB_INT64;
    break;
  default: column->type = arrays[index - ISOSLAB_COLUMN_ARRAYS].type;
  }
  column->width = builder->columns[index].element_size / isoslab_type_size(column->type);
}

isoslab_status isoslab_start_ranges(isoslab_builder *builder, const isoslab_array *arrays) {
  const isoslab_contour_options *options = builder->options;
  if (!options->with_ranges || options->write || options->count_only)
    return ISOSLAB_OK;
  size_t end_count = 0, column_count = builder->column_count;
  for (size_t i = 0; i < column_count; i++) {
    column_ranges column = {0};
    describe(builder, arrays, i, &column);
    end_count += end_count_of(&column);
  }
  size_t size = sizeof(isoslab_ranges) + column_count * sizeof(column_ranges) +
                2 * end_count * sizeof(double);
  isoslab_ranges *ranges = builder->ranges = calloc(1, size);
  if (!ranges)
    return isoslab_out_of_memory(&builder->context->fault, size);
  ranges->loop = note_loop(isoslab_simd_level());
  ranges->ends = (double *)(ranges->columns + column_count);
  ranges->column_count = column_count;
  for (size_t i = 0; i < column_count; i++) {
    describe(builder, arrays, i, &ranges->columns[i]);
    ranges->columns[i].ends = ranges->ends + ranges->end_count;
    ranges->end_count += end_count_of(&ranges->columns[i]);
  }
  for (size_t side = 0; side < 2 * end_count; side++)
    ranges->ends[side] = ISOSLAB_NO_END(side);
  return ISOSLAB_OK;
}

void isoslab_checkpoint_ranges(isoslab_builder *builder) {
  isoslab_ranges *ranges = builder->ranges;
  if (!ranges)
    return;
  memcpy(ranges->ends + ranges->end_count, ranges->ends, ranges->end_count * sizeof(double));
  for (size_t i = 0; i < ranges->column_count; i++)
    ranges->columns[i].saved_count = ranges->columns[i].noted_count;
}

void isoslab_rewind_ranges(isoslab_builder *builder) {
  isoslab_ranges *ranges = builder->ranges;
  if (!ranges)
    return;
  memcpy(ranges->ends, ranges->ends + ranges->end_count, ranges->end_count * sizeof(double));
  for (size_t i = 0; i < ranges->column_count; i++)
    ranges->columns[i].noted_count = ranges->columns[i].saved_count;
  memset(ranges->used_slots, 0, sizeof ranges->used_slots);
}

static bool is_complete(const isoslab_builder *builder, size_t index) {
  const isoslab_ranges *ranges = builder->ranges;
  for (size_t worker = 0; worker < ISOSLAB_MAX_DEVICES && index < GPU_COLUMNS; worker++)
    if (ranges->used_slots[worker][index] > 0)
      return false;
  return ranges->columns[index].width > 0 &&
         ranges->columns[index].noted_count == builder->total.counts[builder->columns[index].kind];
}

void isoslab_finish_ranges(isoslab_builder *builder, isoslab_whole_mesh *whole) {
  for (size_t i = 0; builder->ranges && i < builder->column_count; i++) {
    column_ranges *column = &builder->ranges->columns[i];
    if (!is_complete(builder, i) || !isfinite(column->ends[2 * column->width + 1]))
      continue;
    /* Adding 0 turns -0 into 0, so that the order of the elements does not show. */
    for (size_t side = 0; side < end_count_of(column); side++)
      column->ends[side] =
          side < 2 * column->width ? column->ends[side] + 0.0 : sqrt(column->ends[side]);
    column->array = *isoslab_mesh_member(&whole->mesh, i);
  }
  whole->ranges = builder->ranges;
  builder->ranges = NULL;
}

const double *isoslab_mesh_ranges(const isoslab_mesh *mesh, const void *array) {
  const isoslab_ranges *ranges = mesh ? ((const isoslab_whole_mesh *)mesh)->ranges : NULL;
  for (size_t i = 0; ranges && array && i < ranges->column_count; i++)
    if (ranges->columns[i].array == array)
      return ranges->columns[i].ends;
  return NULL;
}

/* Fills the mesh's other arrays from where its points and triangles came from. */
#include "contour/contour_job.h"
#include "isoslab_patches.h"
#include "mesh/tuples.h"

enum { BLENDS_AT_ONCE = 256 };

isoslab_point_outputs isoslab_outputs_at(const isoslab_job *job, uint64_t at,
                                         isoslab_origin *origins) {
  return (isoslab_point_outputs){
      isoslab_column_at(job->builder, ISOSLAB_COLUMN_POINTS, at),
      (float *)isoslab_column_at(job->builder, ISOSLAB_COLUMN_NORMALS, at),
      (float *)isoslab_column_at(job->builder, ISOSLAB_COLUMN_GRADIENTS, at),
      job->volume.point_array_count ? origins : NULL};
}

void isoslab_fill_point_arrays(const isoslab_job *job, int64_t held_begin,
                               const isoslab_origin *origins, uint64_t count, uint64_t at) {
  size_t array_count = job->volume.point_array_count;
  for (uint64_t done = 0; done < count && array_count > 0; done += BLENDS_AT_ONCE) {
    isoslab_blend blends[BLENDS_AT_ONCE];
    size_t step = isoslab_min(count - done, BLENDS_AT_ONCE);
    for (size_t i = 0; i < step; i++) {
      isoslab_origin origin = origins[done + i];
      blends[i].from = (uint64_t)held_begin * job->grid.slice + origin.edge / 8;
      blends[i].to = blends[i].from + isoslab_step_offset(&job->grid, origin.edge % 8);
      blends[i].weight = job->uses_double ? isoslab_double_from_bits(origin.weight)
                                          : isoslab_float_from_bits((uint32_t)origin.weight);
    }
    for (size_t i = 0; i < array_count; i++)
      isoslab_blend_tuples(&job->arrays[i], blends, step,
                           isoslab_column_at(job->builder, ISOSLAB_COLUMN_ARRAYS + i, at + done));
  }
  for (size_t i = 0; i < array_count; i++)
    isoslab_note_ranges(job->builder, ISOSLAB_COLUMN_ARRAYS + i, at, count);
}

void isoslab_fill_cell_arrays(const isoslab_job *job, int64_t held_begin, const uint64_t *cells,
                              uint64_t count, uint64_t at) {
  const isoslab_builder *builder = job->builder;
  const uint64_t base = isoslab_cell_index(&job->grid, 0, 0, (uint32_t)held_begin);
  const size_t first = job->volume.point_array_count, end = first + job->volume.cell_array_count;
  const bool with_patches = builder->cell_array_count > job->volume.cell_array_count;
  uint8_t *patches =
      with_patches ? (uint8_t *)isoslab_column_at(builder, ISOSLAB_COLUMN_ARRAYS + end, at) : NULL;
  for (uint64_t done = 0; done < count && builder->cell_array_count > 0; done += BLENDS_AT_ONCE) {
    uint64_t indices[BLENDS_AT_ONCE];
    const size_t step = isoslab_min(count - done, BLENDS_AT_ONCE);
    for (size_t i = 0; i < step; i++) {
      const uint32_t cap = (uint32_t)(cells[done + i] >> ISOSLAB_FACE_SHIFT);
      indices[i] = cells[done + i] - ((uint64_t)cap << ISOSLAB_FACE_SHIFT);
      if (patches)
        patches[done + i] =
            cap ? isoslab_patch_of(job, base + indices[i], cap - 1) : ISOSLAB_PATCH_WALL;
    }
    for (size_t i = first; i < end; i++)
      isoslab_copy_tuples(&job->arrays[i], base, indices, step,
                          isoslab_column_at(builder, ISOSLAB_COLUMN_ARRAYS + i, at + done));
  }
  for (size_t i = first; i < end + with_patches; i++)
    isoslab_note_ranges(builder, ISOSLAB_COLUMN_ARRAYS + i, at, count);
}

/* Slices that a file declares and never got. The source opens, so that the others can be read. */
#include "volumes/source.h"

#include <stdio.h>

enum { SENTENCE_SIZE = 512 };

static void explain(const isoslab_source *source, char text[SENTENCE_SIZE]) {
  const int64_t *dims = source->info.dims;
  const int64_t first = source->unwritten.first, last = source->unwritten.end - 1;
  char which[160], way[240] = "read only the other slices";
  if (source->info.time_step_count > 1) {
    snprintf(which, sizeof which,
             "slice %" PRId64 " of time step %" PRId64 " to slice %" PRId64
             " of time step %" PRId64,
             first % dims[2], first / dims[2], last % dims[2], last / dims[2]);
    if (first >= dims[2])
      snprintf(way, sizeof way, "read only time steps 0 to %" PRId64, first / dims[2] - 1);
  } else {
    snprintf(which, sizeof which, "slices %" PRId64 " to %" PRId64, first, last);
    if (first)
      snprintf(way, sizeof way,
               "crop it to slices 0 to %" PRId64 " (--crop 0,%" PRId64 ",0,%" PRId64 ",0,%" PRId64
               ")",
               first - 1, dims[0] - 1, dims[1] - 1, first - 1);
  }
  snprintf(text, SENTENCE_SIZE,
           "%s were never written, so the scan may have stopped short; %s, or write the rest if it "
           "is meant to be empty",
           which, way);
}

void source_mark_unwritten(isoslab_source *source, plane_range planes, int64_t chunk_depth) {
  char text[SENTENCE_SIZE];
  source->unwritten = planes;
  explain(source, text);
  text_list_add(&source->notes, "In this file %s.", text);
  if (chunk_depth > 1)
    text_list_add(&source->notes,
                  "It is stored %" PRId64 " slices at a time, so up to %" PRId64
                  " slices before those may be empty too.",
                  chunk_depth, chunk_depth - 1);
}

isoslab_status source_check_written(isoslab_source *source, const source_region *region) {
  const plane_range *planes = &source->unwritten;
  if (!region_wants(region, 2, planes->first - region->time_step * region->dims[2],
                    planes->end - planes->first))
    return ISOSLAB_OK;
  char text[SENTENCE_SIZE];
  explain(source, text);
  return FAIL_FILE(&source->fault, source->files.items[0], "%s", text);
}

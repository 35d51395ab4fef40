/* The public calls for the files of wire scans. */
#include "wire.h"

#include "../versioned.h"

#include <stdio.h>
#include <stdlib.h>

#define HAS_LIBRARIES (ISOSLAB_WITH_HDF5 && ISOSLAB_WITH_EXPAT)

int isoslab_is_wire_scan(const char *path) {
#if HAS_LIBRARIES
  return path && wire_has_scan_layout(path);
#else
  (void)path;
  return 0;
#endif
}

isoslab_wire_source *isoslab_wire_create(void) {
  return calloc(1, sizeof(isoslab_wire_source));
}

static void close_source(isoslab_wire_source *source) {
  if (source->file.path)
    input_close(&source->file);
  if (source->readers)
    workers_destroy(source->readers);
  isoslab_source_destroy(source->decoder);
  text_list_clear(&source->notes);
  free(source->image_offsets);
  free(source->wire_positions);
  free(source->monitor);
  const source_failure failure = source->failure;
  memset(source, 0, sizeof *source);
  source->failure = failure;
}

void isoslab_wire_destroy(isoslab_wire_source *source) {
  if (source)
    close_source(source);
  free(source);
}

const char *isoslab_wire_error(const isoslab_wire_source *source) {
  return source ? source->failure.text : "there is no source";
}

static isoslab_status keep_name(char *kept, size_t size, const char *name, const char *what,
                                source_failure *failure) {
  if (!name)
    return FAIL_ARGUMENT(failure, NULL, "the name of the %s is missing", what);
  if ((size_t)snprintf(kept, size, "%s", name) >= size)
    return FAIL_LIMIT(failure, NULL, "the name of the %s exceeds %zu bytes", what, size - 1);
  return ISOSLAB_OK;
}

static int every_core(void) {
  isoslab_context *context = isoslab_context_create();
  const int count = context ? isoslab_thread_count(context) : 1;
  isoslab_context_destroy(context);
  return count;
}

static isoslab_status open_source(isoslab_wire_source *source, const char *scan_path,
                                  const char *geometry_path, const isoslab_wire_options *given) {
  source_failure *failure = &source->failure;
  isoslab_wire_options options = isoslab_wire_defaults();
  if (!adopt_struct(&options, sizeof options, given,
                    SIZE_THROUGH(isoslab_wire_options, memory_bytes), false))
    return FAIL_ARGUMENT(failure, NULL, STRUCT_REFUSAL);
  SOURCE_TRY(keep_name(source->scan_path, PATH_MAX, scan_path, "scan", failure));
  SOURCE_TRY(keep_name(source->geometry_path, PATH_MAX, geometry_path, "geometry file", failure));
  SOURCE_TRY(keep_name(source->monitor_name, WIRE_TEXT_SIZE, options.monitor ? options.monitor : "",
                       "monitor", failure));
  if (options.thread_count < 0 || options.thread_count > ISOSLAB_MAX_THREADS)
    return FAIL_LIMIT(failure, NULL, "the thread count is %d; it must be from 0 to %d",
                      options.thread_count, ISOSLAB_MAX_THREADS);
  source->detector = options.detector;
  source->thread_count = options.thread_count ? options.thread_count : every_core();
  source->memory_bytes = options.memory_bytes;
#if HAS_LIBRARIES
  SOURCE_TRY(wire_read_geometry(geometry_path, options.detector, &source->geometry, failure));
  SOURCE_TRY(wire_open_scan(source));
  return source->notes.out_of_memory ? FAIL_MEMORY(failure, scan_path) : ISOSLAB_OK;
#else
  return FAIL_ABSENT(failure, scan_path, "wire scans", ISOSLAB_WITH_HDF5 ? "expat" : "HDF5");
#endif
}

isoslab_status isoslab_wire_open(isoslab_wire_source *source, const char *scan_path,
                                 const char *geometry_path, const isoslab_wire_options *options) {
  if (!source)
    return ISOSLAB_ERROR_ARGUMENT;
  source->failure.text[0] = '\0';
  close_source(source);
  const isoslab_status status = open_source(source, scan_path, geometry_path, options);
  if (status != ISOSLAB_OK) {
    close_source(source);
    return status;
  }
  source->info.geometry = &source->geometry.core;
  source->info.scan = &source->scan;
  source->info.notes = (const char *const *)source->notes.items;
  source->info.note_count = source->notes.count;
  source->info.fingerprint ^= source->geometry.hash;
  source->is_open = true;
  return ISOSLAB_OK;
}

const isoslab_wire_info *isoslab_wire_describe(const isoslab_wire_source *source) {
  return source && source->is_open ? &source->info : NULL;
}

int isoslab_depth_output_is_stack(const char *output) {
  return output && text_is_one_of(strrchr(output, '.'), ".h5|.hdf5");
}

int isoslab_depth_file_name(char *name, size_t size, const char *prefix, int64_t index) {
  return index < 0 ? snprintf(name, size, "%ssummary.txt", prefix)
                   : snprintf(name, size, "%s%" PRId64 ".h5", prefix, index);
}

int isoslab_depth_type_code(isoslab_type type) {
  switch (type) {
  case ISOSLAB_FLOAT32: return 0;
  case ISOSLAB_INT32: return 1;
  case ISOSLAB_INT16: return 2;
  case ISOSLAB_UINT16: return 3;
  case ISOSLAB_FLOAT64: return 5;
  case ISOSLAB_INT8: return 6;
  case ISOSLAB_UINT8: return 7;
  default: return -1;
  }
}

uint64_t isoslab_depth_output_bytes(const char *output, int64_t depth_count) {
  /* An output holds three paths, and a depth has its sum and a line of the summary. */
  const uint64_t file_count = isoslab_depth_output_is_stack(output) ? 1 : (uint64_t)depth_count + 1;
  return file_count * (3 * PATH_MAX + 1024) + (uint64_t)depth_count * 128;
}

isoslab_status isoslab_write_depths(isoslab_wire_source *source, isoslab_context *context,
                                    const isoslab_depth_options *options, const char *output,
                                    isoslab_depth_summary *summary) {
  if (!source)
    return ISOSLAB_ERROR_ARGUMENT;
  source_failure *failure = &source->failure;
  failure->text[0] = '\0';
  if (!source->is_open || !context || !output)
    return FAIL_ARGUMENT(failure, NULL, "no scan is open, or the context or the output is NULL");
  isoslab_depth_options own = isoslab_depth_defaults();
  if (!options ||
      !adopt_struct(&own, sizeof own, options, SIZE_THROUGH(isoslab_depth_options, profile), false))
    return FAIL_ARGUMENT(failure, NULL, STRUCT_REFUSAL);
  isoslab_depth_summary unused = isoslab_depth_summary_defaults();
  summary = summary ? summary : &unused;
#if HAS_LIBRARIES
  return wire_write_depths(source, context, own, output, summary);
#else
  return FAIL_ABSENT(failure, output, "wire scans", "HDF5 and expat");
#endif
}

/* The public calls for the files of wire scans. */
#include "wire/wire.h"
#include "common/output.h"
#include "platform/machine.h"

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
  isoslab_team_destroy(source->readers);
  isoslab_source_destroy(source->decoder);
  text_list_clear(&source->notes);
  free(source->image_offsets);
  free(source->wire_positions);
  free(source->monitor);
  const isoslab_fault fault = source->fault;
  memset(source, 0, sizeof *source);
  source->fault = fault;
}

void isoslab_wire_destroy(isoslab_wire_source *source) {
  if (source)
    close_source(source);
  free(source);
}

const char *isoslab_wire_error(const isoslab_wire_source *source) {
  return source ? source->fault.message : "there is no source";
}

static isoslab_status keep_name(char *kept, size_t size, const char *name, const char *what,
                                isoslab_fault *fault) {
  if (!name)
    return FAIL_ARGUMENT(fault, NULL, "the name of the %s is missing", what);
  if ((size_t)snprintf(kept, size, "%s", name) >= size)
    return FAIL_LIMIT(fault, NULL, "the name of the %s exceeds %zu bytes", what, size - 1);
  return ISOSLAB_OK;
}

static isoslab_status open_source(isoslab_wire_source *source, const char *scan_path,
                                  const char *geometry_path, const isoslab_wire_options *given) {
  isoslab_fault *fault = &source->fault;
  isoslab_wire_options options = isoslab_wire_defaults();
  ISOSLAB_TRY(ADOPT_IF_GIVEN(&options, given, memory_bytes, "scan's options struct", fault));
  ISOSLAB_TRY(keep_name(source->scan_path, ISOSLAB_PATH_SIZE, scan_path, "scan", fault));
  ISOSLAB_TRY(
      keep_name(source->geometry_path, ISOSLAB_PATH_SIZE, geometry_path, "geometry file", fault));
  ISOSLAB_TRY(keep_name(source->monitor_name, WIRE_TEXT_SIZE,
                        options.monitor ? options.monitor : "", "monitor", fault));
  if (options.thread_count < 0 || options.thread_count > ISOSLAB_MAX_THREADS)
    return FAIL_LIMIT(fault, NULL, "the thread count is %d; it must be from 0 to %d",
                      options.thread_count, ISOSLAB_MAX_THREADS);
  source->detector = options.detector;
  source->thread_count = options.thread_count ? options.thread_count
                                              : IO_MIN(isoslab_core_count(), ISOSLAB_MAX_THREADS);
  source->memory_bytes = options.memory_bytes;
#if HAS_LIBRARIES
  ISOSLAB_TRY(wire_read_geometry(geometry_path, options.detector, &source->geometry, fault));
  ISOSLAB_TRY(wire_open_scan(source));
  return source->notes.out_of_memory ? FAIL_MEMORY(fault, scan_path) : ISOSLAB_OK;
#else
  return FAIL_ABSENT(fault, scan_path, "wire scans", ISOSLAB_WITH_HDF5 ? "expat" : "HDF5");
#endif
}

isoslab_status isoslab_wire_open(isoslab_wire_source *source, const char *scan_path,
                                 const char *geometry_path, const isoslab_wire_options *options) {
  if (!source)
    return ISOSLAB_ERROR_ARGUMENT;
  isoslab_clear_fault(&source->fault);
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

void isoslab_depth_grid(const isoslab_wire_scan *scan, const isoslab_depth_options *options,
                        int64_t depth_count, isoslab_volume *grid) {
  grid->type = options->output_type;
  for (int axis = 0; axis < 2; ++axis) {
    grid->dims[axis] = scan->dims[axis];
    grid->spacing[axis] = (double)scan->binning[axis];
    grid->origin[axis] = (double)scan->roi_start[axis] + (grid->spacing[axis] - 1) / 2;
  }
  grid->dims[2] = depth_count;
  grid->spacing[2] = options->resolution;
  grid->origin[2] = isoslab_depth_at(options, 0);
}

int isoslab_depth_output_is_stack(const char *output) {
  return output && text_is_one_of(strrchr(output, '.'), ".h5|.hdf5");
}

isoslab_type isoslab_default_depth_type(const char *output, isoslab_type image_type,
                                        isoslab_wire_edge edge) {
  if (isoslab_depth_output_is_stack(output))
    return ISOSLAB_FLOAT32;
  if (edge == ISOSLAB_EDGE_BOTH)
    return ISOSLAB_INT32;
  return image_type == ISOSLAB_INT64 || image_type == ISOSLAB_UINT64 ? ISOSLAB_FLOAT64 : image_type;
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
  /* Each file has an output, and each depth has its sum and a line of the summary. */
  const uint64_t file_count = isoslab_depth_output_is_stack(output) ? 1 : (uint64_t)depth_count + 1;
  return file_count * output_struct_size() + (uint64_t)depth_count * 128;
}

isoslab_status isoslab_write_depths(isoslab_wire_source *source, isoslab_context *context,
                                    const isoslab_depth_options *options, const char *output,
                                    isoslab_depth_summary *summary) {
  if (!source)
    return ISOSLAB_ERROR_ARGUMENT;
  isoslab_fault *fault = &source->fault;
  isoslab_clear_fault(fault);
  if (!source->is_open || !context || !output)
    return FAIL_ARGUMENT(fault, NULL, "no scan is open, or the context or the output is NULL");
  isoslab_depth_options own = isoslab_depth_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&own, sizeof own, options,
                                   ISOSLAB_SIZE_THROUGH(isoslab_depth_options, profile), "options",
                                   fault));
  isoslab_depth_summary unused = isoslab_depth_summary_defaults();
  summary = summary ? summary : &unused;
#if HAS_LIBRARIES
  return wire_write_depths(source, context, own, output, summary);
#else
  return FAIL_ABSENT(fault, output, "wire scans", "HDF5 and expat");
#endif
}

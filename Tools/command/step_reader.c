#include "step_reader.h"

#include "platform/memory.h"
#include "terminal.h"

/* A volume that is read whole goes to the core as it lies. Of a larger one, what is read early has
 * to be copied, and need only last until the core's own reading ahead gets going. */
enum { MAX_WHOLE_SIZE = 1 << 30, MAX_PART_SIZE = 32 << 20 };

static isoslab_status read_slices(void *user, int64_t first_slice, int64_t slice_count,
                                  void *samples) {
  step_reader *reader = user;
  int64_t ready = reader->ahead_slices > first_slice ? reader->ahead_slices - first_slice : 0;
  if (ready > slice_count)
    ready = slice_count;
  if (ready > 0)
    memcpy(samples, reader->ahead + first_slice * reader->slice_size, ready * reader->slice_size);
  if (ready < slice_count)
    reader->status = isoslab_source_read(reader->source, first_slice + ready, slice_count - ready,
                                         (char *)samples + ready * reader->slice_size);
  return reader->status;
}

static void free_ahead(step_reader *reader) {
  isoslab_unmap_memory(reader->ahead, reader->ahead_size);
  reader->ahead = NULL;
  reader->ahead_size = 0;
}

/* Mapped, because malloc() may keep what it is given back, beyond the budget. */
static int reserve_ahead(step_reader *reader, size_t size) {
  if (size <= reader->ahead_size)
    return 1;
  free_ahead(reader);
  reader->ahead = isoslab_map_memory(size);
  reader->ahead_size = reader->ahead ? size : 0;
  return reader->ahead != NULL;
}

static int64_t slices_within(const step_reader *reader, uint64_t limit) {
  return (int64_t)((reader->ahead_bytes < limit ? reader->ahead_bytes : limit) /
                   reader->slice_size);
}

static void read_ahead(step_reader *reader) {
  const int64_t total = reader->volume.dims[2];
  const int is_whole = total <= slices_within(reader, MAX_WHOLE_SIZE);
  const int64_t count = is_whole ? total : slices_within(reader, MAX_PART_SIZE);
  if (count == 0 || !reserve_ahead(reader, count * reader->slice_size))
    return;
  reader->status = isoslab_source_read(reader->source, 0, count, reader->ahead);
  reader->ahead_slices = count;
  if (is_whole) {
    reader->volume.samples = reader->ahead;
    reader->volume.read = NULL;
  }
}

static void attach_other_steps(step_reader *reader) {
  reader->other_steps = *reader->preparation;
  reader->other_steps.has_crop = 0;
  memset(reader->other_steps.border, 0, sizeof reader->other_steps.border);
  reader->volume.preparation = &reader->other_steps;
}

static isoslab_status open_step(step_reader *reader, const input_step *step) {
  if (!reader->source)
    reader->source = isoslab_source_create();
  if (!reader->source)
    return ISOSLAB_ERROR_MEMORY;
  isoslab_status status = ISOSLAB_OK;
  if (!isoslab_source_describe(reader->source) || reader->open_input != step->input)
    status = inputs_open(reader->inputs, step->input, reader->thread_count, reader->decoding_bytes,
                         reader->source);
  reader->open_input = step->input;
  isoslab_selection selection = isoslab_selection_defaults();
  selection.time_step = step->time_step;
  /* The source crops, since it can pass over what is not needed. */
  if (status == ISOSLAB_OK && reader->preparation &&
      !preparation_select_crop(reader->preparation, reader->source, &selection, &reader->problem))
    status = ISOSLAB_ERROR_ARGUMENT;
  if (status == ISOSLAB_OK)
    status = isoslab_source_select(reader->source, &selection);
  reader->volume = isoslab_volume_defaults();
  return status == ISOSLAB_OK ? isoslab_source_volume(reader->source, &reader->volume) : status;
}

void step_reader_load(step_reader *reader, size_t step, int is_early) {
  reader->ahead_slices = 0;
  *reader->problem.text = '\0';
  reader->status = open_step(reader, &reader->inputs->steps[step]);
  if (reader->status != ISOSLAB_OK)
    return;
  isoslab_volume *volume = &reader->volume;
  reader->slice_size = volume->dims[0] * volume->dims[1] * isoslab_type_size(volume->type);
  volume->read = read_slices;
  volume->read_user = reader;
  if (reader->preparation && preparation_alters_samples(reader->preparation))
    attach_other_steps(reader);
  if (is_early)
    read_ahead(reader);
}

/* The report goes to others, who have no use for the folders. */
static const char *name_of_scan(const char *path) {
  const char *name = path;
  for (const char *at = path; *at; ++at)
    if (*at == '/' && at[1] && at[1] != '/')
      name = at + 1;
  return name;
}

isoslab_findings step_reader_findings(const step_reader *reader) {
  const isoslab_source_info *info = isoslab_source_describe(reader->source);
  isoslab_findings found = isoslab_findings_defaults();
  found.name = name_of_scan(reader->inputs->paths[0]);
  found.unit = info->unit + strspn(info->unit, " \t"); /* a blank one is none */
  memcpy(found.scan_dims, info->dims, sizeof found.scan_dims);
  return found;
}

outcome step_reader_complain(const step_reader *reader) {
  if (*reader->problem.text)
    return complain(MISUSED, "%s", reader->problem.text);
  return reader->source ? inputs_complain(reader->source, reader->status) : out_of_memory();
}

void step_reader_close(step_reader *reader) {
  free_ahead(reader);
  isoslab_source_destroy(reader->source);
}

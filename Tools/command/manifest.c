#include "manifest.h"

#include "platform/files.h"
#include "replacing.h"
#include "terminal.h"

#include <isoslab_sink.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define SIGNATURE "isoslab-manifest "
static const char first_line[] = SIGNATURE "1\n";
enum { LINE_SIZE = 1024 };

int step_record_stamp(step_record *record, const char *output) {
  isoslab_file_info info;
  if (!isoslab_describe_path(output, &info))
    return 0;
  record->output_size = info.size;
  record->output_time = info.modified;
  record->output_change_time = info.changed;
  return 1;
}

static int format_line(char line[LINE_SIZE], size_t step, const step_record *record) {
  const uint64_t *results = record->results;
  return snprintf(line, LINE_SIZE,
                  "%zu %016" PRIx64 " %" PRIu64 " %" PRIu64 " %s %" PRIu64 " %" PRIu64 " %" PRIu64
                  " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                  step, record->fingerprint, record->output_size, record->output_time,
                  record->device, results[0], results[1], results[2], results[3],
                  record->output_change_time, results[4], results[5], results[6]);
}

/* A line without its end was cut short by a crash, and is ignored. */
static int parse_line(const char *line, size_t *step, step_record *record) {
  uint64_t *results = record->results;
  return strchr(line, '\n') &&
         sscanf(line,
                "%zu %" SCNx64 " %" SCNu64 " %" SCNu64 " %255s %" SCNu64 " %" SCNu64 " %" SCNu64
                " %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64,
                step, &record->fingerprint, &record->output_size, &record->output_time,
                record->device, &results[0], &results[1], &results[2], &results[3],
                &record->output_change_time, &results[4], &results[5], &results[6]) >= 9;
}

static int is_untouched(const step_record *saved, const char *output) {
  step_record now;
  return step_record_stamp(&now, output) && now.output_size == saved->output_size &&
         now.output_time == saved->output_time &&
         (saved->output_change_time == 0 || now.output_change_time == saved->output_change_time);
}

static void read_records(FILE *stream, const char *path, step_record *records, char *const *outputs,
                         size_t step_count) {
  char line[LINE_SIZE];
  rewind(stream);
  if (!fgets(line, sizeof line, stream))
    return;
  const int is_known = strcmp(line, first_line) == 0;
  if (!is_known)
    warn("%s is damaged or from a later release, so all steps are done again", path);
  while (is_known && fgets(line, sizeof line, stream)) {
    size_t step = 0;
    step_record saved = {.is_done = 1};
    if (parse_line(line, &step, &saved) && step < step_count && !records[step].must_redo &&
        saved.fingerprint == records[step].fingerprint && is_untouched(&saved, outputs[step]))
      records[step] = saved;
  }
}

static outcome rewrite(const char *path, const step_record *records, size_t step_count) {
  isoslab_output *file = isoslab_output_create();
  if (!file)
    return out_of_memory();
  /* A failure sticks, so the commit reports it. */
  isoslab_output_open(file, path);
  uint64_t size = strlen(first_line);
  isoslab_output_write(file, 0, first_line, size);
  for (size_t step = 0; step < step_count; ++step) {
    char line[LINE_SIZE];
    const int length = records[step].is_done ? format_line(line, step, &records[step]) : 0;
    isoslab_output_write(file, size, line, length);
    size += length;
  }
  const outcome result = isoslab_output_commit(file) == ISOSLAB_OK
                             ? SUCCEEDED
                             : complain(FAILED, "%s", isoslab_output_error(file));
  isoslab_output_destroy(file);
  return result;
}

static outcome cannot_write(const char *path) {
  return complain(FAILED, "cannot write %s: %s", path, strerror(errno));
}

/* A power cut can leave a manifest empty, cut short or filled with zeros. */
static int is_foreign(const char *path) {
  file_head head;
  file_head_read(&head, path);
  size_t length = head.size;
  while (length > 0 && head.bytes[length - 1] == '\0')
    --length;
  return memcmp(head.bytes, SIGNATURE, length < strlen(SIGNATURE) ? length : strlen(SIGNATURE)) !=
         0;
}

static outcome open_locked(FILE **manifest, const char *path) {
  FILE *stream = isoslab_open_locked(path);
  if (!stream && errno == EWOULDBLOCK)
    return complain(FAILED,
                    "another run is writing this series, and holds %s; wait for it to end, or "
                    "choose another name with -o",
                    path);
  if (!stream)
    return cannot_write(path);
  if (!isoslab_is_regular_file(path)) {
    fclose(stream);
    return complain(FAILED, "cannot write %s: it is not a regular file", path);
  }
  *manifest = stream;
  return SUCCEEDED;
}

outcome manifest_open(FILE **manifest, const char *path, step_record *records, char *const *outputs,
                      size_t step_count) {
  if (is_foreign(path))
    return replacing_refuse(path, "the record of finished steps");
  const outcome result = open_locked(manifest, path);
  if (result == SUCCEEDED)
    read_records(*manifest, path, records, outputs, step_count);
  return result;
}

/* Another run may take the new file before this one does. No step has begun, so either may win. */
outcome manifest_rewrite(FILE **manifest, const char *path, const step_record *records,
                         size_t step_count) {
  if (rewrite(path, records, step_count) != SUCCEEDED)
    return FAILED;
  fclose(*manifest);
  *manifest = NULL;
  return open_locked(manifest, path);
}

/* An empty one was made only to be locked. */
void manifest_close(FILE *manifest, const char *path) {
  if (!manifest)
    return;
  isoslab_file_info info;
  if (isoslab_describe_stream(manifest, &info) && info.size == 0 && !info.is_protected)
    isoslab_remove_file(path);
  fclose(manifest);
}

outcome manifest_add(FILE *manifest, const char *path, size_t step, const step_record *record) {
  char line[LINE_SIZE];
  format_line(line, step, record);
  return fputs(line, manifest) >= 0 && fflush(manifest) == 0 ? SUCCEEDED : cannot_write(path);
}

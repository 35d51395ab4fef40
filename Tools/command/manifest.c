#include "manifest.h"

#include "terminal.h"

#include <isoslab_sink.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char first_line[] = "isoslab-manifest 1\n";
enum { LINE_SIZE = 1024 };

int step_record_stamp(step_record *record, const char *output) {
  struct stat status;
  if (stat(output, &status) != 0)
    return 0;
  record->output_size = status.st_size;
  record->output_time = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
  return 1;
}

static int format_line(char line[LINE_SIZE], size_t step, const step_record *record) {
  const uint64_t *tallies = record->tallies;
  return snprintf(line, LINE_SIZE,
                  "%zu %016" PRIx64 " %" PRIu64 " %" PRIu64 " %s %" PRIu64 " %" PRIu64 " %" PRIu64
                  " %" PRIu64 "\n",
                  step, record->fingerprint, record->output_size, record->output_time,
                  record->device, tallies[0], tallies[1], tallies[2], tallies[3]);
}

/* A line without its end was torn by a crash. */
static int parse_line(const char *line, size_t *step, step_record *record) {
  uint64_t *tallies = record->tallies;
  return strchr(line, '\n') &&
         sscanf(line,
                "%zu %" SCNx64 " %" SCNu64 " %" SCNu64 " %255s %" SCNu64 " %" SCNu64 " %" SCNu64
                " %" SCNu64,
                step, &record->fingerprint, &record->output_size, &record->output_time,
                record->device, &tallies[0], &tallies[1], &tallies[2], &tallies[3]) == 9;
}

static void read_records(const char *path, step_record *records, char *const *outputs,
                         size_t step_count) {
  FILE *stream = fopen(path, "re");
  if (!stream)
    return;
  char line[LINE_SIZE];
  const int is_known = fgets(line, sizeof line, stream) && strcmp(line, first_line) == 0;
  if (!is_known)
    warn("%s is damaged or from a later release, so all steps are done again", path);
  while (is_known && fgets(line, sizeof line, stream)) {
    size_t step = 0;
    step_record saved = {.is_done = 1};
    step_record now;
    if (parse_line(line, &step, &saved) && step < step_count && !records[step].must_redo &&
        saved.fingerprint == records[step].fingerprint && step_record_stamp(&now, outputs[step]) &&
        now.output_size == saved.output_size && now.output_time == saved.output_time)
      records[step] = saved;
  }
  fclose(stream);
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

FILE *manifest_resume(const char *path, step_record *records, char *const *outputs,
                      size_t step_count) {
  read_records(path, records, outputs, step_count);
  if (rewrite(path, records, step_count) != SUCCEEDED)
    return NULL;
  FILE *manifest = fopen(path, "ae");
  if (!manifest)
    cannot_write(path);
  return manifest;
}

outcome manifest_add(FILE *manifest, const char *path, size_t step, const step_record *record) {
  char line[LINE_SIZE];
  format_line(line, step, record);
  return fputs(line, manifest) >= 0 && fflush(manifest) == 0 ? SUCCEEDED : cannot_write(path);
}

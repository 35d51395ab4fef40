/* The files that tell ParaView which file holds which time step. */
#include "common/decimal.h"
#include "common/output.h"
#include "platform/extensions.h"

#include <math.h>
#include <stdlib.h>

typedef struct index_syntax {
  isoslab_markup markup;
  const char *opening;
  const char *before_time;
  const char *before_file;
  const char *after_file;
  const char *separator;
  const char *closing;
} index_syntax;

static const index_syntax syntaxes[] = {
    [ISOSLAB_INDEX_PVD] = {ISOSLAB_MARKUP_XML,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                           "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n",
                           "<DataSet timestep=\"", "\" part=\"0\" file=\"", "\"/>", "\n",
                           "\n</Collection>\n</VTKFile>\n"},
    [ISOSLAB_INDEX_SERIES] = {ISOSLAB_MARKUP_JSON,
                              "{\"file-series-version\": \"1.0\", \"files\": [\n",
                              "{\"time\": ", ", \"name\": \"", "\"}", ",\n", "\n]}\n"}};

static void print_index(isoslab_output *output, FILE *stream, const index_syntax *syntax,
                        const char *const *files, const double *times, size_t step_count) {
  fputs(syntax->opening, stream);
  for (size_t step = 0; step < step_count; ++step) {
    char time[DECIMAL_ROOM];
    const int length = (int)(decimal_from_double(times[step], time) - time);
    if (!isfinite(times[step]))
      output_fail(output, ISOSLAB_ERROR_ARGUMENT, "the time of step %zu is not finite", step);
    fprintf(stream, "%s%s%.*s%s", step ? syntax->separator : "", syntax->before_time, length, time,
            syntax->before_file);
    if (!isoslab_print_escaped(stream, files[step], syntax->markup))
      output_fail(output, ISOSLAB_ERROR_ARGUMENT, "the name of step %zu is not plain UTF-8", step);
    fputs(syntax->after_file, stream);
  }
  fputs(syntax->closing, stream);
}

isoslab_status isoslab_write_index(isoslab_output *output, const char *path,
                                   isoslab_index_format format, const char *const *files,
                                   const double *times, size_t step_count) {
  if (isoslab_output_open(output, path) != ISOSLAB_OK)
    return output_status(output);
  char *text = NULL;
  size_t size = 0;
  FILE *stream = isoslab_open_memstream(&text, &size);
  if ((size_t)format >= sizeof syntaxes / sizeof syntaxes[0])
    output_fail(output, ISOSLAB_ERROR_ARGUMENT, "%d is no index format", (int)format);
  else if (stream)
    print_index(output, stream, &syntaxes[format], files, times, step_count);
  if (!output_close_stream(stream))
    output_fail(output, ISOSLAB_ERROR_MEMORY, "out of memory");
  isoslab_output_write(output, 0, text, size);
  free(text);
  return isoslab_output_commit(output);
}

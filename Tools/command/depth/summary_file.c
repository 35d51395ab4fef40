/* Options from a summary file, which has lines of the form "$tag value // comment". */
#include "depth/settings.h"

#include "platform/extensions.h"
#include "terminal.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* Cuts off the comment and the blanks around the value. */
static char *value_in(char *text) {
  char *end = text;
  while (*end && !(isspace((unsigned char)end[0]) && end[1] == '/' && end[2] == '/'))
    ++end;
  while (end > text && isspace((unsigned char)end[-1]))
    --end;
  *end = '\0';
  return text + strspn(text, " \t");
}

/* NaN goes with no exponent, and a dark image 1 gives an automatic threshold of 0 or less. */
static int is_no_threshold(const char *value) {
  char *end = NULL;
  return !(strtod(value, &end) > 0) && !*end;
}

static const char *take_tag(depth_settings *settings, const char *tag, const char *value) {
  static const struct {
    const char *tag, *flag;
    const char *unset; /* the value that stands for the flag's absence */
  } tags[] = {{"ws_outfile", "-o", ""},         {"ws_geofile", "-g", ""},
              {"ws_detectorNumber", "-D", ""},  {"ws_depthStart", "-s", ""},
              {"ws_depthEnd", "-e", ""},        {"ws_depthResolution", "-r", ""},
              {"ws_firstInputIndex", "-f", ""}, {"ws_lastInputIndex", "-l", ""},
              {"ws_normalization", "-n", ""},   {"ws_precision", "--precision", ""},
              {"ws_percentOfPixels", "-p", ""}, {"ws_compatible", "--compatible", "0"},
              {"cosmic_filter", "-C", "0"},     {"norm_exponent", "-E", "0"},
              {"norm_threshold", "-T", ""}};
  if (strcmp(tag, "ws_infile") == 0)
    settings->scan_of_summary = value;
  if (strcmp(tag, "ws_wireEdge") == 0) {
    static const char *const codes[] = {
        [ISOSLAB_EDGE_LEADING] = "1", [ISOSLAB_EDGE_TRAILING] = "0", [ISOSLAB_EDGE_BOTH] = "-1"};
    const int edge = parse_choice(value, codes, COUNT_OF(codes));
    settings->options.edge = settings->summary_edge = (isoslab_wire_edge)edge;
    return edge < 0 ? "1, 0 or -1" : NULL;
  }
  if ((strcmp(tag, "ws_outputPixelType") == 0 || strcmp(tag, "ws_outputTypeName") == 0) && *value &&
      strcmp(value, "-1") != 0) {
    settings->has_summary_type = 1;
    return depth_parse_type(value, &settings->summary_type);
  }
  if (strcmp(tag, "ws_autoThreshold") == 0 && strcmp(value, "1") == 0)
    settings->options.threshold = 0; /* it follows the threshold that was found */
  if (strcmp(tag, "norm_threshold") == 0 && is_no_threshold(value))
    return NULL;
  for (size_t i = 0; i < COUNT_OF(tags); ++i)
    if (strcmp(tag, tags[i].tag) == 0 && *value && strcmp(value, tags[i].unset) != 0)
      return depth_settings_take(settings, tags[i].flag, value);
  return NULL;
}

const char *depth_settings_read_summary(void *settings, const char *path) {
  static char expected[256];
  char *text = ((depth_settings *)settings)->summary_text;
  if (*text)
    return "one file only";
  FILE *stream = fopen(path, "re");
  const size_t size = stream ? fread(text, 1, MOST_SUMMARY_BYTES, stream) : 0;
  snprintf(expected, sizeof expected, "a file that can be read (%s)", strerror(errno));
  const int has_failed = !stream || ferror(stream);
  if (stream)
    fclose(stream);
  if (has_failed)
    return expected;
  if (size == MOST_SUMMARY_BYTES && !strstr(text, "$array0"))
    return "a file whose options end within 64 KiB";
  if (!strstr(text, "$ws_"))
    return "a summary file, with lines such as $ws_depthEnd 60";
  char *rest = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
  for (char *line; (line = isoslab_strsep(&rest, "\r\n"));) {
    line += strspn(line, " \t");
    const size_t length = strcspn(line, " \t");
    if (*line != '$' || !line[length])
      continue;
    const char *value = value_in(line + length);
    line[length] = '\0';
    const char *wanted = take_tag(settings, line + 1, value);
    if (wanted) {
      snprintf(expected, sizeof expected, "a file whose %.40s is %s", line, wanted);
      return expected;
    }
  }
  return NULL;
}

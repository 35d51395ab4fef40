#include "contour_flags.h"

#include "outputs.h"
#include "platform/text.h"
#include "preparation.h"
#include "terminal.h"

#include <isoslab_sink.h>

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *take_isovalues(void *settings, const char *value) {
  surface_choice *self = settings;
  self->has_iso_flag = 1;
  const isoslab_threshold_rule rule = threshold_rule_named(value);
  if (rule != ISOSLAB_THRESHOLD_GIVEN) {
    self->has_two_rules |= self->rule != ISOSLAB_THRESHOLD_GIVEN && self->rule != rule;
    self->rule = rule;
    return NULL;
  }
  size_t *count = &self->options.isovalue_count;
  const size_t added =
      parse_numbers(value, self->isovalues + *count, ISOSLAB_MAX_ISOVALUES - *count);
  *count += added;
  return added ? NULL : "auto, otsu, or up to 65536 finite numbers between commas";
}

/* Returns the label's end, or NULL. A form such as 1e3 serves where a double is exact. */
static const char *append_label(surface_choice *self, const char *text) {
  char *end = NULL, *digits_end = NULL;
  const double real = strtod(text, &end);
  errno = 0;
  int64_t label =
      real < 0 ? strtoll(text, &digits_end, 10) : (int64_t)strtoull(text, &digits_end, 10);
  const int is_whole = digits_end == end ? errno == 0 : fabs(real) < 0x1p53 && real == floor(real);
  if (end == text || !is_whole || self->options.isovalue_count == ISOSLAB_MAX_ISOVALUES)
    return NULL;
  if (digits_end != end)
    label = (int64_t)real;
  self->has_negative_label |= real < 0;
  self->has_huge_label |= real > 0 && label < 0;
  self->labels[self->options.isovalue_count++] = label;
  return end;
}

static const char *take_labels(void *settings, const char *value) {
  surface_choice *self = settings;
  self->options.by_label = 1;
  if (strcasecmp(value, "all") == 0) {
    self->has_all_labels = 1;
    return NULL;
  }
  self->options.wide_labels = self->labels;
  const char *end = append_label(self, value);
  while (end && *end == ',')
    end = append_label(self, end + 1);
  return end && !*end ? NULL : "all, or up to 65536 whole numbers of 64 bits between commas";
}

static const char *take_output(void *settings, const char *value) {
  ((surface_choice *)settings)->output = value;
  return isoslab_mesh_format_of(value) != ISOSLAB_MESH_UNKNOWN || has_extension(value, ".pvd")
             ? NULL
             : "a name that ends in .ply, .stl, .obj, .vtp, .glb, .3mf or .pvd";
}

TAKE_AS(note_cap, surface_choice, has_cap_flag, 1)

_Static_assert(offsetof(surface_choice, options) == 0, "the flags' offsets serve for both");
static const flag flags[] = {CONTOUR_FLAGS(isoslab_contour_options, ), {0}};

flag_group surface_flag_group(surface_choice *surface) {
  surface->options = isoslab_contour_defaults();
  surface->options.isovalues = surface->isovalues;
  return (flag_group){"Surface", flags, surface};
}

static const char *conflict_in(const surface_choice *surface) {
  const isoslab_contour_options *options = &surface->options;
  if (surface->has_iso_flag && options->by_label)
    return "give either --iso or --labels";
  if (!surface->has_iso_flag && !options->by_label)
    return "give an isovalue with --iso, or labels with --labels";
  if (surface->rule != ISOSLAB_THRESHOLD_GIVEN &&
      (options->isovalue_count > 0 || surface->has_two_rules))
    return "--iso auto or otsu goes with no other isovalue";
  if (surface->has_all_labels && options->isovalue_count > 0)
    return "--labels all goes with no other label";
  if (options->by_label && surface->has_cap_flag && options->cap != ISOSLAB_CAP_ABOVE)
    return "a label's surface is always closed around it, so leave out --cap";
  if (options->connectivity && !options->largest_component && !options->smallest_component_size &&
      options->cap == ISOSLAB_CAP_NONE && !options->by_label)
    return "--connectivity needs --cap, --labels, --largest or --min-size";
  return NULL;
}

outcome surface_accept(surface_choice *surface, int is_drawn) {
  const char *conflict = conflict_in(surface);
  const isoslab_mesh_format format = isoslab_mesh_format_of(surface->output);
  if (!is_drawn && (!surface->output || format == ISOSLAB_MESH_STL || format == ISOSLAB_MESH_3MF))
    surface->options.normals = ISOSLAB_NORMALS_NONE; /* nothing would hold them */
  return conflict ? complain(MISUSED, "%s", conflict) : SUCCEEDED;
}

/* Stored manifests depend on these bytes, so they must stay as they are. */
static uint64_t hash_first_options(uint64_t hash, const surface_choice *surface) {
  const isoslab_contour_options *options = &surface->options;
  const uint8_t choices[] = {options->method, options->normals};
  hash = hash_bytes(hash, choices, sizeof choices);
  hash = options->by_label
             ? hash_bytes(hash, surface->labels, options->isovalue_count * sizeof(int64_t))
             : hash_bytes(hash, surface->isovalues, options->isovalue_count * sizeof(double));
  const uint64_t extras[] = {surface->rule,
                             options->by_label,
                             options->cap,
                             options->largest_component,
                             options->connectivity == 26,
                             options->smallest_component_size};
  for (size_t i = 0; i < COUNT_OF(extras); ++i) {
    char entry[48];
    const int length = snprintf(entry, sizeof entry, "%zu=%" PRIu64 ";", i, extras[i]);
    if (extras[i])
      hash = hash_bytes(hash, entry, length);
  }
  return hash;
}

/* Any other option counts once it leaves its default. */
uint64_t surface_hash(uint64_t hash, const surface_choice *surface) {
  const isoslab_contour_options *options = &surface->options;
  isoslab_contour_options baseline = isoslab_contour_defaults();
  baseline.method = options->method;
  baseline.normals = options->normals;
  baseline.cap = options->cap;
  baseline.largest_component = options->largest_component;
  baseline.connectivity = options->connectivity;
  baseline.smallest_component_size = options->smallest_component_size;
  return flags_hash(hash_first_options(hash, surface), flags, options, &baseline);
}

#include "meshes/writing/labels.h"

#include "common/decimal.h"

#include <stdlib.h>

bool labels_adopt(label_list *labels, const isoslab_sink_options *options) {
  *labels = (label_list){.values = NULL};
  if (!options->labels && !options->wide_labels)
    return true;
  if (!(labels->values = calloc(options->surface_count, sizeof *labels->values)))
    return false;
  const bool is_unsigned = options->wide_labels && options->has_unsigned_labels;
  int64_t lowest = 0;
  uint64_t highest = 0;
  for (size_t i = 0; i < options->surface_count; ++i) {
    const int64_t label = options->wide_labels ? options->wide_labels[i] : options->labels[i];
    labels->values[i] = label;
    if (label < 0 && !is_unsigned)
      lowest = label < lowest ? label : lowest;
    else if ((uint64_t)label > highest)
      highest = (uint64_t)label;
  }
  labels->type = lowest >= INT32_MIN && highest <= INT32_MAX ? ISOSLAB_INT32
                 : lowest == 0 && highest <= UINT32_MAX      ? ISOSLAB_UINT32
                 : is_unsigned                               ? ISOSLAB_UINT64
                                                             : ISOSLAB_INT64;
  labels->fit_16_bits = lowest == 0 && highest <= UINT16_MAX;
  labels->fit_doubles = lowest >= -(INT64_C(1) << 53) && highest <= UINT64_C(1) << 53;
  return true;
}

char *labels_print(const label_list *labels, size_t surface, char *out) {
  const uint64_t bits = (uint64_t)labels->values[surface];
  if (labels->values[surface] >= 0 || labels->type == ISOSLAB_UINT64)
    return decimal_from_integer(bits, out);
  *out = '-';
  return decimal_from_integer(-bits, out + 1);
}

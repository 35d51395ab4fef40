/* The elements of a DICOM file, from front to back, in any of the transfer syntaxes.
 *
 * GDCM does not do this part: it ends the process on most files that are cut short, and
 * loading its dictionaries takes longer than reading a small series. */
#ifndef ISOSLAB_IO_DICOM_INPUT_H
#define ISOSLAB_IO_DICOM_INPUT_H

#include "volumes/stream.h"

#define DICOM_UNDEFINED_LENGTH UINT32_MAX
#define DICOM_ITEM 0xfffee000u
#define DICOM_ITEM_END 0xfffee00du
#define DICOM_SEQUENCE_END 0xfffee0ddu

typedef struct dicom_input {
  input_cursor cursor;
  sample_stream *inflated; /* NULL unless the data set is deflated */
  uint64_t position;       /* in the file, or in what is inflated */
  bool is_implicit, big_endian;
  isoslab_fault *fault;
} dicom_input;

typedef struct dicom_element {
  uint32_t tag; /* the group in the high half */
  uint32_t length;
  char representation[3]; /* "" if it is implicit */
} dicom_element;

#define FAIL_DICOM(input, ...) FAIL_FILE((input)->fault, (input)->cursor.file->path, __VA_ARGS__)

static inline bool dicom_is_representation(const uint8_t *bytes) {
  return bytes[0] >= 'A' && bytes[0] <= 'Z' && bytes[1] >= 'A' && bytes[1] <= 'Z';
}

/* Reads without moving on. */
isoslab_status dicom_peek(dicom_input *input, void *bytes, size_t size);
/* Fails unless the file holds these bytes. */
isoslab_status dicom_skip(dicom_input *input, uint64_t size);
bool dicom_is_at_end(dicom_input *input);
/* Stops before the element's value. */
isoslab_status dicom_next(dicom_input *input, dicom_element *element);

/* Is called for each element of a sequence's items, and must pass over its value. */
typedef isoslab_status (*dicom_visitor)(void *user, const dicom_element *element, int64_t item,
                                        int depth);
/* Passes over a sequence that lies within `depth` others. `visit` may be NULL. */
isoslab_status dicom_walk_sequence(dicom_input *input, const dicom_element *sequence, int depth,
                                   dicom_visitor visit, void *user);
/* Passes over any value. */
isoslab_status dicom_skip_value(dicom_input *input, const dicom_element *element, int depth);

#endif

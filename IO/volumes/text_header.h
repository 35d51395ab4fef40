/* Headers of text: lines of fields, which may name data files. */
#ifndef ISOSLAB_IO_TEXT_HEADER_H
#define ISOSLAB_IO_TEXT_HEADER_H

#include "volumes/source.h"

#define HEADER_MAX_FIELDS 24
#define HEADER_MAX_AXES 16

typedef struct text_header {
  isoslab_source *source;
  input_file file;
  input_cursor cursor;
  bool is_converted; /* from UTF-16 */
  uint64_t start;    /* from where the limit of its size counts */
  int line_end;      /* 0 until the first line has shown it */
  char *line;
  size_t line_capacity;
  int64_t line_number;
  /* Each field's spellings as "usual|other", up to a NULL, and its value or NULL. The last
   * field names the data files. */
  const char *const *field_names;
  char *values[HEADER_MAX_FIELDS];
} text_header;

/* Opens the source's first file and calls `read` on it. */
isoslab_status header_run(isoslab_source *source, const char *const *field_names,
                          isoslab_status (*read)(text_header *header));
/* The next line, trimmed and valid until the one after; NULL at the end of the file. */
isoslab_status header_next_line(text_header *header, char **line);
/* Where the data starts that follows the lines read so far. */
isoslab_status header_end(const text_header *header, uint64_t *offset);
/* Passes over data between lines. Fails unless the file holds it. */
isoslab_status header_skip(text_header *header, uint64_t size);
/* Keeps the value if the field is one of field_names. */
isoslab_status header_store(text_header *header, char *name, char *value);
/* Cuts off a " # comment", in place. */
char *header_without_comment(char *value);

#define FAIL_HEADER(header, ...)                                                                   \
  FAIL_FILE(&(header)->source->fault, (header)->file.path, __VA_ARGS__)
/* Reports that a field is missing, or that its value is not `expected`. */
void header_explain(const text_header *header, int field, const char *expected);
#define FAIL_FIELD(header, field, expected)                                                        \
  (header_explain(header, field, expected), ISOSLAB_ERROR_IO)

int header_word_count(const text_header *header, int field);
/* A field's `count` words, valid until the next line is read. All NULL if it is absent. */
isoslab_status header_words(text_header *header, int field, int count, char **words);
/* These two leave the result as it is if the field is absent. */
isoslab_status header_numbers(text_header *header, int field, int count, double *numbers);
isoslab_status header_integers(text_header *header, int field, int count, int64_t *integers);
/* Reads the required number of axes and their lengths. */
isoslab_status header_axes(text_header *header, int rank_field, int lengths_field, int *rank,
                           int64_t lengths[HEADER_MAX_AXES]);
/* `type_names` has the spellings of each isoslab_type. */
isoslab_status header_type(const text_header *header, int field, const char *const *type_names,
                           isoslab_type *type);

/* Whether the rest of the header is a list of data files. */
bool header_starts_list(const char *value);
/* Adds the data files that a field names: one, "LIST", or "slice%03d.raw FIRST LAST STEP". */
isoslab_status header_add_data_files(text_header *header, int field);

#endif

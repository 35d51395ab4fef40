/* The space and the unit of a file's coordinates, as words that fit any header. */
#ifndef ISOSLAB_IO_FRAME_H
#define ISOSLAB_IO_FRAME_H

enum { FRAME_UNIT_SIZE = 48 };

/* The members hold printable ASCII without quotes, and are empty if there is nothing to say. */
typedef struct frame_words {
  char space[4];              /* RAS, LAS or LPS */
  char unit[FRAME_UNIT_SIZE]; /* "um" for µm */
  char title[80]; /* "Isoslab SPACE=RAS UNIT=mm", which fits the header of an STL file */
} frame_words;

/* Takes what isoslab_source_info has, or NULL. */
frame_words frame_describe(const char *space, const char *unit);
/* NRRD's long name for RAS, LAS or LPS; otherwise "". */
const char *frame_spell_space(const char *space);

#endif

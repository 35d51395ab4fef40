/* Numbers as text, several times faster than printf() and in no locale. */
#ifndef ISOSLAB_IO_DECIMAL_H
#define ISOSLAB_IO_DECIMAL_H

#include <stdint.h>

/* Each function may use this many bytes at `out`. It returns the text's end, and adds no NUL. */
enum { DECIMAL_ROOM = 48 };

char *decimal_from_integer(uint64_t value, char *out);
/* Text that reads back as the same bits; the shortest, unless the value is huge or tiny. */
char *decimal_from_float(float value, char *out);
char *decimal_from_double(double value, char *out);

#endif

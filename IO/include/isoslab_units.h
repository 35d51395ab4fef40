/* Units of length, in the spellings that files and users have for them. */
#ifndef ISOSLAB_UNITS_H
#define ISOSLAB_UNITS_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* 1e-6 for "um" or "micron". It is 0 for NULL, and for what is no known unit of length. */
ISOSLAB_API double isoslab_unit_in_metres(const char *unit);

#ifdef __cplusplus
}
#endif

#endif

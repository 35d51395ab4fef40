/* The functions of the GNU C library that Isoslab uses beyond ISO C. Each does what its namesake
 * does, and another system supplies it here. */
#ifndef ISOSLAB_PLATFORM_EXTENSIONS_H
#define ISOSLAB_PLATFORM_EXTENSIONS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define isoslab_asprintf asprintf
#define isoslab_memmem memmem
#define isoslab_mempcpy mempcpy
#define isoslab_open_memstream open_memstream
#define isoslab_qsort_r qsort_r
#define isoslab_reallocarray reallocarray
#define isoslab_stpcpy stpcpy
#define isoslab_strcasestr strcasestr
#define isoslab_strchrnul strchrnul
#define isoslab_strndup strndup
#define isoslab_strsep strsep
#define isoslab_vasprintf vasprintf

#endif

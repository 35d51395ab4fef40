/* Text functions that ISO C lacks. This header also declares strcasecmp() and strncasecmp(). */
#ifndef ISOSLAB_PLATFORM_TEXT_H
#define ISOSLAB_PLATFORM_TEXT_H

#include <strings.h>

/* Makes the calling thread read and print numbers with a decimal point, whatever locale the program
 * has chosen. Pass the result to isoslab_restore_locale(). */
void *isoslab_use_c_locale(void);
void isoslab_restore_locale(void *previous);
/* strtod() in the "C" locale. */
double isoslab_strtod(const char *text, char **end);

#endif

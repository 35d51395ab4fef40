/* Headers and samples that lie in two files of one name, as x.vgi and x.vol do. */
#ifndef ISOSLAB_IO_COMPANIONS_H
#define ISOSLAB_IO_COMPANIONS_H

#include "common/text.h"

/* Whether the name ends in .gz. */
bool companion_is_packed(const char *path);
/* Adds the first file that exists with the same name and one of the extensions "one|another", in
 * either case. False if there is none. */
bool companion_add(const char *path, const char *extensions, text_list *paths);
/* Does that for the header of a file that holds nothing but samples. */
bool companion_add_header(const char *path, text_list *paths);

#endif

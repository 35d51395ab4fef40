/* The report's picture of the pore space. It shows the scan's centre at full resolution, so that
 * its cost does not grow with the scan and the pores can still be told apart. */
#ifndef ISOSLAB_IO_PORE_PICTURE_H
#define ISOSLAB_IO_PORE_PICTURE_H

#include "reports/sections.h"

/* Draws it from the page's volume. If the budget has no room, the page says so instead, and so does
 * `warning`, which may be NULL if its size is 0. */
isoslab_status pore_picture_print(const report_page *page, const section_style *style,
                                  int connectivity, char *warning, size_t warning_size);

#endif

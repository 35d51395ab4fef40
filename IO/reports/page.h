/* What all reports share: one HTML page that needs no other file and runs no script. Its parts are
 * printed to `stream` in order. Texts are markup unless said otherwise. */
#ifndef ISOSLAB_IO_PAGE_H
#define ISOSLAB_IO_PAGE_H

#include "isoslab_findings.h"

#include <stdbool.h>

/* Set the members before `image`, and zero the rest. */
typedef struct report_page {
  isoslab_context *context;
  isoslab_output *output;       /* is open, and gets any failure */
  const char *name, *unit;      /* plain text; may be NULL */
  isoslab_volume volume;        /* as it was read, with its preparation fitted */
  const isoslab_reader *reader; /* may be NULL */
  int64_t scan_dims[3];         /* if the volume is a crop of the scan; else zeros */

  isoslab_volume image; /* the prepared one's extent and geometry */
  FILE *stream;
  char *text;
  size_t size;
} report_page;

/* Prints all up to the heading, which is `title` and the name. Call page_finish() whatever the
 * outcome. */
isoslab_status page_begin(report_page *page, const char *title);
/* Checks that the input has not changed, and writes and commits the page unless anything failed. */
isoslab_status page_finish(report_page *page);

/* A row of tiles with the figures that matter most. */
void page_print_highlights(const report_page *page, const isoslab_figure *figures, size_t count);
/* States the scan's size and unit, its crop and its preparation. */
void page_print_scan(const report_page *page);
/* A heading and a table. */
void page_print_figures(const report_page *page, const char *title, const isoslab_figure *figures,
                        size_t count);
/* "400 x 400 x 200 voxels, 2 x 2 x 1 mm" for a box of the prepared image. */
void page_print_box(const report_page *page, const int64_t dims[3]);

/* The indices of the first voxel of the scan that the crop keeps. */
void page_find_corner(const report_page *page, int64_t corner[3]);
/* The axis across a plane image; -1 for a volume. */
int page_thin_axis(const report_page *page);
/* Runs a chain on the page's volume, unless it has another, with `held_bytes` of the host budget
 * set aside. A failure is left in the context. */
isoslab_status page_run_chain(const report_page *page, isoslab_chain chain, uint64_t held_bytes,
                              isoslab_result **result);
/* Passes the context's failure, if this is one, on to the output. */
isoslab_status page_check(const report_page *page, isoslab_status status);

#endif

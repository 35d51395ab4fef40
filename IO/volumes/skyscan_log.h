/* The log that SkyScan's reconstruction leaves beside its slices: x_rec.log for x_rec0001.bmp. */
#ifndef ISOSLAB_IO_SKYSCAN_LOG_H
#define ISOSLAB_IO_SKYSCAN_LOG_H

#include "volumes/source.h"

/* If the source's slices have such a log, takes their spacing from it and makes it the source's
 * first file. The source's shape must be set. */
isoslab_status skyscan_calibrate(isoslab_source *source);

/* Whether the name is that of such a log. */
bool skyscan_names_log(const char *path);
/* Whether the path is that of one of the log's slices. */
bool skyscan_names_slice(const char *log, const char *path);

#endif

/* The log that SkyScan's reconstruction leaves beside its slices: x_rec.log for x_rec0001.bmp. */
#ifndef ISOSLAB_IO_SKYSCAN_LOG_H
#define ISOSLAB_IO_SKYSCAN_LOG_H

#include "volumes/source.h"

/* If the source's slices have such a log, takes their spacing from it and makes it the source's
 * first file. The source's shape must be set. */
isoslab_status skyscan_calibrate(isoslab_source *source);

#endif

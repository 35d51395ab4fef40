/* Copies what a scan's file has beside its images and wire positions. */
#ifndef ISOSLAB_IO_COPY_SCAN_H
#define ISOSLAB_IO_COPY_SCAN_H

#include "wire/handles.h"

/* `to` has its own images already. Its other objects are kept too, and only gain attributes and
 * members. Returns false after a failure, and sets the cause. */
bool wire_copy_scan(hid_t from, hid_t to, hdf5_cause *cause);

#endif

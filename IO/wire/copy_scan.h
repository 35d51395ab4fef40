/* Copies what a scan's file has beside its images and wire positions. */
#ifndef ISOSLAB_IO_COPY_SCAN_H
#define ISOSLAB_IO_COPY_SCAN_H

#include "wire/handles.h"

/* `to` has its own images already. Whatever else it has is kept too, and gains only attributes and
 * members. False, with the cause, after a failure. */
bool wire_copy_scan(hid_t from, hid_t to, hdf5_cause *cause);

#endif

#ifndef ISOSLAB_IO_NETCDF_SIZE_H
#define ISOSLAB_IO_NETCDF_SIZE_H

#include <stdint.h>

/* The fewest bytes that an open file of a classic format can have; 0 for NetCDF-4. The library
 * reads zeros from beyond the end of such a file, so only this tells that it is truncated. */
uint64_t netcdf_least_size(int file);

#endif

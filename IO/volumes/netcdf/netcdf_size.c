/* Adds up the header and data of the classic formats, after the NetCDF User's Guide. */
#include "volumes/netcdf/netcdf_size.h"

#include <netcdf.h>
#include <string.h>

enum { TAG_SIZE = 4 };

static uint64_t padded(uint64_t size) {
  return (size + 3) / 4 * 4;
}

static uint64_t type_size(int file, nc_type type) {
  size_t size = 0;
  nc_inq_type(file, type, NULL, &size);
  return size;
}

/* `count_size` is the size of the format's lengths and counts. */
static uint64_t attributes_size(int file, int variable, uint64_t count_size) {
  uint64_t size = TAG_SIZE + count_size;
  char name[NC_MAX_NAME + 1];
  nc_type type;
  size_t length;
  for (int i = 0; !nc_inq_attname(file, variable, i, name) &&
                  !nc_inq_att(file, variable, name, &type, &length);
       ++i)
    size +=
        2 * count_size + padded(strlen(name)) + TAG_SIZE + padded(length * type_size(file, type));
  return size;
}

uint64_t netcdf_least_size(int file) {
  int format = 0;
  nc_inq_format(file, &format);
  if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC)
    return 0;
  const uint64_t count_size = format == NC_FORMAT_64BIT_DATA ? 8 : 4;
  const uint64_t offset_size = format == NC_FORMAT_CLASSIC ? 4 : 8;
  uint64_t size = 3 * (TAG_SIZE + count_size) + attributes_size(file, NC_GLOBAL, count_size);
  char name[NC_MAX_NAME + 1];
  for (int i = 0; !nc_inq_dimname(file, i, name); ++i)
    size += 2 * count_size + padded(strlen(name));
  nc_type type;
  int rank, dimensions[NC_MAX_VAR_DIMS];
  for (int i = 0; !nc_inq_varndims(file, i, &rank) && rank <= NC_MAX_VAR_DIMS &&
                  !nc_inq_var(file, i, name, &type, NULL, dimensions, NULL);
       ++i) {
    uint64_t data_size = type_size(file, type);
    for (int axis = 0; axis < rank; ++axis) {
      size_t length = 0;
      nc_inq_dimlen(file, dimensions[axis], &length);
      data_size *= length;
    }
    size += (3 + rank) * count_size + padded(strlen(name)) + attributes_size(file, i, count_size) +
            TAG_SIZE + offset_size + data_size;
  }
  return size;
}

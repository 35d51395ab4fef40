/* Triangle meshes from STL, PLY and OBJ files. docs/formats.md has the rules, and isoslab.h the
 * conventions. A reader serves one call at a time.
 */
#ifndef ISOSLAB_MESH_READER_H
#define ISOSLAB_MESH_READER_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A face beyond these limits is refused with ISOSLAB_ERROR_LIMIT. */
#define ISOSLAB_MAX_FACE_CORNERS (1 << 20)
#define ISOSLAB_MAX_CONCAVE_FACE_CORNERS 2048

typedef struct isoslab_mesh_reader isoslab_mesh_reader;

/* 1 if the path ends in .stl, .ply or .obj, in either case. */
ISOSLAB_API int isoslab_path_names_mesh(const char *path);

/* NULL if out of memory. */
ISOSLAB_API isoslab_mesh_reader *isoslab_mesh_reader_create(void);
/* Frees its mesh too. Accepts NULL. */
ISOSLAB_API void isoslab_mesh_reader_destroy(isoslab_mesh_reader *reader);
/* Why the latest call failed, with the file's name; "" if it did not. */
ISOSLAB_API const char *isoslab_mesh_reader_error(const isoslab_mesh_reader *reader);

/* Gives finite ISOSLAB_FLOAT64 points and at least one triangle, with ISOSLAB_INT64 ids. Points are
 * as in the file, so an STL file's are not welded. The mesh belongs to the reader and lasts until
 * its next call. *mesh is NULL after a failure. */
ISOSLAB_API isoslab_status isoslab_mesh_reader_read(isoslab_mesh_reader *reader, const char *path,
                                                    const isoslab_mesh **mesh);

#ifdef __cplusplus
}
#endif

#endif

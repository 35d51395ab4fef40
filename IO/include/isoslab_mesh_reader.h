/* Triangle meshes from STL, PLY, OBJ and VTP files. docs/formats.md has the rules, and isoslab.h
 * the conventions. A reader serves one call at a time.
 */
#ifndef ISOSLAB_MESH_READER_H
#define ISOSLAB_MESH_READER_H

#include "isoslab_sink.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A face beyond these limits is refused with ISOSLAB_ERROR_LIMIT. */
#define ISOSLAB_MAX_FACE_CORNERS (1 << 20)
#define ISOSLAB_MAX_CONCAVE_FACE_CORNERS 2048

typedef struct isoslab_mesh_reader isoslab_mesh_reader;

/* 1 if the path ends in .stl, .ply, .obj or .vtp, in either case. */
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

/* A mesh with all that its file says of it. */
typedef struct isoslab_mesh_contents {
  /* Its points are ISOSLAB_FLOAT32 if that loses no digit of the file's. */
  const isoslab_mesh *mesh;
  /* Those with which a sink writes it back: the space, the unit, the arrays and the groups. */
  isoslab_sink_options options;
  int has_normals; /* at the file's points; they are not read */
  int has_patches; /* its groups are those of isoslab_patches.h */
} isoslab_mesh_contents;

/* As isoslab_mesh_reader_read(). Arrays are a VTP file's, a PLY file's properties, and as Label a
 * binary STL file's attributes. Groups are an OBJ file's, or the solids of an STL text. */
ISOSLAB_API isoslab_status isoslab_mesh_reader_read_all(isoslab_mesh_reader *reader,
                                                        const char *path,
                                                        const isoslab_mesh_contents **contents);

#ifdef __cplusplus
}
#endif

#endif

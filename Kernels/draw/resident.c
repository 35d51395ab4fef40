#include "draw/resident.h"

#include "runtime/spare.h"

/* Among many meshes, a small one is sent anew sooner than its arrays are found. */
#define MANY_MESHES 64
#define FEW_TRIANGLES 2048

static uint64_t tuple_count(const isoslab_drawn_mesh *mesh, size_t array) {
  switch (array) {
  case ISOSLAB_DRAWN_POINTS: return mesh->point_count;
  case ISOSLAB_DRAWN_TRIANGLES: return mesh->triangle_count;
  case ISOSLAB_DRAWN_NORMALS:
    return !mesh->normals ? 0 : mesh->has_cell_normals ? mesh->triangle_count : mesh->point_count;
  default:
    return !mesh->values ? 0 : mesh->has_cell_values ? mesh->triangle_count : mesh->point_count;
  }
}

static uint64_t array_size(const isoslab_drawn_mesh *mesh, size_t array) {
  return tuple_count(mesh, array) * (array == ISOSLAB_DRAWN_VALUES ? 1 : 3) *
         (array == ISOSLAB_DRAWN_POINTS ? isoslab_type_size(mesh->point_type) : sizeof(uint32_t));
}

isoslab_key isoslab_drawn_key(const isoslab_drawn_mesh *mesh, size_t array) {
  const isoslab_handle handles[] = {mesh->points_handle, mesh->triangles_handle,
                                    mesh->normals_handle, mesh->values_handle};
  const uint64_t facts[] = {array,
                            array_size(mesh, array),
                            mesh->point_count,
                            mesh->value_type,
                            (uint64_t)mesh->component_count,
                            (uint64_t)mesh->component,
                            mesh->value_rule,
                            isoslab_bits_of_double(mesh->value_shift),
                            isoslab_bits_of_double(mesh->value_scale)};
  return (isoslab_key){
      handles[array],
      isoslab_digest(ISOSLAB_DIGEST_START, facts,
                     array == ISOSLAB_DRAWN_VALUES ? sizeof facts : 3 * sizeof *facts)};
}

/* Gathered points are relative already, so they need no double precision on the device. */
static bool may_be_whole(const isoslab_device *device, const isoslab_drawn_mesh *mesh,
                         size_t mesh_count) {
  return mesh->triangle_count >= (mesh_count > MANY_MESHES ? FEW_TRIANGLES : 1) &&
         mesh->triangle_count <= ISOSLAB_PIECE_TRIANGLES && mesh->point_count <= UINT32_MAX &&
         mesh->point_count > 0 && (mesh->point_type == ISOSLAB_FLOAT32 || device->info.has_float64);
}

void isoslab_find_resident_arrays(isoslab_worker *worker, isoslab_listed_mesh *meshes,
                                  size_t mesh_count) {
  for (isoslab_listed_mesh *listed = meshes; listed < meshes + mesh_count; listed++) {
    listed->is_whole = may_be_whole(worker->device, &listed->mesh, mesh_count);
    for (size_t i = 0; i < ISOSLAB_DRAWN_ARRAYS && listed->is_whole; i++) {
      listed->arrays[i] = isoslab_find_device_array(
          worker->device, isoslab_drawn_key(&listed->mesh, i), array_size(&listed->mesh, i));
      listed->is_filled[i] = listed->arrays[i] != NULL;
    }
  }
  isoslab_drop_kept_arrays(worker->device, worker->gpu);
}

static void release_arrays(isoslab_listed_mesh *listed) {
  for (size_t i = 0; i < ISOSLAB_DRAWN_ARRAYS; i++) {
    isoslab_release_device_array(listed->arrays[i]);
    listed->arrays[i] = NULL;
    listed->is_filled[i] = false;
  }
}

static uint64_t held_size(const isoslab_listed_mesh *listed) {
  uint64_t size = 0;
  for (size_t i = 0; i < ISOSLAB_DRAWN_ARRAYS; i++)
    size += listed->arrays[i] ? listed->arrays[i]->size : 0;
  return size;
}

static uint64_t missing_size(const isoslab_listed_mesh *listed) {
  uint64_t size = 0;
  for (size_t i = 0; i < ISOSLAB_DRAWN_ARRAYS; i++)
    size += listed->arrays[i] ? 0 : array_size(&listed->mesh, i);
  return size;
}

/* `used` counts all that the call holds, this mesh's arrays included. */
static bool allocate_missing(isoslab_worker *worker, isoslab_listed_mesh *listed, uint64_t used) {
  for (size_t i = 0; i < ISOSLAB_DRAWN_ARRAYS; i++) {
    const uint64_t size = array_size(&listed->mesh, i);
    if (listed->arrays[i] || size == 0)
      continue;
    listed->arrays[i] = isoslab_spare_array(worker, size, used + missing_size(listed) - size);
    if (!listed->arrays[i])
      return false;
    used += listed->arrays[i]->size;
  }
  return true;
}

void isoslab_place_meshes(isoslab_worker *worker, isoslab_listed_mesh *meshes, size_t mesh_count) {
  isoslab_listed_mesh *const end = meshes + mesh_count;
  uint64_t used = isoslab_gpu_held(worker->gpu);
  for (isoslab_listed_mesh *listed = meshes; listed < end; listed++) {
    listed->is_whole &= used + held_size(listed) <= worker->device_budget;
    if (!listed->is_whole)
      release_arrays(listed);
    used += held_size(listed);
  }
  for (isoslab_listed_mesh *listed = meshes; listed < end; listed++) {
    const uint64_t found = held_size(listed);
    if (!listed->is_whole || !(listed->is_whole = allocate_missing(worker, listed, used)))
      release_arrays(listed);
    used += held_size(listed) - found;
  }
  isoslab_note_spare_arrays(worker, used);
}

void isoslab_keep_resident_arrays(isoslab_worker *worker, isoslab_listed_mesh *meshes,
                                  size_t mesh_count) {
  for (isoslab_listed_mesh *listed = meshes; listed < meshes + mesh_count; listed++) {
    for (size_t i = 0; i < ISOSLAB_DRAWN_ARRAYS; i++) {
      const isoslab_key key = isoslab_drawn_key(&listed->mesh, i);
      if (listed->is_filled[i] && key.handle && worker->gpu->fault.status == ISOSLAB_OK) {
        isoslab_keep_device_array(listed->arrays[i], key, worker->gpu);
        listed->arrays[i] = NULL;
      }
    }
    release_arrays(listed);
  }
}

/* ---- Uploading ---- */

typedef struct upload {
  const isoslab_drawn_mesh *mesh;
  const isoslab_projection *view;
  atomic_bool has_bad_id;
} upload;

static void pack_ids(void *user, void *elements, uint64_t begin, uint64_t end) {
  upload *task = user;
  const isoslab_drawn_mesh mesh = *task->mesh;
  uint32_t *ids = elements, is_bad = 0;
  for (uint64_t i = begin; i < end; i++) {
    const uint64_t id = isoslab_id_at(&mesh, i);
    ids[i - begin] = (uint32_t)id;
    is_bad |= (uint32_t)(id >> 32) | ((uint32_t)id >= (uint32_t)mesh.point_count);
  }
  if (is_bad)
    atomic_store(&task->has_bad_id, true);
}

static void pack_values(void *user, void *elements, uint64_t begin, uint64_t end) {
  isoslab_convert_values(((const upload *)user)->mesh, begin, end, elements);
}

static void pack_corners(void *user, void *elements, uint64_t begin, uint64_t end) {
  upload *task = user;
  for (uint64_t i = begin; i < end; i++)
    if (isoslab_has_valid_ids(task->mesh, i))
      isoslab_gather_corners(task->mesh, task->view, i, (isoslab_corners *)elements + (i - begin));
    else
      atomic_store(&task->has_bad_id, true);
}

static void upload_array(isoslab_gpu *gpu, upload *task, size_t array, void *buffer) {
  const isoslab_drawn_mesh *mesh = task->mesh;
  const uint64_t size = array_size(mesh, array);
  if (array == ISOSLAB_DRAWN_POINTS || array == ISOSLAB_DRAWN_NORMALS)
    isoslab_gpu_upload(gpu, buffer, 0, array == ISOSLAB_DRAWN_POINTS ? mesh->points : mesh->normals,
                       size, 1, 1);
  else
    isoslab_gpu_pack(gpu, buffer, 0, 0,
                     (isoslab_packing){array == ISOSLAB_DRAWN_VALUES ? pack_values : pack_ids,
                                       size / sizeof(uint32_t), sizeof(uint32_t), task});
}

static isoslab_status draw_whole(isoslab_canvas *canvas, isoslab_worker *worker,
                                 isoslab_listed_mesh *listed, isoslab_drawn_piece *piece) {
  upload task = {.mesh = &listed->mesh};
  void *buffers[ISOSLAB_DRAWN_ARRAYS];
  for (size_t i = 0; i < ISOSLAB_DRAWN_ARRAYS; i++) {
    buffers[i] = listed->arrays[i] ? listed->arrays[i]->handle : canvas->buffer;
    if (!listed->arrays[i] || listed->is_filled[i])
      continue;
    upload_array(worker->gpu, &task, i, buffers[i]);
    if (atomic_load(&task.has_bad_id))
      return isoslab_refuse_ids(&listed->mesh, piece->mesh_number, &worker->fault);
    listed->is_filled[i] = true;
    isoslab_gpu_order(worker->gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
    ISOSLAB_TRY(isoslab_progress(worker, ISOSLAB_POLL));
  }
  isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
  piece->triangle_count = (uint32_t)listed->mesh.triangle_count;
  isoslab_draw_on_gpu(canvas, worker->gpu, piece, buffers, (uint64_t[ISOSLAB_DRAWN_ARRAYS]){0});
  return ISOSLAB_OK;
}

/* Ids may name any point, so each triangle of a piece brings its own corners. */
static isoslab_status draw_in_pieces(isoslab_canvas *canvas, isoslab_worker *worker,
                                     const isoslab_drawn_mesh *mesh, isoslab_drawn_piece *piece) {
  isoslab_gpu *gpu = worker->gpu;
  upload task = {.mesh = mesh, .view = &piece->view};
  piece->is_gathered = true;
  for (; piece->first_id < mesh->triangle_count; piece->first_id += piece->triangle_count) {
    ISOSLAB_TRY(isoslab_progress(worker, ISOSLAB_POLL));
    piece->triangle_count = (uint32_t)isoslab_min(mesh->triangle_count - piece->first_id,
                                                  gpu->chunk_size / sizeof(isoslab_corners));
    void *buffer = isoslab_gpu_next_piece(gpu);
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS);
    isoslab_gpu_pack(
        gpu, buffer, 0, piece->first_id,
        (isoslab_packing){pack_corners, piece->triangle_count, sizeof(isoslab_corners), &task});
    if (atomic_load(&task.has_bad_id))
      return isoslab_refuse_ids(mesh, piece->mesh_number, &worker->fault);
    isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
    isoslab_draw_on_gpu(canvas, gpu, piece, (void *[]){buffer, buffer, buffer, buffer},
                        (uint64_t[ISOSLAB_DRAWN_ARRAYS]){0});
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_draw_listed_mesh(isoslab_canvas *canvas, isoslab_worker *worker,
                                        isoslab_listed_mesh *listed, size_t mesh_number) {
  isoslab_drawn_piece piece = isoslab_piece_of(canvas, &listed->mesh, mesh_number);
  return listed->is_whole ? draw_whole(canvas, worker, listed, &piece)
                          : draw_in_pieces(canvas, worker, &listed->mesh, &piece);
}

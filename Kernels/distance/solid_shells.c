/* Joins patches into shells, checks that those are closed, and makes each a body or a cavity. */
#include "distance/solid.h"

#include <stdlib.h>

/* Welding leaves specks where faces are smaller than its rounding. This is their largest area,
 * in cells squared. */
#define SPECK_AREA 1e-2
/* A shell has a clear direction if the area that faces one way exceeds that of the other by this
 * share of the whole. */
#define CLEAR_MAJORITY 0.25
/* So many faces of a shell must lie within a body for all of it to count as within. */
#define PROBE_COUNT 48

#define FOR_EACH_SHELL(solid, own)                                                                 \
  for (isoslab_patch * (own) = (solid)->patches; (own) < (solid)->patches + (solid)->patch_count;  \
       (own)++)                                                                                    \
    if ((own) == (solid)->patches + (own)->shell)

static uint32_t root_of(isoslab_patch *patches, uint32_t at) {
  while (patches[at].shell != at)
    at = patches[at].shell = patches[patches[at].shell].shell;
  return at;
}

static void join_patches(isoslab_solid *solid) {
  isoslab_patch *patches = solid->patches;
  for (uint32_t i = 0; i < solid->patch_count; i++)
    patches[i].shell = i;
  ISOSLAB_FOR_EACH_EDGE(solid, first, end) {
    for (uint64_t i = first + 1; i < end; i++) {
      uint32_t a = root_of(patches, isoslab_patch_at(solid, first)->shell);
      uint32_t b = root_of(patches, isoslab_patch_at(solid, i)->shell);
      patches[isoslab_max(a, b)].shell = (uint32_t)isoslab_min(a, b);
    }
  }
  for (uint32_t i = 0; i < solid->patch_count; i++) {
    isoslab_patch *shell = &patches[patches[i].shell = root_of(patches, i)];
    if (shell != &patches[i]) {
      patches[i].next = shell->next;
      shell->next = i;
    }
  }
}

/* Each patch counts as often as most of its area was written. */
static void weigh_as_written(isoslab_solid *solid) {
  for (isoslab_patch *patch = solid->patches; patch < solid->patches + solid->patch_count; patch++)
    patch->weight = patch->area > 0 ? (int32_t)lround(patch->vote / patch->area)
                                    : solid->faces[solid->order[patch->first]].copies;
  ISOSLAB_FOR_EACH_EDGE(solid, first, end) {
    int64_t sum = 0;
    for (uint64_t i = first; i < end; i++)
      sum += (int64_t)isoslab_patch_at(solid, i)->weight *
             isoslab_patch_direction(solid, &solid->half_edges[i]);
    isoslab_patch *shell = &solid->patches[isoslab_patch_at(solid, first)->shell];
    shell->is_unbalanced |= sum != 0;
    shell->has_holes |= end - first == 1;
  }
  FOR_EACH_SHELL(solid, shell) {
    double area = 0, idle_area = 0;
    ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
      area += patch->area;
      idle_area += patch->weight ? 0 : patch->area;
    }
    shell->wants_cells =
        !shell->has_holes && (shell->is_unbalanced || idle_area > fmin(SPECK_AREA, area / 2));
  }
}

/* A two-sided sheet that is flat or tiny is a body too thin to have an inside. Any other shell
 * whose weights are all 0 is counted once, and must then prove to be closed. */
static void settle_weights(const isoslab_solid *solid, isoslab_patch *shell) {
  int32_t divisor = 0;
  bool is_sheet = true;
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    for (int32_t other = abs(patch->weight), rest; other; divisor = other, other = rest)
      rest = divisor % other;
    is_sheet &= isoslab_is_flat(patch) || patch->area < SPECK_AREA;
  }
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    if (divisor)
      patch->weight /= divisor;
    else if (!is_sheet || fabs(patch->vote) > 0)
      patch->weight = patch->vote < 0 ? -1 : 1;
    shell->is_unbalanced |= !divisor && patch->weight;
  }
}

/* ---- Closure ---- */

/* The sums of the area vectors times 1, x, y and z, and the magnitudes of their terms. */
typedef struct moments {
  double sums[4][3], area, area_reach;
} moments;

static void add_moments(const isoslab_solid *solid, isoslab_patch *shell, moments *own) {
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    for (uint32_t at = patch->first; at < patch->first + patch->count; at++) {
      double corners[3][3], vector[3], centre[3];
      isoslab_locate_corners(solid->job, solid->order[at], corners);
      double area = isoslab_area_vector(corners, vector);
      double weight = (double)patch->weight * solid->faces[solid->order[at]].turn;
      for (int axis = 0; axis < 3; axis++)
        centre[axis] = (corners[0][axis] + corners[1][axis] + corners[2][axis]) / 3;
      for (int i = 0; i < 12; i++)
        own->sums[i / 3][i % 3] += weight * vector[i % 3] * (i < 3 ? 1 : centre[i / 3 - 1]);
      own->area += area;
      own->area_reach += area * sqrt(isoslab_dot(centre, centre));
    }
  }
}

/* By the divergence theorem, the area vectors of a closed surface cancel, and their moments are its
 * volume times the identity. That also holds where a vertex lies on another triangle's edge. */
static bool encloses_volume(const moments *own) {
  bool is_closed = true;
  for (int i = 0; i < 12; i++) {
    double expected = i / 3 == i % 3 + 1 ? own->sums[1][0] : 0;
    is_closed &=
        fabs(own->sums[i / 3][i % 3] - expected) <= 1e-6 * (i < 3 ? own->area : own->area_reach);
  }
  return is_closed;
}

/* Shells that are open by themselves may close each other, and are made one. */
static isoslab_status close_shells(isoslab_solid *solid) {
  isoslab_patch *joined = NULL, *last = NULL;
  FOR_EACH_SHELL(solid, shell) {
    settle_weights(solid, shell);
    moments own = {0};
    if (shell->is_unbalanced)
      add_moments(solid, shell, &own);
    if (encloses_volume(&own))
      continue;
    if (last)
      last->next = shell->shell;
    joined = joined ? joined : shell;
    ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
      patch->shell = joined->shell;
      last = patch;
    }
  }
  moments all = {0};
  add_moments(solid, joined, &all);
  return encloses_volume(&all) ? ISOSLAB_OK : isoslab_refuse_open_mesh(&solid->job->worker->fault);
}

/* ---- Bodies and cavities ---- */

/* Turns the shell's faces outward, and returns its volume. */
static double turn_outward(const isoslab_solid *solid, isoslab_patch *shell) {
  double volume = 0, vote = 0, area = 0;
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    volume += patch->weight * patch->volume;
  }
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    patch->weight *= volume < 0 ? -1 : 1;
    vote += patch->weight * patch->vote;
    area += abs(patch->weight) * patch->area;
  }
  shell->given = (int8_t)((vote > CLEAR_MAJORITY * area) - (vote < -CLEAR_MAJORITY * area));
  return fabs(volume);
}

/* A shell is a cavity if it lies within the shells that already have weights, and was not
 * written facing the same way as they were. */
static bool is_cavity(const isoslab_solid *solid, isoslab_patch *shell) {
  uint64_t face_count = 0, passed = 0;
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    face_count += patch->weight ? patch->count : 0;
  }
  const uint64_t stride = isoslab_divide_up(face_count, PROBE_COUNT);
  bool is_opposed = false;
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    for (uint32_t at = patch->first; patch->weight && at < patch->first + patch->count; at++) {
      const uint32_t face = solid->order[at];
      const int inward = (patch->weight > 0 ? -1 : 1) * solid->faces[face].turn;
      double point[3];
      int64_t given;
      if (passed++ % stride || !isoslab_point_beside(solid->job, face, inward, point))
        continue;
      if (isoslab_winding_at(solid->job, point, &given) == 0)
        return false;
      is_opposed |= given * shell->given <= 0;
    }
  }
  return is_opposed;
}

static int compare_shells(const void *left, const void *right) {
  const isoslab_shell *a = left, *b = right;
  if (a->volume != b->volume)
    return a->volume > b->volume ? -1 : 1;
  return (a->patch > b->patch) - (a->patch < b->patch);
}

/* Weighs the shells from the largest down, since a shell can lie only within larger ones. */
static isoslab_status weigh_faces(isoslab_solid *solid) {
  uint32_t count = 0;
  bool may_have_cavities = false;
  FOR_EACH_SHELL(solid, shell) {
    solid->shells[count++] = (isoslab_shell){turn_outward(solid, shell), shell->shell};
    may_have_cavities |= shell->given * solid->patches->given <= 0;
  }
  qsort(solid->shells, count, sizeof *solid->shells, compare_shells);
  for (uint32_t i = 0; i < count; i++) {
    ISOSLAB_TRY(isoslab_progress(solid->job->worker, ISOSLAB_POLL));
    isoslab_patch *shell = &solid->patches[solid->shells[i].patch];
    int sign = may_have_cavities && i > 0 && is_cavity(solid, shell) ? -1 : 1;
    ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
      for (uint32_t at = patch->first; at < patch->first + patch->count; at++) {
        isoslab_face *face = &solid->faces[solid->order[at]];
        int32_t outward = patch->weight * face->turn;
        face->weight = sign * outward;
        face->given = (int8_t)(shell->given * ((outward > 0) - (outward < 0)));
      }
    }
  }
  return ISOSLAB_OK;
}

static isoslab_status find_solid(isoslab_solid *solid) {
  ISOSLAB_TRY(isoslab_find_patches(solid));
  join_patches(solid);
  weigh_as_written(solid);
  isoslab_weigh_by_cells(solid);
  ISOSLAB_TRY(close_shells(solid));
  ISOSLAB_TRY(weigh_faces(solid));
  return isoslab_find_buried_faces(solid);
}

isoslab_status isoslab_find_solid(isoslab_distance_job *job) {
  isoslab_solid solid = {.job = job};
  isoslab_status status = find_solid(&solid);
  isoslab_block_release(solid.more_room);
  return status;
}

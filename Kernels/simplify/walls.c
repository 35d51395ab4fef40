/* Keeps the two copies of a wall between shells identical, by working on one of them. */
#include "simplify/joins.h"

#include "runtime/system.h"

uint64_t isoslab_walls_size(uint64_t point_count, uint64_t triangle_count) {
  return 2 * (point_count + triangle_count) * sizeof(uint32_t) + triangle_count;
}

static uint32_t root_of(uint32_t *parents, uint32_t point) {
  while (parents[point] != point)
    point = parents[point] = parents[parents[point]];
  return point;
}

/* A point that no triangle uses has no shell. */
static void find_shells(const isoslab_host_mesh *mesh, uint32_t *shells) {
  memset(shells, 0xff, mesh->point_count * sizeof *shells);
  for (uint64_t i = 0; i < mesh->triangle_count; i++) {
    const uint32_t *ids = mesh->triangles + 3 * i;
    for (int corner = 0; corner < 3 && ids[0] != ISOSLAB_GONE; corner++) {
      if (shells[ids[corner]] == ISOSLAB_GONE)
        shells[ids[corner]] = ids[corner];
      uint32_t a = root_of(shells, ids[0]), b = root_of(shells, ids[corner]);
      shells[a > b ? a : b] = a > b ? b : a;
    }
  }
  for (uint32_t i = 0; i < mesh->point_count; i++)
    if (shells[i] != ISOSLAB_GONE)
      shells[i] = shells[shells[i]];
}

/* Points in one place are joined if each is of another shell. Otherwise they are locked. */
static void join_points(const isoslab_host_mesh *mesh, const isoslab_walls *walls) {
  uint32_t *firsts = mesh->firsts, *next = walls->next_copies, *met = mesh->scratch;
  memset(next, 0xff, mesh->point_count * sizeof *next);
  memset(met, 0xff, mesh->point_count * sizeof *met);
  for (uint32_t i = mesh->point_count; i-- > 0;) {
    if (walls->shells[i] == ISOSLAB_GONE) {
      firsts[i] = i;
    } else if (firsts[i] != i) {
      next[i] = next[firsts[i]];
      next[firsts[i]] = i;
    }
  }
  for (uint32_t first = 0; first < mesh->point_count; first++) {
    if (firsts[first] != first || next[first] == ISOSLAB_GONE)
      continue;
    bool repeats = false;
    for (uint32_t i = first; i != ISOSLAB_GONE; i = next[i]) {
      if (walls->shells[i] == ISOSLAB_GONE)
        continue;
      repeats |= met[walls->shells[i]] == first;
      met[walls->shells[i]] = first;
    }
    for (uint32_t i = first, after; repeats && i != ISOSLAB_GONE; i = after) {
      after = next[i];
      next[i] = ISOSLAB_GONE;
      firsts[i] = i;
      mesh->locks[i] = 1;
    }
  }
}

static bool are_twins(const uint32_t *a, const uint32_t *b) {
  for (int i = 0; i < 3; i++)
    if (a[0] == b[i] && a[1] == b[(i + 2) % 3] && a[2] == b[(i + 1) % 3])
      return true;
  return false;
}

static bool may_have_twin(const isoslab_walls *walls, const uint32_t *ids) {
  return ids[0] != ISOSLAB_GONE && walls->next_copies[ids[0]] != ISOSLAB_GONE &&
         walls->next_copies[ids[1]] != ISOSLAB_GONE && walls->next_copies[ids[2]] != ISOSLAB_GONE;
}

/* The copy in the earlier shell stays, so that all of a wall faces one way. */
static void join_triangles(const isoslab_host_mesh *mesh, const isoslab_walls *walls) {
  uint64_t slot_count = isoslab_join_words(mesh->point_count, mesh->triangle_count);
  uint32_t *table = mesh->scratch, *triangles = mesh->triangles;
  memset(table, 0xff, slot_count * sizeof *table);
  memset(walls->twins, 0xff, mesh->triangle_count * sizeof *walls->twins);
  memset(walls->doubled, 0, mesh->triangle_count);
  for (uint64_t i = 0; i < mesh->triangle_count; i++) {
    uint32_t *ids = triangles + 3 * i;
    if (ids[0] == ISOSLAB_GONE)
      continue;
    walls->owners[i] = walls->shells[ids[0]];
    uint32_t hash = 0;
    for (int corner = 0; corner < 3; corner++)
      hash += isoslab_scramble(ids[corner] = mesh->firsts[ids[corner]]);
    if (!may_have_twin(walls, ids))
      continue;
    /* Of more than two in one place, the others stay apart. They are not listed either. */
    uint64_t slot = hash * (slot_count / 2) >> 31, other;
    for (; (other = table[slot]) != ISOSLAB_GONE; slot = slot + 1 < slot_count ? slot + 1 : 0) {
      const uint32_t *held = triangles + 3 * other;
      if (are_twins(ids, held) || are_twins(ids, (uint32_t[]){held[0], held[2], held[1]}))
        break;
    }
    if (other == ISOSLAB_GONE) {
      table[slot] = (uint32_t)i;
    } else if (!walls->doubled[other] && walls->owners[other] != walls->owners[i] &&
               are_twins(ids, triangles + 3 * other)) {
      bool is_front = walls->owners[i] < walls->owners[other];
      uint64_t front = is_front ? i : other, back = is_front ? other : i;
      table[slot] = (uint32_t)front;
      walls->twins[front] = (uint32_t)back;
      walls->doubled[front] = 1;
      triangles[3 * back] = ISOSLAB_GONE;
    }
  }
}

/* Whether two triangles belong to the same shells, and their twins to one patch and group. */
static bool are_alike(const isoslab_walls *walls, uint32_t a, uint32_t b) {
  if (walls->owners[a] != walls->owners[b] || walls->doubled[a] != walls->doubled[b])
    return false;
  if (!walls->doubled[a])
    return true;
  a = walls->twins[a];
  b = walls->twins[b];
  return walls->owners[a] == walls->owners[b] &&
         (!walls->patches || walls->patches[a] == walls->patches[b]) &&
         (!walls->groups || walls->groups[a] == walls->groups[b]);
}

void isoslab_join_walls(const isoslab_host_mesh *mesh, void *memory, isoslab_walls *walls) {
  walls->shells = memory;
  walls->next_copies = walls->shells + mesh->point_count;
  walls->twins = walls->next_copies + mesh->point_count;
  walls->owners = walls->twins + mesh->triangle_count;
  walls->doubled = (uint8_t *)(walls->owners + mesh->triangle_count);
  find_shells(mesh, walls->shells);
  join_points(mesh, walls);
  join_triangles(mesh, walls);
  /* A point may only go if all its triangles are alike. Its neighbours are then in their shells. */
  uint32_t *met = mesh->scratch;
  memset(met, 0xff, mesh->point_count * sizeof *met);
  for (uint32_t i = 0; i < mesh->triangle_count; i++) {
    const uint32_t *ids = mesh->triangles + 3 * (uint64_t)i;
    for (int corner = 0; corner < 3 && ids[0] != ISOSLAB_GONE; corner++) {
      if (met[ids[corner]] == ISOSLAB_GONE)
        met[ids[corner]] = i;
      else if (!are_alike(walls, met[ids[corner]], i))
        mesh->locks[ids[corner]] = 1;
    }
  }
}

static uint32_t copy_in_shell(const isoslab_walls *walls, uint32_t point, uint32_t shell) {
  while (walls->shells[point] != shell)
    point = walls->next_copies[point];
  return point;
}

void isoslab_part_walls(const isoslab_host_mesh *mesh, const isoslab_walls *walls, void *points) {
  for (uint64_t i = 0; i < mesh->triangle_count; i++) {
    uint32_t *ids = mesh->triangles + 3 * i;
    uint64_t twin = walls->twins[i];
    if (ids[0] == ISOSLAB_GONE)
      continue;
    /* If the loop meets the twin later, it finds each point in its shell already. */
    for (int corner = 0; corner < 3 && twin != ISOSLAB_GONE; corner++)
      mesh->triangles[3 * twin + (3 - corner) % 3] =
          copy_in_shell(walls, ids[corner], walls->owners[twin]);
    for (int corner = 0; corner < 3; corner++)
      ids[corner] = copy_in_shell(walls, ids[corner], walls->owners[i]);
  }
  size_t size = mesh->has_double_points ? 3 * sizeof(double) : 3 * sizeof(float);
  for (uint32_t i = 0; points && i < mesh->point_count; i++)
    if (mesh->firsts[i] != i)
      memcpy((char *)points + i * size, (char *)points + mesh->firsts[i] * size, size);
}

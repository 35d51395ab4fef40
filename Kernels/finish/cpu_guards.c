/* The rounds' steps on the cpu. The first round checks faces and fans in batches. The later
 * ones change little, and pass over the rest a word at a time. */
#include "finish/cpu_steps.h"

#include "runtime/system.h"

enum { BATCH = ISOSLAB_BATCHED_FANS };

/* In `is_plain`, between the check of the faces and that of the fans. */
#define HAS_CHANGED_FACE 2U

/* Skips bytes that lack a bit, and may stop early. */
ISOSLAB_INLINE uint32_t skip_to_bit(const uint8_t *bytes, uint32_t at, uint32_t end, uint32_t bit) {
  for (uint64_t word; at + sizeof word < end; at += sizeof word) {
    memcpy(&word, bytes + at, sizeof word);
    if (word & bit * UINT64_C(0x0101010101010101))
      break;
  }
  return at;
}

/* As isoslab_smoother_check_face(), for a batch in the first round. */
ISOSLAB_INLINE void check_face_batch(const isoslab_smoother *own, uint32_t first) {
  isoslab_spokes edges[4];
  uint32_t is_kept[BATCH];
  for (uint32_t i = 0; i < BATCH; i++) {
    const uint32_t *ids = isoslab_corners_of(own, first + i);
    ISOSLAB_UNROLL
    for (size_t j = 0; j < 4; j++) {
      const void *points = j < 2 ? own->result : own->points;
      isoslab_set_spoke(&edges[j], i,
                        ids ? isoslab_way_in_lanes(own, points, ids[0], points, ids[1 + j % 2])
                            : (isoslab_lanes){0});
    }
  }
  for (size_t j = 0; j < 4; j++)
    isoslab_turn_spokes(&edges[j]);
  for (size_t i = 0; i < BATCH; i++)
    is_kept[i] =
        isoslab_keeps_face(ISOSLAB_LANE(edges[0].rows, i), ISOSLAB_LANE(edges[1].rows, i),
                           CROSS(ISOSLAB_LANE(edges[2].rows, i), ISOSLAB_LANE(edges[3].rows, i)));
  for (uint32_t i = 0; i < BATCH; i++) {
    if (is_kept[i] && own->is_changed[first + i] == 0)
      own->is_changed[first + i] = 1;
    else
      isoslab_smoother_check_face(own, first + i);
  }
}

ISOSLAB_INLINE void check_faces(void *user, uint64_t begin, uint32_t count) {
  const isoslab_smoother own = *(const isoslab_smoother *)user;
  const uint32_t end = (uint32_t)begin + count;
  uint32_t triangle = (uint32_t)begin;
  for (; own.set.is_first_round && triangle + BATCH <= end; triangle += BATCH)
    check_face_batch(&own, triangle);
  for (; triangle < end; triangle++) {
    isoslab_smoother_check_face(&own, triangle);
    if (!own.set.is_first_round && own.is_changed[triangle] & 1)
      for (uint64_t corner = 0; corner < 3; corner++)
        isoslab_atomic_or(own.is_plain + own.triangles[3 * (uint64_t)triangle + corner],
                          HAS_CHANGED_FACE);
  }
}
ISOSLAB_DEFINE_LOOP(isoslab_tuned_check_face, check_faces, check_faces)

/* As isoslab_is_plain(), for a batch. */
ISOSLAB_INLINE void check_fan_batch(const isoslab_smoother *own, const uint32_t *points,
                                    uint32_t length) {
  isoslab_spokes spokes[ISOSLAB_LONGEST_BATCHED_FAN];
  isoslab_batch_vectors normals = {{0}};
  uint32_t verdicts[BATCH];
  for (size_t i = 0; i < BATCH; i++) {
    const uint32_t point = points[i], *ring = own->rings + (own->ring_ends[point] - length);
    for (size_t j = 0; j < length; j++)
      isoslab_set_spoke(&spokes[j], i,
                        isoslab_way_in_lanes(own, own->result, point, own->result, ring[j]));
    verdicts[i] = ISOSLAB_IS_PLAIN;
  }
  for (size_t j = 0; j < length; j++)
    isoslab_turn_spokes(&spokes[j]);
  for (size_t j = 0, before = length - 1; j < length; before = j++)
    for (size_t i = 0; i < BATCH; i++)
      isoslab_add_at(normals, i,
                     CROSS(ISOSLAB_LANE(spokes[before].rows, i), ISOSLAB_LANE(spokes[j].rows, i)));
  for (size_t j = 0, before = length - 1; j < length; before = j++) {
    for (size_t i = 0; i < BATCH; i++) {
      const isoslab_vector normal = ISOSLAB_LANE(normals, i);
      verdicts[i] = isoslab_judge_spoke(
          verdicts[i], ISOSLAB_LANE(spokes[before].rows, i), ISOSLAB_LANE(spokes[j].rows, i),
          normal, CROSS(normal, ISOSLAB_LANE(spokes[length - 1].rows, i)), j + 1 == length);
    }
  }
  for (size_t i = 0; i < BATCH; i++)
    own->is_plain[points[i]] = verdicts[i] & ISOSLAB_IS_PLAIN;
}

ISOSLAB_DEFINE_FAN_LOOP(check_fan, check_fan_batch,
                        own.states[point] & ISOSLAB_HAS_CHANGED ? isoslab_fan_of(&own, point).length
                                                                : 0)

ISOSLAB_INLINE void check_changed_fans(void *user, uint64_t begin, uint32_t count) {
  const isoslab_smoother own = *(const isoslab_smoother *)user;
  const uint32_t end = (uint32_t)begin + count;
  for (uint32_t point = (uint32_t)begin; point < end; point++) {
    point = skip_to_bit(own.is_plain, point, end, HAS_CHANGED_FACE);
    if (own.is_plain[point] & HAS_CHANGED_FACE) {
      own.is_plain[point] &= ISOSLAB_IS_PLAIN;
      isoslab_smoother_check_fan(&own, point);
    }
  }
}
ISOSLAB_DEFINE_LOOP(isoslab_tuned_check_changed_fans, check_changed_fans, check_changed_fans)

ISOSLAB_INLINE void check_crossings(void *user, uint64_t begin, uint32_t count) {
  const isoslab_smoother own = *(const isoslab_smoother *)user;
  const uint32_t end = (uint32_t)begin + count, is_first = own.set.is_first_round;
  const bool has_one_level =
      own.tallies[is_first ? ISOSLAB_TALLY_LEVELS : ISOSLAB_TALLY_CHANGED_LEVELS] == 0;
  for (uint32_t triangle = (uint32_t)begin; triangle < end; triangle++) {
    if (has_one_level)
      triangle = skip_to_bit(own.is_changed, triangle, end, is_first ? ISOSLAB_MAY_CROSS : 1);
    const bool is_cleared = is_first && !(own.is_changed[triangle] & ISOSLAB_MAY_CROSS);
    own.is_changed[triangle] &= (uint8_t)~ISOSLAB_MAY_CROSS;
    isoslab_search_levels(&own, triangle, is_cleared);
  }
}
ISOSLAB_DEFINE_LOOP(isoslab_tuned_check_crossings, check_crossings, check_crossings)

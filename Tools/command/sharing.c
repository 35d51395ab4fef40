#include "sharing.h"

#include "platform/memory.h"
#include "ranks.h"

/* The most bytes that one rank reads for one request, unless a slice has more. */
enum { MOST_SHARE_SIZE = 16 << 20 };

typedef struct request {
  int64_t first_slice, slice_count; /* a count of 0 ends the reading */
} request;

static isoslab_status pass_request(request *asked) {
  return ranks_watched()->sum(NULL, &asked->first_slice, 2);
}

static int64_t slices_in_share(const step_reader *reader) {
  const uint64_t most =
      reader->decoding_bytes < MOST_SHARE_SIZE ? reader->decoding_bytes : MOST_SHARE_SIZE;
  return most > reader->slice_size ? (int64_t)(most / reader->slice_size) : 1;
}

/* Each rank reads its part, and rank 0 gets them all. A rank's part of thin requests changes with
 * their place, so that they do not all fall to one. */
static isoslab_status read_together(step_reader *reader, request asked, char *samples) {
  isoslab_ranks part = *ranks_world();
  part.rank = (int)((part.rank + asked.first_slice) % part.rank_count);
  isoslab_divide_slices(&part, 0, asked.slice_count);
  const size_t offset = part.first_slice * reader->slice_size;
  char *own = rank_index() == 0 ? samples + offset : samples;
  if (part.slice_count > 0)
    reader->status = isoslab_source_read(reader->source, asked.first_slice + part.first_slice,
                                         part.slice_count, own);
  return reader->status != ISOSLAB_OK
             ? reader->status
             : ranks_gather(own, offset, part.slice_count * reader->slice_size, samples);
}

static isoslab_status read_for_rank_0(void *user, int64_t first_slice, int64_t slice_count,
                                      void *samples) {
  step_reader *reader = user;
  const int64_t most = slices_in_share(reader) * rank_count();
  isoslab_status status = ISOSLAB_OK;
  for (int64_t done = 0; done < slice_count && status == ISOSLAB_OK; done += most) {
    request asked = {first_slice + done, slice_count - done < most ? slice_count - done : most};
    status = pass_request(&asked);
    if (status == ISOSLAB_OK)
      status = read_together(reader, asked, (char *)samples + done * reader->slice_size);
  }
  return status;
}

static outcome serve(step_reader *reader) {
  for (;;) {
    request asked = {0};
    if (pass_request(&asked) != ISOSLAB_OK)
      return FAILED;
    if (asked.slice_count == 0)
      return SUCCEEDED;
    const size_t size = (size_t)((asked.slice_count - 1) / rank_count() + 1) * reader->slice_size;
    char *samples = isoslab_map_memory(size);
    if (!samples)
      return out_of_memory();
    const isoslab_status status = read_together(reader, asked, samples);
    isoslab_unmap_memory(samples, size);
    if (status != ISOSLAB_OK)
      return reader->status != ISOSLAB_OK ? step_reader_complain(reader) : FAILED;
  }
}

uint64_t sharing_hash(const input_set *inputs, const isoslab_preparation *preparation,
                      threshold_choice threshold) {
  uint64_t hash = hash_bytes(HASH_START, &threshold.rule, sizeof threshold.rule);
  hash = hash_bytes(hash, &threshold.value, sizeof threshold.value);
  return inputs_hash(preparation_hash(hash, preparation), inputs);
}

void sharing_begin(void) {
  if (rank_count() > 1)
    messages_hold();
}

outcome sharing_agree(outcome mine) {
  /* A rank that was stopped by another's failure holds no error, or one that says only that. */
  const int has_cause = messages_hold_error() && !ranks_were_stopped();
  const int64_t speaker = ranks_minimum(has_cause ? rank_index() : rank_count());
  uint64_t first_warnings = messages_warning_hash();
  ranks_broadcast(&first_warnings, sizeof first_warnings);
  messages_release(rank_index() == speaker % rank_count(),
                   rank_index() == 0 || first_warnings != messages_warning_hash());
  return ranks_agree(mine);
}

outcome sharing_end(outcome mine, step_reader *reader) {
  if (rank_count() == 1)
    return mine;
  if (mine == SUCCEEDED && rank_index() > 0)
    mine = serve(reader);
  else if (mine == SUCCEEDED && pass_request(&(request){0}) != ISOSLAB_OK)
    mine = FAILED;
  if (!ranks_end_watch(mine)) {
    messages_release(rank_index() == 0, 0);
    return FAILED;
  }
  return sharing_agree(mine);
}

void sharing_attach(isoslab_chain *chain) {
  if (rank_count() > 1) {
    chain->ranks = ranks_watched();
    chain->read_alone = read_for_rank_0;
  }
}

void sharing_read_for_rank_0(step_reader *reader) {
  if (rank_count() > 1)
    reader->volume.read = read_for_rank_0;
}

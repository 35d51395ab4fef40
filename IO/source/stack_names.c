/* Paths that differ only in their numbers and in case form a family. One of those numbers counts
 * the slices; the others are constant ("8bit"), vary along with it (a time stamp), or tell several
 * stacks apart ("scan1_", "scan2_"). */
#include "stack_names.h"

#include "paths.h"

#include <stdlib.h>

/* With fewer files, an even step cannot be told from missing slices. */
#define FEWEST_FILES_WITH_STEP 4
/* A second stack of more than this share of the first is a rival, not a few previews. */
#define RIVAL_SHARE 10

typedef struct candidate {
  const char *path;
  uint64_t number; /* the one that is being looked at */
  bool is_padded;  /* with zeros */
  bool follows_z;
  bool chosen;
} candidate;

typedef struct candidate_span {
  candidate *items;
  size_t count;
} candidate_span;

static const char *skip_digits(const char *text) {
  return text + strspn(text, TEXT_DIGITS);
}

static const char *canonical_tail(const char *tail) {
  return *tail == '.' && text_equal(tail, ".tiff") ? ".tif" : tail;
}

static int compare_shapes(const char *left, const char *right) {
  while (*left || *right) {
    left = canonical_tail(left);
    right = canonical_tail(right);
    const int l = text_is_digit(*left) ? '0' : text_lower(*left);
    const int r = text_is_digit(*right) ? '0' : text_lower(*right);
    if (l != r)
      return l - r;
    left = l == '0' ? skip_digits(left) : left + 1;
    right = r == '0' ? skip_digits(right) : right + 1;
  }
  return 0;
}

static int by_name(const void *left, const void *right) {
  return isoslab_natural_compare(((const candidate *)left)->path, ((const candidate *)right)->path);
}

static int by_shape(const void *left, const void *right) {
  const int order =
      compare_shapes(((const candidate *)left)->path, ((const candidate *)right)->path);
  return order ? order : by_name(left, right);
}

/* The chosen ones come first. */
static int by_number(const void *left, const void *right) {
  const candidate *l = left, *r = right;
  if (l->chosen != r->chosen)
    return l->chosen ? -1 : 1;
  return l->number == r->number ? by_name(left, right) : l->number < r->number ? -1 : 1;
}

/* Reads the next number in *cursor; false if there is none. */
static bool next_number(const char **cursor, uint64_t *number) {
  const char *digits = strpbrk(*cursor, TEXT_DIGITS);
  if (!digits)
    return false;
  *number = strtoull(digits, NULL, 10);
  *cursor = skip_digits(digits);
  return true;
}

static int count_numbers(const char *path) {
  int count = 0;
  for (uint64_t number; next_number(&path, &number);)
    ++count;
  return count;
}

/* Sorts a family by its number at `place`. With an anchor, it chooses those whose other numbers are
 * the anchor's, and otherwise all. Returns how many it chose. */
static size_t sort_by_place(candidate_span family, int place, const char *anchor) {
  size_t chosen_count = 0;
  for (size_t i = 0; i < family.count; ++i) {
    candidate *item = &family.items[i];
    const char *own = item->path, *other = anchor ? anchor : own;
    uint64_t number, other_number;
    item->chosen = true;
    for (int at = 0; next_number(&own, &number) && next_number(&other, &other_number); ++at) {
      if (at == place) {
        const char *digits = own;
        while (digits > item->path && text_is_digit(digits[-1]))
          --digits;
        item->number = number;
        item->is_padded = *digits == '0';
        item->follows_z = digits > item->path && text_lower(digits[-1]) == 'z';
      } else if (number != other_number) {
        item->chosen = false;
      }
    }
    chosen_count += item->chosen;
  }
  qsort(family.items, family.count, sizeof *family.items, by_number);
  return chosen_count;
}

static bool has_repeats(candidate_span sorted) {
  for (size_t i = 1; i < sorted.count; ++i)
    if (sorted.items[i].number == sorted.items[i - 1].number)
      return true;
  return false;
}

/* Moves the stack that holds `anchor` to the front of its family, in order, and returns it. */
static candidate_span choose_in_family(candidate_span family, const char *anchor) {
  const int place_count = count_numbers(anchor);
  /* A number that differs in every file makes the family one stack. The densest is the counter. */
  int best_place = -1;
  uint64_t best_range = UINT64_MAX;
  for (int place = 0; place < place_count; ++place) {
    sort_by_place(family, place, NULL);
    const uint64_t range = family.items[family.count - 1].number - family.items[0].number;
    if (!has_repeats(family) && range < best_range) {
      best_place = place;
      best_range = range;
    }
  }
  if (best_place >= 0)
    return (candidate_span){family.items, sort_by_place(family, best_place, NULL)};
  /* Otherwise the counter is the number after a "z", or the one that gives the longest stack. */
  size_t best_count = 0;
  for (int place = 0; place < place_count; ++place) {
    const size_t count = sort_by_place(family, place, anchor);
    if (count > 1 && family.items[0].follows_z)
      return (candidate_span){family.items, count};
    if (count >= best_count) {
      best_place = place;
      best_count = count;
    }
  }
  return (candidate_span){family.items, sort_by_place(family, best_place, anchor)};
}

static isoslab_status check_numbering(isoslab_source *source, candidate_span stack) {
  const candidate *items = stack.items;
  uint64_t step = UINT64_MAX;
  for (size_t i = 1; i < stack.count; ++i) {
    if (items[i].number == items[i - 1].number)
      return FAIL_FILE(&source->failure, items[i].path, "it has the same slice number as %s",
                       path_name(items[i - 1].path));
    step = SOURCE_MIN(step, items[i].number - items[i - 1].number);
  }
  if (stack.count < FEWEST_FILES_WITH_STEP)
    step = 1;
  for (size_t i = 1; i < stack.count; ++i)
    if (items[i].number - items[i - 1].number != step)
      return FAIL_FILE(&source->failure, items[i].path,
                       "gap in the numbering: it follows %s, so slice %" PRIu64 " is missing",
                       path_name(items[i - 1].path), items[i - 1].number + step);
  if (step > 1)
    text_list_add(&source->notes,
                  "The slices are numbered in steps of %" PRIu64 "; the z spacing is per file.",
                  step);
  return ISOSLAB_OK;
}

/* "pal4.bmp" beside "pal8.bmp" is no stack with a gap: its numbers count something else. */
static bool is_counted(candidate_span stack) {
  if (stack.count >= FEWEST_FILES_WITH_STEP || stack.count == 1)
    return true;
  for (size_t i = 0; i < stack.count; ++i)
    if (stack.items[i].is_padded || (i && stack.items[i].number - stack.items[i - 1].number <= 1))
      return true;
  return false;
}

static candidate_span member_alone(isoslab_source *source, candidate_span stack,
                                   const char *member) {
  while (stack.count > 1 && strcmp(stack.items->path, member) != 0) {
    ++stack.items;
    --stack.count;
  }
  text_list_add(&source->notes,
                "It is read alone, since the similar names beside it are not numbered in a row.");
  return (candidate_span){stack.items, 1};
}

/* Finds the two largest families among candidates that are sorted by shape. */
static void rank_families(candidate_span all, candidate_span *first, candidate_span *second) {
  for (size_t begin = 0, end = 0; begin < all.count; begin = end) {
    while (end < all.count && !compare_shapes(all.items[begin].path, all.items[end].path))
      ++end;
    const candidate_span family = {all.items + begin, end - begin};
    if (family.count > first->count) {
      *second = *first;
      *first = family;
    } else if (family.count > second->count) {
      *second = family;
    }
  }
}

static isoslab_status choose_stack(isoslab_source *source, const stack_search *search,
                                   candidate_span all, candidate_span *stack) {
  qsort(all.items, all.count, sizeof *all.items, by_shape);
  candidate_span family = {all.items, 1}, rival = {all.items, 0};
  rank_families(all, &family, &rival);
  if (family.count == 1) {
    qsort(all.items, all.count, sizeof *all.items, by_name);
    if (all.count > 1)
      text_list_add(&source->notes, "The slices share no numbering; they are in order of name.");
    *stack = all;
    return ISOSLAB_OK;
  }
  *stack = choose_in_family(family,
                            search->member ? search->member : family.items[family.count / 2].path);
  if (search->member && !is_counted(*stack)) {
    *stack = member_alone(source, *stack, search->member);
    return ISOSLAB_OK;
  }
  if (family.count - stack->count > rival.count)
    rival = (candidate_span){family.items + stack->count, family.count - stack->count};
  if (!search->member && rival.count > 1 && rival.count * RIVAL_SHARE > stack->count)
    return FAIL_ARGUMENT(&source->failure, search->origin,
                         "there are several stacks, such as those of %s and %s; name one slice of "
                         "the stack to read",
                         stack->items[0].path, rival.items[0].path);
  return check_numbering(source, *stack);
}

isoslab_status stack_find(isoslab_source *source, const stack_search *search) {
  const text_list *paths = search->paths;
  candidate_span all = {calloc(paths->count + 1, sizeof *all.items), 0}, stack = {all.items, 0};
  if (!all.items)
    return FAIL_MEMORY(&source->failure, search->origin);
  for (size_t i = 0; i < paths->count; ++i) {
    const char *path = paths->items[i];
    if (search->member ? !compare_shapes(path, search->member) : search->may_be_slice(path))
      all.items[all.count++].path = path;
    else
      text_list_add(&source->skipped_files, "%s", path_name(path));
  }
  const isoslab_status status = all.count ? choose_stack(source, search, all, &stack) : ISOSLAB_OK;
  for (const candidate *item = all.items; !status && item < all.items + all.count; ++item) {
    if (item >= stack.items && item < stack.items + stack.count)
      text_list_add(&source->files, "%s", item->path);
    else
      text_list_add(&source->skipped_files, "%s", path_name(item->path));
  }
  text_list_sort(&source->skipped_files);
  free(all.items);
  return status;
}

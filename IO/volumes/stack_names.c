#include "volumes/stack_names.h"

#include "common/paths.h"
#include "volumes/slice_numbers.h"

#include <math.h>
#include <stdlib.h>

/* A second stack counts as a rival, and not as a few stray files, if it has more than one file
 * for this many of the first. */
#define RIVAL_SHARE 10

typedef struct stack_finder {
  isoslab_source *source;
  const stack_search *search;
  slice_span all;
  slice_span stack;  /* has its own copies of the names, with room for all */
  slice_span *parts; /* the other stacks and lone files, which lie in `all` */
  size_t part_count;
} stack_finder;

static int by_name(const void *left, const void *right) {
  return isoslab_natural_compare(((const slice_name *)left)->path,
                                 ((const slice_name *)right)->path);
}

static int by_family(const void *left, const void *right) {
  const int order =
      slices_compare_families(((const slice_name *)left)->path, ((const slice_name *)right)->path);
  return order ? order : by_name(left, right);
}

static bool is_numbered(const char *path) {
  return strpbrk(path_name(path), TEXT_DIGITS);
}

static isoslab_status check_numbering(isoslab_source *source, slice_span stack) {
  const uint64_t step = slices_step(stack);
  const size_t at = slices_find_break(stack);
  const int decimals = stack.items->decimals;
  const double scale = pow(10, decimals);
  if (at && !step)
    return FAIL_FILE(&source->fault, stack.items[at].path, "it has the same slice number as %s",
                     path_name(stack.items[at - 1].path));
  if (at)
    return FAIL_FILE(&source->fault, stack.items[at].path,
                     "gap in the numbering: it follows %s, so slice %.*f is missing",
                     path_name(stack.items[at - 1].path), decimals,
                     ((double)stack.items[at - 1].number + (double)step) / scale);
  if (step > 1 && (double)step != scale)
    text_list_add(&source->notes,
                  "The slices are numbered in steps of %.*f; the z spacing is per file.", decimals,
                  (double)step / scale);
  return ISOSLAB_OK;
}

/* "pal4.bmp" beside "pal8.bmp" is no stack with a gap: its numbers count something else. */
static bool is_counted(slice_span stack) {
  if (stack.count >= FEWEST_FILES_WITH_STEP || stack.count == 1 ||
      (stack.count > 2 && !slices_find_break(stack)))
    return true;
  for (size_t i = 0; i < stack.count; ++i)
    if (stack.items[i].is_padded || (i && slices_distance(stack, i) <= 1))
      return true;
  return false;
}

/* The family that starts at `first` among names that are sorted by family. */
static slice_span family_at(slice_span all, size_t first) {
  slice_span family = {all.items + first, 1};
  while (first + family.count < all.count &&
         !slices_compare_families(family.items->path, family.items[family.count].path))
    ++family.count;
  return family;
}

/* The member's family, or else the largest. */
static slice_span main_family(const stack_finder *finder) {
  const stack_search *search = finder->search;
  slice_span best = {finder->all.items, 0};
  for (size_t first = 0; first < finder->all.count;) {
    const slice_span family = family_at(finder->all, first);
    if (search->scope == SCOPE_MEMBER ? !slices_compare_families(family.items->path, search->origin)
                                      : family.count > best.count)
      best = family;
    first += family.count;
  }
  return best;
}

static void add_slices(stack_finder *finder, slice_span slices) {
  memcpy(finder->stack.items + finder->stack.count, slices.items,
         slices.count * sizeof *slices.items);
  finder->stack.count += slices.count;
}

/* Takes the stack out of its family, and keeps each family's rest as one part. */
static void divide(stack_finder *finder, slice_span main) {
  const bool has_member = finder->search->scope == SCOPE_MEMBER;
  for (size_t first = 0; first < finder->all.count;) {
    slice_span family = family_at(finder->all, first);
    first += family.count;
    const bool is_main = family.items == main.items;
    const slice_span chosen =
        slices_choose(family, is_main && has_member ? finder->search->origin
                                                    : family.items[family.count / 2].path);
    if (is_main) {
      add_slices(finder, chosen);
      family = (slice_span){family.items + chosen.count, family.count - chosen.count};
    }
    if (family.count)
      finder->parts[finder->part_count++] = family;
  }
}

/* Whether a part's numbers go on where the stack's end, or lead up to their start. */
static bool continues(slice_span stack, slice_span part) {
  const uint64_t step = slices_step(stack);
  return is_numbered(part.items->path) && part.items->chosen && part.items[part.count - 1].chosen &&
         part.items->decimals == stack.items->decimals &&
         ((uint64_t)part.items->number - (uint64_t)stack.items[stack.count - 1].number == step ||
          (uint64_t)stack.items->number - (uint64_t)part.items[part.count - 1].number == step);
}

static bool is_like_stack(const stack_finder *finder, const slice_name *name) {
  return finder->search->is_like(name->path, finder->stack.items[finder->stack.count / 2].path);
}

static int by_first_number(const void *left, const void *right) {
  const slice_name *l = ((const slice_span *)left)->items, *r = ((const slice_span *)right)->items;
  return l->number == r->number ? by_name(l, r) : l->number < r->number ? -1 : 1;
}

/* A scan that was resumed under another name is one stack, if the user gave both names. Parts are
 * tried in rising order and then in falling order, to go on at either end. */
static void join_parts(stack_finder *finder) {
  const size_t count = finder->part_count;
  qsort(finder->parts, count, sizeof *finder->parts, by_first_number);
  for (size_t i = 0; i < 2 * count; ++i) {
    slice_span *part = &finder->parts[i < count ? i : 2 * count - 1 - i];
    if (part->count && continues(finder->stack, *part) && is_like_stack(finder, part->items)) {
      text_list_add(&finder->source->notes, "%s is named differently, but continues the numbering.",
                    path_name(part->items->path));
      add_slices(finder, *part);
      slices_sort(finder->stack);
      part->count = 0;
    }
  }
}

static isoslab_status refuse_stray(const stack_finder *finder, const char *path, bool goes_on) {
  const slice_span stack = finder->stack;
  return FAIL_ARGUMENT(&finder->source->fault, path,
                       "it has the size and type of the slices %s to %s, but does not fit their "
                       "names. If it is a slice, rename it to match%s; if not, move it away, or "
                       "give a list or pattern of files that leaves it out",
                       path_name(stack.items->path), path_name(stack.items[stack.count - 1].path),
                       goes_on ? ", or give a list or pattern of all the files" : "");
}

/* Fails if a part may hold slices of the stack. */
static isoslab_status check_part(const stack_finder *finder, slice_span part,
                                 size_t unnumbered_count) {
  const stack_search *search = finder->search;
  const bool goes_on = continues(finder->stack, part);
  if (goes_on && is_like_stack(finder, part.items))
    return refuse_stray(finder, part.items->path, true);
  if (part.count > 1 && part.count * RIVAL_SHARE > finder->stack.count) {
    if (search->scope == SCOPE_MEMBER)
      return ISOSLAB_OK;
    return FAIL_ARGUMENT(&finder->source->fault, search->origin,
                         "there are several stacks, such as those of %s and %s; name one slice of "
                         "the stack to read",
                         finder->stack.items->path, part.items->path);
  }
  /* A picture with no number is a preview, unless the user named it or most are like it. */
  const bool needs_number =
      search->scope == SCOPE_MEMBER ||
      (search->scope != SCOPE_LIST && unnumbered_count <= finder->stack.count);
  for (const slice_name *name = part.items; name < part.items + part.count; ++name) {
    if ((is_numbered(name->path) || !needs_number) && is_like_stack(finder, name))
      return refuse_stray(finder, name->path, false);
    if (search->scope == SCOPE_LIST)
      text_list_add(&finder->source->notes, "%s is left out: it is unlike the slices.",
                    path_name(name->path));
  }
  return ISOSLAB_OK;
}

static void keep_member_alone(stack_finder *finder) {
  const char *member = finder->search->origin;
  for (size_t i = 0; i < finder->stack.count; ++i)
    if (strcmp(finder->stack.items[i].path, member) != 0)
      text_list_add(&finder->source->skipped_files, "%s", path_name(finder->stack.items[i].path));
  finder->stack.items->path = member;
  finder->stack.count = 1;
  text_list_add(&finder->source->notes,
                "It is read alone, since the similar names beside it are not numbered in a row.");
}

static isoslab_status choose_stack(stack_finder *finder) {
  const stack_scope scope = finder->search->scope;
  const slice_span all = finder->all;
  qsort(all.items, all.count, sizeof *all.items, by_family);
  const slice_span main = main_family(finder);
  if (!main.count)
    return ISOSLAB_OK;
  if (main.count == 1 && scope != SCOPE_MEMBER) {
    qsort(all.items, all.count, sizeof *all.items, by_name);
    if (all.count > 1)
      text_list_add(&finder->source->notes,
                    "The slices share no numbering; they are in order of name.");
    add_slices(finder, all);
    return ISOSLAB_OK;
  }
  divide(finder, main);
  if (scope == SCOPE_MEMBER && !is_counted(finder->stack))
    keep_member_alone(finder);
  if (scope == SCOPE_MEMBER && finder->stack.count == 1)
    return ISOSLAB_OK;
  if (scope >= SCOPE_PATTERN)
    join_parts(finder);
  size_t unnumbered_count = 0;
  for (size_t i = 0; i < all.count; ++i)
    unnumbered_count += !is_numbered(all.items[i].path);
  for (size_t i = 0; i < finder->part_count; ++i)
    if (finder->parts[i].count)
      ISOSLAB_TRY(check_part(finder, finder->parts[i], unnumbered_count));
  return check_numbering(finder->source, finder->stack);
}

static isoslab_status find(stack_finder *finder) {
  isoslab_source *source = finder->source;
  const stack_search *search = finder->search;
  for (size_t i = 0; i < search->paths->count; ++i) {
    const char *path = search->paths->items[i];
    if (search->may_be_slice(path) ||
        (search->scope == SCOPE_MEMBER && !slices_compare_families(path, search->origin)))
      finder->all.items[finder->all.count++].path = path;
    else
      text_list_add(&source->skipped_files, "%s", path_name(path));
  }
  ISOSLAB_TRY(choose_stack(finder));
  for (size_t i = 0; i < finder->stack.count; ++i)
    text_list_add(&source->files, "%s", finder->stack.items[i].path);
  for (const slice_span *part = finder->parts; part < finder->parts + finder->part_count; ++part)
    for (size_t i = 0; i < part->count; ++i)
      text_list_add(&source->skipped_files, "%s", path_name(part->items[i].path));
  text_list_sort(&source->skipped_files);
  return ISOSLAB_OK;
}

isoslab_status stack_find(isoslab_source *source, const stack_search *search) {
  const size_t room = search->paths->count + 1;
  slice_name *names = calloc(2 * room, sizeof *names);
  slice_span *parts = calloc(room, sizeof *parts);
  const isoslab_status status =
      names && parts
          ? find(&(stack_finder){source, search, {names, 0}, {names + room, 0}, parts, 0})
          : FAIL_MEMORY(&source->fault, search->origin);
  free(names);
  free(parts);
  return status;
}

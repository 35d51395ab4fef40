#include "volumes/slice_numbers.h"

#include <stdlib.h>

#define SIGNS "+-"
/* Where the digits after a point start again, a gap of more steps than this separates two
 * stacks. */
#define WIDEST_GAP 10

/* A number as it is written. Whether hyphens are a sign, and the point a decimal one, shows only in
 * the whole family. */
typedef struct numeral {
  const char *start, *whole, *fraction, *end; /* `fraction` is `end` if there is no point */
  int hyphen_count;
} numeral;

typedef enum reading { READ_VALUE, READ_WHOLE, READ_FRACTION } reading;

static const char *skip_digits(const char *text) {
  return text + strspn(text, TEXT_DIGITS);
}

/* False unless one starts exactly there. */
static bool numeral_at(const char *text, numeral *number) {
  const char *whole = text;
  int hyphen_count = 0;
  for (; *whole == '-' || *whole == '+'; ++whole)
    hyphen_count += *whole == '-';
  if (!text_is_digit(*whole))
    return false;
  const char *end = skip_digits(whole);
  const char *fraction = *end == '.' && text_is_digit(end[1]) ? end + 1 : end;
  *number = (numeral){text, whole, fraction, skip_digits(fraction), hyphen_count};
  return true;
}

/* Reads the next one in *cursor; false if there is none. */
static bool next_numeral(const char **cursor, numeral *number) {
  for (const char *at = *cursor; (at = strpbrk(at, SIGNS TEXT_DIGITS)); ++at)
    if (numeral_at(at, number)) {
      *cursor = number->end;
      return true;
    }
  return false;
}

static numeral numeral_of(const char *path, int place) {
  numeral number = {path, path, path, path, 0};
  for (int at = 0; at <= place; ++at)
    next_numeral(&path, &number);
  return number;
}

static const char *canonical_tail(const char *tail) {
  return *tail == '.' && text_equal(tail, ".tiff") ? ".tif" : tail;
}

/* Moves past a character, or past a numeral, which counts as '0'. */
static int next_symbol(const char **cursor) {
  numeral number;
  *cursor = canonical_tail(*cursor);
  if (!numeral_at(*cursor, &number))
    return text_lower(*(*cursor)++);
  *cursor = number.end;
  return '0';
}

int slices_compare_families(const char *left, const char *right) {
  for (;;) {
    const int l = next_symbol(&left), r = next_symbol(&right);
    if (l != r || !l)
      return l - r;
  }
}

/* Appends `count` digits, and zeros once the text has no more. Stops at INT64_MAX. */
static int64_t append_digits(int64_t value, const char *digits, ptrdiff_t count) {
  for (; count > 0; --count) {
    const int digit = text_is_digit(*digits) ? *digits++ - '0' : 0;
    value = value > (INT64_MAX - digit) / 10 ? INT64_MAX : value * 10 + digit;
  }
  return value;
}

static int64_t integer_at(const char *digits) {
  return append_digits(0, digits, skip_digits(digits) - digits);
}

static bool are_equal(numeral left, numeral right, bool compare_wholes, bool compare_fractions) {
  return (!compare_wholes || (left.hyphen_count == right.hyphen_count &&
                              integer_at(left.whole) == integer_at(right.whole))) &&
         (!compare_fractions || integer_at(left.fraction) == integer_at(right.fraction));
}

/* Whether the paths differ only in the number that is read. */
static bool share_stack(const char *path, const char *anchor, int place, reading read) {
  numeral own, other;
  for (int at = 0; next_numeral(&path, &own) && next_numeral(&anchor, &other); ++at)
    if (!are_equal(own, other, at != place || read == READ_FRACTION,
                   at != place || read == READ_WHOLE))
      return false;
  return true;
}

/* The chosen ones come first. */
static int by_number(const void *left, const void *right) {
  const slice_name *l = left, *r = right;
  if (l->chosen != r->chosen)
    return l->chosen ? -1 : 1;
  if (l->number != r->number)
    return l->number < r->number ? -1 : 1;
  return isoslab_natural_compare(l->path, r->path);
}

void slices_sort(slice_span slices) {
  qsort(slices.items, slices.count, sizeof *slices.items, by_number);
}

typedef struct notation {
  int separator_count; /* a hyphen beyond these is a minus sign */
  int decimals;
} notation;

/* The hyphens that all names have are separators, as in "s-1". In "z_-1" there is one already. */
static notation notation_of(slice_span family, int place) {
  notation found = {INT32_MAX, 0};
  bool are_all_signed = true;
  for (const slice_name *item = family.items; item < family.items + family.count; ++item) {
    const numeral number = numeral_of(item->path, place);
    found.separator_count = IO_MIN(found.separator_count, number.hyphen_count);
    found.decimals = IO_MAX(found.decimals, (int)(number.end - number.fraction));
    are_all_signed &= number.hyphen_count == 1 &&
                      (number.start == item->path || strchr("/_ =(", number.start[-1])) &&
                      (integer_at(number.whole) || integer_at(number.fraction));
  }
  found.separator_count -= are_all_signed;
  return found;
}

/* Sorts a family by its number at `place`. With an anchor, it chooses those whose other numbers are
 * the anchor's, and otherwise all. Returns the chosen. */
static slice_span sort_by(slice_span family, int place, reading read, const char *anchor) {
  const notation written = notation_of(family, place);
  slice_span chosen = {family.items, 0};
  for (slice_name *item = family.items; item < family.items + family.count; ++item) {
    const numeral number = numeral_of(item->path, place);
    const char *digits = read == READ_FRACTION ? number.fraction : number.whole;
    item->decimals = read == READ_VALUE ? written.decimals : 0;
    item->number = append_digits(integer_at(digits), number.fraction, item->decimals);
    if (read != READ_FRACTION && number.hyphen_count > written.separator_count)
      item->number = -item->number;
    item->is_padded = *digits == '0';
    item->follows_z = number.start > item->path && text_lower(number.start[-1]) == 'z';
    item->chosen = !anchor || share_stack(item->path, anchor, place, read);
    chosen.count += item->chosen;
  }
  slices_sort(family);
  return chosen;
}

uint64_t slices_step(slice_span sorted) {
  uint64_t step = sorted.count > 1 ? UINT64_MAX : 1;
  for (size_t i = 1; i < sorted.count; ++i)
    step = IO_MIN(step, slices_distance(sorted, i));
  return step && sorted.count < FEWEST_FILES_WITH_STEP && !sorted.items->decimals ? 1 : step;
}

size_t slices_find_break(slice_span sorted) {
  const uint64_t step = slices_step(sorted);
  /* Rounded decimals, such as 0.33, 0.67 and 1.00, are off by one in their last digit. */
  const uint64_t slack = step > 1 && sorted.items->decimals;
  for (size_t i = 1; i < sorted.count; ++i)
    if (step ? slices_distance(sorted, i) - step > slack : !slices_distance(sorted, i))
      return i;
  return 0;
}

/* Whether "scan1.500" is followed by "scan2.001", as the first of another stack. */
static bool starts_again(slice_span sorted, int place) {
  const size_t at = slices_find_break(sorted);
  return at && sorted.items->decimals && slices_step(sorted) == 1 &&
         slices_distance(sorted, at) > WIDEST_GAP &&
         are_equal(numeral_of(sorted.items[at].path, place), numeral_of(sorted.items->path, place),
                   false, true);
}

static bool is_one_stack(slice_span sorted, int place) {
  return slices_step(sorted) && !starts_again(sorted, place);
}

/* Takes a point for a decimal point, unless the steps are then uneven and the digits on one side
 * of it count the slices, as in "s1.9" and "s1.10". */
static slice_span sort_by_place(slice_span family, int place, const char *anchor) {
  const slice_span values = sort_by(family, place, READ_VALUE, anchor);
  if (!family.items->decimals || !slices_find_break(values))
    return values;
  const size_t fewest = is_one_stack(values, place) ? values.count : 2;
  for (reading read = READ_FRACTION; read > READ_VALUE; --read) {
    const slice_span parts = sort_by(family, place, read, anchor);
    if (parts.count >= fewest && slices_step(parts) == 1 && !slices_find_break(parts))
      return parts;
  }
  return sort_by(family, place, READ_VALUE, anchor);
}

slice_span slices_choose(slice_span family, const char *anchor) {
  int place_count = 0;
  numeral number;
  for (const char *cursor = anchor; next_numeral(&cursor, &number);)
    ++place_count;
  /* If a number differs in every file, the family is one stack. The most densely used such
   * number counts the slices. For a lone file, its last number does. */
  int best_place = -1;
  uint64_t best_range = UINT64_MAX;
  for (int place = 0; place < place_count; ++place) {
    sort_by_place(family, place, NULL);
    const uint64_t range =
        (uint64_t)family.items[family.count - 1].number - (uint64_t)family.items->number;
    if (is_one_stack(family, place) && (range < best_range || family.count == 1)) {
      best_place = place;
      best_range = range;
    }
  }
  if (best_place >= 0)
    return sort_by_place(family, best_place, NULL);
  /* Otherwise the counter is the number after a "z", or the one that gives the longest stack. */
  size_t best_count = 0;
  for (int place = 0; place < place_count; ++place) {
    const slice_span stack = sort_by_place(family, place, anchor);
    if (stack.count > 1 && stack.items->follows_z)
      return stack;
    if (stack.count >= best_count) {
      best_place = place;
      best_count = stack.count;
    }
  }
  return sort_by_place(family, best_place, anchor);
}

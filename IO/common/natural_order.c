/* Compares names so that their numbers go by value: "s2" comes before "s10". */
#include "common/text.h"
#include "isoslab_source.h"

static int compare_numbers(const char **left, const char **right) {
  *left += strspn(*left, "0");
  *right += strspn(*right, "0");
  const size_t left_length = strspn(*left, TEXT_DIGITS);
  const size_t right_length = strspn(*right, TEXT_DIGITS);
  if (left_length != right_length)
    return left_length < right_length ? -1 : 1;
  const int order = memcmp(*left, *right, left_length);
  *left += left_length;
  *right += right_length;
  return order;
}

int isoslab_natural_compare(const char *left, const char *right) {
  const char *l = left, *r = right;
  while (*l || *r) {
    const int order = text_is_digit(*l) && text_is_digit(*r) ? compare_numbers(&l, &r)
                                                             : text_lower(*l++) - text_lower(*r++);
    if (order)
      return order;
  }
  return strcmp(left, right);
}

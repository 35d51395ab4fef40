#include "common/text.h"

#include "common/growing_array.h"
#include "isoslab_source.h"

#include "platform/extensions.h"
#include "platform/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool text_starts_with(const char *text, const char *prefix) {
  for (; *prefix; ++text, ++prefix)
    if (text_lower(*text) != text_lower(*prefix))
      return false;
  return true;
}

bool text_equal(const char *left, const char *right) {
  return strlen(left) == strlen(right) && text_starts_with(left, right);
}

static bool matches_first_choice(const char *text, const char *choice) {
  for (;; ++text, ++choice) {
    text += strspn(text, TEXT_BLANKS);
    choice += strspn(choice, TEXT_BLANKS);
    if (!*choice || *choice == '|')
      return !*text;
    if (text_lower(*text) != text_lower(*choice))
      return false;
  }
}

bool text_is_one_of(const char *text, const char *choices) {
  while (text && !matches_first_choice(text, choices)) {
    choices = strchr(choices, '|');
    if (!choices)
      return false;
    ++choices;
  }
  return text != NULL;
}

char *text_trim(char *text) {
  text += strspn(text, TEXT_BLANKS);
  size_t length = strlen(text);
  while (length && text_is_blank(text[length - 1]))
    text[--length] = '\0';
  return text;
}

char *text_next_word(char **cursor) {
  char *word = *cursor + strspn(*cursor, TEXT_BLANKS);
  if (!*word)
    return NULL;
  const char *ends = *word == '"' ? "\"" : *word == '(' ? ")" : NULL;
  if (ends)
    ++word;
  char *end = word + strcspn(word, ends ? ends : TEXT_BLANKS);
  *cursor = *end ? end + 1 : end;
  *end = '\0';
  return word;
}

size_t text_from_utf16(const char *stored, size_t *stored_size, bool is_big_endian, char *text,
                       size_t room) {
  char *from = (char *)stored, *to = text;
  iconv_t converter = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
  if ((intptr_t)converter != -1) {
    iconv(converter, &from, stored_size, &to, &room);
    iconv_close(converter);
  }
  *stored_size = (size_t)(from - stored);
  return (size_t)(to - text);
}

bool text_to_double(const char *text, double *value) {
  char *end;
  *value = isoslab_strtod(text, &end);
  return end != text && !end[strspn(end, TEXT_BLANKS)];
}

bool text_to_integer(const char *text, int64_t *value) {
  char *end;
  errno = 0;
  *value = strtoll(text, &end, 10);
  if (end != text && !errno && !end[strspn(end, TEXT_BLANKS)])
    return true;
  /* Scripts often print whole numbers as 64.0 or 6.4e1. */
  double real;
  if (!text_to_double(text, &real) || !(real > -0x1p53 && real < 0x1p53))
    return false;
  *value = (int64_t)real;
  return (double)*value == real;
}

void text_list_add(text_list *list, const char *format, ...) {
  char **items = array_with_room(list->items, list->count, sizeof *items);
  if (!items) {
    list->out_of_memory = true;
    return;
  }
  list->items = items;
  va_list arguments;
  va_start(arguments, format);
  if (isoslab_vasprintf(&list->items[list->count], format, arguments) < 0)
    list->out_of_memory = true;
  else
    ++list->count;
  va_end(arguments);
}

static int compare_items(const void *left, const void *right) {
  return isoslab_natural_compare(*(char *const *)left, *(char *const *)right);
}

void text_list_sort(text_list *list) {
  if (list->count)
    qsort(list->items, list->count, sizeof *list->items, compare_items);
}

void text_list_join(const text_list *list, char *text, size_t size) {
  size_t used = 0;
  text[0] = '\0';
  for (size_t i = 0; i < list->count && used < size; ++i)
    used += snprintf(text + used, size - used, "%s%s", i ? ", " : "", list->items[i]);
  if (used >= size)
    memcpy(text + size - sizeof "...", "...", sizeof "...");
}

void text_list_clear(text_list *list) {
  for (size_t i = 0; i < list->count; ++i)
    free(list->items[i]);
  free(list->items);
  *list = (text_list){0};
}

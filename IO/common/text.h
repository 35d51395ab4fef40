/* Text handling that does not depend on the locale. */
#ifndef ISOSLAB_IO_TEXT_H
#define ISOSLAB_IO_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define TEXT_DIGITS "0123456789"
#define TEXT_BLANKS " \t\r\n\v\f"

static inline bool text_is_digit(char c) {
  return c >= '0' && c <= '9';
}
static inline bool text_is_blank(int c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
static inline int text_lower(char c) {
  return c >= 'A' && c <= 'Z' ? c + 32 : (unsigned char)c;
}

/* These three ignore ASCII case. */
bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
/* `choices` is "one|another". Also ignores blanks. False for a NULL text. */
bool text_is_one_of(const char *text, const char *choices);

/* Cuts blanks off both ends, in place. */
char *text_trim(char *text);
/* Cuts the next word out of *cursor, in place; NULL at the end. Quotes and parentheses group. */
char *text_next_word(char **cursor);

/* Writes as much as is valid and fits as UTF-8, without a NUL, and returns its length. Sets
 * *stored_size to the bytes that it has used. */
size_t text_from_utf16(const char *stored, size_t *stored_size, bool is_big_endian, char *text,
                       size_t room);

/* The whole text must be one number. */
bool text_to_double(const char *text, double *value);
bool text_to_integer(const char *text, int64_t *value);

/* Formats up to 1023 characters, and hands them to put(target, text, length). */
#define TEXT_PRINT(put, target, ...)                                                               \
  do {                                                                                             \
    char printed[1024];                                                                            \
    snprintf(printed, sizeof printed, __VA_ARGS__);                                                \
    put(target, printed, strlen(printed));                                                         \
  } while (0)

/* Owns its strings. Running out of memory is sticky, so a run of additions needs one check. */
typedef struct text_list {
  char **items;
  size_t count;
  bool out_of_memory;
} text_list;

__attribute__((format(printf, 2, 3))) void text_list_add(text_list *list, const char *format, ...);
void text_list_sort(text_list *list);
/* "a, b, c", cut short with "..." to fit. */
void text_list_join(const text_list *list, char *text, size_t size);
void text_list_clear(text_list *list);

#endif

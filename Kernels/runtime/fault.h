/* The error type of all libraries: a status with its message. The first failure is kept, since
 * later ones are its consequences. */
#ifndef ISOSLAB_FAULT_H
#define ISOSLAB_FAULT_H

#include "isoslab.h"

typedef struct isoslab_fault {
  isoslab_status status;
  char message[8192]; /* room for a full path and a cause */
} isoslab_fault;

void isoslab_record_fault(isoslab_fault *fault, isoslab_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Like isoslab_record_fault(), but appends to an existing message, after a semicolon. */
void isoslab_extend_fault(isoslab_fault *fault, isoslab_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Records a failure and evaluates to its status. */
#define ISOSLAB_FAIL(fault, status, ...)                                                           \
  (isoslab_record_fault(fault, status, __VA_ARGS__), (isoslab_status)(status))

#define ISOSLAB_TRY(call)                                                                          \
  do {                                                                                             \
    isoslab_status tried = (call);                                                                 \
    if (tried != ISOSLAB_OK)                                                                       \
      return tried;                                                                                \
  } while (0)

static inline void isoslab_clear_fault(isoslab_fault *fault) {
  fault->status = ISOSLAB_OK;
  fault->message[0] = '\0';
}

/* Copies `from`'s failure, if it has one, and returns its status. */
isoslab_status isoslab_forward_fault(isoslab_fault *to, const isoslab_fault *from);
isoslab_status isoslab_out_of_memory(isoslab_fault *fault, size_t size);

/* Copies a caller's struct, which starts with struct_size, over the defaults in `own`. Members that
 * an older struct lacks keep their defaults, and a newer struct is refused. `first_size` is the
 * struct's size in the first release that had it. */
isoslab_status isoslab_adopt_struct(void *own, size_t own_size, const void *given,
                                    size_t first_size, const char *name, isoslab_fault *fault);
#define ISOSLAB_SIZE_THROUGH(type, member)                                                         \
  (offsetof(type, member) + sizeof(__typeof__(((type *)0)->member)))

#endif

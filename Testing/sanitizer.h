// Tests are linked with the product's sanitizer, but not compiled with it, so no macro tells.
#ifndef ISOSLAB_TESTING_SANITIZER_H
#define ISOSLAB_TESTING_SANITIZER_H

extern "C" __attribute__((weak)) void __sanitizer_print_stack_trace();

inline bool IsSanitized() {
  return __sanitizer_print_stack_trace != nullptr;
}

#endif

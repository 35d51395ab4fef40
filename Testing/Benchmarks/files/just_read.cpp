// Reads a file on several threads and does nothing with it: the floor under any contour from disk.
#include "parallel.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("Usage: isoslab_just_read FILE THREADS\n", stderr);
    return 2;
  }
  constexpr off_t chunk_size = 8 << 20;
  const int file = open(argv[1], O_RDONLY);
  const off_t size = lseek(file, 0, SEEK_END);
  const auto read_chunk = [&](uint64_t chunk, uint8_t *buffer) {
    const off_t offset = static_cast<off_t>(chunk) * chunk_size;
    return pread(file, buffer, chunk_size, offset) == std::min(chunk_size, size - offset);
  };
  if (size > 0 && RunJobs(atoi(argv[2]), (size - 1) / chunk_size + 1, chunk_size, read_chunk))
    return 0;
  fprintf(stderr, "cannot read %s\n", argv[1]);
  return 1;
}

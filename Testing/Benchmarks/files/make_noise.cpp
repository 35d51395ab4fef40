// Writes the benchmarks' noise: 4095 * noise as one raw uint16 file, or 255 * noise as BMP slices.
#include "../noise.h"
#include "parallel.h"

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <string>
#include <unistd.h>

namespace {

struct Extent {
  uint32_t width, height, depth, first_slice;
};

template <typename Sample>
void FillSlice(const Extent &extent, uint64_t slice, float scale, uint8_t *top_row,
               std::ptrdiff_t row_step) {
  std::vector<float> row(extent.width);
  for (uint32_t y = 0; y < extent.height; ++y) {
    noise_row(row.data(), extent.width, y, extent.first_slice + static_cast<uint32_t>(slice));
    auto *sample = reinterpret_cast<Sample *>(top_row + y * row_step);
    for (const float value : row)
      *sample++ = static_cast<Sample>(scale * value);
  }
}

int Create(const std::string &path) {
  return open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC, 0666);
}

bool Put(int file, const uint8_t *bytes, size_t size, uint64_t offset) {
  if (pwrite(file, bytes, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size))
    return true;
  perror("cannot write all of the noise");
  return false;
}

bool WriteRaw(const std::string &path, const Extent &extent, int thread_count) {
  const std::ptrdiff_t row_size = 2 * std::ptrdiff_t{extent.width};
  const size_t size = row_size * extent.height;
  const int file = Create(path);
  if (ftruncate(file, static_cast<off_t>(size * extent.depth)) != 0) {
    perror(path.c_str());
    return false;
  }
  const bool written = RunJobs(thread_count, extent.depth, size, [&](uint64_t z, uint8_t *slice) {
    // Writes to one file take turns. Reading the hole first gets its pages on all threads at once.
    if (pread(file, slice, size, static_cast<off_t>(z * size)) < 0)
      return false;
    FillSlice<uint16_t>(extent, z, 4095.0F, slice, row_size);
    return Put(file, slice, size, z * size);
  });
  return close(file) == 0 && written;
}

// Eight bits with a grey palette, bottom row first, as scanners write them.
bool WriteBmps(const std::string &folder, const Extent &extent, int thread_count) {
  const uint32_t head_size = 14 + 40 + 4 * 256;
  const uint32_t row_size = (extent.width + 3) / 4 * 4;
  const uint32_t size = head_size + row_size * extent.height;
  const uint32_t planes_and_bits = 1 | 8 << 16;
  std::vector<uint32_t> words = {
      size, 0, head_size, 40, extent.width, extent.height, planes_and_bits, 0, size - head_size,
      0,    0, 256,       0};
  for (uint32_t grey = 0; grey < 256; ++grey)
    words.push_back(grey * 0x010101);
  return RunJobs(thread_count, extent.depth, size, [&](uint64_t z, uint8_t *bytes) {
    bytes[0] = 'B';
    bytes[1] = 'M';
    memcpy(bytes + 2, words.data(), head_size - 2);
    FillSlice<uint8_t>(extent, z, 255.0F, bytes + size - row_size, -std::ptrdiff_t{row_size});
    const int file = Create(folder + "/slice" + std::to_string(z) + ".bmp");
    const bool written = Put(file, bytes, size, 0);
    return close(file) == 0 && written;
  });
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 8) {
    fputs("Usage: isoslab_make_noise {raw FILE | bmp FOLDER} X Y Z FIRST_Z THREADS\n", stderr);
    return 2;
  }
  const auto number = [&](int index) { return static_cast<uint32_t>(atol(argv[index])); };
  const Extent extent{number(3), number(4), number(5), number(6)};
  const auto write = strcmp(argv[1], "bmp") == 0 ? WriteBmps : WriteRaw;
  return write(argv[2], extent, atoi(argv[7])) ? 0 : 1;
}

// Writes small input files, and holds what the source tests share.
#pragma once

#include "source_support.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>

namespace source_test {

inline Bytes bytes_of(const std::string &text) {
  return {text.begin(), text.end()};
}
inline std::string text_of(const Bytes &bytes) {
  return {bytes.begin(), bytes.end()};
}

template <typename Sample> std::string stored(const std::vector<Sample> &samples) {
  return {reinterpret_cast<const char *>(samples.data()), samples.size() * sizeof(Sample)};
}

// Bytes with no short period, so that a misplaced row or slice shows.
inline std::string noise(size_t size, uint32_t seed = 1) {
  std::string bytes(size, '\0');
  for (char &byte : bytes)
    byte = static_cast<char>((seed = seed * 1664525 + 1013904223) >> 24);
  return bytes;
}

inline std::string little(uint64_t value, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i)
    bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

// Plain cropping, to compare a selection with.
inline Bytes crop(const Bytes &all, Dims dims, size_t size, const isoslab_selection &selection) {
  Bytes kept;
  const int64_t *first = selection.first, *last = selection.last, *rate = selection.rate;
  for (int64_t z = first[2]; z < dims[2] && z <= last[2]; z += rate[2])
    for (int64_t y = first[1]; y < dims[1] && y <= last[1]; y += rate[1])
      for (int64_t x = first[0]; x < dims[0] && x <= last[0]; x += rate[0]) {
        const uint8_t *sample = &all[((z * dims[1] + y) * dims[0] + x) * size];
        kept.insert(kept.end(), sample, sample + size);
      }
  return kept;
}

inline isoslab_selection selection_of(Dims first, Dims last, Dims rate) {
  isoslab_selection selection = isoslab_selection_defaults();
  for (int axis = 0; axis < 3; ++axis) {
    selection.first[axis] = first[axis];
    selection.last[axis] = last[axis];
    selection.rate[axis] = rate[axis];
  }
  return selection;
}

inline isoslab_source_options raw_options(Dims dims, isoslab_type type = ISOSLAB_UINT8) {
  isoslab_source_options options = isoslab_source_defaults();
  std::copy(dims.begin(), dims.end(), options.raw_dims);
  options.raw_type = type;
  return options;
}

struct Bmp {
  int width, height; // a negative height is top-down
  int bits;
  std::string pixels;       // as stored
  std::string palette = {}; // or the masks
  int compression = 0;

  std::string file() const {
    const size_t offset = 54 + palette.size();
    return "BM" + little(offset + pixels.size(), 4) + little(0, 4) + little(offset, 4) +
           little(40, 4) + little(width, 4) + little(height, 4) + little(1, 2) + little(bits, 2) +
           little(compression, 4) + little(pixels.size(), 4) + little(2835, 4) + little(2835, 4) +
           little(bits <= 8 ? palette.size() / 4 : 0, 4) + little(0, 4) + palette + pixels;
  }
};

inline std::string grey_palette(int count, int first = 0, int step = 1) {
  std::string palette;
  for (int i = 0; i < count; ++i)
    palette += std::string(3, static_cast<char>(first + i * step)) + '\0';
  return palette;
}

// `rows` has the top row first.
inline std::string grey_bmp(int width, const std::string &rows) {
  std::string pixels;
  for (size_t end = rows.size(); end > 0; end -= width)
    pixels += rows.substr(end - width, width) + std::string(-width & 3, '\0');
  return Bmp{width, static_cast<int>(rows.size() / width), 8, pixels, grey_palette(256)}.file();
}

// A TIFF with one directory of 8-bit pixels, up to where those start.
inline std::string tiff_header(uint32_t width, uint32_t height, const std::string &description) {
  const uint32_t text_offset = 8 + 2 + 8 * 12 + 4, text_size = description.size() + 1;
  const uint32_t tags[8][4] = {{256, 4, 1, width},
                               {257, 4, 1, height},
                               {258, 3, 1, 8},
                               {262, 3, 1, 1},
                               {270, 2, text_size, text_offset},
                               {273, 4, 1, text_offset + text_size},
                               {278, 4, 1, height},
                               {279, 4, 1, width * height}};
  std::string header = "II" + little(42, 2) + little(8, 4) + little(8, 2);
  for (const auto &tag : tags)
    header += little(tag[0], 2) + little(tag[1], 2) + little(tag[2], 4) + little(tag[3], 4);
  return header + little(0, 4) + description + '\0';
}

// A zlib stream of uncompressed blocks.
inline std::string zlib_stream(const std::string &bytes) {
  std::string stream = "\x78\x01";
  for (size_t at = 0; at < bytes.size(); at += 60000) {
    const std::string block = bytes.substr(at, 60000);
    stream += static_cast<char>(at + block.size() == bytes.size()) + little(block.size(), 2) +
              little(~block.size(), 2) + block;
  }
  uint32_t low = 1, high = 0;
  for (const char byte : bytes)
    high = (high + (low = (low + static_cast<uint8_t>(byte)) % 65521)) % 65521;
  return stream + little(__builtin_bswap32(high << 16 | low), 4);
}

inline bool is_built_with(const std::string &library) {
  return std::string(ISOSLAB_LIBRARIES).find(library) != std::string::npos;
}

// Passes if the action is refused with that status and a message that has all those words.
inline testing::AssertionResult refuses(const std::function<void()> &action,
                                        const std::vector<std::string> &words,
                                        isoslab_status status = ISOSLAB_ERROR_IO) {
  try {
    action();
  } catch (const Refusal &refusal) {
    bool matches = refusal.status == status;
    for (const std::string &word : words)
      matches &= std::string(refusal.what()).find(word) != std::string::npos;
    return testing::AssertionResult(matches)
           << "status " << refusal.status << ": " << refusal.what();
  }
  return testing::AssertionFailure() << "it was accepted";
}

inline std::function<void()>
opening(const std::string &path,
        const isoslab_source_options &options = isoslab_source_defaults()) {
  return [=] { const Source source(path, options); };
}

inline std::function<void()> reading(const std::string &path) {
  return [=] { Source(path).read(); };
}

class InFolder : public testing::Test {
protected:
  void SetUp() override {
    // A folder's name may look like a glob or a format string.
    folder = testing::TempDir() + "isoslab [é] %s XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
  }

  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string path(const std::string &name) const { return folder + "/" + name; }

  std::string write(const std::string &name, const std::string &bytes) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::filesystem::remove(path(name)); // truncating a file would wait for the disk
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  std::string folder;
};

} // namespace source_test

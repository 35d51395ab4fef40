// A source as a C++ object that throws, for the tests and their helper programs.
#pragma once

#include "isoslab_source.h"

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace source_test {

using Bytes = std::vector<uint8_t>;
using Dims = std::array<int64_t, 3>;

struct Refusal : std::runtime_error {
  Refusal(isoslab_status code, const char *message) : std::runtime_error(message), status(code) {}
  isoslab_status status;
};

class Source {
public:
  explicit Source(const std::string &path,
                  const isoslab_source_options &options = isoslab_source_defaults()) {
    check(isoslab_source_open(get(), path.c_str(), &options));
  }

  isoslab_source *get() const { return source_.get(); }
  const isoslab_source_info &info() const { return *isoslab_source_describe(get()); }
  Dims dims() const { return {info().dims[0], info().dims[1], info().dims[2]}; }

  void check(isoslab_status status) const {
    if (status != ISOSLAB_OK)
      throw Refusal(status, isoslab_source_error(get()));
  }

  void select(const isoslab_selection &selection) const {
    check(isoslab_source_select(get(), &selection));
  }

  isoslab_volume volume() const {
    isoslab_volume result = isoslab_volume_defaults();
    check(isoslab_source_volume(get(), &result));
    return result;
  }

  // The buffer starts out as `filler`, so that samples which were never stored can show.
  Bytes read(int64_t first, int64_t count, uint8_t filler = 0xa5) const {
    const isoslab_volume selected = volume();
    Bytes samples(selected.dims[0] * selected.dims[1] * count * isoslab_type_size(selected.type),
                  filler);
    check(selected.read(selected.read_user, first, count, samples.data()));
    return samples;
  }

  Bytes read() const { return read(0, volume().dims[2]); }

private:
  std::unique_ptr<isoslab_source, void (*)(isoslab_source *)> source_{isoslab_source_create(),
                                                                      isoslab_source_destroy};
};

} // namespace source_test

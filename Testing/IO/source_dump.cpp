// Shows what a source reads, for the tests that compare it with other programs' readers.
//
//   source_dump PATH [KEY=VALUE...]   prints "key<TAB>value" lines, an empty line, and the samples
//
// Keys: dataset, channel, unit, memory, step, and first, last and rate as X,Y,Z. A refusal exits
// with 10 plus its status and prints its message, so that stderr stays free to show a library that
// prints.
#include "source_support.h"

#include <algorithm>
#include <future>
#include <iostream>
#include <sstream>

namespace {
using namespace source_test;

template <typename Value> void print(const char *key, const Value *values, size_t count) {
  for (size_t i = 0; i < count; ++i)
    std::cout << key << '\t' << values[i] << '\n';
}

void describe(const Source &source) {
  const isoslab_source_info &info = source.info();
  const isoslab_volume volume = source.volume();
  const char *type = isoslab_type_name(info.type);
  const uint64_t working_bytes = isoslab_source_working_bytes(source.get());
  uint64_t fingerprint = 0;
  isoslab_source_fingerprint(source.get(), &fingerprint);
  std::cout.precision(17);
  print("fingerprint", &fingerprint, 1);
  print("format", &info.format, 1);
  print("name", &info.array_name, 1);
  print("unit", &info.unit, 1);
  print("type", &type, 1);
  print("labels", &info.has_labels, 1);
  print("working_bytes", &working_bytes, 1);
  print("dims", volume.dims, 3);
  print("origin", info.origin, 3);
  print("spacing", info.spacing, 3);
  print("direction", info.direction, 9);
  print("times", info.times, info.time_step_count);
  print("channels", &info.channel_count, 1);
  print("space", &info.space, 1);
  print("files", info.files, info.file_count);
  print("skipped", info.skipped_files, info.skipped_file_count);
  print("notes", info.notes, info.note_count);
  std::cout << '\n';
}

void dump(const std::vector<std::string> &arguments) {
  isoslab_source_options options = isoslab_source_defaults();
  isoslab_selection selection = isoslab_selection_defaults();
  options.thread_count = 3;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string key = arguments[i].substr(0, arguments[i].find('='));
    const char *value = arguments[i].c_str() + key.size() + 1;
    std::istringstream numbers(value);
    if (key == "dataset") {
      options.dataset = value;
    } else if (key == "channel") {
      options.has_channel = 1;
      numbers >> options.channel;
    } else if (key == "unit") {
      options.unit = value;
    } else if (key == "memory") {
      numbers >> options.memory_bytes;
    } else if (key == "step") {
      numbers >> selection.time_step;
    } else {
      int64_t *axes = key == "first"  ? selection.first
                      : key == "last" ? selection.last
                                      : selection.rate;
      char comma = 0;
      numbers >> axes[0] >> comma >> axes[1] >> comma >> axes[2];
    }
  }
  const Source source(arguments.at(0), options);
  source.select(selection);
  // The core reads a few slices at a time, and not on the thread that opened the source.
  Bytes samples;
  std::async(std::launch::async, [&] {
    const int64_t depth = source.volume().dims[2], batch = 5;
    for (int64_t z = 0; z < depth; z += batch) {
      const Bytes part = source.read(z, std::min(batch, depth - z));
      samples.insert(samples.end(), part.begin(), part.end());
    }
  }).get();
  describe(source);
  std::cout.write(reinterpret_cast<const char *>(samples.data()), samples.size());
}

} // namespace

int main(int argc, char **argv) try {
  dump({argv + 1, argv + argc});
  return 0;
} catch (const Refusal &refusal) {
  std::cout << refusal.what() << '\n';
  return 10 + refusal.status;
} catch (...) {
  return 1;
}

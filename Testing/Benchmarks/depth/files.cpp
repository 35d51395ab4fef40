// The command as a whole process, from a cached file to one file a depth, beside the time that all
// threads need just to read that file and then to write that many bytes.
#include "../timing.h"
#include "synthetic_scan.h"

#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <hdf5.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace {

void require(bool isTrue, const std::string &what) {
  if (!isTrue)
    throw std::runtime_error("could not " + what);
}

void writeDataset(hid_t file, const char *name, hid_t type, const std::vector<hsize_t> &dims,
                  const void *values) {
  const hid_t links = H5Pcreate(H5P_LINK_CREATE);
  const hid_t space = H5Screate_simple(int(dims.size()), dims.data(), nullptr);
  H5Pset_create_intermediate_group(links, 1);
  const hid_t dataset = H5Dcreate2(file, name, type, space, links, H5P_DEFAULT, H5P_DEFAULT);
  require(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0, "write the scan");
  for (hid_t id : {dataset, space, links})
    H5Idec_ref(id);
}

void writeScan(const SyntheticScan &scan, const fs::path &path) {
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const int64_t *dims = scan.c.dims;
  writeDataset(file, "entry1/data/data", H5T_NATIVE_UINT16,
               {hsize_t(dims[2]), hsize_t(dims[1]), hsize_t(dims[0])}, scan.images.get());
  for (size_t axis = 0; axis < 3; axis++) {
    std::vector<double> values;
    for (size_t i = axis; i < scan.positions.size(); i += 3)
      values.push_back(scan.positions[i]);
    writeDataset(file, (std::string("entry1/wire/wire") + "XYZ"[axis]).c_str(), H5T_NATIVE_DOUBLE,
                 {values.size()}, values.data());
  }
  for (const char *name : {"entry1/detector/binx", "entry1/detector/biny"})
    writeDataset(file, name, H5T_NATIVE_INT64, {1}, scan.c.binning);
  require(H5Fclose(file) >= 0, "write the scan");
  // Or its writing to the disk would run beside the measurements.
  const int descriptor = open(path.c_str(), O_RDONLY);
  fsync(descriptor);
  close(descriptor);
}

void writeGeometry(const isoslab_wire_geometry &geometry, const fs::path &path) {
  std::ofstream xml(path);
  xml.precision(17);
  auto element = [&](const char *name, const auto *values, int count, double unit) {
    xml << '<' << name << '>';
    for (int i = 0; i < count; i++)
      xml << values[i] / unit << ' ';
    xml << "</" << name << ">\n";
  };
  xml << "<geoN><Detectors><Detector N='0'>\n";
  element("Npixels", geometry.pixel_counts, 2, 1);
  element("size", geometry.detector_size, 2, 1000);
  element("P", geometry.detector_translation, 3, 1000);
  element("R", geometry.detector_rotation, 3, 1);
  xml << "</Detector></Detectors><Wire>\n";
  element("dia", &geometry.wire_diameter, 1, 1);
  element("Origin", geometry.wire_origin, 3, 1);
  element("R", geometry.wire_rotation, 3, 1);
  element("Axis", geometry.wire_axis, 3, 1);
  xml << "</Wire></geoN>\n";
}

void justRead(const fs::path &path) {
  const size_t block = 1 << 20;
  const int descriptor = open(path.c_str(), O_RDONLY);
  std::atomic<size_t> total{0};
  parallelFor(fs::file_size(path) / block + 1, [&](size_t i) {
    thread_local std::vector<char> bytes(block);
    total += pread(descriptor, bytes.data(), block, off_t(i * block));
  });
  close(descriptor);
  require(total == fs::file_size(path), "read the scan");
}

void justWrite(const fs::path &folder, const char *bytes, size_t size, size_t count) {
  std::atomic<size_t> total{0};
  parallelFor(count, [&](size_t i) {
    const int descriptor = creat((folder / std::to_string(i)).c_str(), 0666);
    (void)fallocate(descriptor, 0, 0, off_t(size));
    total += write(descriptor, bytes + i * size, size);
    close(descriptor);
  });
  require(total == size * count, "write the plain files");
}

// A plain program's way: one thread, through the library.
void readAndWriteWithHdf5(const fs::path &path, const fs::path &folder, const SyntheticScan &scan,
                          int64_t depthCount) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "entry1/data/data", H5P_DEFAULT);
  require(H5Dread(dataset, H5T_NATIVE_UINT16, H5S_ALL, H5S_ALL, H5P_DEFAULT, scan.images.get()) >=
              0,
          "read the scan");
  H5Dclose(dataset);
  H5Fclose(file);
  for (int64_t depth = 0; depth < depthCount; depth++) {
    const hid_t output = H5Fcreate((folder / std::to_string(depth)).c_str(), H5F_ACC_TRUNC,
                                   H5P_DEFAULT, H5P_DEFAULT);
    writeDataset(output, "data", H5T_NATIVE_UINT16, {scan.pixelCount()},
                 &scan.images[depth % scan.c.dims[2] * scan.pixelCount()]);
    H5Fclose(output);
  }
}

std::vector<char *> pointersTo(std::vector<std::string> &words) {
  std::vector<char *> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(),
                 [](std::string &word) { return word.data(); });
  return pointers;
}

// As at the start: OpenCL loaders cut up their variables in place.
std::vector<std::string> environment = [] {
  std::vector<std::string> variables;
  for (char **each = environ; *each; each++)
    variables.emplace_back(*each);
  return variables;
}();

void runProgram(std::vector<std::string> words) {
  std::vector<char *> arguments = pointersTo(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(),
                  pointersTo(environment).data()) == 0)
    waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);
  require(status == 0, "run " + words[0]);
}

// The files hold the scan's own type, so the values are truncated and never negative.
bool holds(const fs::path &path, const float *expected, size_t count) {
  std::vector<uint16_t> image(count);
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "entry1/data/data", H5P_DEFAULT);
  const bool isRead =
      H5Dread(dataset, H5T_NATIVE_UINT16, H5S_ALL, H5S_ALL, H5P_DEFAULT, image.data()) >= 0;
  H5Dclose(dataset);
  H5Fclose(file);
  return isRead &&
         std::equal(image.begin(), image.end(), expected, [](uint16_t stored, float value) {
           return std::fabs(stored + 0.5f - std::max(value, 0.0f)) <= 0.501f;
         });
}

struct Scratch {
  explicit Scratch(const std::string &parent) {
    std::string name = parent + "/isoslab-depth-XXXXXX";
    require(mkdtemp(name.data()), "make a folder in " + parent);
    path = name;
  }
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  fs::path path;
};

} // namespace

bool benchmarkFiles(const SyntheticScan &scan, const Request &request, const float *expected,
                    const std::string &command, const std::string &folder, int batchLength) {
  const Scratch scratch(folder);
  const fs::path input = scratch.path / "scan.h5", out = scratch.path / "out";
  writeScan(scan, input);
  writeGeometry(scan.geometry, scratch.path / "geoN.xml");
  auto medianOf = [&](int runCount, const auto &work) {
    std::vector<double> times;
    for (int run = 0; run < runCount; run++) {
      fs::remove_all(out);
      fs::create_directory(out);
      times.push_back(millisecondsOf(work));
    }
    return median(times);
  };
  const size_t imageSize = scan.pixelCount() * sizeof(uint16_t);
  const double reading = medianOf(request.runCount, [&] { justRead(input); });
  const double writing = medianOf(request.runCount, [&] {
    justWrite(out, reinterpret_cast<const char *>(expected), imageSize, request.depthCount);
  });
  std::printf("\nCached file to %ld uint16 files, median of %d; the target is 1.5x\n"
              "alone     %9.1f ms: reading %.0f, writing %.0f\n",
              request.depthCount, request.runCount, reading + writing, reading, writing);
  const double library =
      medianOf(1, [&] { readAndWriteWithHdf5(input, out, scan, request.depthCount); });
  std::printf("          %9.1f ms for the same through libhdf5 on one thread, once\n", library);

  std::vector<std::string> batch;
  for (int i = 0; i < batchLength; i++) {
    batch.push_back(scratch.path / ("scan" + std::to_string(i) + ".h5"));
    fs::create_hard_link(input, batch.back());
  }
  auto text = [](double value) {
    std::ostringstream stream;
    stream.precision(17);
    stream << value;
    return stream.str();
  };
  const isoslab_depth_options &options = request.options;
  bool isRight = true;
  for (const std::string &device : request.devices) {
    auto resolve = [&](std::vector<std::string> words) {
      words.insert(words.begin(),
                   {command, "depth", "-g", scratch.path / "geoN.xml", "-o", out / "", "--device",
                    device, "-s", text(options.start), "-e", text(options.end), "-r",
                    text(options.resolution), "--precision",
                    options.precision == ISOSLAB_PRECISION_DOUBLE ? "double" : "float"});
      runProgram(words);
    };
    const double single = medianOf(request.runCount, [&] { resolve({input}); });
    bool isSame = true;
    for (int64_t depth = 0; depth < request.depthCount; depth += 13)
      isSame &= holds(out / (std::to_string(depth) + ".h5"), expected + depth * scan.pixelCount(),
                      scan.pixelCount());
    std::printf("%-9s %9.1f ms, %.2fx; %s\n", device.c_str(), single, single / (reading + writing),
                isSame ? "same values" : "WRONG RESULT");
    medianOf(1, [&] { resolve({input, "-v1"}); });
    if (batchLength > 1) {
      const double further = (medianOf(1, [&] { resolve(batch); }) - single) / (batchLength - 1);
      std::printf("          %9.1f ms, %.2fx, for each further scan in one batch of %d\n", further,
                  further / (reading + writing), batchLength);
    }
    isRight &= isSame;
  }
  return isRight;
}

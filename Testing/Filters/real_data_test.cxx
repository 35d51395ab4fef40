// Counts and positions against Flying Edges on real scans.
#include "support.h"

#include <vtkMetaImageReader.h>
#include <vtkNIFTIImageReader.h>
#include <vtkNrrdReader.h>
#include <vtkSLCReader.h>
#include <vtkStringArray.h>
#include <vtkStructuredPoints.h>
#include <vtkStructuredPointsReader.h>
#include <vtkTIFFReader.h>
#include <vtkXMLImageDataReader.h>

#include <algorithm>
#include <cstdlib>

namespace {

namespace fs = std::filesystem;

template <typename Reader> Image Read(const fs::path &path) {
  vtkNew<Reader> reader;
  reader->SetFileName(path.c_str());
  reader->Update();
  return reader->GetOutput();
}

// The file encodes all but the last sample of each slice, which VTK leaves uninitialised.
Image ReadEmbryo(const fs::path &path) {
  Image image = Read<vtkSLCReader>(path);
  for (int z = 0; z < 256; ++z) {
    image->SetScalarComponentFromDouble(255, 255, z, 0, 0);
  }
  return image;
}

// One multi-page file, or one file a slice.
Image ReadTIFFs(const fs::path &folder) {
  std::vector<fs::path> files;
  for (const auto &entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".tif") {
      files.push_back(entry.path());
    }
  }
  if (files.size() == 1) {
    return Read<vtkTIFFReader>(files[0]);
  }
  std::sort(files.begin(), files.end());
  vtkNew<vtkStringArray> names;
  for (const fs::path &file : files) {
    names->InsertNextValue(file.c_str());
  }
  vtkNew<vtkTIFFReader> reader;
  reader->SetFileNames(names);
  reader->Update();
  reader->GetOutput()->SetSpacing(1, 1, 1);
  return reader->GetOutput();
}

struct Scan {
  const char *Name;
  const char *Path;
  Image (*Read)(const fs::path &);
  double Isovalue;
  vtkIdType Points;
  vtkIdType Triangles;
};

const Scan Scans[] = {
    {"headsq", "volumes/headsq/quarter.nhdr", Read<vtkNrrdReader>, 1150.5, 39428, 78492},
    {"HeadMR", "volumes/HeadMRVolume.mhd", Read<vtkMetaImageReader>, 50.5, 24363, 48308},
    {"ironProt", "volumes/ironProt.vtk", Read<vtkStructuredPointsReader>, 127.5, 7424, 14748},
    {"neghip", "volumes/neghip.slc", Read<vtkSLCReader>, 50.5, 15768, 31456},
    {"bolt", "volumes/bolt.slc", Read<vtkSLCReader>, 50.5, 20858, 41712},
    {"embryo", "volumes/embryo.slc", ReadEmbryo, 50.5, 490688, 972040},
    {"carotid", "volumes/carotid.vtk", Read<vtkStructuredPointsReader>, 200.5, 5775, 11432},
    // VTK's reader stops at the header's CompressedDataSize, which is short of the whole stream.
    {"frog", "volumes/frogtissue.mhd", Read<vtkMetaImageReader>, 0.5, 755897, 1514708},
    {"hydrogen", "volumes/hydrogen.vti", Read<vtkXMLImageDataReader>, 0.1, 6792, 13576},
    {"CT_pitch", "volumes/CT_pitch.nii.gz", Read<vtkNIFTIImageReader>, 100.5, 250191, 499140},
    {"Berea", "rock/berea.zip", ReadTIFFs, 127.5, 8185614, 16308592},
    {"Ketton", "rock/ketton.zip", ReadTIFFs, 127.5, 1647734, 3282966},
    {"soil", "rock/soil_bean_bucket_100.zip", ReadTIFFs, 131, 6369031, 12673378},
};

class RealDataTest : public VTKTest, public testing::WithParamInterface<Scan> {
protected:
  fs::path Unzip(const fs::path &archive) {
    const std::string folder = this->TemporaryPath("");
    const std::string command =
        "cd '" + folder + "' && '" CMAKE_COMMAND "' -E tar xf '" + archive.string() + "'";
    EXPECT_EQ(std::system(command.c_str()), 0);
    return folder;
  }
};

TEST_P(RealDataTest, MatchesFlyingEdges) {
  const Scan &scan = GetParam();
  const char *root = std::getenv("ISOSLAB_DATA_DIR");
  const fs::path path = fs::absolute(fs::path(root ? root : "") / scan.Path);
  if (!fs::exists(path)) {
    GTEST_SKIP() << "ISOSLAB_DATA_DIR does not hold " << scan.Path;
  }
  const Image image = scan.Read(path.extension() == ".zip" ? this->Unzip(path) : path);
  this->TakeMessages(); // VTK's readers remark on some of these files

  const Filter filter = MakeFilter(image, scan.Isovalue);
  filter->SetDevice("auto");
  const Mesh mesh = Surface(filter);
  EXPECT_EQ(mesh->GetNumberOfPoints(), scan.Points);
  EXPECT_EQ(mesh->GetNumberOfPolys(), scan.Triangles);
  EXPECT_TRUE(SamePoints(mesh, FlyingEdges(image, scan.Isovalue), 1e-6 * image->GetLength()));
}

INSTANTIATE_TEST_SUITE_P(, RealDataTest, testing::ValuesIn(Scans),
                         [](const auto &test) { return test.param.Name; });

} // namespace

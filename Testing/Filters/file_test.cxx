// The volume reader, and the source that contours files without loading them.
#include "support.h"

#include <isoslab.h>
#include <vtkIsoslabContourFile.h>
#include <vtkIsoslabVolumeReader.h>

#include <vtkCommand.h>
#include <vtkInformation.h>
#include <vtkMatrix3x3.h>
#include <vtkPNGWriter.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <fstream>

namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;
using Bounds = std::array<int, 6>;

Field WavesAt(int step) {
  return [step](int x, int y, int z) { return Waves(x + 5 * step, y, z); };
}

Bounds ExtentOf(vtkImageData *image) {
  Bounds extent;
  image->GetExtent(extent.data());
  return extent;
}

void ExpectSamples(vtkImageData *image, const Bounds &extent, const Field &field) {
  ASSERT_EQ(ExtentOf(image), extent);
  vtkDataArray *actual = image->GetPointData()->GetScalars();
  const Image expected = MakeImage(extent, field);
  for (vtkIdType i = 0; i < expected->GetNumberOfPoints(); ++i) {
    ASSERT_EQ(actual->GetTuple1(i), expected->GetPointData()->GetScalars()->GetTuple1(i)) << i;
  }
}

class FileTest : public VTKTest {
protected:
  FileTest() {
    this->Source->SetReader(this->Reader);
    this->Source->SetValue(0, WavesIsovalue);
    this->Source->SetDevice("cpu");
  }

  // Float samples in NAME.raw, under the header NAME.mhd, whose path is returned.
  std::string WriteVolume(const std::string &name, const Bounds &extent, const Field &field) {
    const Image image = MakeImage(extent, field);
    std::ofstream(this->TemporaryPath(name + ".raw"), std::ios::binary)
        .write(static_cast<const char *>(image->GetScalarPointer()),
               4 * image->GetNumberOfPoints());
    std::string header = this->TemporaryPath(name + ".mhd");
    std::ofstream(header) << "NDims = 3\nDimSize = " << extent[1] + 1 << " " << extent[3] + 1 << " "
                          << extent[5] + 1 << "\nElementSpacing = 0.5 2 3\nOffset = 10 20 30\n"
                          << "TransformMatrix = -1 0 0 0 1 0 0 0 1\nElementType = MET_FLOAT\n"
                          << "ElementDataFile = " << name << ".raw\n";
    return header;
  }

  void OpenWaves() { this->Reader->SetFileName(this->WriteVolume("waves", Small, Waves).c_str()); }

  void OpenSeries() {
    for (int step = 0; step < 3; ++step) {
      const std::string name = "step" + std::to_string(step);
      this->Reader->AddFileName(this->WriteVolume(name, Small, WavesAt(step)).c_str());
    }
  }

  // What the reader followed by the filter gives.
  Mesh LoadedSurface(double time = 0) {
    this->Reader->UpdateTimeStep(time);
    return Surface(MakeFilter(this->Reader->GetOutput(), this->Source->GetValue(0)));
  }

  static constexpr Bounds Small{0, 19, 0, 16, 0, 69};
  vtkNew<vtkIsoslabVolumeReader> Reader;
  vtkNew<vtkIsoslabContourFile> Source;
};

using ReaderTest = FileTest;

TEST_F(ReaderTest, ReadsSamplesAndGeometry) {
  this->OpenWaves();
  EXPECT_TRUE(vtkIsoslabVolumeReader::CanReadFile(this->Reader->GetFileName()));
  this->Reader->Update();
  vtkImageData *image = this->Reader->GetOutput();
  ExpectSamples(image, Small, Waves);
  EXPECT_EQ(image->GetScalarType(), VTK_FLOAT);
  Vector corner;
  image->GetPoint(image->GetNumberOfPoints() - 1, corner.data());
  EXPECT_EQ(corner, (Vector{10 - 0.5 * 19, 20 + 2 * 16, 30 + 3 * 69}));
  EXPECT_FALSE(this->Reader->GetOutputInformation(0)->Has(Pipeline::TIME_STEPS()));
}

TEST_F(ReaderTest, SpacingAndOriginReplaceTheFiles) {
  this->OpenWaves();
  this->Reader->SetSpacing(7, 8, 9);
  this->Reader->SetOrigin(0, 0, -1);
  this->Reader->Update();
  EXPECT_EQ(this->Reader->GetOutput()->GetSpacing()[1], 8);
  EXPECT_EQ(this->Reader->GetOutput()->GetOrigin()[0], 0);
  this->Reader->SetOrigin(0, 0, 0);
  this->Reader->Update();
  EXPECT_EQ(this->Reader->GetOutput()->GetOrigin()[0], 10);
  this->Reader->IgnoreFileOriginOn();
  this->Reader->Update();
  EXPECT_EQ(this->Reader->GetOutput()->GetOrigin()[0], 0);
}

TEST_F(ReaderTest, ServesSubExtentsOfASampledVOIInPlace) {
  this->OpenWaves();
  this->Reader->SetVOI(3, 15, 0, -1, 10, 1000);
  this->Reader->SetSampleRate(2, 1, 4);
  const auto sampled = [](int x, int y, int z) { return Waves(2 * x + 1, y, 4 * z + 2); };
  const Bounds part{2, 4, 5, 9, 6, 8};
  this->Reader->UpdateExtent(part.data());
  vtkImageData *image = this->Reader->GetOutput();
  ExpectSamples(image, part, sampled);
  Vector corner;
  image->GetPoint(0, corner.data());
  EXPECT_EQ(corner, (Vector{10 - 0.5 * 5, 20 + 2 * 5, 30 + 3 * 26}));
  this->Reader->UpdateWholeExtent();
  ExpectSamples(image, {1, 7, 0, 16, 2, 16}, sampled);
}

TEST_F(ReaderTest, RawFileNeedsItsLayout) {
  const std::string path = this->TemporaryPath("words.raw");
  std::ofstream(path, std::ios::binary) << "xyz" << std::string("\1\0\1\1\1\2\1\3", 8);
  this->Reader->SetFileName(path.c_str());
  this->Reader->UpdateInformation();
  EXPECT_TRUE(this->TakeMessages().empty());
  this->ExpectFailure(this->Reader, "words.raw");

  this->Reader->SetRawDimensions(2, 1, 0);
  this->Reader->SetRawScalarType(VTK_STRING);
  this->ExpectFailure(this->Reader, "RawScalarType");
  this->Reader->SetRawScalarType(VTK_UNSIGNED_SHORT);
  this->Reader->RawBigEndianOn();
  this->Reader->SetRawHeaderSize(3);
  this->Reader->Update();
  ExpectSamples(this->Reader->GetOutput(), {0, 1, 0, 0, 0, 1},
                [](int x, int, int z) { return 256 + x + 2 * z; });
}

TEST_F(ReaderTest, PicturesAreOneStackHoweverTheyAreNamed) {
  const Bounds extent{0, 8, 0, 6, 0, 11};
  const auto slice = [this](int z) {
    return this->TemporaryPath("s" + std::to_string(z) + ".png");
  };
  // VTK writes the last row on top, and the reader takes the top row as row 0.
  const auto flipped = [](int x, int y, int z) { return Waves(x, 6 - y, z); };
  for (int z = 0; z <= extent[5]; ++z) {
    vtkNew<vtkPNGWriter> writer;
    writer->SetInputData(MakeImage({0, 8, 0, 6, z, z}, flipped, VTK_UNSIGNED_CHAR));
    writer->SetFileName(slice(z).c_str());
    writer->Write();
    this->Reader->AddFileName(slice(z).c_str());
  }
  this->Reader->Update();
  ExpectSamples(this->Reader->GetOutput(), extent, Waves);
  for (const std::string &name :
       {this->TemporaryPath(""), this->TemporaryPath("s*.png"), slice(4)}) {
    this->Reader->SetFileName(name.c_str());
    this->Reader->Update();
    ExpectSamples(this->Reader->GetOutput(), extent, Waves);
  }
  this->Reader->ReadAsStackOff();
  this->Reader->Update();
  ExpectSamples(this->Reader->GetOutput(), {0, 8, 0, 6, 0, 0},
                [](int x, int y, int) { return Waves(x, y, 4); });
}

TEST_F(ReaderTest, SeveralVolumesAreTimeSteps) {
  this->OpenSeries();
  this->Reader->UpdateInformation();
  EXPECT_EQ(this->Reader->GetOutputInformation(0)->Length(Pipeline::TIME_STEPS()), 3);
  for (const auto &[time, step] : {std::pair{2.0, 2}, {-4.0, 0}, {1.7, 1}, {9.0, 2}}) {
    this->Reader->UpdateTimeStep(time);
    ExpectSamples(this->Reader->GetOutput(), Small, WavesAt(step));
    EXPECT_EQ(this->Reader->GetOutput()->GetInformation()->Get(vtkDataObject::DATA_TIME_STEP()),
              step);
  }
}

TEST_F(ReaderTest, AStepOfAnotherSizeIsNamed) {
  this->OpenSeries();
  this->WriteVolume("step1", {0, 4, 0, 4, 0, 4}, Waves);
  this->Reader->UpdateInformation();
  this->Reader->GetOutputInformation(0)->Set(Pipeline::UPDATE_TIME_STEP(), 1);
  this->ExpectFailure(this->Reader, "step1.mhd");
  this->Reader->UpdateTimeStep(0);
  ExpectSamples(this->Reader->GetOutput(), Small, Waves);
}

TEST_F(ReaderTest, RefusesMoreThanFreeMemoryAndNamesTheWayOut) {
  const std::string path = this->TemporaryPath("sparse.raw");
  std::ofstream(path).close();
  const uint64_t sliceBytes = uint64_t{4096} * 4096;
  std::filesystem::resize_file(path,
                               (2 * isoslab_available_memory() / sliceBytes + 2) * sliceBytes);
  this->Reader->SetFileName(path.c_str());
  this->Reader->SetRawDimensions(4096, 4096, 0);
  this->ExpectFailure(this->Reader, "Isoslab Contour File");
  this->Reader->SetVOI(0, 9, 0, 9, 0, 1);
  this->Reader->Update();
  EXPECT_EQ(this->Reader->GetOutput()->GetNumberOfPoints(), 200);
}

TEST_F(ReaderTest, FeedsTheFilterInSlabs) {
  this->Reader->SetFileName(this->WriteVolume("long", {0, 31, 0, 31, 0, 599}, Waves).c_str());
  const Filter filter = MakeFilter(nullptr, WavesIsovalue);
  filter->SetInputConnection(this->Reader->GetOutputPort());
  filter->SetHostMemoryBudget(1);
  const Mesh streamed = Surface(filter);
  EXPECT_LE(this->Reader->GetOutput()->GetActualMemorySize(), 512U);
  EXPECT_TRUE(SameBytes(streamed, this->LoadedSurface()));
}

TEST_F(FileTest, BadNamesAndSelectionsAreOneErrorInBothClasses) {
  const auto expectFailures = [this](const char *text) {
    this->ExpectFailure(this->Reader, text);
    this->ExpectFailure(this->Source, text);
  };
  expectFailures("FileName");
  this->Reader->SetFileName(this->TemporaryPath("absent.mhd").c_str());
  expectFailures("absent.mhd");
  this->OpenWaves();
  this->Reader->SetSampleRate(1, 0, 1);
  expectFailures("rate");
  this->Reader->SetSampleRate(1, 1, 1);
  EXPECT_TRUE(SameBytes(Surface(this->Source), this->LoadedSurface()));
}

using ContourFileTest = FileTest;

TEST_F(ContourFileTest, GivesTheBytesOfReaderAndFilter) {
  this->OpenWaves();
  this->Reader->SetVOI(1, -1, 2, 15, 3, 60);
  this->Reader->SetSampleRate(1, 2, 2);
  const Mesh mesh = Surface(this->Source);
  EXPECT_EQ(this->Reader->GetOutput()->GetNumberOfPoints(), 0);
  EXPECT_EQ(DeviceOf(mesh), "cpu");
  EXPECT_TRUE(SameBytes(mesh, this->LoadedSurface()));
}

TEST_F(ContourFileTest, StaysWithinTheHostBudget) {
  this->Source->SetFileName(this->WriteVolume("long", {0, 63, 0, 63, 0, 511}, Waves).c_str());
  this->Source->SetHostMemoryBudget(2);
  const Mesh mesh = Surface(this->Source);
  EXPECT_GE(CountOf(mesh, "IsoslabSlabs"), 8);
  EXPECT_LE(this->Source->GetLastReport()->peak_host_bytes, 2U << 20);
  EXPECT_TRUE(SameBytes(mesh, this->LoadedSurface()));
}

TEST_F(ContourFileTest, StatesABudgetThatWorks) {
  this->Source->SetFileName(this->WriteVolume("wide", {0, 511, 0, 511, 0, 5}, Waves).c_str());
  this->Source->SetHostMemoryBudget(1);
  this->Source->SetHostMemoryBudget(this->ExpectBudgetFailure(this->Source));
  EXPECT_TRUE(SameBytes(Surface(this->Source), this->LoadedSurface()));
}

TEST_F(ContourFileTest, PiecesShareTheWork) {
  this->OpenWaves();
  this->Reader->SetVOI(0, -1, 0, -1, 5, 11);
  for (const int normals : {vtkIsoslabContour::GRADIENT, vtkIsoslabContour::FACES}) {
    this->Source->SetNormalsMethod(normals);
    const Mesh whole = PieceOf(this->Source, 0, 1);
    for (const int count : {2, 3, 8}) { // the last is more than the 6 layers
      std::vector<Mesh> pieces(count);
      for (int i = 0; i < count; ++i) {
        pieces[i] = PieceOf(this->Source, i, count);
        EXPECT_LT(pieces[i]->GetNumberOfPolys(), whole->GetNumberOfPolys());
      }
      EXPECT_TRUE(SameTriangles(pieces, whole)) << count;
    }
  }
}

TEST_F(ContourFileTest, FollowsTime) {
  this->OpenSeries();
  for (const double time : {1, 2, 0}) {
    this->Source->UpdateTimeStep(time);
    EXPECT_TRUE(SameBytes(this->Source->GetOutput(), this->LoadedSurface(time))) << time;
  }
}

TEST_F(ContourFileTest, AFileThatShrinksWhileItIsReadIsNamed) {
  this->OpenWaves();
  this->Source->UpdateInformation();
  std::filesystem::resize_file(this->TemporaryPath("waves.raw"), 1000);
  this->ExpectFailure(this->Source, "waves.raw");
}

TEST_F(FileTest, BothClassesCanBeAborted) {
  this->OpenWaves();
  this->Source->SetSlicesPerSlab(4);
  for (vtkAlgorithm *algorithm :
       std::initializer_list<vtkAlgorithm *>{this->Reader, this->Source}) {
    Observe(algorithm, vtkCommand::ProgressEvent, [algorithm] {
      if (algorithm->GetProgress() > 0 && algorithm->GetProgress() < 1) {
        algorithm->SetAbortExecute(1);
      }
    });
    algorithm->Update();
    EXPECT_EQ(algorithm->GetOutputDataObject(0)->GetNumberOfElements(vtkDataObject::POINT), 0);
  }
}

} // namespace

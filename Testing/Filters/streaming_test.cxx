// Slabs and pieces from an upstream pipeline.
#include "grids.h"

#include <isoslab.h>

#include <vtkCellDataToPointData.h>
#include <vtkCommand.h>
#include <vtkFloatArray.h>
#include <vtkImageAlgorithm.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkStringArray.h>
#include <vtkTIFFReader.h>
#include <vtkTIFFWriter.h>

namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;
using Bounds = std::array<int, 6>;

// Makes any sub-extent of the waves, and remembers how much it was asked for.
class WavesSource : public vtkImageAlgorithm {
public:
  static WavesSource *New();
  vtkTypeMacro(WavesSource, vtkImageAlgorithm);

  Bounds Whole{-3, 28, 2, 31, 10, 1209}; // 4.4 MiB
  std::function<void(Bounds &)> AlterExtent = [](Bounds &) {};
  std::function<void(vtkImageData *)> Decorate = [](vtkImageData *) {};
  int Executions = 0;
  unsigned long LargestKiB = 0;

protected:
  WavesSource() { this->vtkAlgorithm::SetNumberOfInputPorts(0); }

  int RequestInformation(vtkInformation *, vtkInformationVector **,
                         vtkInformationVector *outputs) override {
    vtkInformation *info = outputs->GetInformationObject(0);
    info->Set(Pipeline::WHOLE_EXTENT(), this->Whole.data(), 6);
    info->Set(CAN_PRODUCE_SUB_EXTENT(), 1);
    vtkDataObject::SetPointDataActiveScalarInfo(info, VTK_FLOAT, 1);
    return 1;
  }

  int RequestData(vtkInformation *, vtkInformationVector **,
                  vtkInformationVector *outputs) override {
    Bounds extent;
    outputs->GetInformationObject(0)->Get(Pipeline::UPDATE_EXTENT(), extent.data());
    this->AlterExtent(extent);
    const Image image = MakeImage(extent, Waves);
    this->Decorate(image);
    vtkImageData::GetData(outputs)->ShallowCopy(image);
    ++this->Executions;
    this->LargestKiB = std::max(this->LargestKiB, image->GetActualMemorySize());
    return 1;
  }
};
vtkStandardNewMacro(WavesSource);

// Turns each slab of an image into a rectilinear or curvilinear grid.
class GridMaker : public vtkImageAlgorithm {
public:
  static GridMaker *New();
  vtkTypeMacro(GridMaker, vtkImageAlgorithm);

  Kind Made = Kind::Curvilinear;

protected:
  int FillOutputPortInformation(int, vtkInformation *info) override {
    info->Set(vtkDataObject::DATA_TYPE_NAME(),
              this->Made == Kind::Curvilinear ? "vtkStructuredGrid" : "vtkRectilinearGrid");
    return 1;
  }

  int RequestData(vtkInformation *, vtkInformationVector **inputs,
                  vtkInformationVector *outputs) override {
    const DataSet grid = Convert(vtkImageData::GetData(inputs[0]), this->Made);
    vtkDataSet::GetData(outputs)->ShallowCopy(grid);
    return 1;
  }
};
vtkStandardNewMacro(GridMaker);

class StreamingTest : public VTKTest {
protected:
  StreamingTest() {
    this->Contour->SetInputConnection(this->Source->GetOutputPort());
    this->Contour->SetHostMemoryBudget(1);
  }

  // The same filter's mesh with all of its input in memory. Call it last.
  Mesh InMemory() {
    this->Contour->SetHostMemoryBudget(0);
    this->Source->Modified();
    return PieceOf(this->Contour, 0, 1);
  }

  void ExpectSlabsToMatchMemory() {
    const Mesh streamed = Surface(this->Contour);
    EXPECT_GT(this->Source->Executions, 8);
    EXPECT_LE(this->Source->LargestKiB, 512U + 2); // sizes are rounded up to KiB
    EXPECT_LE(this->Contour->GetLastReport()->peak_host_bytes, 512U << 10);
    EXPECT_TRUE(SameBytes(streamed, this->InMemory()));
  }

  void ContourCells() {
    this->Source->Decorate = [](vtkImageData *image) {
      AddCellArray(image, vtkNew<vtkFloatArray>(), "density", Waves);
    };
    this->Contour->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_CELLS,
                                          "density");
  }

  void ExpectPiecesToMatchWhole(int count) {
    std::vector<Mesh> pieces(count);
    for (int i = 0; i < count; ++i) {
      pieces[i] = PieceOf(this->Contour, i, count);
    }
    const unsigned long largestKiB = this->Source->LargestKiB;
    EXPECT_TRUE(SameTriangles(pieces, this->InMemory())) << count << " pieces";
    EXPECT_LT(largestKiB, this->Source->LargestKiB);
  }

  vtkNew<WavesSource> Source;
  const Filter Contour = MakeFilter(nullptr, WavesIsovalue);
};

TEST_F(StreamingTest, RectilinearAndCurvilinearGridsComeInSlabsToo) {
  for (const Kind kind : {Kind::Rectilinear, Kind::Curvilinear}) {
    vtkNew<GridMaker> grids;
    grids->Made = kind;
    grids->SetInputConnection(this->Source->GetOutputPort());
    this->Contour->SetInputConnection(grids->GetOutputPort());
    this->Contour->SetHostMemoryBudget(1);
    this->Source->Modified();
    this->Source->Executions = 0;
    this->Source->LargestKiB = 0;
    this->ExpectSlabsToMatchMemory();
  }
}

TEST_F(StreamingTest, GivesTheBytesOfTheMeshMadeInMemory) {
  this->Contour->SetValue(1, 60.5);
  this->Contour->ComputeGradientsOn();
  this->ExpectSlabsToMatchMemory();
}

TEST_F(StreamingTest, TetrahedraWithFaceNormals) {
  this->Contour->SetMethodToMarchingTetrahedra();
  this->Contour->SetNormalsMethodToFaces();
  this->ExpectSlabsToMatchMemory();
}

TEST_F(StreamingTest, CellArray) {
  this->ContourCells();
  this->ExpectSlabsToMatchMemory();
}

TEST_F(StreamingTest, ThroughAFilterThatAveragesCells) {
  this->ContourCells();
  vtkNew<vtkCellDataToPointData> converter;
  converter->SetInputConnection(this->Source->GetOutputPort());
  this->Contour->SetInputConnection(converter->GetOutputPort());
  this->Contour->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS,
                                        "density");
  const Mesh streamed = Surface(this->Contour);
  EXPECT_GT(this->Source->Executions, 8);
  EXPECT_TRUE(SameBytes(streamed, this->InMemory()));
}

TEST_F(StreamingTest, CarriesStringsFromSlabsThatAreGone) {
  this->Source->Whole = {0, 15, 0, 15, 0, 1100};
  this->Source->Decorate = [](vtkImageData *image) {
    AddCellArray(image, vtkNew<vtkStringArray>(), "layer", [](int, int, int z) { return z; });
  };
  const Mesh streamed = Surface(this->Contour);
  EXPECT_GT(this->Source->Executions, 8);
  EXPECT_TRUE(SameBytes(streamed, this->InMemory()));
}

TEST_F(StreamingTest, SecondUpdateDoesNothing) {
  this->Contour->Update();
  const int executions = this->Source->Executions;
  this->Contour->Update();
  EXPECT_EQ(this->Source->Executions, executions);
}

TEST_F(StreamingTest, UsesDataThatUpstreamHolds) {
  this->Source->Update();
  const Mesh mesh = Surface(this->Contour);
  EXPECT_EQ(this->Source->Executions, 1);
  EXPECT_TRUE(SameBytes(mesh, this->InMemory()));
}

TEST_F(StreamingTest, AcceptsASourceThatAlwaysGivesEverything) {
  this->Source->AlterExtent = [this](Bounds &extent) { extent = this->Source->Whole; };
  const Mesh mesh = Surface(this->Contour);
  EXPECT_EQ(this->Source->Executions, 1);
  EXPECT_TRUE(SameBytes(mesh, this->InMemory()));
}

TEST_F(StreamingTest, RefusesASlabThatIsNotTheOneAskedFor) {
  this->Source->AlterExtent = [](Bounds &extent) { extent[5] = std::min(extent[5], 600); };
  this->ExpectFailure(this->Contour, "was asked for the slab");
  this->Source->AlterExtent = [](Bounds &) {};
  this->Source->Modified();
  this->ExpectSlabsToMatchMemory();
}

TEST_F(StreamingTest, StatesABudgetThatWorks) {
  this->Source->Whole = {0, 255, 0, 255, 0, 15};
  this->Contour->SetHostMemoryBudget(this->ExpectBudgetFailure(this->Contour));
  const Mesh streamed = Surface(this->Contour);
  EXPECT_TRUE(SameBytes(streamed, this->InMemory()));
}

TEST_F(StreamingTest, CanBeAborted) {
  bool abort = true;
  Observe(this->Contour, vtkCommand::ProgressEvent, [&] {
    if (abort && this->Contour->GetProgress() > 0.3) {
      this->Contour->SetAbortExecute(1);
    }
  });
  EXPECT_EQ(Surface(this->Contour)->GetNumberOfPoints(), 0);
  abort = false;
  this->Contour->SetAbortExecute(0);
  this->ExpectSlabsToMatchMemory();
}

TEST_F(StreamingTest, MultiPageTIFFGivesTheRightPagesDuringAndAfter) {
  const Image volume = MakeImage({0, 63, 0, 63, 0, 99}, Waves);
  const std::string path = this->TemporaryPath("pages.tif");
  vtkNew<vtkTIFFWriter> writer;
  writer->SetInputData(volume);
  writer->SetFileName(path.c_str());
  writer->Write();
  vtkNew<vtkTIFFReader> reader;
  reader->SetFileName(path.c_str());
  this->Contour->SetInputConnection(reader->GetOutputPort());

  const Mesh streamed = Surface(this->Contour);
  EXPECT_LT(reader->GetOutput()->GetNumberOfPoints(), volume->GetNumberOfPoints() / 2);
  reader->Update();
  EXPECT_TRUE(SameBytes(streamed, Surface(MakeFilter(reader->GetOutput(), WavesIsovalue))));

  reader->Modified();
  this->Contour->SetDevice("abacus");
  this->ExpectFailure(this->Contour, "abacus");
  this->Contour->SetDevice("cpu");
  this->Contour->SetHostMemoryBudget(0);
  EXPECT_TRUE(SameBytes(Surface(this->Contour), streamed));
}

class PiecesTest : public StreamingTest {
protected:
  PiecesTest() {
    this->Source->Whole = {-3, 28, 2, 31, 10, 40};
    this->Contour->SetHostMemoryBudget(0);
  }
};

TEST_F(PiecesTest, FitTogetherWithoutCracksDoublesOrKinks) {
  this->ExpectPiecesToMatchWhole(8);
}

TEST_F(PiecesTest, FaceNormals) {
  this->Contour->SetNormalsMethodToFaces();
  this->ExpectPiecesToMatchWhole(8);
}

TEST_F(PiecesTest, CellArray) {
  this->ContourCells();
  this->ExpectPiecesToMatchWhole(3);
}

TEST_F(PiecesTest, PrecisionComesFromTheWholeExtent) {
  this->Source->Whole = {0, 1 << 23, 0, 1, 0, 1};
  const Mesh nearOrigin = PieceOf(this->Contour, 0, 1 << 17);
  EXPECT_EQ(nearOrigin->GetPoints()->GetDataType(), VTK_DOUBLE);
}

TEST_F(PiecesTest, MorePiecesThanCells) {
  this->Source->Whole = {0, 1, 0, 1, 0, 2};
  this->Contour->SetValue(0, 135.5);
  std::vector<Mesh> pieces(5);
  for (int i = 0; i < 5; ++i) {
    pieces[i] = PieceOf(this->Contour, i, 5);
  }
  EXPECT_TRUE(SameTriangles(pieces, this->InMemory()));
}

TEST_F(PiecesTest, StreamedPiecesFitLoadedOnes) {
  this->Source->Whole = {0, 129, 0, 119, 0, 109}; // split along x and y as well
  std::vector<Mesh> pieces(4);
  for (int i = 0; i < 4; ++i) {
    const bool streams = i != 2;
    this->Contour->SetHostMemoryBudget(streams ? 1 : 0);
    this->Source->Executions = 0;
    pieces[i] = PieceOf(this->Contour, i, 4);
    EXPECT_EQ(this->Source->Executions > 1, streams);
  }
  EXPECT_TRUE(SameTriangles(pieces, this->InMemory()));
}

} // namespace

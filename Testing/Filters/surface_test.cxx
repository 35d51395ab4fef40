// The filter's properties, and the geometry of the image, as they show in the mesh.
#include "support.h"

#include <isoslab.h>

#include <vtkCellDataToPointData.h>
#include <vtkFloatArray.h>
#include <vtkMath.h>
#include <vtkSOADataArrayTemplate.h>
#include <vtkStringArray.h>
#include <vtkTriangle.h>
#include <vtkUnsignedCharArray.h>

#include <cmath>

namespace {

using SurfaceTest = VTKTest;

void ExpectOutwardNormalsAndWinding(vtkPolyData *ball, const Vector &centre) {
  vtkNew<vtkIdList> corners;
  for (vtkIdType i = 0; i < ball->GetNumberOfPolys(); ++i) {
    ball->GetCellPoints(i, corners);
    Vector a = PointOf(ball, corners->GetId(0));
    Vector b = PointOf(ball, corners->GetId(1));
    Vector c = PointOf(ball, corners->GetId(2));
    Vector outward;
    Vector winding;
    vtkMath::Subtract(a.data(), centre.data(), outward.data());
    vtkTriangle::ComputeNormal(a.data(), b.data(), c.data(), winding.data());
    const double *normal = ball->GetPointData()->GetNormals()->GetTuple3(corners->GetId(0));
    ASSERT_NEAR(vtkMath::Norm(normal), 1, 1e-6);
    ASSERT_GT(vtkMath::Dot(normal, outward.data()), 0);
    ASSERT_GT(vtkMath::Dot(normal, winding.data()), 0);
  }
}

TEST_F(SurfaceTest, EveryScalarTypeMatchesFlyingEdges) {
  for (const int type :
       {VTK_CHAR, VTK_SIGNED_CHAR, VTK_UNSIGNED_CHAR, VTK_SHORT, VTK_UNSIGNED_SHORT, VTK_INT,
        VTK_UNSIGNED_INT, VTK_LONG, VTK_UNSIGNED_LONG, VTK_LONG_LONG, VTK_UNSIGNED_LONG_LONG,
        VTK_ID_TYPE, VTK_FLOAT, VTK_DOUBLE}) {
    SCOPED_TRACE(type);
    const Mesh mesh = Surface(MakeFilter(MakeBall(type), BallIsovalue));
    EXPECT_TRUE(SamePoints(mesh, FlyingEdges(MakeBall(), BallIsovalue), 1e-5));
    EXPECT_EQ(mesh->GetPointData()->GetScalars()->GetDataType(), type);
  }
}

TEST_F(SurfaceTest, SignedTypesKeepTheirSign) {
  const auto centred = [](int x, int y, int z) { return Waves(x, y, z) - 128; };
  const Mesh expected = FlyingEdges(MakeImage({0, 15, 0, 15, 0, 15}, centred), -0.5);
  for (const int type : {VTK_SIGNED_CHAR, VTK_SHORT, VTK_INT, VTK_LONG_LONG}) {
    const Image image = MakeImage({0, 15, 0, 15, 0, 15}, centred, type);
    EXPECT_TRUE(SamePoints(Surface(MakeFilter(image, -0.5)), expected, 1e-5)) << type;
  }
}

TEST_F(SurfaceTest, DefaultsAreThoseOfContour) {
  const Mesh mesh = Surface(MakeFilter(MakeBall(), BallIsovalue));
  vtkPointData *data = mesh->GetPointData();
  EXPECT_EQ(mesh->GetNumberOfPoints(), BallPoints);
  EXPECT_EQ(mesh->GetNumberOfPolys(), BallTriangles);
  EXPECT_EQ(mesh->GetPoints()->GetDataType(), VTK_FLOAT);
  ASSERT_EQ(data->GetNumberOfArrays(), 2);
  EXPECT_STREQ(data->GetNormals()->GetName(), "Normals");
  EXPECT_STREQ(data->GetScalars()->GetName(), "field");
  EXPECT_EQ(data->GetScalars()->GetRange()[0], BallIsovalue);
  EXPECT_EQ(data->GetScalars()->GetRange()[1], BallIsovalue);
  ExpectOutwardNormalsAndWinding(mesh, {10, 10, 10});
}

TEST_F(SurfaceTest, ArraysCanBeSwitched) {
  const Filter filter = MakeFilter(MakeBall(), BallIsovalue);
  filter->ComputeNormalsOff();
  filter->ComputeScalarsOff();
  EXPECT_EQ(Surface(filter)->GetPointData()->GetNumberOfArrays(), 0);

  filter->ComputeGradientsOn();
  const Mesh mesh = Surface(filter);
  vtkDataArray *gradients = mesh->GetPointData()->GetVectors();
  ASSERT_STREQ(gradients->GetName(), "Gradients");
  for (vtkIdType i = 0; i < BallPoints; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      ASSERT_NEAR(gradients->GetComponent(i, axis), -2 * (PointOf(mesh, i)[axis] - 10), 1e-4);
    }
  }
}

TEST_F(SurfaceTest, IsovaluesFollowEachOtherInTheOrderGiven) {
  const Filter filter = MakeFilter(MakeBall(), 0);
  filter->GenerateValues(2, BallIsovalue, 75);
  const Mesh mesh = Surface(filter);
  ASSERT_EQ(mesh->GetNumberOfPoints(), BallPoints + 486);
  EXPECT_EQ(mesh->GetNumberOfPolys(), BallTriangles + 968);
  EXPECT_EQ(mesh->GetPointData()->GetScalars()->GetTuple1(BallPoints - 1), BallIsovalue);
  EXPECT_EQ(mesh->GetPointData()->GetScalars()->GetTuple1(BallPoints), 75);
}

TEST_F(SurfaceTest, NothingToContourIsNoError) {
  const Filter filter = MakeFilter(MakeBall(), 1000);
  const Mesh outOfRange = Surface(filter);
  EXPECT_EQ(outOfRange->GetNumberOfCells(), 0);
  EXPECT_NE(outOfRange->GetPointData()->GetNormals(), nullptr);
  EXPECT_EQ(DeviceOf(outOfRange), "cpu");

  filter->SetNumberOfContours(0);
  EXPECT_EQ(Surface(filter)->GetNumberOfCells(), 0);
  EXPECT_EQ(Surface(MakeFilter(Image::New(), 1))->GetNumberOfCells(), 0);
}

TEST_F(SurfaceTest, TetrahedraGiveAFinerClosedSurface) {
  const Filter filter = MakeFilter(MakeBall(), BallIsovalue);
  filter->SetMethodToMarchingTetrahedra();
  const Mesh mesh = Surface(filter);
  EXPECT_GT(mesh->GetNumberOfPolys(), 2 * BallTriangles);
  EXPECT_EQ(mesh->GetNumberOfPolys(), 2 * mesh->GetNumberOfPoints() - 4); // Euler, for a sphere
}

TEST_F(SurfaceTest, FaceNormalsDifferFromGradientsButPointTheSameWay) {
  const Filter filter = MakeFilter(MakeBall(), BallIsovalue);
  const Mesh byGradient = Surface(filter);
  filter->SetNormalsMethodToFaces();
  const Mesh byFaces = Surface(filter);
  EXPECT_FALSE(SameBytes(byFaces, byGradient));
  ExpectOutwardNormalsAndWinding(byFaces, {10, 10, 10});
}

TEST_F(SurfaceTest, EveryDeviceAndSlabSizeGivesTheSameBytes) {
  const Filter filter = MakeFilter(MakeImage({0, 33, 0, 18, 0, 20}, Waves), WavesIsovalue);
  const Mesh expected = Surface(filter);
  filter->SetSlicesPerSlab(4);
  vtkStringArray *devices = filter->GetAvailableDevices();
  ASSERT_GE(devices->GetNumberOfValues(), 4);
  for (vtkIdType i = 0; i < devices->GetNumberOfValues(); ++i) {
    filter->SetDevice(devices->GetValue(i).c_str());
    EXPECT_TRUE(SameBytes(Surface(filter), expected)) << filter->GetDevice();
  }
  filter->SetDevice("reference,cpu");
  EXPECT_TRUE(SameBytes(Surface(filter), expected));
}

TEST_F(SurfaceTest, FieldDataTellsWhatHappened) {
  const Image ball = MakeBall();
  vtkNew<vtkStringArray> note;
  note->SetName("note");
  ball->GetFieldData()->AddArray(note);
  const Filter filter = MakeFilter(ball, BallIsovalue);
  filter->SetSlicesPerSlab(5);
  filter->ProfilingOn();
  EXPECT_TRUE(filter->OpenDevices());
  const Mesh mesh = Surface(filter);
  EXPECT_EQ(DeviceOf(mesh), "cpu");
  EXPECT_EQ(CountOf(mesh, "IsoslabSlabs"), 4);
  EXPECT_EQ(CountOf(mesh, "IsoslabPeakDeviceBytes"), filter->GetLastReport()->peak_device_bytes);
  EXPECT_GT(filter->GetLastReport()->emit_seconds, 0);
  EXPECT_NE(mesh->GetFieldData()->GetAbstractArray("note"), nullptr);
  EXPECT_EQ(ball->GetFieldData()->GetNumberOfArrays(), 1);
}

TEST_F(SurfaceTest, ExtentOriginSpacingAndDirectionAreHonoured) {
  const Image ball = MakeBall();
  const Mesh plain = Surface(MakeFilter(ball, BallIsovalue));
  ball->SetExtent(-5, 15, 100, 120, 7, 27);
  ball->SetOrigin(1, -2, 3);
  for (const double mirror : {1.0, -1.0}) {
    for (const double spacing : {0.5, -0.5}) {
      ball->SetSpacing(spacing, 0.75, 1);
      ball->SetDirectionMatrix(0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, mirror);
      const auto place = [&ball](const Vector &p) {
        Vector position;
        ball->TransformContinuousIndexToPhysicalPoint(p[0] - 5, p[1] + 100, p[2] + 7,
                                                      position.data());
        return position;
      };
      const Mesh mesh = Surface(MakeFilter(ball, BallIsovalue));
      ASSERT_EQ(mesh->GetNumberOfPoints(), BallPoints);
      for (vtkIdType i = 0; i < BallPoints; ++i) {
        ASSERT_LT(vtkMath::Distance2BetweenPoints(PointOf(mesh, i).data(),
                                                  place(PointOf(plain, i)).data()),
                  1e-8);
      }
      ExpectOutwardNormalsAndWinding(mesh, place({10, 10, 10}));
    }
  }
}

TEST_F(SurfaceTest, PrecisionIsDoubleWhereFloatCannotSeparateSamples) {
  const Image ball = MakeBall();
  const Filter filter = MakeFilter(ball, BallIsovalue);
  const auto typeWith = [&filter](int precision) {
    filter->SetOutputPointsPrecision(precision);
    return Surface(filter)->GetPoints()->GetDataType();
  };
  EXPECT_EQ(typeWith(vtkAlgorithm::DOUBLE_PRECISION), VTK_DOUBLE);
  ball->SetOrigin(5e6, 0, 0);
  ball->SetSpacing(0.01, 0.01, 0.01);
  EXPECT_EQ(typeWith(vtkAlgorithm::DEFAULT_PRECISION), VTK_DOUBLE);
  EXPECT_EQ(typeWith(vtkAlgorithm::SINGLE_PRECISION), VTK_FLOAT);
}

TEST_F(SurfaceTest, GhostCellsGiveNoTriangles) {
  for (const int flag : {vtkDataSetAttributes::HIDDENCELL, vtkDataSetAttributes::DUPLICATECELL,
                         vtkDataSetAttributes::REFINEDCELL}) {
    const Image ball = MakeBall();
    AddCellArray(ball, vtkNew<vtkUnsignedCharArray>(), vtkDataSetAttributes::GhostArrayName(),
                 [flag](int x, int, int) { return x >= 10 ? flag : 0; });
    const Mesh mesh = Surface(MakeFilter(ball, BallIsovalue));
    EXPECT_EQ(mesh->GetNumberOfPolys(), BallTriangles / 2) << flag;
    EXPECT_EQ(mesh->GetCellData()->GetNumberOfArrays(), 0);
  }
}

TEST_F(SurfaceTest, HiddenAndNaNSamplesHideTheCellsAroundThem) {
  const Image hidden = MakeBall();
  AddPointArray(hidden, vtkNew<vtkUnsignedCharArray>(), vtkDataSetAttributes::GhostArrayName(),
                [](int x, int, int) { return x > 10 ? vtkDataSetAttributes::HIDDENPOINT : 0; });
  EXPECT_EQ(Surface(MakeFilter(hidden, BallIsovalue))->GetNumberOfPolys(), BallTriangles / 2);

  const Image holed = MakeImage({0, 20, 0, 20, 0, 20}, [&hidden](int x, int y, int z) {
    return x > 10 ? std::nan("") : hidden->GetScalarComponentAsDouble(x, y, z, 0);
  });
  EXPECT_EQ(Surface(MakeFilter(holed, BallIsovalue))->GetNumberOfPolys(), BallTriangles / 2);
}

TEST_F(SurfaceTest, ChoosesArrayAndComponentInEitherLayout) {
  const Image image = MakeImage({0, 12, 0, 13, 0, 14}, Waves);
  const Mesh expected = FlyingEdges(image, WavesIsovalue);
  vtkNew<vtkFloatArray> interleaved;
  vtkNew<vtkSOADataArrayTemplate<float>> planar;
  for (vtkDataArray *array : std::initializer_list<vtkDataArray *>{interleaved, planar}) {
    array->SetNumberOfComponents(3);
    AddPointArray(image, array, "triple", Waves);
    const Filter filter = MakeFilter(image, WavesIsovalue + 2);
    filter->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS, "triple");
    filter->SetArrayComponent(2);
    const Mesh mesh = Surface(filter);
    EXPECT_TRUE(SamePoints(mesh, expected, 1e-5));
    EXPECT_STREQ(mesh->GetPointData()->GetScalars()->GetName(), "triple");
    EXPECT_NE(mesh->GetPointData()->GetArray("field"), nullptr);
  }
}

TEST_F(SurfaceTest, IsDrivenThroughAPointerToVTKsFilter) {
  const Image image = MakeImage({0, 12, 0, 13, 0, 14}, Waves);
  vtkNew<vtkFloatArray> triple;
  triple->SetNumberOfComponents(3);
  AddPointArray(image, triple, "triple", Waves);
  const vtkSmartPointer<vtkContourFilter> filter = MakeFilter(image, 0);
  filter->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS, "triple");
  filter->UseScalarTreeOn();
  filter->CreateDefaultLocator();
  filter->Update();

  filter->SetValue(0, WavesIsovalue);
  EXPECT_TRUE(SamePoints(Surface(filter), FlyingEdges(image, WavesIsovalue), 1e-5));
  filter->SetArrayComponent(2);
  EXPECT_TRUE(SamePoints(Surface(filter), FlyingEdges(image, WavesIsovalue - 2), 1e-5));
  const vtkMTimeType made = filter->GetOutput()->GetMTime();
  filter->Update();
  EXPECT_EQ(filter->GetOutput()->GetMTime(), made);

  filter->ComputeNormalsOff();
  filter->ComputeScalarsOff();
  filter->ComputeGradientsOn();
  filter->SetOutputPointsPrecision(vtkAlgorithm::DOUBLE_PRECISION);
  const Mesh mesh = Surface(filter);
  EXPECT_EQ(DeviceOf(mesh), "cpu");
  EXPECT_EQ(mesh->GetPoints()->GetDataType(), VTK_DOUBLE);
  EXPECT_FALSE(mesh->GetPointData()->HasArray("Normals"));
  EXPECT_FALSE(mesh->GetPointData()->HasArray("triple"));
  EXPECT_TRUE(mesh->GetPointData()->HasArray("Gradients"));
  filter->SetOutputPointsPrecision(7); // which vtkContourFilter accepts
  EXPECT_EQ(Surface(filter)->GetPoints()->GetDataType(), VTK_FLOAT);
}

TEST_F(SurfaceTest, ContoursACellArrayAsCellDataToPointDataWould) {
  const Image image = MakeImage({2, 17, 0, 14, -3, 12}, Waves);
  image->GetPointData()->Initialize();
  AddCellArray(image, vtkNew<vtkFloatArray>(), "density", Waves);
  image->GetCellData()->SetActiveScalars("density");
  vtkNew<vtkCellDataToPointData> converter;
  converter->SetInputData(image);
  converter->Update();
  const Mesh mesh = Surface(MakeFilter(image, 127.3));
  EXPECT_TRUE(SamePoints(mesh, FlyingEdges(converter->GetImageDataOutput(), 127.3), 1e-4));
  EXPECT_STREQ(mesh->GetPointData()->GetScalars()->GetName(), "density");
  EXPECT_EQ(image->GetPointData()->GetNumberOfArrays(), 0);
}

TEST_F(SurfaceTest, HiddenCellsDoNotEnterTheAveragesOfACellArray) {
  const auto surfaceWith = [](double hiddenValue) {
    const Image image = MakeImage({0, 15, 0, 15, 0, 15}, Waves);
    AddCellArray(image, vtkNew<vtkFloatArray>(), "density",
                 [=](int x, int y, int z) { return x < 8 ? Waves(x, y, z) : hiddenValue; });
    AddCellArray(image, vtkNew<vtkUnsignedCharArray>(), vtkDataSetAttributes::GhostArrayName(),
                 [](int x, int, int) { return x < 8 ? 0 : vtkDataSetAttributes::HIDDENCELL; });
    const Filter filter = MakeFilter(image, WavesIsovalue);
    filter->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_CELLS, "density");
    return Surface(filter);
  };
  EXPECT_TRUE(SameBytes(surfaceWith(-999), surfaceWith(999)));
}

} // namespace

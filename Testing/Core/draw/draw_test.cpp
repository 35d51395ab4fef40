// Drawing meshes and contours: against rays, across devices and cuts, and with bad input.
#include "../cells/grids.h"
#include "../streams.h"
#include "rays.h"

namespace {

Images referenceImages(const isoslab_view &view, const std::vector<isoslab_drawn_mesh> &meshes) {
  return draw(Context("reference"), view, meshes);
}

const Camera inside{.eye = {0.1, 0.05, 0.2}, .nearest = 0.15, .farthest = 1.2, .halfHeight = 0.8};

// ---- What is drawn. The other devices are then held against the reference. ----

TEST(Drawing, AgreesWithRays) {
  Surface soup = randomTriangles(120, 1.2, 1), flat = soup;
  flat.normals.clear();
  for (const Camera &camera :
       {Camera{}, Camera{.shift = 0.7}, inside, Camera{.halfHeight = 1.3, .isParallel = true},
        Camera{
            .nearest = 3.2, .farthest = 3.9, .halfHeight = 1, .isParallel = true, .shift = -0.3}})
    expectAsRays(referenceImages(camera, {soup.describe()}), camera, soup);
  expectAsRays(referenceImages(Camera{}, {flat.describe()}), Camera{}, flat);
}

TEST(Drawing, FollowsTheModelsMatrixAlsoIfItMirrors) {
  Surface model = randomTriangles(100, 1, 2), world = model;
  isoslab_drawn_mesh mesh = model.describe();
  const double matrix[12] = {0, 2, 0, 0.25, 0.5, 0, 0, 0, 0, 0, 1, -0.5};
  std::copy_n(matrix, 12, mesh.model_to_world);
  for (size_t i = 0; i < world.points.size(); i += 3) {
    world.points[i] = 2 * model.points[i + 1] + 0.25;
    world.points[i + 1] = model.points[i] / 2;
    world.points[i + 2] -= 0.5;
    world.normals[i] = model.normals[i + 1] / 2;
    world.normals[i + 1] = 2 * model.normals[i];
  }
  expectAsRays(referenceImages(Camera{}, {mesh}), Camera{}, world);
}

TEST(Drawing, DoublesFarFromTheOriginKeepTheirPlaces) {
  Surface soup = randomTriangles(100, 1, 3);
  for (double &coordinate : soup.points)
    coordinate += 3e9;
  for (Camera camera : {Camera{}, Camera{.halfHeight = 1.3, .isParallel = true}}) {
    for (int axis = 0; axis < 3; axis++)
      camera.eye[axis] += 3e9, camera.target[axis] += 3e9;
    expectAsRays(referenceImages(camera, {soup.describe(true)}), camera, soup);
  }
}

TEST(Drawing, TheUnitOfLengthDoesNotMatter) {
  Surface soup = randomTriangles(100, 1, 4);
  soup.normals.clear();
  const Images expected = referenceImages(Camera{}, {soup.describe()});
  for (double unit : {0x1p-60, 0x1p60}) {
    Surface scaled = soup;
    for (double &coordinate : scaled.points)
      coordinate *= unit;
    const Camera camera{
        .eye = {1.2 * unit, 0.9 * unit, 3 * unit}, .nearest = 0.5 * unit, .farthest = 8 * unit};
    EXPECT_TRUE(sameBytes(referenceImages(camera, {scaled.describe()}), expected)) << unit;
  }
}

// Seen through the default view, in which x and y run from -1 to 1.
Surface square() {
  Surface made;
  made.points = {-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0};
  made.ids = {0, 1, 2, 0, 2, 3};
  return made;
}

isoslab_view plainView(int width, int height) {
  isoslab_view view = isoslab_view_defaults();
  view.width = width;
  view.height = height;
  view.with_mesh_numbers = view.with_triangle_ids = 1;
  return view;
}

TEST(Drawing, ValuesOfEveryTypeGiveTheirComponentOrMagnitude) {
  Surface surface = square();
  for (int type = ISOSLAB_INT8; type <= ISOSLAB_FLOAT64; type++) {
    Volume tuples({4, 1, 1}, isoslab_type(type), [](int x, int, int) { return 3 + x; });
    isoslab_drawn_mesh mesh = surface.describe();
    mesh.values = tuples.bytes.data();
    mesh.value_type = isoslab_type(type);
    mesh.has_cell_values = 1;
    mesh.component_count = 2;
    mesh.component = 1;
    mesh.value_shift = 1;
    mesh.value_scale = 0.5;
    EXPECT_EQ(referenceImages(plainView(2, 2), {mesh}).value(2), 2.5) << type;
    mesh.value_rule = ISOSLAB_VALUE_MAGNITUDE;
    EXPECT_EQ(referenceImages(plainView(2, 2), {mesh}).value(1), 2) << type;
  }
}

TEST(Drawing, ColoursBlendAndNanSpreadsOverItsTriangles) {
  Surface surface = square();
  surface.values = {1, NAN, 1, 1};
  isoslab_drawn_mesh mesh = surface.describe();
  const Images values = referenceImages(plainView(2, 2), {mesh});
  EXPECT_TRUE(std::isnan(values.value(1)));
  EXPECT_EQ(values.value(2), 1);

  const uint8_t rgb[] = {0, 0, 7, 200, 0, 7, 200, 100, 7, 0, 100, 7};
  const uint8_t greyAndAlpha[] = {0, 0, 200, 0, 200, 100, 0, 100};
  mesh.value_rule = ISOSLAB_VALUE_COLOUR;
  mesh.value_type = ISOSLAB_UINT8;
  mesh.values = rgb;
  mesh.component_count = 3;
  EXPECT_EQ(referenceImages(plainView(2, 2), {mesh}).valueBits[1], 0xff071996U);
  mesh.values = greyAndAlpha;
  mesh.component_count = 2;
  EXPECT_EQ(referenceImages(plainView(2, 2), {mesh}).valueBits[1], 0x19969696U);
}

// ---- On each device ----

using Draw = DeviceTest;
FOR_ALL_DEVICES(Draw);

TEST_P(Draw, WithEveryFeatureAtOnce) {
  Surface soup = randomTriangles(40, 0.15, 5), other = randomTriangles(10, 0.1, 6);
  // A sliver across the whole image, and a triangle that the near plane cuts.
  std::copy_n(std::array{-1.5, -1.5, 0.0, 1.5, 1.5, 0.0, 1.5, 1.45, 0.0, 0.0, 0.1, 2.6, 0.1, 0.1,
                         2.0, 0.0, 0.12, 2.0}
                  .begin(),
              18, &soup.points[90]);
  soup.points[7] = NAN;
  soup.points[30] = INFINITY;
  soup.values[50] = NAN;
  isoslab_drawn_mesh coloured = other.describe(true);
  coloured.value_rule = ISOSLAB_VALUE_COLOUR;
  coloured.value_type = ISOSLAB_UINT8;
  coloured.component_count = 4;
  coloured.has_cell_normals = 1;
  const Camera camera{.width = 130, .height = 130, .eye = {0, 0, 3}};
  const std::vector meshes{withHandle(soup.describe(), isoslab_new_handle()), coloured};
  const Images expected = referenceImages(camera, meshes);
  EXPECT_TRUE(sameBytes(draw(context, camera, meshes), expected));

  const Volume ball = ballVolume(5, 1.2);
  Options options({0});
  options.slices_per_slab = 2;
  Camera small = cameraFor(5);
  small.width = small.height = 16;
  EXPECT_TRUE(sameBytes(drawContour(context, small, ball.c, options),
                        drawContour(Context("reference"), small, ball.c, options)));
}

TEST_P(Draw, RandomScenesHaveTheSameBytes) {
  Surface rock(referenceMesh(randomVolume({24, 24, 24}, ISOSLAB_UINT8, 7).c, Options({49.5})));
  for (double &coordinate : rock.points)
    coordinate = coordinate / 12 - 1;
  Surface soup = randomTriangles(3000, 0.3, 8), huge = randomTriangles(30, 1e6, 9);
  soup.ids[10] = 8000; // its batch has no two short runs of points
  soup.ids[11] = 4000;
  const isoslab_handle handle = isoslab_new_handle();
  std::mt19937 random(10);
  const auto any = [&] { return double(random() % 4096) / 2048 - 1; };
  for (int turn = 0; turn < 12; turn++) {
    const double distance = turn % 3 ? 4 : 0.7;
    isoslab_view view =
        Camera{.width = 150 + turn,
               .height = 120,
               .eye = {distance * any(), distance * any(), turn % 2 ? distance : -1},
               .nearest = turn % 4 ? 0.05 : distance,
               .halfHeight = turn % 5 ? 0.5 : 0.05,
               .isParallel = turn % 4 == 2,
               .shift = any() / 2};
    view.culling = isoslab_culling(turn % 7 % 3);
    std::vector meshes{withHandle(rock.describe(turn >= 6), turn >= 6 ? 0 : handle),
                       soup.describe(turn % 2)};
    meshes[1].has_cell_values = turn % 3 == 0;
    if (turn % 4 == 1)
      meshes.push_back(huge.describe());
    const Images expected = referenceImages(view, meshes);
    const auto check = [&] {
      EXPECT_TRUE(sameBytes(draw(context, view, meshes), expected)) << turn;
    };
    GetParam() == "cpu" ? forEachInstructionSet(check) : check();
  }
}

// The layers are in order, so that the CPU skips those behind the first by their boxes.
TEST_P(Draw, WhatIsHiddenStillShowsThroughAHole) {
  const Volume layers({40, 40, 12}, ISOSLAB_FLOAT32, [](int x, int y, int z) {
    return z > 2 && std::hypot(x - 20, y - 30) < 1.5 ? 0 : z % 2;
  });
  Surface surface(referenceMesh(layers.c, Options({0.5})));
  const isoslab_drawn_mesh mesh = withHandle(surface.describe(), isoslab_new_handle());
  for (double x : {20.0, 21.0, 20.0}) {
    const Camera camera{.eye = {x, 30, 60},
                        .target = {20, 20, 0},
                        .nearest = 10,
                        .farthest = 99,
                        .halfHeight = 0.2};
    EXPECT_TRUE(sameBytes(draw(context, camera, {mesh}), referenceImages(camera, {mesh})));
  }
}

TEST_P(Draw, AClosedSurfaceHasNoCracks) {
  Surface ball(referenceMesh(ballVolume(24, 10).c, Options({0})));
  Camera camera{.width = 200, .height = 200, .eye = {11, 12, 13}, .farthest = 50};
  for (double halfHeight : {1e-3, 0.3, 5.0, 1e4}) {
    camera.halfHeight = halfHeight;
    camera.nearest = 1e-4;
    EXPECT_EQ(draw(context, camera, {ball.describe()}).count(ISOSLAB_PIXEL_BACK), 40000U)
        << halfHeight;
  }
  // From outside, each pixel with a back has a front before it.
  isoslab_view view = cameraFor(24);
  const Images all = draw(context, view, {ball.describe()});
  view.culling = ISOSLAB_CULL_FRONT;
  const Images backs = draw(context, view, {ball.describe()});
  view.culling = ISOSLAB_CULL_BACK;
  const Images fronts = draw(context, view, {ball.describe()});
  EXPECT_GT(all.count(), 500U);
  EXPECT_EQ(backs.count(ISOSLAB_PIXEL_BACK), all.count());
  EXPECT_EQ(fronts.count(), all.count());
  EXPECT_EQ(fronts.count(ISOSLAB_PIXEL_BACK), 0U);
}

TEST_P(Draw, CentresOnEdgesAndCornersBelongToOneTriangle) {
  // Eight triangles around the centre of the middle pixel, with all corners on centres.
  Surface fan;
  fan.points = {0, 0, 0};
  for (int i = 0; i < 8; i++) {
    fan.points.insert(fan.points.end(), {0.8 * std::round(std::cos(i * M_PI / 4)),
                                         0.8 * std::round(std::sin(i * M_PI / 4)), 0});
    fan.ids.insert(fan.ids.end(), {0, 1 + (i + i % 2) % 8, 1 + (i + 1 - i % 2) % 8});
  }
  isoslab_drawn_mesh mesh = fan.describe();
  EXPECT_EQ(draw(context, plainView(5, 5), {mesh}).count(), 16U);
  size_t total = 0;
  mesh.triangle_count = 1;
  for (size_t i = 0; i < 8; i++) {
    mesh.triangles = &fan.narrowIds[3 * i];
    total += draw(context, plainView(5, 5), {mesh}).count();
  }
  EXPECT_EQ(total, 16U);
}

TEST_P(Draw, TiesGoToAFrontThenTheEarlierMeshAndTriangle) {
  Surface back = square(), front = square();
  back.ids = {1, 0, 2, 2, 0, 3};
  front.ids = {0, 2, 3, 0, 1, 2, 0, 1, 2};
  const isoslab_drawn_mesh twice = front.describe();
  const Images images = draw(context, plainView(2, 2), {back.describe(), twice, twice});
  EXPECT_EQ(images.meshes, std::vector<uint32_t>(4, 1));
  EXPECT_EQ(images.triangles.at(1), 1U);
  EXPECT_EQ(images.depths, std::vector<float>(4, 0.5));
}

TEST_P(Draw, EmptyMeshesNanPointsAndOnePixel) {
  Surface nothing, broken = square();
  broken.points[9] = NAN;
  for (const Images &empty :
       {draw(context, plainView(3, 2), {}), draw(context, plainView(3, 2), {nothing.describe()})}) {
    EXPECT_EQ(empty.depths, std::vector<float>(6, 1));
    EXPECT_EQ(empty.normals, std::vector<uint32_t>(6, 0));
  }
  EXPECT_EQ(draw(context, plainView(2, 2), {broken.describe()}).depths,
            (std::vector<float>{0.5, 0.5, 1, 0.5}));
  EXPECT_EQ(draw(context, plainView(1, 1), {square().describe()}).count(), 1U);
}

TEST_P(Draw, BadInputIsRefusedByName) {
  Surface soup = randomTriangles(1500, 0.1, 11);
  for (int64_t id : {int64_t{4500}, int64_t{-1}, (int64_t{1} << 32) + 5}) {
    soup.ids[4000] = id;
    const auto mesh = withHandle(soup.describe(id != 4500), isoslab_new_handle());
    for (uint64_t budget : {0U, 0U, 300000U}) { // nothing of a refused mesh may be kept
      isoslab_set_device_budget(context, budget);
      EXPECT_TRUE(failsWith(draw(context, Camera{}, {square().describe(), mesh}),
                            ISOSLAB_ERROR_ARGUMENT,
                            "triangle 1333 of mesh 1 has point id " + std::to_string(id)));
    }
  }
  Surface good = square();
  good.values = {0, 0, 0, 0};
  const auto refuses = [&](isoslab_status status, const char *words, auto spoil) {
    isoslab_view view = plainView(2, 2);
    isoslab_drawn_mesh mesh = good.describe();
    spoil(view, mesh);
    EXPECT_TRUE(failsWith(draw(context, view, {mesh}), status, words));
  };
  const isoslab_status argument = ISOSLAB_ERROR_ARGUMENT;
  refuses(argument, "0 x 2 pixels", [](auto &view, auto &) { view.width = 0; });
  refuses(ISOSLAB_ERROR_LIMIT, "32768", [](auto &view, auto &) { view.height = 32769; });
  refuses(argument, "eye_to_clip", [](auto &view, auto &) { view.eye_to_clip[3] = NAN; });
  const double offset = NAN;
  refuses(argument, "depth offset 0", [&](auto &view, auto &) { view.depth_offsets = &offset; });
  refuses(argument, "NULL", [](auto &, auto &mesh) { mesh.points = nullptr; });
  refuses(argument, "0 points", [](auto &, auto &mesh) { mesh.point_count = 0; });
  refuses(argument, "int32", [](auto &, auto &mesh) { mesh.index_type = ISOSLAB_UINT8; });
  refuses(argument, "component 1", [](auto &, auto &mesh) { mesh.component = 1; });
  refuses(argument, "uint8", [](auto &, auto &mesh) { mesh.value_rule = ISOSLAB_VALUE_COLOUR; });
  refuses(argument, "struct_size", [](auto &, auto &mesh) { mesh.struct_size = 0; });
  EXPECT_EQ(draw(context, plainView(2, 2), {good.describe()}).count(), 4U);
}

TEST_P(Draw, TheSmallestBudgetsHoldAndGiveTheSameBytes) {
  Surface soup = randomTriangles(3000, 0.5, 12);
  const std::vector meshes{withHandle(soup.describe(), isoslab_new_handle())};
  isoslab_set_host_budget(context, 1);
  isoslab_set_device_budget(context, 1);
  const Images refused = draw(context, Camera{}, meshes);
  ASSERT_TRUE(failsWith(refused, ISOSLAB_ERROR_BUDGET, "smallest that works"));
  isoslab_set_host_budget(context, refused.report.needed_host_bytes);
  isoslab_set_device_budget(context, refused.report.needed_device_bytes);
  const Images images = draw(context, Camera{}, meshes);
  EXPECT_TRUE(sameBytes(images, referenceImages(Camera{}, meshes)));
  EXPECT_LE(images.report.peak_host_bytes, refused.report.needed_host_bytes);
  EXPECT_LE(images.report.peak_device_bytes, refused.report.needed_device_bytes);
}

TEST_P(Draw, ManySmallMeshesAreDrawnAsOneIs) {
  Surface soup = randomTriangles(200, 0.5, 13);
  const isoslab_drawn_mesh whole = soup.describe();
  std::vector<Surface> parts(100);
  std::vector<isoslab_drawn_mesh> meshes;
  for (size_t i = 0; i < parts.size(); i++) {
    parts[i].ids = {0, 1, 2, 3, 4, 5};
    parts[i].points.assign(&soup.points[18 * i], &soup.points[18 * i] + 18);
    meshes.push_back(parts[i].describe());
    meshes.back().normals = &soup.normals[18 * i];
    meshes.back().values = &soup.values[6 * i];
  }
  Images images = draw(context, Camera{}, meshes);
  for (size_t pixel = 0; pixel < images.meshes.size(); pixel++)
    images.triangles[pixel] += uint64_t{2} * std::exchange(images.meshes[pixel], 0);
  EXPECT_TRUE(sameBytes(images, referenceImages(Camera{}, {whole})));
}

TEST_P(Draw, CanBeCancelled) {
  isoslab_set_progress(
      context, [](void *, double) { return 0; }, nullptr);
  EXPECT_EQ(draw(context, plainView(2, 2), {square().describe()}).status, ISOSLAB_CANCELLED);
}

// ---- Contours that are drawn as they are made ----

// Each surface as a mesh of its own.
template <class Input>
Images imagesOfSurfaces(const isoslab_view &view, const Input &input,
                        isoslab_contour_options options) {
  std::vector<Surface> surfaces(options.isovalue_count);
  std::vector<isoslab_drawn_mesh> meshes;
  options.isovalue_count = 1;
  for (Surface &surface : surfaces) {
    const Mesh mesh = referenceMesh(input, options);
    surface = Surface(mesh);
    meshes.push_back(surface.describe(mesh.pointType == ISOSLAB_FLOAT64));
    options.isovalues++;
  }
  return referenceImages(view, meshes);
}

TEST_P(Draw, AContourGivesItsMeshesImagesWhateverTheCuts) {
  const Volume volume = randomVolume({14, 13, 12}, ISOSLAB_UINT8, 14);
  for (int turn = 0; turn < 12; turn++) {
    Options options({80.5, 90.5, 80.5}, bothMethods[turn % 4 == 3]);
    options.normals = isoslab_normals(turn % 3);
    options.cap = turn % 2 ? ISOSLAB_CAP_ABOVE : ISOSLAB_CAP_NONE;
    options.precision = turn == 4 ? ISOSLAB_PRECISION_DOUBLE : ISOSLAB_PRECISION_AUTO;
    options.smallest_component_size = turn == 5 ? 2 : 0;
    options.slices_per_slab = turn / 3;
    EXPECT_TRUE(sameBytes(drawContour(context, cameraFor(14), volume.c, options),
                          imagesOfSurfaces(cameraFor(14), volume.c, options)))
        << turn;
  }
}

TEST_P(Draw, LabelsAndUnstructuredGridsAreDrawnToo) {
  const Volume labels({12, 12, 12}, ISOSLAB_UINT8, [](int x, int y, int) { return x / 4 + y / 6; });
  Options options({1, 2, 3});
  options.by_label = 1;
  EXPECT_TRUE(sameBytes(drawContour(context, cameraFor(12), labels.c, options),
                        imagesOfSurfaces(cameraFor(12), labels.c, options)));

  const Input grid(randomGrid(Kind::Tetrahedra, 6, 15));
  const isoslab_view view = cameraFor(6);
  Options levels({60.5, 30.5});
  const Images expected = imagesOfSurfaces(view, grid.c, levels);
  levels.view = &view;
  for (uint64_t batch : {0, 100}) {
    isoslab_unstructured input = grid.c;
    input.cells_per_batch = batch;
    isoslab_mesh *mesh = nullptr;
    ASSERT_EQ(isoslab_contour_unstructured(context, &input, &levels, &mesh), ISOSLAB_OK);
    EXPECT_TRUE(sameBytes(Images(context, ISOSLAB_OK, mesh->images), expected));
    EXPECT_TRUE(sameBytes(context.collect(ISOSLAB_OK, mesh, isoslab_volume_defaults()),
                          referenceMesh(grid.c, Options({60.5, 30.5}))));
  }
}

TEST_P(Draw, AVolumeThatIsReadIsDrawnWithinTheSmallestBudgets) {
  const Volume volume = randomVolume({20, 20, 30}, ISOSLAB_UINT8, 16);
  const Reader reader(volume);
  const Options options({70.5});
  isoslab_set_host_budget(context, 1);
  isoslab_set_device_budget(context, 1);
  const isoslab_report needs = drawContour(context, cameraFor(25), reader.volume, options).report;
  isoslab_set_host_budget(context, needs.needed_host_bytes);
  isoslab_set_device_budget(context, needs.needed_device_bytes);
  const Images images = drawContour(context, cameraFor(25), reader.volume, options);
  EXPECT_TRUE(sameBytes(images, imagesOfSurfaces(cameraFor(25), volume.c, options)));
  EXPECT_LE(images.report.peak_host_bytes, needs.needed_host_bytes);
  EXPECT_LE(images.report.peak_device_bytes, needs.needed_device_bytes);
  EXPECT_EQ(drawContour(context, cameraFor(25), volume.c, Options({500})).depths.at(0), 1);
}

// ---- Meshes that stay on a GPU ----

class ResidentMesh : public DeviceTest {
protected:
  // Gives the bytes that `user` uploads to draw the mesh, and checks the images.
  static uint64_t uploadedBy(isoslab_context *user, const isoslab_drawn_mesh &mesh) {
    const Images images = draw(user, cameraFor(20), {mesh});
    EXPECT_TRUE(sameBytes(images, referenceImages(cameraFor(20), {mesh})));
    return images.report.uploaded_bytes;
  }

  isoslab_drawn_mesh contourInto(Surface &surface, Options &options) {
    options.mesh_handle = isoslab_new_handle();
    const Mesh mesh = context.contour(volume.c, options);
    EXPECT_TRUE(sameBytes(mesh, referenceMesh(volume.c, options)));
    peak = mesh.report.peak_device_bytes;
    surface = Surface(mesh);
    return withHandle(surface.describe(mesh.pointType == ISOSLAB_FLOAT64), options.mesh_handle);
  }

  Context mapper{GetParam()};
  Volume volume = randomVolume({20, 20, 20}, ISOSLAB_UINT8, 17);
  uint64_t peak = 0;
};
FOR_DEVICES(ResidentMesh, "cuda", "opencl");

TEST_P(ResidentMesh, OnlyWhatHasChangedIsUploaded) {
  Surface surface(referenceMesh(volume.c, Options({80.5})));
  isoslab_drawn_mesh mesh = withHandle(surface.describe(), isoslab_new_handle());
  const uint64_t size = 24 * mesh.point_count + 12 * mesh.triangle_count;
  EXPECT_EQ(uploadedBy(mapper, mesh), size);
  EXPECT_EQ(uploadedBy(mapper, mesh), 0U);
  EXPECT_EQ(uploadedBy(context, mesh), 0U);
  mesh.values = mesh.normals;
  mesh.component_count = 3;
  for (; mesh.component < 2; mesh.component++)
    EXPECT_EQ(uploadedBy(mapper, mesh), 4 * mesh.point_count);
  mesh.values = nullptr;
  isoslab_release_memory(mapper);
  EXPECT_EQ(uploadedBy(mapper, mesh), size);
}

TEST_P(ResidentMesh, AContoursMeshIsDrawnByAnotherContextWithNoUpload) {
  Surface first, second;
  for (int turn = 0; turn < 4; turn++) {
    Options options(turn == 1 ? std::vector{80.5, 90.5} : std::vector{80.5});
    options.slices_per_slab = turn == 2 ? 1 : 0;
    options.precision = turn == 3 ? ISOSLAB_PRECISION_DOUBLE : ISOSLAB_PRECISION_AUTO;
    EXPECT_EQ(uploadedBy(mapper, contourInto(first, options)), 0U) << turn;
  }
  Options options({70.5});
  const isoslab_drawn_mesh earlier = contourInto(first, options);
  contourInto(second, options);
  EXPECT_GT(uploadedBy(mapper, earlier), 0U);
}

TEST_P(ResidentMesh, MeshesThatAreSortedOrHaveWideIdsAreStillRight) {
  Surface surface;
  Options sorted({80.5, 90.5}), wide({80.5});
  sorted.slices_per_slab = 5;
  uploadedBy(mapper, contourInto(surface, sorted));
  wide.wide_indices = 1;
  const isoslab_drawn_mesh mesh = contourInto(surface, wide);
  EXPECT_EQ(uploadedBy(mapper, mesh), 12 * mesh.triangle_count);
}

TEST_P(ResidentMesh, TheCopyCountsAgainstTheBudgetAndGivesWay) {
  Surface surface;
  Options options({60.5});
  const uint64_t plain = context.contour(volume.c, options).report.peak_device_bytes;
  isoslab_drawn_mesh mesh = contourInto(surface, options);
  const uint64_t size = 24 * mesh.point_count + 12 * mesh.triangle_count;
  EXPECT_GE(peak, plain + size);
  isoslab_set_device_budget(context, plain + size / 2);
  EXPECT_EQ(uploadedBy(mapper, mesh), size);
  for (uint64_t budget : {plain + size / 2, plain / 2, plain / 8}) {
    isoslab_set_device_budget(context, budget);
    mesh = contourInto(surface, options);
    EXPECT_LE(peak, budget);
    uploadedBy(mapper, mesh);
  }
}

} // namespace

// Chains that ranks share, against one process and a flood fill.
#include "Core/post.h"
#include "isoslab_image.h"
#include "measured.h"

namespace {

// Noise near the threshold of percolation, whose components wind back and forth between the ranks.
// Some volumes have fewer slices than there are ranks, and some have voxels that do not count.
struct Case {
  explicit Case(unsigned seed)
      : random(seed), volume(streakyVolume({2 + pick(70), 2 + pick(9), 1 + pick(16)},
                                           ISOSLAB_FLOAT32, seed, seed % 3 + 1)) {
    for (size_t i = 0; seed % 4 == 0 && i < volume.sampleCount(); i += 1 + pick(60))
      volume.as<float>()[i] = NAN;
    pores.connectivity = pick(2) ? 6 : 26;
    pores.pore = bothPhases[pick(2)];
    const int share = (pores.connectivity == 6 ? 20 : 5) + pick(pick(4) ? 20 : 70);
    pores.threshold = (pores.pore == ISOSLAB_PHASE_BELOW ? share : 100 - share) - 0.5;
    chain.volume = &volume.c;
  }
  int pick(unsigned count) { return static_cast<int>(random() % count); }

  std::mt19937 random;
  Volume volume;
  Pores pores{0};
  size_t rankCount = 2 + pick(4);
  isoslab_chain chain = isoslab_chain_defaults();
};

class SharedChain : public DeviceTest {
protected:
  void forEachCase(const std::function<void(Case &)> &check) {
    for (unsigned seed = 0; seed < (onGpu() ? 20 : 100) && !HasFailure(); seed++) {
      SCOPED_TRACE(seed);
      Case drawn(seed);
      check(drawn);
    }
  }

  // Runs the chain on each rank, once `adjust` has given it that rank's own ends.
  std::vector<std::shared_ptr<isoslab_result>>
  run(size_t rankCount, const isoslab_chain &chain,
      const std::function<void(int, isoslab_chain &)> &adjust = nullptr) {
    while (contexts.size() < rankCount)
      isoslab_set_threads(contexts.emplace_back(GetParam()), 1);
    std::vector<std::shared_ptr<isoslab_result>> results(rankCount);
    Post::run(rankCount, [&](isoslab_ranks ranks) {
      isoslab_chain own = chain;
      own.ranks = &ranks;
      if (adjust)
        adjust(ranks.rank, own);
      isoslab_result *result = nullptr;
      EXPECT_EQ(isoslab_run(contexts[ranks.rank], &own, &result), ISOSLAB_OK)
          << isoslab_error(contexts[ranks.rank]);
      results[ranks.rank].reset(result, isoslab_result_destroy);
    });
    return results;
  }

  std::vector<uint32_t> labelsOf(const Case &drawn, const isoslab_image_options &options) {
    struct End {
      isoslab_image_options options;
      isoslab_image_writer writer = isoslab_image_writer_defaults();
      std::vector<uint32_t> labels;
      int64_t area;
    };
    std::vector<End> ends(drawn.rankCount);
    run(drawn.rankCount, drawn.chain, [&](int rank, isoslab_chain &chain) {
      End &end = ends[rank];
      end.area = chain.volume->dims[0] * chain.volume->dims[1];
      end.writer.user = &end;
      end.writer.write = [](void *user, int64_t count, const void *samples) {
        End &own = *static_cast<End *>(user);
        std::copy_n(static_cast<const uint32_t *>(samples), count * own.area,
                    std::back_inserter(own.labels));
        return ISOSLAB_OK;
      };
      end.options = options;
      end.options.writer = &end.writer;
      chain.image = &end.options;
    });
    std::vector<uint32_t> labels;
    for (const End &end : ends)
      labels.insert(labels.end(), end.labels.begin(), end.labels.end());
    return labels;
  }

  // Joins the ranks' meshes, whose ids count from their own first points.
  Mesh meshOf(size_t rankCount, const isoslab_chain &chain) {
    std::vector<Mesh> parts(rankCount);
    std::vector<isoslab_writer> writers(rankCount, isoslab_writer_defaults());
    run(rankCount, chain, [&](int rank, isoslab_chain &own) {
      writers[rank].user = &parts[rank];
      writers[rank].write = [](void *part, size_t, const isoslab_mesh *piece) {
        static_cast<Mesh *>(part)->append(*piece, 0, {});
        return ISOSLAB_OK;
      };
      own.writer = &writers[rank];
    });
    Mesh whole;
    for (Mesh &part : parts) {
      auto *ids = reinterpret_cast<int64_t *>(part.triangles.data());
      for (size_t i = 0; i < 3 * part.triangleCount; i++)
        ids[i] += static_cast<int64_t>(whole.pointCount);
      for (Bytes Mesh::*array : {&Mesh::points, &Mesh::normals, &Mesh::triangles})
        (whole.*array).insert((whole.*array).end(), (part.*array).begin(), (part.*array).end());
      whole.pointCount += part.pointCount;
      whole.triangleCount += part.triangleCount;
    }
    return whole;
  }

  std::deque<Context> contexts;
};

TEST_P(SharedChain, EachRankHasTheMeasuresOfOneProcess) {
  forEachCase([&](Case &drawn) {
    drawn.pores.slices_per_slab = drawn.pick(4);
    drawn.pores.threshold_rule = drawn.pick(5) ? ISOSLAB_THRESHOLD_GIVEN : ISOSLAB_THRESHOLD_OTSU;
    drawn.chain.measure = &drawn.pores;
    Measured measured(Context("reference"), drawn.volume.c, drawn.pores);
    const std::vector<double> expected = measured.all();
    for (const auto &result : run(drawn.rankCount, drawn.chain)) {
      ASSERT_TRUE(result);
      measured.measures = {result, result->measures};
      EXPECT_EQ(measured.all(), expected);
    }
  });
}

TEST_P(SharedChain, LabelsAreThoseOfAFloodFill) {
  forEachCase([&](Case &drawn) {
    isoslab_image_options options = isoslab_image_defaults();
    options.content = ISOSLAB_IMAGE_COMPONENTS;
    options.threshold = drawn.pores.threshold;
    options.phase = drawn.pores.pore;
    options.connectivity = drawn.pores.connectivity;
    options.largest_component = drawn.pick(3) == 0;
    options.smallest_component_size = drawn.pick(2) ? drawn.pick(12) : 0;
    Flooded flooded(drawn.volume, drawn.pores);
    const auto largest = std::max_element(flooded.components.begin(), flooded.components.end(),
                                          [](auto a, auto b) { return a.voxels < b.voxels; });
    std::vector<uint32_t> renumbered{0};
    uint32_t count = 0;
    for (const Flooded::Component &each : flooded.components) {
      const bool isKept = each.voxels >= options.smallest_component_size &&
                          (!options.largest_component || &each == &*largest);
      renumbered.push_back(isKept ? ++count : 0);
    }
    for (uint32_t &label : flooded.labels)
      label = renumbered[label];
    EXPECT_EQ(labelsOf(drawn, options), flooded.labels);
  });
}

TEST_P(SharedChain, ContoursOfSomeComponentsAreThoseOfOneProcess) {
  forEachCase([&](Case &drawn) {
    Options options({drawn.pores.threshold}, bothMethods[drawn.pick(2)]);
    options.wide_indices = 1;
    options.slices_per_slab = drawn.pick(4);
    options.cap = drawn.pores.pore == ISOSLAB_PHASE_BELOW ? ISOSLAB_CAP_BELOW : ISOSLAB_CAP_ABOVE;
    if (options.method == ISOSLAB_MARCHING_CUBES)
      options.connectivity = drawn.pores.connectivity;
    options.largest_component = drawn.pick(3) == 0;
    options.smallest_component_size = drawn.pick(2) ? drawn.pick(12) : 0;
    options.fill_cavities = drawn.pick(2);
    isoslab_preparation steps = isoslab_preparation_defaults();
    steps.median = drawn.pick(5) == 0;
    drawn.volume.c.preparation = &steps;
    drawn.chain.contour = &options;
    EXPECT_TRUE(
        sameBytes(meshOf(drawn.rankCount, drawn.chain), referenceMesh(drawn.volume.c, options)));
  });
}

FOR_ALL_DEVICES(SharedChain);

} // namespace

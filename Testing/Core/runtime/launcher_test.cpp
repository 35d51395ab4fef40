// A process's place in a job, from the variables that real launchers set.
#include "Core/inner_access.h"

#include <gtest/gtest.h>

#include <array>
#include <sstream>

namespace {

// Tasks, this one's index, the same two within the node, and the ranks on each visible GPU.
using Place = std::array<int, 5>;

Place under(const std::string &variables, int visibleGpus = 1) {
  std::istringstream words(variables);
  std::vector<std::string> names;
  for (std::string word; words >> word;) {
    names.push_back(word.substr(0, word.find('=')));
    setenv(names.back().c_str(), word.c_str() + names.back().size() + 1, 1);
  }
  Place place = {isoslab_task_count(), isoslab_task_index()};
  local_figures(visibleGpus, &place[2]);
  for (const std::string &name : names)
    unsetenv(name.c_str());
  return place;
}

const Place alone = {1, 0, 1, 0, 1};
const char *const step = "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=9 SLURM_PROCID=4 SLURM_LOCALID=3 "
                         "SLURM_NODEID=1 SLURM_STEP_TASKS_PER_NODE=1,8 ";

Place inStep(const std::string &variables, int visibleGpus = 1) {
  return under(step + variables, visibleGpus);
}

TEST(Launchers, ALoneCommandInAnAllocationIsOneTask) {
  EXPECT_EQ(under(""), alone);
  EXPECT_EQ(under("SLURM_NTASKS=8 SLURM_TASKS_PER_NODE=8 SLURM_PROCID=0 SLURM_LOCALID=0"), alone);
  EXPECT_EQ(inStep("SLURM_STEP_ID=4294967290 PMI_SIZE=9"), alone);
}

TEST(Launchers, SlurmsTaskListsMayBeUneven) {
  EXPECT_EQ(inStep("", 4), (Place{9, 4, 8, 3, 2}));
  for (const auto &[node, tasks] : {std::pair{0, 2}, {2, 2}, {3, 5}, {4, 4}, {5, 4}, {6, 1}})
    EXPECT_EQ(
        inStep("SLURM_STEP_TASKS_PER_NODE=2(x3),5,4(x2) SLURM_NODEID=" + std::to_string(node))[2],
        tasks);
  EXPECT_EQ(inStep("SLURM_STEP_TASKS_PER_NODE=(x")[2], 1);
}

TEST(Launchers, ATaskMayHaveAGpuToItself) {
  EXPECT_EQ(inStep("")[4], 8);
  EXPECT_EQ(inStep("SLURM_GPUS_PER_TASK=1")[4], 1);
  EXPECT_EQ(inStep("SLURM_TRES_PER_TASK=cpu=4,gres/gpu=1")[4], 1);
  EXPECT_EQ(inStep("SLURM_NTASKS_PER_GPU=2")[4], 2);
  EXPECT_EQ(inStep("SLURM_GPU_BIND=closest SLURM_GPUS_ON_NODE=4")[4], 2);
}

TEST(Launchers, MpiLaunchersComeBeforeTheStepThatHoldsThem) {
  EXPECT_EQ(inStep("OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_LOCAL_SIZE=3 "
                   "OMPI_COMM_WORLD_LOCAL_RANK=2 SLURM_GPUS_PER_TASK=1"),
            (Place{6, 5, 3, 2, 3}));
  EXPECT_EQ(inStep("PMI_SIZE=6 PMI_RANK=5 MPI_LOCALNRANKS=3 MPI_LOCALRANKID=2"),
            (Place{6, 5, 3, 2, 3}));
}

TEST(Launchers, PalsStatesItsTotalOnlyThroughPmi) {
  const std::string pals = "PALS_RANKID=7 PALS_LOCAL_SIZE=4 PALS_LOCAL_RANKID=3 ";
  EXPECT_EQ(under(pals + "PMI_SIZE=12", 4), (Place{12, 7, 4, 3, 1}));
  EXPECT_EQ(under(pals, 2), (Place{8, 7, 4, 3, 2}));
}

} // namespace

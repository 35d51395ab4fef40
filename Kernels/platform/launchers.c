/* Reads this process's place in a parallel job from the variables of mpirun, srun or their like. */
#include "platform/machine.h"
#include "platform/sizes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT, INDEX, LOCAL_COUNT, LOCAL_INDEX, FIGURES };

/* Each may run inside a step of Slurm's, whose variables then describe the launcher's daemons. */
static const char *const mpi_launchers[][FIGURES] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_SIZE",
     "MV2_COMM_WORLD_LOCAL_RANK"},
    {NULL, "PALS_RANKID", "PALS_LOCAL_SIZE", "PALS_LOCAL_RANKID"},
    {NULL, NULL, "MPI_LOCALNRANKS", "MPI_LOCALRANKID"}}; /* Hydra */
/* Several launchers set these, srun among them. */
static const char *const pmi_names[FIGURES] = {"PMI_SIZE", "PMI_RANK", "PMI_LOCAL_SIZE",
                                               "PMI_LOCAL_RANK"};

/* Slurm numbers the step of a batch script or of salloc's shell from here on. */
#define FIRST_SPECIAL_STEP 0xFFFFFFF0ULL

/* -1 unless the variable holds a number. */
static int number_in(const char *name) {
  const char *text = name ? getenv(name) : NULL;
  char *end = NULL;
  long value = text ? strtol(text, &end, 10) : -1;
  return end != text && value >= 0 && value < INT_MAX ? (int)value : -1;
}

/* Fills in the figures that are still unknown. False if none of the variables is set. */
static bool read_figures(const char *const names[FIGURES], int figures[FIGURES]) {
  bool is_set = false;
  for (int i = 0; i < FIGURES; i++) {
    int value = number_in(names[i]);
    is_set |= value >= 0;
    if (figures[i] < 0)
      figures[i] = value;
  }
  return is_set;
}

/* One node's entry in a list such as "2(x3),1". */
static int tasks_on_node(const char *list, long node) {
  while (list) {
    char *end = NULL;
    long tasks = strtol(list, &end, 10);
    long repeats = strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
    if (tasks < 1 || tasks >= INT_MAX || repeats < 1)
      break;
    if (node < repeats)
      return (int)tasks;
    node -= repeats;
    end += *end == ')';
    list = *end == ',' ? end + 1 : NULL;
  }
  return -1;
}

/* Whether a user types commands here, in the shell of salloc or of srun --pty. The tasks of a step
 * that is started from such a shell inherit its variables, but not its terminal. */
static bool is_slurm_shell(void) {
  const char *step = getenv("SLURM_STEP_ID");
  if (step && strtoull(step, NULL, 10) >= FIRST_SPECIAL_STEP)
    return true;
  if (!getenv("SLURM_PTY_PORT") || number_in("SLURM_PROCID") > 0)
    return false;
  int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (terminal >= 0)
    close(terminal);
  return terminal >= 0;
}

/* SLURM_NTASKS and its like describe the allocation, and a lone command in a script has them. */
static void read_slurm_step(int figures[FIGURES]) {
  static const char *const names[FIGURES] = {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", NULL,
                                             "SLURM_LOCALID"};
  read_figures(names, figures);
  int node = number_in("SLURM_NODEID");
  figures[LOCAL_COUNT] = tasks_on_node(getenv("SLURM_STEP_TASKS_PER_NODE"), node < 0 ? 0 : node);
}

static int at_least(int value, int lowest) {
  return value < lowest ? lowest : value;
}

static bool read_mpi_launcher(int figures[FIGURES]) {
  for (size_t i = 0; i < sizeof mpi_launchers / sizeof *mpi_launchers; i++)
    if (read_figures(mpi_launchers[i], figures))
      return true;
  return false;
}

static int figure(int which) {
  int figures[FIGURES] = {-1, -1, -1, -1};
  bool is_mpi = read_mpi_launcher(figures);
  if (!is_mpi && is_slurm_shell())
    return which == COUNT || which == LOCAL_COUNT;
  if (!is_mpi)
    read_slurm_step(figures);
  read_figures(pmi_names, figures);

  figures[INDEX] = at_least(figures[INDEX], 0);
  figures[LOCAL_INDEX] = at_least(figures[LOCAL_INDEX], 0);
  figures[LOCAL_COUNT] = at_least(figures[LOCAL_COUNT], 1);
  /* PALS under PMIx states no total, so this is the least that the other figures prove. */
  if (figures[COUNT] < 1)
    figures[COUNT] = figures[LOCAL_COUNT];
  figures[COUNT] = at_least(figures[COUNT], figures[INDEX] + 1);
  return figures[which];
}

int isoslab_launched_count(void) {
  return figure(COUNT);
}

int isoslab_launched_index(void) {
  return figure(INDEX);
}

int isoslab_local_rank_count(void) {
  return figure(LOCAL_COUNT);
}

int isoslab_local_rank(void) {
  return figure(LOCAL_INDEX);
}

int isoslab_ranks_per_gpu(int visible_count) {
  int gpu_count = at_least(visible_count, 1);
  /* srun may show each task only its own share of the step's GPUs. */
  if (!read_mpi_launcher((int[FIGURES]){0})) {
    const char *resources = getenv("SLURM_TRES_PER_TASK");
    if (getenv("SLURM_GPUS_PER_TASK") || (resources && strstr(resources, "gpu")))
      return 1;
    if (number_in("SLURM_NTASKS_PER_GPU") > 0)
      return (int)isoslab_min((uint64_t)number_in("SLURM_NTASKS_PER_GPU"),
                              (uint64_t)isoslab_local_rank_count());
    if (getenv("SLURM_GPU_BIND") || getenv("SLURM_TRES_BIND"))
      gpu_count = at_least(number_in("SLURM_GPUS_ON_NODE"), gpu_count);
  }
  return (isoslab_local_rank_count() - 1) / gpu_count + 1;
}

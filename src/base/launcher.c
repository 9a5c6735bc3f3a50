/* Reads the environment variables of the launchers in common use. */
#include "base/launcher.h"

#include "base/context.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

/* MPI's own launchers come first: one that is started in a batch job inherits the scheduler's figures for the script.
 */
static const struct {
  const char *rank, *ranks;
} launchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"FLUX_TASK_LOCAL_ID", NULL},
    {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
};

/* The number that the variable starts with, else -1. Slurm writes "4(x2),3", with its fullest nodes first. */
static int leading_number(const char *variable) {
  const char *text = variable ? getenv(variable) : NULL;
  if (!text || !isdigit((unsigned char)*text)) return -1;
  long value = strtol(text, NULL, 10);
  return value < INT_MAX ? (int)value : -1;
}

pnt_node_place pnt_launcher_place(void) {
  for (int i = 0; i < PNT_COUNT(launchers); ++i) {
    int rank = leading_number(launchers[i].rank), ranks = leading_number(launchers[i].ranks);
    if (rank >= 0) return (pnt_node_place){rank, ranks > 0 ? ranks : 1};
  }
  return (pnt_node_place){0};
}

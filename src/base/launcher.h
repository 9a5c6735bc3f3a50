/* What a parallel job's launcher tells a process of its place on the node. It needs no MPI. */
#ifndef PNT_BASE_LAUNCHER_H
#define PNT_BASE_LAUNCHER_H

typedef struct pnt_node_place {
  int rank;  /* among the job's processes on this node */
  int ranks; /* their number: 1 if the launcher does not say, and 0 if there is no launcher */
} pnt_node_place;

pnt_node_place pnt_launcher_place(void);

#endif

/* A node's run in a launched job. It lasts while any of the job's processes on the node does, has an agent measure the
 * node, and writes the node's part. It is the role "run" of pm-mpi-agent. */
#ifndef NODE_MONITOR_SERVE_RANKS_H
#define NODE_MONITOR_SERVE_RANKS_H

/* Takes a listening socket, and returns when the run is over. */
void serve_ranks(int listener);

#endif

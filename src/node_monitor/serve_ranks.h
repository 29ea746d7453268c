/* The node monitor's main loop. In a launched job, a node monitor lasts while any of the job's processes on its node
 * does, has an agent measure the node, and writes the node's part. It is a role of pm-mpi-agent. */
#ifndef NODE_MONITOR_SERVE_RANKS_H
#define NODE_MONITOR_SERVE_RANKS_H

/* Takes over the socket on which the node's processes connect. Returns when the run is over, or at once if it can't
 * start. */
void serve_ranks(int listener);

#endif

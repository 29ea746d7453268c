/* pm-mpi-agent: one program for the agent, the readers, the counter of PAPI events and the node monitor. */
#include "agent/roles.h"
#include "common/protocol/helper_main.h"
#include "common/protocol/messages.h"
#include "node_monitor/serve_ranks.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    static struct connection connection;
    connection = helper_main_begin(argc, argv);
    if (strcmp(argv[1], ROLE_READER) == 0)
        serve_reader(&connection);
    else if (strcmp(argv[1], ROLE_EVENTS) == 0)
        serve_events(&connection);
    else if (strcmp(argv[1], ROLE_NODE_MONITOR) == 0)
        serve_ranks(HELPER_LISTENER_FD);
    else
        serve_node(&connection);
    /* Skips exit handlers: a thread may be stuck in a read, and a vendor's handler may hang. */
    _Exit(EXIT_SUCCESS);
}

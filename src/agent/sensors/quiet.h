/* Keeps what vendor libraries print out of the application's output. */
#ifndef AGENT_SENSORS_QUIET_H
#define AGENT_SENSORS_QUIET_H

/* Sends the whole process's stdout and stderr to /dev/null. Only for a library's start-up, while the application
 * waits in open. Pairs may overlap. */
void quiet_begin(void);
void quiet_end(void);

/* Gives the streams back although a start-up has not returned. Its quiet_end will do nothing. */
void quiet_cancel(void);

/* Silences stderr for the calling thread alone, for good. The thread keeps only its devices open. */
void quiet_this_thread(void);

#endif

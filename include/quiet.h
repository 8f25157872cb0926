/* libquiet: drop, reroute or collect what libraries print, from inside the process.
 *
 * Every call may come from any thread, but not from a signal handler. They work alike when the
 * library is preloaded, linked (pkg-config --cflags --libs libquiet) or opened with dlopen.
 * The rules are described in quiet.conf(5). */
#ifndef QUIET_H
#define QUIET_H

#include <stddef.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Applies this text, a rule file, ahead of any rules from the environment, to libraries loaded
 * earlier and later. A second call replaces the first. Returns 0, or -1 with nothing changed. */
int quiet_start(const char *rules);

/* Lets held text out, and takes those rules away. */
void quiet_stop(void);

/* Has what was printed so far filtered at once, with this thread's unfinished lines and what
 * Fortran's runtime buffers. quiet_start and quiet_stop begin with this. */
void quiet_flush(void);

/* Why this thread's last failed call failed, or "". Valid until its next one, or its end. */
const char *quiet_error(void);

/* Sets this thread's value of a name, which appears in "json", and as {context.NAME} in a template.
 * NULL clears it. Returns 0 or -1. */
int quiet_set(const char *name, const char *value);

/* Takes the next message that was sent to the destination "host", and returns its length, or 0 if
 * none came within the timeout. A negative timeout waits without limit. The message ends in '\n',
 * and a NUL follows if there is room. If the result is greater than `size`, it is the size needed:
 * the buffer has got nothing, and the message is still the next. */
ssize_t quiet_next(char *buffer, size_t size, int timeout_ms);

/* How many bytes of messages are waiting for quiet_next. */
size_t quiet_queued(void);

#ifdef __cplusplus
}
#endif

#endif

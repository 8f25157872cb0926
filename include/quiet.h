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

/* The flags of quiet_push. */
#define QUIET_THIS_THREAD 1U /* The rules apply only to the calling thread. */
#define QUIET_BEHIND 2U      /* They come after every layer that lacks this flag. */
#define QUIET_TEMPORARY 4U   /* A forked child keeps them only if the calling thread forked it. */
#define QUIET_COLLECT 8U     /* What they drop is queued for quiet_read. */
#define QUIET_OWN_REPLAY 16U /* What they keep for replay is for quiet_read, until quiet_pop. */

/* Applies this text, a rule file, as a layer ahead of all earlier ones, to libraries loaded earlier
 * and later. Returns a positive handle, or -1 with nothing changed. */
int quiet_push(const char *rules, unsigned flags);

/* Takes that layer away, in any order. It ignores a handle that is not in force. */
void quiet_pop(int layer);

/* Applies this text as one layer, behind those of quiet_push and ahead of any rules from the
 * environment. A second call replaces the first. Returns 0, or -1 with nothing changed. */
int quiet_start(const char *rules);

/* Lets held text out, and takes the rules of quiet_start away. */
void quiet_stop(void);

/* Has what was printed so far filtered at once, with this thread's unfinished lines and what
 * Fortran's runtime buffers. The four calls above do this before they change the rules. */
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

/* The remaining calls are for bindings to other languages. */

/* Takes as many whole messages of a QUIET_COLLECT layer as fit, also after quiet_pop, and returns
 * their length. A result greater than `size` is the size that the first needs. A message is one
 * line, with "\r " for a newline inside it. A line of '\r' and a JSON array describes the messages
 * that follow: library, stream, level, rule, and then names and values of fields by turns.
 * Of a QUIET_OWN_REPLAY layer it takes the replay, as text that is cut to `size`. */
ssize_t quiet_read(int layer, char *buffer, size_t size);

/* Waits as quiet_next does, and returns how many bytes quiet_read has, or -1 once it will never
 * have more. For layer 0 it returns the sum over all layers at once. */
ssize_t quiet_wait(int layer, int timeout_ms);

/* The file names of the libraries on this thread's stack, innermost first, joined by '/'. */
const char *quiet_stack(void);

/* Filters text that is bound for a stream without a descriptor, as if it had been printed to
 * descriptor 1 or 2 in a callback of the libraries in `stack`. Returns what the rules leave, or
 * NULL if no rule's `via` holds. This result and quiet_stack's last until the thread's next. */
const char *quiet_filter(int descriptor, const char *stack, const char *text);

#ifdef __cplusplus
}
#endif

#endif

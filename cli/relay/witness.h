// A signal does not say whether it was sent to one process or to a whole process group or cgroup.
// The witness is a second child, which is in both and which nobody has a reason to signal alone.
// A signal that the witness got too has reached the command already, and must not be forwarded.
#pragma once

#include <signal.h>
#include <stdbool.h>

// Does nothing if the witness is running. Without one, every signal is forwarded.
void witness_start(void);
void witness_stop(void);

// Sends the signal to `target`, unless the witness gets it from the same sender.
void witness_forward(const siginfo_t *signal, pid_t target);

// While this process is stopped, it cannot see its child go on. So the witness sends it SIGCONT
// when `child` is not stopped. 0 ends that.
void witness_watch(pid_t child);
bool witness_has_sent(const siginfo_t *signal);

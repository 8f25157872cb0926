// Lets held text out when a signal ends the process, without the application noticing a handler.
// All of these keep errno.
#pragma once

#include <signal.h>
#include <stdbool.h>

// Handles the fatal signals that nobody else does. This waits until there is text to lose: a
// runtime that starts up (Rust's) installs its own handler only where it finds none.
void signals_install(void);
// The same if the rules have kept something back: a replay, a notice or a message for the host.
void signals_install_for_reports(void);
// Leaves the signals to the kernel again.
void signals_uninstall(void);

// Call after the application has set a handler: if it restored the default, the shim steps in
// again.
void signals_note_handler(int signal, sighandler_t handler);

// Turns an action that the kernel reported into the one that the application believes is in force.
void signals_hide_handler(int signal, struct sigaction *action);

enum recipient {
    TO_PROCESS_OR_SELF,
    TO_OTHER_THREAD,
};

// Around a call by which the process signals itself. A handler of the shim's could run later, in
// another thread, and the call would return where it should not. So its work is done beforehand.
// Give the result of the first to the second.
bool signals_before_sending(int signal, enum recipient recipient);
void signals_after_sending(int signal, bool was_uninstalled);

// Another thread may be handling a fatal signal. If so, the process dies of it now.
void signals_finish_dying(void);

void signals_after_fork(void);

// Lets held text out when a signal ends the process, without the application noticing a handler.
#pragma once

#include <signal.h>
#include <stdbool.h>

// Handles those that nobody else does. This waits until text is first held: a runtime that starts
// up (Rust's) installs its own handler only where it finds none.
void signals_handle(void);
// Leaves them to the kernel again.
void signals_let_go(void);

// Call after the application has set a handler: if it restored the default, the shim steps in
// again.
void signals_note_handler(int signal, sighandler_t handler);

// Turns an action that the kernel reported into the one that the application believes is in force.
void signals_hide(int signal, struct sigaction *action);

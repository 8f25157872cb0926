// Running commands, with the shim or without it.
#pragma once

#include <sys/types.h>

#include "tests/support/bytes.h"

// A list of strings that ends in NULL. It lives as long as the block that it is written in.
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef enum {
    TO_PIPE,
    TO_FILE,        // Opened as by `>`.
    TO_APPEND_FILE, // Opened as by `>>`.
    TO_TERMINAL,    // Raw, so that bytes arrive unchanged.
} Channel;

// A command starts in the scratch folder, with default signals, no core dumps and descriptors 0 to
// 2 only. Its environment holds PATH, HOME, TERM, LC_ALL=C, XDG_CONFIG_HOME (the scratch folder)
// and LIBQUIET (the library's path, so that shell text can preload it into one command), and
// nothing else of the test's own.
typedef struct {
    const char *const *argv; // Found through PATH.
    const char *shell;       // Instead of argv: text for `sh -c`.
    bool shim;               // Preload the library, into the shell too if there is one.
    const char *rules;       // Written to rules.conf, which QUIET_CONFIG then names.
    const char *const *env;  // NAME=VALUE. These win over all of the above.
    const char *input;       // Text for stdin. Default: /dev/null.
    const char *input_file;  // Instead of input: a path.
    bool interactive;        // Instead of input: stdin is a pipe, for send_input.
    Channel out;
    Channel err;
    bool merged;         // As with `2>&1`: all output is in the result's `out`.
    int timeout_seconds; // Tells a hang, and nothing about speed. Default: 120.
} Command;

typedef struct {
    Bytes out;
    Bytes err;
    int status; // As from waitpid.
    pid_t pid;
    long peak_kilobytes;
} Result;

typedef struct Process Process;

// Waits until the command has ended and nothing holds its pipes or terminal open.
Result run(Command command);

// These override `shim`, for running one command both ways.
Result run_with_shim(Command command);
Result run_without_shim(Command command);

// What `.shim` preloads.
const char *preloaded_library(void);

// The command is in a process group of its own, which is killed when the test ends.
Process *start(Command command);
pid_t pid_of(const Process *process);
void send_input(Process *process, const char *text);

// Wait until the stream holds the text, and return all that it has given so far.
Bytes await_out(Process *process, const char *text);
Bytes await_err(Process *process, const char *text);

// All that has arrived after reading for this long.
Result read_for(Process *process, int milliseconds);

// Closes the command's stdin, and then waits as `run` does.
Result finish(Process *process);

void kill_started_processes(void);

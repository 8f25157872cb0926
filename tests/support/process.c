#include "tests/support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/assertions.h"
#include "tests/support/capture.h"
#include "tests/support/files.h"
#include "tests/support/fixture.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 120,
    POLL_MILLISECONDS = 2,
    CANNOT_START = 127,
};

struct Process {
    Process *next;
    const char *name;
    pid_t pid;
    int input;
    Capture out;
    Capture err;
    long deadline;
    bool reaped;
    int status;
    long peak_kilobytes;
};

static Process *started;

static long now_in_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

const char *preloaded_library(void) {
    return getenv("TEST_PRELOAD") ?: LIBQUIET;
}

static void set_environment(const Command *command) {
    const char *path = getenv("PATH");
    const char *home = getenv("HOME");
    const char *preload = preloaded_library();
    const bool has_fast_paths = getenv("QUIET_NO_FAST_PATHS") == NULL;
    clearenv();
    if (!has_fast_paths) {
        setenv("QUIET_NO_FAST_PATHS", "1", 1);
    }
    setenv("PATH", path != NULL ? path : "/usr/bin:/bin", 1);
    setenv("HOME", home != NULL ? home : scratch_folder(), 1);
    setenv("XDG_CONFIG_HOME", scratch_folder(), 1); // or the user's own rules would be the default
    setenv("TERM", "xterm", 1);
    setenv("LC_ALL", "C", 1);
    setenv("LIBQUIET", LIBQUIET, 1);
    if (command->shim) {
        setenv("LD_PRELOAD", preload, 1);
    }
    if (command->rules != NULL) {
        setenv("QUIET_CONFIG", scratch_path("rules.conf"), 1);
    }
    for (const char *const *entry = command->env; entry != NULL && *entry != NULL; entry++) {
        putenv((char *)*entry);
    }
}

static void reset_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

_Noreturn static void become(const Command *command, int input, const Process *process) {
    setsid();
    dup2(input, STDIN_FILENO);
    dup2(process->out.writer, STDOUT_FILENO);
    dup2(command->merged ? process->out.writer : process->err.writer, STDERR_FILENO);
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    reset_signals();
    set_environment(command);

    if (command->argv != NULL) {
        execvp(command->argv[0], (char *const *)command->argv);
    } else {
        execl("/bin/sh", "sh", "-c", command->shell, NULL);
    }
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", process->name, strerror(errno));
    _exit(CANNOT_START);
}

// Returns the command's end.
static int open_input(const Command *command, Process *process) {
    process->input = -1;
    if (command->interactive) {
        int ends[2];
        assert_return_code(pipe2(ends, O_CLOEXEC), errno);
        process->input = ends[1];
        return ends[0];
    }
    const char *path = command->input_file != NULL ? command->input_file : "/dev/null";
    if (command->input != NULL) {
        // An earlier command may still be reading the old one.
        unlink(".input");
        path = write_file(".input", command->input);
    }
    int input = open(path, O_RDONLY | O_CLOEXEC);
    assert_return_code(input, errno);
    return input;
}

Process *start(Command command) {
    // The loader would only warn, and a test that compares two runs might then pass.
    if (command.shim && !file_exists(LIBQUIET)) {
        fail_test("%s has not been built", LIBQUIET);
    }
    if (command.rules != NULL) {
        write_file("rules.conf", command.rules);
    }
    int timeout = command.timeout_seconds > 0 ? command.timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
    Process *process = test_memory(sizeof *process);
    process->name = formatted("%s", command.argv != NULL ? command.argv[0] : command.shell);
    process->deadline = now_in_milliseconds() + timeout * 1000L;
    process->out = open_capture(command.out);
    process->err = open_capture(command.err);
    int input = open_input(&command, process);

    process->pid = fork();
    assert_return_code(process->pid, errno);
    if (process->pid == 0) {
        become(&command, input, process);
    }
    close(input);
    close(process->out.writer);
    close(process->err.writer);
    process->next = started;
    started = process;
    return process;
}

pid_t pid_of(const Process *process) {
    return process->pid;
}

void send_input(Process *process, const char *text) {
    // A command that has died must fail one test, and not end the whole program.
    signal(SIGPIPE, SIG_IGN);
    assert_int_equal(write(process->input, text, strlen(text)), strlen(text));
}

static void close_input(Process *process) {
    if (process->input >= 0) {
        close(process->input);
        process->input = -1;
    }
}

static Result result_so_far(const Process *process) {
    return (Result){.out = process->out.received.bytes,
                    .err = process->err.received.bytes,
                    .status = process->status,
                    .pid = process->pid,
                    .peak_kilobytes = process->peak_kilobytes};
}

static bool has_ended(const Process *process) {
    return process->reaped && capture_poll_descriptor(&process->out) < 0 &&
           capture_poll_descriptor(&process->err) < 0;
}

// Waits for a moment, and takes whatever has happened.
static void advance(Process *process) {
    if (now_in_milliseconds() > process->deadline) {
        fail_test("%s hangs\n%s", process->name, describe_result(result_so_far(process)));
    }
    struct pollfd streams[] = {{.fd = capture_poll_descriptor(&process->out), .events = POLLIN},
                               {.fd = capture_poll_descriptor(&process->err), .events = POLLIN}};
    poll(streams, COUNT_OF(streams), POLL_MILLISECONDS);

    // Reap first, so that a file is read once more after the last write to it.
    struct rusage usage;
    if (!process->reaped && wait4(process->pid, &process->status, WNOHANG, &usage) > 0) {
        process->reaped = true;
        process->peak_kilobytes = usage.ru_maxrss;
    }
    read_capture(&process->out);
    read_capture(&process->err);
}

static Bytes await_text(Process *process, const Capture *capture, const char *text) {
    while (!has_text(capture->received.bytes, text)) {
        if (has_ended(process)) {
            fail_test("%s ended without printing \"%s\"\n%s", process->name, text,
                      describe_result(result_so_far(process)));
        }
        advance(process);
    }
    return copy_bytes(capture->received.bytes);
}

Bytes await_out(Process *process, const char *text) {
    return await_text(process, &process->out, text);
}

Bytes await_err(Process *process, const char *text) {
    return await_text(process, &process->err, text);
}

Result read_for(Process *process, int milliseconds) {
    long end = now_in_milliseconds() + milliseconds;
    do {
        advance(process);
    } while (now_in_milliseconds() < end);

    Result result = result_so_far(process);
    result.out = copy_bytes(result.out);
    result.err = copy_bytes(result.err);
    return result;
}

Result finish(Process *process) {
    close_input(process);
    while (!has_ended(process)) {
        advance(process);
    }
    close_capture(&process->out);
    close_capture(&process->err);
    return result_so_far(process);
}

Result run(Command command) {
    return finish(start(command));
}

Result run_with_shim(Command command) {
    command.shim = true;
    return run(command);
}

Result run_without_shim(Command command) {
    command.shim = false;
    return run(command);
}

void kill_started_processes(void) {
    for (; started != NULL; started = started->next) {
        // The number of a process that has ended may be another's by now.
        if (!has_ended(started)) {
            kill(-started->pid, SIGKILL);
        }
        if (!started->reaped) {
            kill(started->pid, SIGKILL); // It may not have made its group yet.
            waitpid(started->pid, NULL, 0);
        }
        close_input(started);
        close_capture(&started->out);
        close_capture(&started->err);
    }
}

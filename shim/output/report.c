#include "output/report.h"

#include "base/clock.h"
#include "base/decimal.h"
#include "engine/notice.h"
#include "engine/replay.h"
#include "output/context.h"
#include "process/process.h"
#include "rules/current.h"

#include <signal.h>

// A shell, the JVM and Node exit with this plus the number of the signal that stopped them.
enum {
    SIGNAL_STATUS_BASE = 128
};

static _Atomic bool has_sent_summary;

static void send_with_context(void (*send)(struct context *context)) {
    struct guard guard;
    if (!guard_enter(&guard)) {
        return;
    }
    struct context context;
    struct thread temporary = {0};
    if (context_begin_for_held(&context, &guard, WAIT_BRIEFLY, &temporary)) {
        send(&context);
    }
    thread_free_temporary(&temporary);
    guard_leave(&guard);
}

static void send_notices(struct context *context) {
    engine_send_notices(&context->queue_call.engine);
}

void report_notices(void) {
    if (notices_may_be_pending()) {
        send_with_context(send_notices);
    }
}

static void send_summary(struct context *context) {
    sinks_send_summary(context->queue_call.rules->sinks, context);
}

void report_summary(void) {
    if (!atomic_exchange(&has_sent_summary, true)) {
        send_with_context(send_summary);
    }
}

bool report_summary_is_due_on(int fd) {
    struct active_rules *rules = has_sent_summary ? NULL : current_rules_ref();
    const struct destination *to = rules != NULL ? rules->rules->summary : NULL;
    const bool is_due = to != NULL && to->kind == (fd == STDOUT_FILENO ? TO_STDOUT : TO_STDERR);
    active_rules_unref(rules);
    return is_due;
}

enum replay_state {
    BEFORE_FIRST,
    WRITING,
    FAILED,
};

// After the first failure nothing more is tried, so that a stalled reader costs one short wait.
static void write_replayed(void *argument, struct text text) {
    enum replay_state *state = argument;
    if (*state == BEFORE_FIRST) {
        output_file_end_line(STREAM_STDERR);
    }
    if (*state != FAILED) {
        *state = output_file_write_message(STREAM_STDERR, text) == 0 ? WRITING : FAILED;
    }
}

static void replay(const char *event, struct text detail) {
    const int saved_errno = errno;
    char what[128];
    char *end = mempcpy(what, program_invocation_short_name,
                        strnlen(program_invocation_short_name, sizeof what / 2));
    end = mempcpy(stpcpy(end, event), detail.bytes, detail.length);
    struct active_rules *rules = current_rules_ref();
    enum replay_state state = BEFORE_FIRST;
    replay_report(rules != NULL ? rules->rules : NULL, (struct text){what, (size_t)(end - what)},
                  (struct stamp){clock_wall_ms(), process.pid, gettid()}, write_replayed, &state);
    active_rules_unref(rules);
    errno = saved_errno;
}

// These signals say that someone has stopped the program, not that it has failed.
static bool is_request_to_stop(int signal) {
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGPIPE;
}

static bool has_replay(void) {
    return replay_is_pending() && process.is_active && !in_vfork_child();
}

void report_exit(int status) {
    const int code = status & 0xff;
    if (code != 0 && !is_request_to_stop(code - SIGNAL_STATUS_BASE) && has_replay()) {
        char digits[MAX_DECIMAL_DIGITS];
        const char *start = decimal_put_before(digits + sizeof digits, (uint64_t)code);
        replay(" exited with status ", (struct text){start, decimal_length((uint64_t)code)});
    }
}

void report_signal(int signal, const char *name) {
    if (!is_request_to_stop(signal) && has_replay()) {
        replay(" was killed by ", text_of(name));
    }
}

void report_lost_stdout(int error) {
    struct buffer line = {0};
    buffer_append_string(&line, "quiet: the end of the output could not be written to stdout: ");
    buffer_append_string(&line, strerrordesc_np(error) ?: "unknown error");
    buffer_append_byte(&line, '\n');
    output_file_write_message(STREAM_STDERR, buffer_text(&line));
    buffer_free(&line);
}

void report_after_fork(void) {
    has_sent_summary = false;
}

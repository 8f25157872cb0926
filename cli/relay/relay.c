#include "cli/relay/relay.h"

#include "base/kernel.h"
#include "cli/filter/outbox.h"
#include "cli/filter/stream_filter.h"
#include "cli/relay/child.h"
#include "cli/relay/descriptors.h"
#include "cli/relay/supervisor.h"
#include "cli/relay/witness.h"
#include "cli/report.h"
#include "engine/notice.h"
#include "engine/replay.h"
#include "service/rule_source.h"
#include "sinks/active_rules.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>

struct relayed_stream {
    struct stream_filter filter; // first, as the consumer's context stands for both
    struct active_rules *rules;
    bool has_ended;
};

static struct relayed_stream streams[STREAM_COUNT];
static enum stream error_stream; // carries the child's stderr: stdout, if there is only one pipe
static struct active_rules *newest;
static bool is_child_running = true;

// Following a service

static void print_warning(struct buffer *line) {
    offline_warn(NULL, buffer_text(line));
    buffer_free(line);
}

static void make_newest(struct ruleset *rules) {
    struct active_rules *old = newest;
    newest = active_rules_create(rules, &STREAM_FILTER_SINKS);
    require_memory(newest != NULL);
    if (old != NULL) {
        sinks_take_over(newest->sinks, old->sinks);
        active_rules_unref(old);
    }
}

// Applies a pause or reload. An open block ends under the rules that opened it.
static void follow_service(void) {
    if (rule_source_has_pending_reload()) {
        struct buffer warning = {0};
        struct ruleset *rules = rule_source_apply_pending_reload(newest->rules, &warning);
        print_warning(&warning);
        if (rules != NULL) {
            make_newest(rules);
        }
    }
    for (struct relayed_stream *stream = streams; stream <= &streams[error_stream]; stream++) {
        struct engine *engine = &stream->filter.offline.engine;
        if (stream->rules == newest || linebuf_has_block(engine->linebuf)) {
            continue;
        }
        if (stream->rules->users == 1) {
            engine_send_notices(engine);
        }
        active_rules_unref(stream->rules);
        stream->rules = active_rules_ref(newest);
        engine->rules = newest->rules;
        stream->filter.sinks = newest->sinks;
    }
}

static bool take(void *context, struct text bytes) {
    const struct relayed_stream *stream = context;
    bool wants_more = true;
    while (wants_more && bytes.length > 0) {
        follow_service();
        const struct text part = stream->rules == newest ? bytes : line_first(bytes).bytes;
        // A closed pipe kills the child by SIGPIPE, which a full disk would not have done.
        wants_more =
            STREAM_FILTER_CONSUMER.take(context, part) || outbox_has_lost(stream->filter.output);
        bytes = text_from(bytes, part.length);
    }
    return wants_more;
}

// Closing descriptors, so that a reader or a lock's next owner notices when the child closes them

static bool leads_to(const struct destination *to, int fd) {
    if (to == NULL) {
        return false;
    }
    // A path such as /dev/fd/3 works only while that descriptor is open.
    struct stat file;
    return (to->kind == TO_STDOUT && fd == STDOUT_FILENO) ||
           (to->kind == TO_STDERR && fd == STDERR_FILENO) ||
           (to->kind == TO_FILE && stat(to->path, &file) == 0 &&
            kernel_refers_to(fd, file_id_of(&file)));
}

// Unlike flock's locks, those of fcntl and lockf stay with this process, and a close would end
// them.
static bool has_record_lock(int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid > 0;
}

static bool is_needed(int fd) {
    const struct ruleset *rules = newest->rules;
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->rules[i];
        if (leads_to(rule->to, fd) || leads_to(rule->dropped, fd)) {
            return true;
        }
    }
    return leads_to(rules->summary, fd) || has_record_lock(fd) ||
           (fd == STDOUT_FILENO && !streams[STREAM_STDOUT].has_ended) ||
           (fd == STDERR_FILENO && !streams[error_stream].has_ended) ||
           (fd == STDERR_FILENO && outbox_has_lost(STREAM_STDOUT)) ||
           (fd == stream_descriptor(error_stream) && rules->has_replay && is_child_running);
}

static bool holds_text(const struct relayed_stream *stream) {
    const struct linebuf *linebuf = &stream->filter.offline.linebuf;
    return linebuf_unfinished_length(linebuf) > 0 || linebuf_has_block(linebuf);
}

// Pending "N more like" notices go out first, as their stream may be the one that closes.
static void close_unneeded_streams(void) {
    for (enum stream stream = STREAM_STDOUT; stream < STREAM_COUNT; stream++) {
        if (outbox_error(stream) == 0 && !is_needed(stream_descriptor(stream))) {
            engine_send_notices(&streams[STREAM_STDOUT].filter.offline.engine);
            outbox_close(stream);
            descriptors_release(stream_descriptor(stream));
        }
    }
}

static void end(void *context) {
    struct relayed_stream *stream = context;
    STREAM_FILTER_CONSUMER.end(context);
    stream->has_ended = true;
    // The streams of an exiting child end in any order, and a notice must not overtake held text.
    const bool is_too_early =
        is_child_running && notices_may_be_pending() &&
        (holds_text(&streams[STREAM_STDOUT]) || holds_text(&streams[error_stream]));
    if (!is_too_early) {
        close_unneeded_streams();
    }
}

// The run

// Only one pipe keeps the order of stdout and stderr, and only two tell them apart.
static bool one_pipe_will_do(const struct ruleset *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->rules[i];
        if (rule->on_stream[STREAM_STDOUT] != rule->on_stream[STREAM_STDERR]) {
            return false;
        }
    }
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 &&
           kernel_refers_to(STDERR_FILENO, file_id_of(&status));
}

static void connect_filters(struct child *child) {
    static struct consumer consumer;
    consumer = (struct consumer){take, end, STREAM_FILTER_CONSUMER.idle};
    error_stream = (enum stream)(child->count - 1);
    for (enum stream name = STREAM_STDOUT; name <= error_stream; name++) {
        struct relayed_stream *stream = &streams[name];
        stream->rules = active_rules_ref(newest);
        stream_filter_begin(&stream->filter, newest->rules, newest->sinks, name, NULL);
        stream->filter.offline.pid = child->pid;
        stream->filter.may_prompt = isatty(STDIN_FILENO);
        child->outputs[name].consumer = &consumer;
        child->outputs[name].context = stream;
    }
    rule_source_set_pid(child->pid);
}

static void collect(void *buffer, struct text text) {
    buffer_append(buffer, text);
}

static bool is_request_to_stop(int signal) {
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGPIPE;
}

static void replay_after_failure(const char *name, int status) {
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    // A shell or a JVM that a signal ends exits with 128 plus its number.
    if (status == 0 || is_request_to_stop(signal ?: WEXITSTATUS(status) - 128)) {
        return;
    }
    char what[128];
    if (signal == 0) {
        snprintf(what, sizeof what, "%s exited with status %d", name, WEXITSTATUS(status));
    } else {
        snprintf(what, sizeof what, "%s was killed by signal %d (%s)", name, signal,
                 strsignal(signal));
    }
    struct buffer lines = {0};
    replay_report(newest->rules, text_of(what), OFFLINE_CALLBACKS.stamp(streams), collect, &lines);
    outbox_offer_lines(error_stream, buffer_text(&lines));
    buffer_free(&lines);
}

// What the child left running keeps a relay in the background, for which nobody waits. In a
// session of its own, that relay outlives the signals that such a process survives.
static bool hand_over_to_background(void) {
    const pid_t background = fork();
    if (background == 0) {
        setsid();
        supervisor_start(0);
    }
    return background > 0;
}

int relay(struct ruleset *rules, char *const *argv) {
    witness_start(); // before this process joins a service, or the witness would be a member too
    struct buffer warning = {0};
    rule_source_join(rules, &warning);
    print_warning(&warning);
    make_newest(rules);
    struct child child;
    const int failure = child_start(&child, argv, one_pipe_will_do(rules));
    if (failure != 0) {
        return failure;
    }
    connect_filters(&child);
    descriptors_release_inherited(is_needed);

    const int status = child_attend(&child);
    replay_after_failure(basename(argv[0]), status);
    is_child_running = false;
    close_unneeded_streams();
    if (pump_remainder(child.outputs, child.count) || !hand_over_to_background()) {
        pump(child.outputs, child.count, -1);
        follow_service();
        stream_filter_conclude(&streams[STREAM_STDOUT].filter);
    }
    // The child's writes to the pipes succeeded, so it could not report a loss itself.
    const bool has_lost_output = outbox_report_loss();
    supervisor_exit_like(has_lost_output && status == 0 ? W_EXITCODE(EXIT_FAILURE, 0) : status);
}

#include "cli/relay/relaying.h"

#include "base/kernel.h"
#include "cli/filter/outbox.h"
#include "cli/relay/descriptors.h"
#include "cli/report.h"
#include "engine/replay.h"
#include "service/rule_source.h"

#include <errno.h>

static void print_warning(struct buffer *line) {
    if (line->length > 0) {
        OFFLINE_CALLBACKS.warn(NULL, buffer_text(line));
    }
    buffer_free(line);
}

static struct active_rules *put_in_use(struct ruleset *rules) {
    struct active_rules *used = active_rules_create(rules, stream_filter_sinks_callbacks());
    require_memory(used != NULL);
    return used;
}

// An open block ends under the rules that opened it.
static void move_on(struct relayed_stream *stream) {
    struct active_rules *newest = stream->relaying->newest;
    struct engine *engine = &stream->stream_filter.offline.engine;
    if (stream->used == newest || linebuf_has_block(engine->linebuf)) {
        return;
    }
    if (stream->used->users == 1) {
        engine_send_notices(engine);
    }
    active_rules_unref(stream->used);
    stream->used = active_rules_ref(newest);
    engine->rules = newest->rules;
    stream->stream_filter.sinks = newest->sinks;
}

static void follow_service(struct relaying *relaying) {
    struct active_rules *old = relaying->newest;
    struct buffer warning = {0};
    struct ruleset *rules = rule_source_has_pending_reload()
                                ? rule_source_apply_pending_reload(old->rules, &warning)
                                : NULL;
    print_warning(&warning);
    if (rules != NULL) {
        relaying->newest = put_in_use(rules);
        sinks_take_over(relaying->newest->sinks, old->sinks);
        active_rules_unref(old);
    }
    for (size_t i = 0; i < relaying->count; i++) {
        move_on(&relaying->streams[i]);
    }
}

static bool take(void *context, struct text bytes) {
    struct relayed_stream *stream = context;
    follow_service(stream->relaying);
    while (bytes.length > 0 && stream->used != stream->relaying->newest) {
        const struct text line = line_first(bytes).bytes;
        if (!STREAM_FILTER_CONSUMER.take(context, line)) {
            return false;
        }
        bytes = text_from(bytes, line.length);
        move_on(stream);
    }
    return STREAM_FILTER_CONSUMER.take(context, bytes);
}

static bool leads_to(const struct destination *to, int fd) {
    if (to == NULL || to->kind != TO_FILE) {
        return to != NULL && ((to->kind == TO_STDOUT && fd == STDOUT_FILENO) ||
                              (to->kind == TO_STDERR && fd == STDERR_FILENO));
    }
    // A path such as /dev/fd/3 works only while that descriptor is open.
    struct stat status;
    return stat(to->path, &status) == 0 && kernel_refers_to(fd, file_id_of(&status));
}

static bool rules_write_to(const struct ruleset *rules, int fd) {
    for (const struct rule *rule = rules->rules; rule < rules->rules + rules->count; rule++) {
        if (leads_to(rule->to, fd) || leads_to(rule->dropped, fd)) {
            return true;
        }
    }
    return leads_to(rules->summary, fd);
}

// The stream that carries the command's stderr.
static enum stream last_stream(const struct relaying *relaying) {
    return (enum stream)(relaying->count - 1);
}

static bool is_needed(int fd, const void *context) {
    const struct relaying *relaying = context;
    const struct ruleset *rules = relaying->newest->rules;
    const enum stream last = last_stream(relaying);
    const bool may_replay = rules->has_replay && !relaying->has_child_ended;
    return (fd == STDOUT_FILENO && !relaying->streams[STREAM_STDOUT].has_ended) ||
           (fd == STDERR_FILENO && !relaying->streams[last].has_ended) ||
           (fd == STDERR_FILENO && outbox_has_lost(STREAM_STDOUT)) ||
           (fd == stream_descriptor(last) && may_replay) || rules_write_to(rules, fd);
}

// A reader must see the end of a stream when the command closes it.
static void release_unneeded_streams(struct relaying *relaying) {
    for (enum stream name = STREAM_STDOUT; name < STREAM_COUNT; name++) {
        if (outbox_error(name) != EPIPE && !is_needed(stream_descriptor(name), relaying)) {
            engine_send_notices(&relaying->streams[STREAM_STDOUT].stream_filter.offline.engine);
            outbox_close(name);
            descriptors_release(stream_descriptor(name));
        }
    }
}

static void end(void *context) {
    struct relayed_stream *stream = context;
    STREAM_FILTER_CONSUMER.end(context);
    stream->has_ended = true;
    release_unneeded_streams(stream->relaying);
}

void relaying_begin(struct relaying *relaying, struct ruleset *rules) {
    struct buffer warning = {0};
    rule_source_join(rules, &warning);
    print_warning(&warning);
    *relaying = (struct relaying){.newest = put_in_use(rules),
                                  .consumer = {take, end, STREAM_FILTER_CONSUMER.idle}};
}

void relaying_attach(struct relaying *relaying, struct child *child) {
    relaying->count = child->count;
    for (enum stream name = STREAM_STDOUT; name < child->count; name++) {
        struct relayed_stream *stream = &relaying->streams[name];
        stream->relaying = relaying;
        stream->used = active_rules_ref(relaying->newest);
        stream_filter_begin(&stream->stream_filter, stream->used->rules, stream->used->sinks, name,
                            NULL);
        stream->stream_filter.offline.pid = child->pid;
        stream->stream_filter.has_user = isatty(STDIN_FILENO);
        child->outputs[name].consumer = &relaying->consumer;
        child->outputs[name].context = stream;
    }
    rule_source_set_pid(child->pid);
    descriptors_release_inherited(is_needed, relaying);
}

struct replay_output {
    enum stream stream;
    bool has_begun;
};

static void write_replay(void *context, struct text text) {
    struct replay_output *output = context;
    if (!output->has_begun && outbox_is_in_mid_line(output->stream)) {
        outbox_offer(output->stream, text_of("\n"));
    }
    output->has_begun = true;
    outbox_offer(output->stream, text);
}

void relaying_after_child(struct relaying *relaying, const char *failure) {
    if (failure != NULL) {
        const struct stamp now = OFFLINE_CALLBACKS.stamp(&relaying->streams[STREAM_STDOUT]);
        replay_report(relaying->newest->rules, text_of(failure), now, write_replay,
                      &(struct replay_output){.stream = last_stream(relaying)});
    }
    relaying->has_child_ended = true;
    release_unneeded_streams(relaying);
}

void relaying_conclude(struct relaying *relaying) {
    follow_service(relaying);
    stream_filter_conclude(&relaying->streams[STREAM_STDOUT].stream_filter);
}

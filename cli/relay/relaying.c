#include "cli/relay/relaying.h"

#include "cli/report.h"
#include "service/rule_source.h"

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

void relaying_begin(struct relaying *relaying, struct ruleset *rules) {
    struct buffer warning = {0};
    rule_source_join(rules, &warning);
    print_warning(&warning);
    *relaying = (struct relaying){.newest = put_in_use(rules), .consumer = STREAM_FILTER_CONSUMER};
    relaying->consumer.take = take;
}

void relaying_add(struct relaying *relaying, struct inflow *inflow, pid_t printer) {
    const enum stream name = (enum stream)relaying->count++;
    struct relayed_stream *stream = &relaying->streams[name];
    stream->relaying = relaying;
    stream->used = active_rules_ref(relaying->newest);
    stream_filter_begin(&stream->stream_filter, stream->used->rules, stream->used->sinks, name,
                        NULL);
    stream->stream_filter.offline.pid = printer;
    rule_source_set_pid(printer);
    inflow->consumer = &relaying->consumer;
    inflow->context = stream;
}

void relaying_conclude(struct relaying *relaying) {
    follow_service(relaying);
    stream_filter_conclude(&relaying->streams[STREAM_STDOUT].stream_filter);
}

void relaying_free(struct relaying *relaying) {
    for (size_t i = 0; i < relaying->count; i++) {
        offline_free(&relaying->streams[i].stream_filter.offline);
        active_rules_unref(relaying->streams[i].used);
    }
    active_rules_unref(relaying->newest);
}

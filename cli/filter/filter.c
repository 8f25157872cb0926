// quiet filter
#include "base/environment.h"
#include "cli/commands.h"
#include "cli/filter/encoding.h"
#include "cli/filter/outbox.h"
#include "cli/filter/stream_filter.h"
#include "cli/printable.h"
#include "cli/report.h"

#include <stdlib.h>

// --explain shows each line with its verdict and rule, and carries out nothing.

enum {
    WIDEST_COLUMN = 28
};

struct label {
    const char *word;
    enum colour colour;
};

static const struct label NOTICE = {"note", COLOUR_BOLD};
static const struct label VERDICTS[] = {
    [VERDICT_PASS] = {"pass", COLOUR_FAINT},    [VERDICT_KEEP] = {"keep", COLOUR_GREEN},
    [VERDICT_SHOW] = {"show", COLOUR_GREEN},    [VERDICT_DROP] = {"drop", COLOUR_RED},
    [VERDICT_ROUTE] = {"route", COLOUR_YELLOW},
};

struct explainer {
    struct offline offline; // first, as the engine's context stands for both
    struct buffer text;
    int name_width;
    bool colours;
    bool has_begun;
    bool in_mid_line; // a line too long to filter comes in pieces
};

static void print_label(const struct explainer *explainer, const struct rule *rule,
                        struct label label) {
    printf("%s%-5s%s %-*s | ", colour_code(explainer->colours, label.colour), label.word,
           colour_code(explainer->colours, COLOUR_NONE), explainer->name_width,
           rule != NULL ? rule->tally->name : "");
}

static void observe(void *context, const struct rule *rule, enum verdict verdict,
                    struct text bytes) {
    struct explainer *explainer = context;
    while (bytes.length > 0) {
        const struct line line = line_first(bytes);
        const struct text text = line_text(line, &explainer->text);
        bytes = text_from(bytes, line.bytes.length);
        if (text.length == 0 && rule != NULL && rule->split) {
            continue; // the line end that a split has left over
        }
        if (!explainer->in_mid_line) {
            print_label(explainer, rule, VERDICTS[verdict]);
        }
        printable_write(stdout, text);
        explainer->in_mid_line = rule == NULL && line.body == line.bytes.length;
        if (!explainer->in_mid_line) {
            putchar('\n');
        }
    }
}

static void observe_notice(void *context, const struct rule *rule, struct text notice) {
    const struct explainer *explainer = context;
    print_label(explainer, rule, NOTICE);
    printable_write(stdout, text_slice(notice, 0, notice.length - 1));
    putchar('\n');
}

static bool take(void *context, struct text bytes) {
    struct explainer *explainer = context;
    if (!explainer->has_begun && is_utf16(bytes)) {
        report_note(UTF16_ADVICE);
    }
    const size_t mark = explainer->has_begun ? 0 : utf8_mark_length(bytes);
    explainer->has_begun = true;
    engine_feed(&explainer->offline.engine, text_from(bytes, mark));
    return fflush(stdout) == 0;
}

static void end(void *context) {
    struct explainer *explainer = context;
    engine_finish(&explainer->offline.engine);
    if (explainer->in_mid_line) {
        putchar('\n');
    }
    explainer->in_mid_line = false;
    explainer->has_begun = false;
}

static int widest_name(const struct ruleset *rules) {
    size_t widest = 0;
    for (const struct tally *tally = rules->tallies; tally != NULL; tally = tally->next) {
        const size_t width = strlen(tally->name);
        widest = width > widest ? width : widest;
    }
    return widest < WIDEST_COLUMN ? (int)widest : WIDEST_COLUMN;
}

// A saved log does not say who printed it, so these rules would seem to be broken.
static void note_idle_rules(const struct ruleset *rules, const struct options *options) {
    bool asks_for_library = false;
    bool asks_for_program = false;
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->rules[i];
        asks_for_library |= rule_selects_by_caller(rule);
        asks_for_program |= rule->program != NULL;
    }
    if (asks_for_library && options->library == NULL) {
        report_note("rules with `library` or `via` apply only with --library NAME");
    }
    if (asks_for_program && options->program == NULL) {
        report_note("rules with `program` apply only with --program NAME");
    }
}

static bool explain_logs(struct ruleset *rules, const struct options *options) {
    note_idle_rules(rules, options);
    struct engine_callbacks callbacks = OFFLINE_CALLBACKS;
    callbacks.observe = observe;
    callbacks.observe_notice = observe_notice;
    struct explainer explainer = {.name_width = widest_name(rules),
                                  .colours = wants_colour(stdout)};
    offline_begin(&explainer.offline, rules, &callbacks, options->stream, options->library);
    bool complete = true;
    for (char *const *log = options_logs(options); *log != NULL; log++) {
        complete &= pump_log(*log, &(struct consumer){.take = take, .end = end}, &explainer);
    }
    engine_send_notices(&explainer.offline.engine);
    offline_free(&explainer.offline);
    buffer_free(&explainer.text);
    return complete;
}

// Without --explain, the verdicts are carried out.

static bool filter_logs(struct ruleset *rules, const struct options *options) {
    struct sinks *sinks = rules != NULL ? sinks_create(rules, &STREAM_FILTER_SINKS) : NULL;
    require_memory(rules == NULL || sinks != NULL);
    struct stream_filter stream_filter;
    stream_filter_begin(&stream_filter, rules, sinks, options->stream, options->library);
    stream_filter.output = STREAM_STDOUT;
    bool complete = true;
    for (char *const *log = options_logs(options); *log != NULL; log++) {
        complete &= pump_log(*log, &STREAM_FILTER_CONSUMER, &stream_filter);
    }
    if (rules != NULL) {
        stream_filter_conclude(&stream_filter);
        sinks_free(sinks);
    }
    offline_free(&stream_filter.offline);
    return !outbox_report_loss() && complete && outbox_error(STREAM_STDOUT) == 0;
}

int command_filter(const struct options *options) {
    if (environment_switches_off()) {
        return filter_logs(NULL, options) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    const struct load_request request = options_request(options);
    struct ruleset *rules = load_rules(&request);
    if (rules != NULL && !options->explain && request.mute != NULL && options->library == NULL) {
        report_note("a log does not say who printed it, so --mute needs --library NAME");
    }
    const bool complete = rules != NULL && options->explain ? explain_logs(rules, options)
                                                            : filter_logs(rules, options);
    const int status = complete && rules != NULL ? EXIT_SUCCESS : EXIT_FAILURE;
    ruleset_free(rules);
    return status;
}

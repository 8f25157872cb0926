// The first line of the input chooses options by its letters, and the rest is a log. The rule file
// that is suggested for it must pass `quiet check` without a warning.
#include "cli/check/examples.h"
#include "cli/check/reach.h"
#include "cli/report.h"
#include "cli/suggest/merge.h"
#include "cli/suggest/render.h"
#include "fuzz.h"
#include "match/line.h"

// In a run, a line's first byte chooses who printed it.
static const struct origin *origin_for(const struct options *options, struct text line) {
    if (!options->after_dashes) {
        return origin_unknown(STREAM_STDERR);
    }
    const char *description = text_starts_with(line, ">")   ? "0,0,1,0,0 app"
                              : text_starts_with(line, "<") ? "0,1,1,1,0 app/libfoo.so.2"
                                                            : "0,0,1,1,1 libfoo.so.2";
    return origin_of(text_of(description), STREAM_STDERR, line);
}

static void add_log(struct analysis *analysis, struct text log) {
    struct stream_analysis *stream = &analysis->streams[STREAM_STDERR];
    while (log.length > 0) {
        const struct line line = line_first(log);
        const struct text text = line_text(line, &stream->scratch);
        dry_run_lines(&stream->given, origin_for(analysis->options, text), text);
        log = text_from(log, line.bytes.length);
    }
    ANALYSIS_CONSUMER.end(stream);
}

// The caller frees the result.
static char *suggested_file(const struct options *options, struct text log) {
    static struct suggestions suggestions;
    suggestions = (struct suggestions){0};
    struct analysis *analysis = analysis_create(options);
    add_log(analysis, log);
    merge_groups(&analysis->table);
    suggestions_make(&analysis->table, options, &suggestions);
    char *file = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&file, &size);
    render_rule_file(out, analysis, &suggestions);
    require(fclose(out) == 0 && strlen(file) == size, "the file holds no NUL");
    suggestions_free(&suggestions);
    analysis_free(analysis);
    return file;
}

static void refuse_warning(void *context, const struct load_error *warning) {
    (void)context;
    report_advice(warning);
    require(false, "loading gives no warning");
}

static void require_that_check_passes(const char *file) {
    struct ruleset *rules = load_rules(&(struct load_request){.text = text_of(file),
                                                              .with_examples = true,
                                                              .report = report_load_error,
                                                              .load_warn = refuse_warning});
    require(rules != NULL, "the file loads");
    reach_prepare(rules);
    for (size_t i = 0; i < rules->count; i++) {
        struct rule *rule = &rules->rules[i];
        require(!reach_warn(rules, rule), "every rule can apply");
        require(examples_run(rules, rule) == 0, "every rule takes its example");
    }
    ruleset_free(rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *only_texts[] = {"k 1"};
    struct text log = {(const char *)data, size};
    const struct text letters = take_line(&log);
    static char *command[] = {"app", NULL};
    const struct options options = {
        .operands = command,
        .all = text_contains(letters, 'a'),
        .after_dashes = text_contains(letters, 'r'),
        .only = {text_contains(letters, 'o') ? 1 : 0, only_texts},
        .min_count = 1,
    };
    char *file = suggested_file(&options, log);
    require_that_check_passes(file);
    free(file);
    return 0;
}

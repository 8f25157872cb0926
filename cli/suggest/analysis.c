#include "cli/suggest/analysis.h"

#include "base/clock.h"
#include "cli/filter/encoding.h"
#include "cli/report.h"
#include "loader/builtin.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PROGRESS_EVERY_MS = 200
};

// These presets would apply to any log, as they move or cap whatever is printed.
static const char GENERAL_PRESETS[] = "^(?:floods|json-stdout|json-wrap|jsonrpc)$";

static int progress_width;

static void after_presets(void *context, const struct decision *decision) {
    struct stream_analysis *stream = context;
    if (decision->rule == NULL) {
        messages_add(&stream->messages, decision->origin, decision->line);
        return;
    }
    // The lines before and after this one are not one message.
    messages_finish(&stream->messages);
    const bool is_dropped = decision->verdict == VERDICT_DROP;
    struct analysis *analysis = stream->analysis;
    struct preset_use *use =
        &analysis->preset_uses[builtin_preset_named(decision->rule->file) - builtin_presets];
    use->applies |= is_dropped || decision->rule->first > 0;
    use->lines += is_dropped && decision->ends_line;
    analysis->preset_lines += is_dropped && decision->ends_line;
}

static void after_given_rules(void *context, const struct decision *decision) {
    struct stream_analysis *stream = context;
    if (decision->rule == NULL) {
        decision->origin->emitter->lines += origin_shows_library(decision->origin);
        dry_run_lines(&stream->presets, decision->origin, decision->line);
        return;
    }
    stream->analysis->given_lines += decision->ends_line;
    dry_run_finish(&stream->presets);
    messages_finish(&stream->messages);
}

// With --only there are none, as a preset would take more than the messages that were asked for.
static struct ruleset *load_library_presets(const struct options *options) {
    struct buffer list = {0};
    for (size_t i = 0; i < builtin_preset_count && options->only.count == 0; i++) {
        if (!matches(GENERAL_PRESETS, text_of(builtin_presets[i].name))) {
            buffer_append_byte(&list, PRESET_MARK);
            buffer_append_string(&list, builtin_presets[i].name);
            buffer_append_byte(&list, ':');
        }
    }
    require_memory(buffer_append_byte(&list, '\0') && !list.failed);
    struct ruleset *presets = load_rules(&(struct load_request){.config = list.bytes});
    require_memory(presets != NULL);
    buffer_free(&list);
    return presets;
}

struct analysis *analysis_create(const struct options *options) {
    // Only the options count, and neither the variables nor the default files.
    struct ruleset *given = load_rules(&(struct load_request){
        .config = options->config.bytes ?: "",
        .drop = options->drop,
        .drop_library = options->drop_library.bytes,
        .mute = options->mute.bytes,
        .home = getenv("HOME"),
        .program = options->after_dashes ? basename(options->operands[0]) : NULL,
        .report = report_load_error,
    });
    if (given == NULL) {
        return NULL;
    }
    struct analysis *analysis =
        calloc(1, sizeof *analysis + builtin_preset_count * sizeof(struct preset_use));
    require_memory(analysis != NULL);
    analysis->options = options;
    analysis->given = given;
    analysis->presets = load_library_presets(options);
    analysis->table.mixes_errors = options->all;
    for (enum stream i = STREAM_STDOUT; i < STREAM_COUNT; i++) {
        struct stream_analysis *stream = &analysis->streams[i];
        stream->analysis = analysis;
        stream->stream = i;
        stream->messages.table = &analysis->table;
        stream->messages.only = options->only;
        dry_run_begin(&stream->given, given, i, after_given_rules, stream);
        dry_run_begin(&stream->presets, analysis->presets, i, after_presets, stream);
    }
    return analysis;
}

void analysis_free(struct analysis *analysis) {
    for (enum stream i = STREAM_STDOUT; i < STREAM_COUNT; i++) {
        dry_run_free(&analysis->streams[i].given);
        dry_run_free(&analysis->streams[i].presets);
    }
    ruleset_free(analysis->given);
    ruleset_free(analysis->presets);
    template_table_free(&analysis->table);
    free(analysis);
}

static void add_line(struct stream_analysis *stream, struct line line) {
    struct analysis *analysis = stream->analysis;
    struct text text = line_text(line, &stream->scratch);
    require_memory(!stream->scratch.failed);
    const struct origin *origin = analysis->recording != NULL
                                      ? recording_find(analysis->recording, &text, stream->stream)
                                      : origin_unknown(stream->stream);
    analysis->lines++;
    // No rule could take a longer line.
    if (text.length < LINE_LIMIT) {
        dry_run_lines(&stream->given, origin, text);
    }
}

static void add_lines(struct stream_analysis *stream, struct text bytes) {
    if (stream->follows_return && text_starts_with(bytes, "\n")) {
        bytes = text_from(bytes, 1);
    }
    stream->follows_return = text_ends_with(bytes, '\r');
    while (bytes.length > 0) {
        const struct line line = line_first(bytes);
        const size_t room = LINE_LIMIT - stream->unfinished.length;
        const struct text kept = text_slice(line.bytes, 0, line.body < room ? line.body : room);
        require_memory(buffer_append(&stream->unfinished, kept));
        if (line.body < line.bytes.length) {
            add_line(stream, line_first(buffer_text(&stream->unfinished)));
            buffer_clear(&stream->unfinished);
        }
        bytes = text_from(bytes, line.bytes.length);
    }
}

// Returns advice if the input starts like something other than a log, or else NULL.
static const char *advice_for(struct text start) {
    if (text_starts_with(start, "\x1f\x8b\x08")) {
        return "the log is compressed; use `zcat LOG | quiet suggest`";
    }
    if (text_starts_with(start, ELFMAG) || text_starts_with(start, "#!/")) {
        return "this is a program, not a log; to run it, use `quiet suggest -- CMD`";
    }
    return is_utf16(start) ? UTF16_ADVICE : NULL;
}

static void show_progress(uint64_t lines) {
    static int64_t due_ms;
    const int64_t now = clock_coarse_ms();
    if (now >= due_ms && isatty(STDERR_FILENO)) {
        progress_width =
            fprintf(stderr, "\rquiet: read %" PRIu64 " line%s", lines, plural_s(lines));
        due_ms = now + PROGRESS_EVERY_MS;
    }
}

static bool take(void *context, struct text bytes) {
    struct stream_analysis *stream = context;
    struct analysis *analysis = stream->analysis;
    if (analysis->recording != NULL) {
        recording_catch_up(analysis->recording);
    } else if (!stream->has_started && advice_for(bytes) != NULL) {
        report_error("%s", advice_for(bytes));
        analysis->has_refused = true;
        return false;
    } else if (!stream->has_started) {
        bytes = text_from(bytes, utf8_mark_length(bytes));
    }
    stream->has_started = true;
    add_lines(stream, bytes);
    show_progress(analysis->lines);
    return true;
}

// Leaves the stream ready for another log.
static void end(void *context) {
    struct stream_analysis *stream = context;
    if (stream->unfinished.length > 0) {
        add_line(stream, line_first(buffer_text(&stream->unfinished)));
    }
    dry_run_finish(&stream->given);
    dry_run_finish(&stream->presets);
    messages_finish(&stream->messages);
    buffer_free(&stream->unfinished);
    buffer_free(&stream->scratch);
    stream->has_started = false;
    stream->follows_return = false;
    if (progress_width > 0) {
        fprintf(stderr, "\r%*s\r", progress_width, "");
        progress_width = 0;
    }
}

const struct consumer ANALYSIS_CONSUMER = {.take = take, .end = end};

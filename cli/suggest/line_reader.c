#include "cli/suggest/line_reader.h"

#include "base/clock.h"
#include "cli/filter/encoding.h"
#include "cli/report.h"
#include "match/line.h"

#include <elf.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    PROGRESS_EVERY_MS = 200
};

static int progress_width;

static void erase_progress(void) {
    if (progress_width > 0) {
        fprintf(stderr, "\r%*s\r", progress_width, "");
        progress_width = 0;
    }
}

static void show_progress(const struct analysis *analysis, size_t more_bytes) {
    static uint64_t bytes;
    static int64_t due_ms;
    bytes += more_bytes;
    const int64_t now = clock_coarse_ms();
    if (now >= due_ms && isatty(STDERR_FILENO)) {
        progress_width = fprintf(stderr, "\rquiet: read %" PRIu64 " MB, %" PRIu64 " lines",
                                 bytes / 1000000, analysis->lines);
        due_ms = now + PROGRESS_EVERY_MS;
    }
}

static void count_line(struct line_reader *line_reader, struct line line) {
    struct text text = line_text(line, &line_reader->scratch);
    require_memory(!line_reader->scratch.failed);
    if (line_reader->recording == NULL) {
        analysis_add(line_reader->stream_analysis, origin_unknown(line_reader->stream), text);
    } else if (!recording_is_named_in(line_reader->recording, text)) {
        const struct origin *origin =
            recording_find(line_reader->recording, &text, line_reader->stream);
        analysis_add(line_reader->stream_analysis, origin, text);
    }
}

static void count_unfinished(struct line_reader *line_reader) {
    count_line(line_reader, line_first(buffer_text(&line_reader->unfinished)));
    buffer_clear(&line_reader->unfinished);
}

static void take_lines(struct line_reader *line_reader, struct text bytes) {
    if (line_reader->follows_return && text_starts_with(bytes, "\n")) {
        bytes = text_from(bytes, 1);
    }
    line_reader->follows_return = text_ends_with(bytes, '\r');
    while (bytes.length > 0) {
        const struct line line = line_first(bytes);
        const bool is_finished = line.body < line.bytes.length;
        bytes = text_from(bytes, line.bytes.length);
        if (is_finished && line_reader->unfinished.length == 0) {
            count_line(line_reader, line);
            continue;
        }
        const size_t room = LINE_LIMIT - line_reader->unfinished.length;
        const struct text kept = text_slice(line.bytes, 0, line.body < room ? line.body : room);
        require_memory(buffer_append(&line_reader->unfinished, kept));
        if (is_finished) {
            count_unfinished(line_reader);
        }
    }
}

static bool refuses(struct text start) {
    if (is_utf16(start)) {
        report_error(UTF16_ADVICE);
        return true;
    }
    if (text_starts_with(start, "\x1f\x8b\x08")) {
        report_error("the log is compressed; use `zcat LOG | quiet suggest`");
        return true;
    }
    if (text_starts_with(start, ELFMAG) || text_starts_with(start, "#!/")) {
        report_error("this is a program, not a log; to run it, use `quiet suggest -- CMD`");
        return true;
    }
    return false;
}

static bool take(void *context, struct text bytes) {
    struct line_reader *line_reader = context;
    if (line_reader->recording != NULL) {
        recording_catch_up(line_reader->recording);
    } else if (line_reader->stream_analysis == NULL) {
        if (refuses(bytes)) {
            line_reader->refused = true;
            return false;
        }
        bytes = text_from(bytes, utf8_mark_length(bytes));
    }
    line_reader->stream_analysis =
        line_reader->stream_analysis
            ?: analysis_open_stream(line_reader->analysis, line_reader->stream);
    take_lines(line_reader, bytes);
    show_progress(line_reader->analysis, bytes.length);
    return true;
}

static void end(void *context) {
    struct line_reader *line_reader = context;
    if (line_reader->unfinished.length > 0) {
        if (line_reader->recording != NULL) {
            recording_catch_up(line_reader->recording);
        }
        count_unfinished(line_reader);
    }
    if (line_reader->stream_analysis != NULL) {
        analysis_close_stream(line_reader->stream_analysis);
    }
    buffer_free(&line_reader->unfinished);
    buffer_free(&line_reader->scratch);
    erase_progress();
}

const struct consumer LINE_READER_CONSUMER = {.take = take, .end = end};

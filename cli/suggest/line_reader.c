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

static void count_line(struct line_reader *reader, struct line line) {
    struct text text = line_text(line, &reader->scratch);
    require_memory(!reader->scratch.failed);
    const struct origin *origin = reader->recording != NULL
                                      ? recording_find(reader->recording, &text, reader->stream)
                                      : origin_unknown(reader->stream);
    analysis_add(reader->analysis, reader->stream, origin, text);
}

static void count_unfinished(struct line_reader *reader) {
    count_line(reader, line_first(buffer_text(&reader->unfinished)));
    buffer_clear(&reader->unfinished);
}

static void take_lines(struct line_reader *reader, struct text bytes) {
    if (reader->follows_return && text_starts_with(bytes, "\n")) {
        bytes = text_from(bytes, 1);
    }
    reader->follows_return = text_ends_with(bytes, '\r');
    while (bytes.length > 0) {
        const struct line line = line_first(bytes);
        const bool is_finished = line.body < line.bytes.length;
        bytes = text_from(bytes, line.bytes.length);
        if (is_finished && reader->unfinished.length == 0) {
            count_line(reader, line);
            continue;
        }
        const size_t room = LINE_LIMIT - reader->unfinished.length;
        const struct text kept = text_slice(line.bytes, 0, line.body < room ? line.body : room);
        require_memory(buffer_append(&reader->unfinished, kept));
        if (is_finished) {
            count_unfinished(reader);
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
    struct line_reader *reader = context;
    if (reader->recording != NULL) {
        recording_catch_up(reader->recording);
    } else if (!reader->has_started) {
        reader->has_refused = refuses(bytes);
        if (reader->has_refused) {
            return false;
        }
        bytes = text_from(bytes, utf8_mark_length(bytes));
    }
    reader->has_started = true;
    take_lines(reader, bytes);
    show_progress(reader->analysis, bytes.length);
    return true;
}

static void end(void *context) {
    struct line_reader *reader = context;
    if (reader->unfinished.length > 0) {
        if (reader->recording != NULL) {
            recording_catch_up(reader->recording);
        }
        count_unfinished(reader);
    }
    analysis_end_stream(reader->analysis, reader->stream);
    buffer_free(&reader->unfinished);
    buffer_free(&reader->scratch);
    erase_progress();
}

const struct consumer LINE_READER_CONSUMER = {.take = take, .end = end};

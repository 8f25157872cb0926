#include "cli/suggest/intake.h"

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

static void show_progress(const struct study *study, size_t more_bytes) {
    static uint64_t bytes;
    static int64_t due_ms;
    bytes += more_bytes;
    const int64_t now = clock_coarse_ms();
    if (now >= due_ms && isatty(STDERR_FILENO)) {
        progress_width = fprintf(stderr, "\rquiet: read %" PRIu64 " MB, %" PRIu64 " lines",
                                 bytes / 1000000, study->lines);
        due_ms = now + PROGRESS_EVERY_MS;
    }
}

static void count_line(struct intake *intake, struct line line) {
    struct text text = line_text(line, &intake->scratch);
    require_memory(!intake->scratch.failed);
    if (intake->records == NULL) {
        study_add(intake->linebuf, origin_unknown(intake->stream), text);
    } else if (!records_are_named_in(intake->records, text)) {
        const struct origin *origin = records_find(intake->records, &text, intake->stream);
        study_add(intake->linebuf, origin, text);
    }
}

static void count_unfinished(struct intake *intake) {
    count_line(intake, line_first(buffer_text(&intake->unfinished)));
    buffer_clear(&intake->unfinished);
}

static void take_lines(struct intake *intake, struct text bytes) {
    if (intake->follows_return && text_starts_with(bytes, "\n")) {
        bytes = text_from(bytes, 1);
    }
    intake->follows_return = text_ends_with(bytes, '\r');
    while (bytes.length > 0) {
        const struct line line = line_first(bytes);
        const bool is_finished = line.body < line.bytes.length;
        bytes = text_from(bytes, line.bytes.length);
        if (is_finished && intake->unfinished.length == 0) {
            count_line(intake, line);
            continue;
        }
        const size_t room = LINE_LIMIT - intake->unfinished.length;
        const struct text kept = text_slice(line.bytes, 0, line.body < room ? line.body : room);
        require_memory(buffer_append(&intake->unfinished, kept));
        if (is_finished) {
            count_unfinished(intake);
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
    struct intake *intake = context;
    if (intake->records != NULL) {
        records_catch_up(intake->records);
    } else if (intake->linebuf == NULL) {
        if (refuses(bytes)) {
            intake->refused = true;
            return false;
        }
        bytes = text_from(bytes, utf8_mark_length(bytes));
    }
    intake->linebuf = intake->linebuf ?: study_open_linebuf(intake->study, intake->stream);
    take_lines(intake, bytes);
    show_progress(intake->study, bytes.length);
    return true;
}

static void end(void *context) {
    struct intake *intake = context;
    if (intake->unfinished.length > 0) {
        if (intake->records != NULL) {
            records_catch_up(intake->records);
        }
        count_unfinished(intake);
    }
    if (intake->linebuf != NULL) {
        study_close_linebuf(intake->linebuf);
    }
    buffer_free(&intake->unfinished);
    buffer_free(&intake->scratch);
    erase_progress();
}

const struct consumer INTAKE_CONSUMER = {.take = take, .end = end};

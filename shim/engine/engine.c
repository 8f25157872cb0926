// Cuts input into lines. A line that arrives whole is filtered where it lies, without a copy.
#include "engine/engine.h"

#include "base/utf8.h"

// A line is tried for early release only while it is this short, or a long one that arrives byte
// by byte would be tried at every byte.
enum {
    EARLY_RELEASE_BYTES = 512
};

struct feed {
    struct engine *engine;
    struct text input;
    enum linebuf_mode first_mode;
    bool must_not_hold;
    size_t done; // the input before this is written, held or hidden
    size_t at;   // from `done` to here it has passed, and waits to be written in one piece
    size_t end_of_lines;
    struct skim skim;
};

static void pass(struct feed *feed, struct text bytes) {
    engine_observe(feed->engine, NULL, VERDICT_PASS, bytes);
    feed->at += bytes.length;
}

// False if the next line is one that some rule could match, or is not whole.
static bool pass_ordinary_lines(struct feed *feed) {
    const size_t start = feed->at;
    if (start < feed->end_of_lines) {
        feed->at = decide_skip(feed->engine, feed->input, start, &feed->skim);
    }
    return feed->at > start;
}

// The mode in which a line's bytes leave the line buffer when they have passed.
static enum linebuf_mode mode_after_passing(struct text bytes) {
    if (text_ends_with(bytes, '\n')) {
        return LINEBUF_FILTERING;
    }
    return text_ends_with(bytes, '\r') ? LINEBUF_AFTER_CR : LINEBUF_PASSING;
}

// Comes before anything that cannot be undone, so that after a short write the application can
// offer the rest again and nothing happens twice.
static bool write_passed_input(struct feed *feed) {
    struct engine *engine = feed->engine;
    if (feed->done == feed->at) {
        return true;
    }
    const struct text passed = text_slice(feed->input, feed->done, feed->at);
    const size_t written = engine->callbacks->pass(engine->context, passed);
    feed->done += written;
    if (written < passed.length) {
        engine->stopped = true;
        engine->linebuf->mode = feed->done == 0
                                    ? feed->first_mode
                                    : mode_after_passing(text_slice(feed->input, 0, feed->done));
        feed->at = feed->done;
    }
    return !engine->stopped;
}

static void consume(struct feed *feed, size_t length) {
    feed->at += length;
    feed->done = feed->at;
}

// Cuts an open block short, and lets the unfinished line and the rest of it pass unfiltered.
static void let_pass(struct engine *engine) {
    struct linebuf *linebuf = engine->linebuf;
    engine_cut_block(engine);
    const struct text unfinished = linebuf_held(linebuf);
    linebuf->start = linebuf->finished = linebuf->held.length;
    if (unfinished.length > 0) {
        engine_observe(engine, NULL, VERDICT_PASS, unfinished);
        engine_emit(engine, unfinished);
    }
    linebuf_reset(linebuf);
    linebuf->mode = LINEBUF_PASSING;
}

static void pass_rest_of_line(struct feed *feed, struct line line) {
    pass(feed, line.bytes);
    feed->engine->linebuf->mode = mode_after_passing(line.bytes);
}

// For a line that is too long, or that there is no memory for.
static void give_up_on_line(struct feed *feed, struct line line) {
    let_pass(feed->engine);
    if (feed->at == 0) {
        feed->first_mode = LINEBUF_PASSING;
    }
    if (!feed->engine->stopped) {
        pass_rest_of_line(feed, line);
    }
}

static bool hold(struct feed *feed, struct line line) {
    const struct engine *engine = feed->engine;
    struct linebuf *linebuf = engine->linebuf;
    if (engine->rules->needs_caller && linebuf_unfinished_length(linebuf) == 0) {
        const bool wanted =
            engine->callbacks->caller != NULL && engine_wants_caller(engine, line.bytes);
        const struct caller *caller = wanted ? engine->callbacks->caller(engine->context) : NULL;
        linebuf_set_origin(linebuf, (struct line_origin){.caller = caller});
    }
    if (!buffer_append(&linebuf->held, line.bytes)) {
        give_up_on_line(feed, line);
        return false;
    }
    consume(feed, line.bytes.length);
    return true;
}

static struct rule *decide_line(const struct engine *engine, struct subject *subject,
                                struct line line) {
    return subject_begin(engine, subject, line) ? decide(engine, subject, 0) : NULL;
}

static void act_in_place(struct feed *feed, struct rule *rule, struct subject *subject) {
    struct engine *engine = feed->engine;
    const struct text bytes = subject->line.bytes;
    const bool plain = act_is_plain_pass(engine, rule);
    if (!plain && !write_passed_input(feed)) {
        return;
    }
    if (!plain && !act_is_allowed(engine)) {
        pass(feed, bytes);
    } else if (!act(engine, rule, subject, bytes)) {
        consume(feed, bytes.length);
    } else if (!plain && rule->first > 0) {
        // It has used up its place among the first. Offered again after a failed write, it would
        // be dropped, so the application must keep it.
        engine_emit(engine, bytes);
        consume(feed, bytes.length);
    } else {
        feed->at += bytes.length;
    }
}

static void filter_in_place(struct feed *feed, struct line line) {
    struct engine *engine = feed->engine;
    struct subject subject = {0};
    struct rule *rule = decide_line(engine, &subject, line);
    const bool needs_linebuf = rule != NULL && act_needs_linebuf(engine, rule);
    if (needs_linebuf && feed->must_not_hold) {
        engine->stopped = true;
        return;
    }
    own_level_advance(engine, &subject);
    if (rule == NULL) {
        pass(feed, line.bytes);
    } else if (!needs_linebuf) {
        act_in_place(feed, rule, &subject);
    } else if (write_passed_input(feed) && hold(feed, line)) {
        const struct caller *caller = subject_of_unfinished(engine->linebuf).caller;
        linebuf_set_origin(engine->linebuf, (struct line_origin){caller, subject.own_level});
        held_lines_resume(engine, (struct resumption){subject.rule_number, subject.remembered_now});
    }
}

static bool can_release_early(const struct engine *engine, struct text start) {
    return engine->release_early && !linebuf_has_block(engine->linebuf) &&
           !decide_could_apply(engine, start);
}

static bool holds_cr(const struct linebuf *linebuf) {
    return linebuf_unfinished_length(linebuf) > 0 && text_ends_with(linebuf_held(linebuf), '\r');
}

static void add_to_held(struct feed *feed, struct line line, bool finishes) {
    struct engine *engine = feed->engine;
    struct linebuf *linebuf = engine->linebuf;
    const size_t before = linebuf_unfinished_length(linebuf);
    if (!write_passed_input(feed) || !hold(feed, line)) {
        return;
    }
    if (finishes) {
        held_lines_finish(engine);
    } else if (before == 0) {
        own_level_begin_line(engine);
    } else if (before < EARLY_RELEASE_BYTES && can_release_early(engine, linebuf_held(linebuf))) {
        engine_release(engine);
    }
}

// A '\n' shares the fate of the line that a '\r' before it has already ended.
static void take_after_cr(struct feed *feed, struct text rest) {
    struct linebuf *linebuf = feed->engine->linebuf;
    const struct text newline = text_slice(rest, 0, 1);
    if (rest.bytes[0] == '\n' && linebuf->mode == LINEBUF_AFTER_CR) {
        pass(feed, newline);
    } else if (rest.bytes[0] == '\n') {
        engine_observe(feed->engine, NULL, VERDICT_DROP, newline);
        consume(feed, 1);
    }
    linebuf->mode = LINEBUF_FILTERING;
}

static void take_frame(struct feed *feed, struct text rest) {
    struct engine *engine = feed->engine;
    struct linebuf *linebuf = engine->linebuf;
    struct frame ahead = linebuf->frame;
    const struct text bytes = text_slice(rest, 0, frame_skip(&ahead, rest));
    const struct text written =
        text_slice(bytes, 0, engine->callbacks->pass(engine->context, bytes));
    engine_observe(engine, NULL, VERDICT_PASS, written);
    consume(feed, frame_skip(&linebuf->frame, written));
    engine->stopped = written.length < bytes.length;
    if (frame_has_ended(&linebuf->frame)) {
        linebuf->mode = LINEBUF_FILTERING;
    }
}

static void let_held_rest_pass(struct engine *engine) {
    const enum linebuf_mode mode = mode_after_passing(linebuf_held(engine->linebuf));
    let_pass(engine);
    engine->linebuf->mode = mode;
}

static void take_rest_of_released_line(struct feed *feed, struct text rest) {
    struct engine *engine = feed->engine;
    struct linebuf *linebuf = engine->linebuf;
    const struct line line = line_first(rest);
    // Another thread may have released the start, and then this thread has not seen its level.
    if (linebuf->released.own_level != LEVEL_NONE) {
        struct subject subject = subject_of_origin(linebuf->released);
        subject_read(engine, &subject, line);
        own_level_advance(engine, &subject);
    }
    if (engine->holds_rest && !line_is_finished(line, rest) && !holds_cr(linebuf) &&
        linebuf->held.length + line.body <= LINE_LIMIT &&
        buffer_append(&linebuf->held, line.bytes)) {
        consume(feed, line.bytes.length);
    } else if (linebuf->held.length > 0) {
        let_held_rest_pass(engine);
    } else {
        pass_rest_of_line(feed, line);
    }
}

static bool may_be_json_object(const struct engine *engine, struct text start) {
    return engine->rules->writes_json && text_starts_with(start, "{");
}

// Where all must be JSON, a line that is too long becomes several records. Otherwise it passes.
static void take_long_line(struct feed *feed, struct line line) {
    struct engine *engine = feed->engine;
    const struct text held = linebuf_unfinished(engine->linebuf);
    const struct text part = utf8_cut(line.bytes, LINE_LIMIT - held.length);
    if (!engine->rules->writes_json || may_be_json_object(engine, held.length > 0 ? held : part)) {
        give_up_on_line(feed, line);
    } else if (write_passed_input(feed) && hold(feed, line_first(part))) {
        engine_release(engine);
    }
}

static void take_line_to_filter(struct feed *feed, struct text rest) {
    struct engine *engine = feed->engine;
    struct linebuf *linebuf = engine->linebuf;
    const bool holds_nothing = linebuf->start == linebuf->held.length;
    if (!holds_nothing && holds_cr(linebuf)) {
        const size_t newline = rest.bytes[0] == '\n' ? 1 : 0;
        if (hold(feed, line_first(text_slice(rest, 0, newline)))) {
            held_lines_finish(engine);
        }
        return;
    }
    if (holds_nothing && pass_ordinary_lines(feed)) {
        return;
    }
    const struct line line = line_first(rest);
    const bool finishes = line_is_finished(line, rest);
    if (linebuf_unfinished_length(linebuf) + line.body > LINE_LIMIT) {
        take_long_line(feed, line);
    } else if (holds_nothing && finishes) {
        filter_in_place(feed, line);
    } else if (holds_nothing && can_release_early(engine, line.bytes)) {
        pass_rest_of_line(feed, line);
    } else {
        add_to_held(feed, line, finishes);
    }
}

static void take_next(struct feed *feed) {
    const struct text rest = text_from(feed->input, feed->at);
    switch (feed->engine->linebuf->mode) {
    case LINEBUF_FILTERING:
        take_line_to_filter(feed, rest);
        break;
    case LINEBUF_PASSING:
        take_rest_of_released_line(feed, rest);
        break;
    case LINEBUF_AFTER_CR:
    case LINEBUF_AFTER_CUT_CR:
        take_after_cr(feed, rest);
        break;
    case LINEBUF_IN_FRAME:
        take_frame(feed, rest);
        break;
    }
}

size_t engine_feed(struct engine *engine, struct text input) {
    struct feed feed = {.engine = engine, .input = input, .first_mode = engine->linebuf->mode};
    feed.end_of_lines = text_whole_lines(input);
    engine->stopped = false;
    while (feed.at < input.length && !engine->stopped) {
        take_next(&feed);
    }
    write_passed_input(&feed);
    return feed.done;
}

bool engine_lengthen_line(struct linebuf *linebuf, struct text piece) {
    const size_t length = linebuf_unfinished_length(linebuf);
    return linebuf->mode == LINEBUF_FILTERING && length > 0 && !holds_cr(linebuf) &&
           length + piece.length <= LINE_LIMIT && line_first(piece).body == piece.length &&
           buffer_append(&linebuf->held, piece);
}

size_t engine_filter_lines(struct engine *engine, struct text lines) {
    struct feed feed = {.engine = engine, .input = lines, .must_not_hold = true};
    feed.end_of_lines = text_whole_lines(lines);
    engine->stopped = false;
    while (feed.at < lines.length && !engine->stopped) {
        // The first line has mostly been through fast_match, which found it not ordinary.
        if (feed.at > 0 && pass_ordinary_lines(&feed)) {
            continue;
        }
        const struct line line = line_first(text_from(lines, feed.at));
        if (line.body <= LINE_LIMIT) {
            filter_in_place(&feed, line);
        } else if (engine->rules->writes_json) {
            engine->stopped = true;
        } else {
            pass(&feed, line.bytes);
        }
    }
    write_passed_input(&feed);
    return feed.done;
}

bool engine_passes_with(struct engine *engine, struct text rest) {
    struct linebuf *linebuf = engine->linebuf;
    if (linebuf_unfinished_length(linebuf) + rest.length > LINE_LIMIT ||
        !buffer_append(&linebuf->held, rest)) {
        return false;
    }
    struct subject subject = subject_of_unfinished(linebuf);
    struct rule *rule = decide_line(engine, &subject, line_first(linebuf_unfinished(linebuf)));
    const bool passes =
        rule == NULL || (!act_needs_linebuf(engine, rule) && act_is_plain_pass(engine, rule) &&
                         act(engine, rule, &subject, subject.line.bytes));
    if (passes) {
        own_level_advance(engine, &subject);
    }
    linebuf_shorten(linebuf, rest.length);
    return passes;
}

bool engine_singles_out(const struct engine *engine, struct text line) {
    struct subject subject = {.remembered_by = UINT64_MAX};
    const struct rule *rule = decide_line(engine, &subject, line_first(line));
    return rule != NULL && !act_is_plain_pass(engine, rule) &&
           (rule->pattern != NULL || rule->library != NULL || rule->via != NULL);
}

// A rule that routes or formats every line holds back only a library's text. The application's may
// be all that it prints for a long time.
bool engine_hides_unfinished(const struct engine *engine) {
    const struct linebuf *linebuf = engine->linebuf;
    if (linebuf->mode != LINEBUF_FILTERING || linebuf_has_block(linebuf) ||
        linebuf_unfinished_length(linebuf) == 0 || holds_cr(linebuf)) {
        return false;
    }
    if (may_be_json_object(engine, linebuf_unfinished(linebuf))) {
        return true;
    }
    const struct rule *rule = held_lines_rule_for_unfinished(engine);
    return rule != NULL && rule_needs_no_text(rule) && !rule_is_shown(engine, rule) &&
           (rule->action == ACTION_DROP || rule_selects_by_caller(rule) ||
            caller_is_library(subject_of_unfinished(linebuf).caller));
}

void engine_finish(struct engine *engine) {
    struct linebuf *linebuf = engine->linebuf;
    if (linebuf->mode == LINEBUF_PASSING) {
        let_pass(engine);
    } else if (linebuf_unfinished_length(linebuf) > 0) {
        held_lines_finish(engine);
    }
    engine_cut_block(engine);
    linebuf->mode = LINEBUF_FILTERING;
}

static void release(struct engine *engine, bool is_prompt) {
    struct linebuf *linebuf = engine->linebuf;
    if (linebuf->mode == LINEBUF_PASSING) {
        let_held_rest_pass(engine);
    } else if (holds_cr(linebuf)) {
        engine_finish(engine);
        linebuf->mode = linebuf->last_passed ? LINEBUF_AFTER_CR : LINEBUF_AFTER_CUT_CR;
    } else {
        engine_cut_block(engine);
        if (linebuf_unfinished_length(linebuf) > 0) {
            held_lines_release_unfinished(engine, is_prompt);
        }
    }
}

void engine_release(struct engine *engine) {
    release(engine, false);
}

void engine_release_prompt(struct engine *engine) {
    release(engine, true);
}

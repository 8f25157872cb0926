// Cuts input into lines. A line that arrives whole is judged where it lies, without a copy.
#include "engine/engine.h"

#include "engine/act.h"
#include "engine/decide.h"
#include "engine/held_lines.h"
#include "engine/lane.h"

// A line is tried for early release only while it is this short, or a long one that arrives byte
// by byte would be tried at every byte.
enum {
    EARLY_RELEASE_BYTES = 512
};

struct feed {
    struct engine *engine;
    struct text input;
    enum lane_mode first_mode;
    size_t done; // the input before this is written, held or hidden
    size_t at;   // from `done` to here it has passed, and waits to be written in one piece
};

static void pass(struct feed *feed, struct text bytes) {
    engine_observe(feed->engine, NULL, VERDICT_PASS, bytes);
    feed->at += bytes.length;
}

// The mode in which a line's bytes leave the lane when they have passed.
static enum lane_mode mode_after_passing(struct text bytes) {
    if (text_ends_with(bytes, '\n')) {
        return LANE_JUDGING;
    }
    return text_ends_with(bytes, '\r') ? LANE_AFTER_CR : LANE_PASSING;
}

// Comes before anything that cannot be undone, so that after a short write the application can
// offer the rest again and nothing happens twice.
static bool catch_up(struct feed *feed) {
    struct engine *engine = feed->engine;
    if (feed->done == feed->at) {
        return true;
    }
    const struct text passed = text_slice(feed->input, feed->done, feed->at);
    const size_t written = engine->host->pass(engine->context, passed);
    feed->done += written;
    if (written < passed.length) {
        engine->stopped = true;
        engine->lane->mode = feed->done == 0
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

static void pass_rest_of_line(struct feed *feed, struct line line) {
    pass(feed, line.bytes);
    feed->engine->lane->mode = mode_after_passing(line.bytes);
}

// For a line that is too long, or that there is no memory for.
static void give_up_on_line(struct feed *feed, struct line line) {
    struct engine *engine = feed->engine;
    struct lane *lane = engine->lane;
    if (lane_held(lane).length > 0) {
        engine_cut_block(engine);
        const struct text unfinished = lane_held(lane);
        lane->start = lane->finished = lane->held.length;
        if (unfinished.length > 0) {
            engine_observe(engine, NULL, VERDICT_PASS, unfinished);
            engine_emit(engine, unfinished);
        }
        lane_reset(lane);
    }
    lane->mode = LANE_PASSING;
    if (feed->at == 0) {
        feed->first_mode = LANE_PASSING;
    }
    if (!engine->stopped) {
        pass_rest_of_line(feed, line);
    }
}

static bool hold(struct feed *feed, struct line line) {
    const struct engine *engine = feed->engine;
    struct lane *lane = engine->lane;
    if (engine->rules->needs_caller && lane_unfinished_length(lane) == 0) {
        const bool wanted = engine->host->caller != NULL && engine_wants_caller(engine, line.bytes);
        lane_note_caller(lane, wanted ? engine->host->caller(engine->context) : NULL);
    }
    if (!buffer_append(&lane->held, line.bytes)) {
        give_up_on_line(feed, line);
        return false;
    }
    consume(feed, line.bytes.length);
    return true;
}

static void judge_in_place(struct feed *feed, struct line line) {
    struct engine *engine = feed->engine;
    struct subject subject = {0};
    regex_begin_line(&engine->workspace->regex);
    struct rule *rule = subject_read(engine, &subject, line) ? decide(engine, &subject, 0) : NULL;
    if (rule == NULL) {
        pass(feed, line.bytes);
        return;
    }
    const bool plain = act_is_plain_pass(engine, rule);
    if (!plain && !catch_up(feed)) {
        return;
    }
    if (rule->block.kind != BLOCK_NONE || (rule->split && !rule->shown)) {
        if (catch_up(feed) && hold(feed, line)) {
            held_lines_finish(
                engine, (struct resumption){rule_index(engine, rule), subject.remembered_now});
        }
    } else if (!plain && !act_is_allowed(engine)) {
        pass(feed, line.bytes);
    } else if (!act(engine, rule, &subject, line.bytes)) {
        consume(feed, line.bytes.length);
    } else if (!plain && rule->first > 0) {
        // It has used up its place among the first. Offered again after a failed write, it would
        // be dropped, so the host must keep it.
        engine_emit(engine, line.bytes);
        consume(feed, line.bytes.length);
    } else {
        feed->at += line.bytes.length;
    }
}

static bool can_release_early(const struct engine *engine, struct text start) {
    return engine->release_early && !lane_has_block(engine->lane) &&
           !decide_could_apply(engine, start);
}

static bool holds_cr(const struct lane *lane) {
    return lane_unfinished_length(lane) > 0 && text_ends_with(lane_held(lane), '\r');
}

static void add_to_held(struct feed *feed, struct line line, bool finishes) {
    struct engine *engine = feed->engine;
    struct lane *lane = engine->lane;
    const size_t before = lane_unfinished_length(lane);
    if (!catch_up(feed) || !hold(feed, line)) {
        return;
    }
    if (finishes) {
        held_lines_finish(engine, (struct resumption){0});
    } else if (before > 0 && before < EARLY_RELEASE_BYTES &&
               can_release_early(engine, lane_held(lane))) {
        engine_release(engine);
    }
}

// A '\n' shares the fate of the line that a '\r' before it has already ended.
static void take_after_cr(struct feed *feed, struct text rest) {
    struct lane *lane = feed->engine->lane;
    const struct text newline = text_slice(rest, 0, 1);
    if (rest.bytes[0] == '\n' && lane->mode == LANE_AFTER_CR) {
        pass(feed, newline);
    } else if (rest.bytes[0] == '\n') {
        engine_observe(feed->engine, NULL, VERDICT_DROP, newline);
        consume(feed, 1);
    }
    lane->mode = LANE_JUDGING;
}

static void take_next_line(struct feed *feed) {
    struct engine *engine = feed->engine;
    struct lane *lane = engine->lane;
    const struct text rest = text_from(feed->input, feed->at);
    if (lane->mode == LANE_AFTER_CR || lane->mode == LANE_AFTER_CUT_CR) {
        take_after_cr(feed, rest);
        return;
    }
    const bool holds_nothing = lane->start == lane->held.length;
    if (!holds_nothing && holds_cr(lane)) {
        const size_t newline = rest.bytes[0] == '\n' ? 1 : 0;
        if (hold(feed, line_first(text_slice(rest, 0, newline)))) {
            held_lines_finish(engine, (struct resumption){0});
        }
        return;
    }
    const struct line line = line_first(rest);
    const bool finishes = line_is_finished(line, rest);
    if (lane->mode == LANE_JUDGING && lane_unfinished_length(lane) + line.body > LINE_LIMIT) {
        give_up_on_line(feed, line);
    } else if (lane->mode == LANE_JUDGING && holds_nothing && finishes) {
        judge_in_place(feed, line);
    } else if (lane->mode == LANE_PASSING ||
               (holds_nothing && can_release_early(engine, line.bytes))) {
        pass_rest_of_line(feed, line);
    } else {
        add_to_held(feed, line, finishes);
    }
}

size_t engine_feed(struct engine *engine, struct text input) {
    struct feed feed = {.engine = engine, .input = input, .first_mode = engine->lane->mode};
    engine->stopped = false;
    while (feed.at < input.length && !engine->stopped) {
        take_next_line(&feed);
    }
    catch_up(&feed);
    return feed.done;
}

void engine_cut_block(struct engine *engine) {
    held_lines_cut_block(engine);
}

void engine_finish(struct engine *engine) {
    if (lane_unfinished_length(engine->lane) > 0) {
        held_lines_finish(engine, (struct resumption){0});
    }
    engine_cut_block(engine);
    engine->lane->mode = LANE_JUDGING;
}

void engine_release(struct engine *engine) {
    struct lane *lane = engine->lane;
    if (holds_cr(lane)) {
        engine_finish(engine);
        lane->mode = lane->last_passed ? LANE_AFTER_CR : LANE_AFTER_CUT_CR;
        return;
    }
    engine_cut_block(engine);
    if (lane_unfinished_length(lane) > 0) {
        held_lines_release_unfinished(engine);
    }
}

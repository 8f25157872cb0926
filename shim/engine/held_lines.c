#include "engine/held_lines.h"

#include "engine/act.h"
#include "engine/decide.h"
#include "engine/json.h"

enum {
    BLOCK_MAX_BYTES = 16 * 1024 * 1024,
    BLOCK_MAX_DEPTH = 64,
    // When a block fails, its lines are filtered afresh and may open blocks again. Nesting alone
    // scans a line at most once for each level. Beyond that credit no block is opened, so time
    // stays linear.
    SCANS_PER_LINE = BLOCK_MAX_DEPTH + 8,
    SCAN_OVERHEAD = 64,
    // Every split filters the rest of its line again. After this many bytes of that, the rest
    // passes.
    SPLIT_WORK_LIMIT = 32 * 1024 * 1024
};

// Where the line buffer's block ends, and whether its conditions hold. It starts at linebuf->start.

enum block_state {
    BLOCK_OPEN,
    BLOCK_COMPLETE,
    BLOCK_FAILED,
};

// A line under examination. When a regex gives up on it, the block fails and so passes.
struct examination {
    const struct engine *engine;
    struct text text;
    bool undecided;
};

static struct examination examine(const struct engine *engine, struct line line) {
    struct buffer *scratch = &engine->workspace->other_text;
    const struct text text = line_text(line, scratch);
    return (struct examination){engine, text, scratch->failed};
}

static bool matches(struct examination *line, struct regex *regex) {
    if (regex == NULL) {
        return false;
    }
    struct rule *rule = line->engine->linebuf->block.rule;
    const enum regex_result result = decide_match(line->engine, rule, regex, line->text);
    line->undecided |= result == REGEX_GAVE_UP;
    return result == REGEX_MATCH;
}

static enum block_state conclude(const struct engine *engine) {
    const struct open_block *block = &engine->linebuf->block;
    struct regex *ending = block->rule->block.ending;
    if (!block->having_met) {
        return BLOCK_FAILED;
    }
    if (ending == NULL) {
        return BLOCK_COMPLETE;
    }
    const struct text last =
        text_slice(linebuf_held(engine->linebuf), block->last_line, block->length);
    struct examination line = examine(engine, line_first(last));
    return matches(&line, ending) && !line.undecided ? BLOCK_COMPLETE : BLOCK_FAILED;
}

static enum block_state block_cut_short(const struct engine *engine) {
    return engine->linebuf->block.rule->block.kind == BLOCK_WHILE ? conclude(engine) : BLOCK_FAILED;
}

static enum block_state include(struct examination *line, size_t length, bool is_last) {
    struct open_block *block = &line->engine->linebuf->block;
    const struct block_rule *shape = &block->rule->block;
    block->having_met = block->having_met || matches(line, shape->having);
    block->last_line = block->length;
    block->length += length;
    block->lines++;
    if (line->undecided || block->depth >= BLOCK_MAX_DEPTH) {
        return BLOCK_FAILED;
    }
    if (is_last || (shape->kind == BLOCK_LINES && block->lines == shape->lines)) {
        return conclude(line->engine);
    }
    return BLOCK_OPEN;
}

static enum block_state block_begin(const struct engine *engine, struct rule *rule,
                                    const struct subject *first) {
    engine->linebuf->block = (struct open_block){
        .rule = rule,
        .rule_number = first->rule_number,
        .depth = 1,
        .having_met = rule->block.having == NULL,
    };
    struct examination line = examine(engine, first->line);
    return include(&line, first->line.bytes.length, false);
}

static enum block_state offer_until(struct examination *line, size_t length) {
    struct open_block *block = &line->engine->linebuf->block;
    const struct rule *rule = block->rule;
    const bool closes = matches(line, rule->block.boundary);
    // A second first line means that the end marker went missing.
    if (rule->block.open == NULL && !closes && matches(line, rule->pattern)) {
        return BLOCK_FAILED;
    }
    block->depth += matches(line, rule->block.open);
    block->depth -= closes;
    return include(line, length, block->depth == 0);
}

// The line becomes part of the block, unless it ends the block from outside.
static enum block_state block_offer(const struct engine *engine, struct line next) {
    const struct open_block *block = &engine->linebuf->block;
    const struct block_rule *shape = &block->rule->block;
    if (block->length + next.bytes.length > BLOCK_MAX_BYTES) {
        return block_cut_short(engine);
    }
    struct examination line = examine(engine, next);
    if (shape->kind == BLOCK_UNTIL) {
        return offer_until(&line, next.bytes.length);
    }
    if (shape->kind == BLOCK_WHILE && !matches(&line, shape->boundary)) {
        return conclude(engine);
    }
    return include(&line, next.bytes.length, false);
}

// Filtering. A round is one pass over the finished lines that are held.

struct round {
    struct engine *engine;
    struct linebuf *linebuf;
    size_t unwritten; // the lines from here to linebuf->start have passed, and go out together
    struct resumption resumption;
    size_t split_work;
};

static struct round begin_round(struct engine *engine, struct resumption resumption) {
    return (struct round){engine, engine->linebuf, engine->linebuf->start, resumption, 0};
}

static struct line line_at(const struct linebuf *linebuf, size_t position) {
    return line_first(text_slice(buffer_text(&linebuf->held), position, linebuf->finished));
}

static void write_passed(struct round *round) {
    const struct text held = buffer_text(&round->linebuf->held);
    engine_emit(round->engine, text_slice(held, round->unwritten, round->linebuf->start));
    round->unwritten = round->linebuf->start;
}

static void end_round(struct round *round) {
    write_passed(round);
    linebuf_compact(round->linebuf);
}

static void advance(struct round *round, size_t length, bool passes) {
    round->linebuf->start += length;
    round->linebuf->last_passed = passes;
    if (!passes) {
        round->unwritten = round->linebuf->start;
    }
    round->resumption = (struct resumption){0};
    round->split_work = 0;
}

static void pass(struct round *round, struct text bytes) {
    engine_observe(round->engine, NULL, VERDICT_PASS, bytes);
    advance(round, bytes.length, true);
}

static void act_on(struct round *round, struct rule *rule, struct subject *subject,
                   struct text bytes) {
    if (!act_is_plain_pass(round->engine, rule)) {
        write_passed(round);
    }
    advance(round, bytes.length, act(round->engine, rule, subject, bytes));
}

static bool read_first_line(const struct round *round, struct subject *subject) {
    *subject = subject_of_origin(linebuf_origin_at(round->linebuf, round->linebuf->start));
    subject->remembered_by = round->resumption.remembered_by;
    // The pieces of a split line share its time limit.
    if (round->split_work == 0) {
        regex_begin_line(&round->engine->workspace->regex);
    }
    return subject_read(round->engine, subject, line_at(round->linebuf, round->linebuf->start));
}

static void act_on_piece(struct round *round, struct rule *rule, struct subject *subject,
                         struct text piece) {
    write_passed(round);
    if (act(round->engine, rule, subject, piece)) {
        const struct text line = send_with_newline(round->engine, piece);
        engine_emit(round->engine, line.bytes != NULL ? line : piece);
    }
}

static void split(struct round *round, struct rule *rule, struct subject *subject) {
    struct engine *engine = round->engine;
    struct linebuf *linebuf = round->linebuf;
    const struct line line = subject->line;
    const struct text match = regex_group(&engine->workspace->regex, subject->text, 0);
    if (match.length == 0 || round->split_work > SPLIT_WORK_LIMIT) {
        pass(round, line.bytes);
        return;
    }
    if (match.length == subject->text.length) {
        act_on_piece(round, rule, subject, line.bytes);
        advance(round, line.bytes.length, false);
        return;
    }
    const size_t offset = (size_t)(match.bytes - subject->text.bytes);
    const size_t from = line_position_of(line, offset);
    const size_t to = line_position_of(line, offset + match.length - 1) + 1;
    act_on_piece(round, rule, subject, text_slice(line.bytes, from, to));

    // What stood before the piece moves up to what follows it.
    memmove(linebuf->held.bytes + linebuf->start + (to - from), line.bytes.bytes, from);
    linebuf->start += to - from;
    round->unwritten = linebuf->start;
    round->resumption.first_rule = 0;
    round->split_work += line.bytes.length;

    const struct line rest = line_at(linebuf, linebuf->start);
    struct buffer *scratch = &engine->workspace->text;
    if (line_text(rest, scratch).length == 0 && !scratch->failed) {
        engine_observe(engine, rule, VERDICT_DROP, rest.bytes);
        advance(round, rest.bytes.length, false);
    }
}

static void end_block_unless_open(struct round *round, struct rule *rule, enum block_state state) {
    struct linebuf *linebuf = round->linebuf;
    const struct text bytes = text_slice(linebuf_held(linebuf), 0, linebuf->block.length);
    if (state == BLOCK_OPEN) {
        return;
    }
    linebuf->block.rule = NULL;
    struct subject first;
    if (state == BLOCK_COMPLETE && read_first_line(round, &first)) {
        act_on(round, rule, &first, bytes);
        return;
    }
    // A later start in a failed `while` block would end at the same line, and fail too.
    if (rule->block.kind == BLOCK_WHILE) {
        linebuf->failed_rule = rule;
        linebuf->failed_until = linebuf->start + bytes.length;
    }
    round->resumption.first_rule = linebuf->block.rule_number + 1;
}

static void begin_block(struct round *round, struct rule *rule, const struct subject *first) {
    const struct linebuf *linebuf = round->linebuf;
    if (linebuf->scan_credit < 0 ||
        (rule == linebuf->failed_rule && linebuf->start < linebuf->failed_until)) {
        round->resumption.first_rule = first->rule_number + 1;
    } else {
        end_block_unless_open(round, rule, block_begin(round->engine, rule, first));
    }
}

static void extend_block(struct round *round, struct rule *rule) {
    struct linebuf *linebuf = round->linebuf;
    const struct line line = line_at(linebuf, linebuf->start + linebuf->block.length);
    linebuf->scan_credit -= (int64_t)line.bytes.length + SCAN_OVERHEAD;
    regex_begin_line(&round->engine->workspace->regex);
    end_block_unless_open(round, rule, block_offer(round->engine, line));
}

// Held lines that follow would have been part of the frame, so only the last one can begin it.
static void begin_frame(struct round *round, struct rule *rule, struct subject *subject) {
    struct linebuf *linebuf = round->linebuf;
    const struct text length = regex_group(&round->engine->workspace->regex, subject->text, 1);
    const bool has_length = frame_begin(&linebuf->frame, length);
    act_on(round, rule, subject, subject->line.bytes);
    if (has_length && linebuf->start == linebuf->held.length) {
        linebuf->mode = LINEBUF_IN_FRAME;
    }
}

static void filter_first_line(struct round *round) {
    struct engine *engine = round->engine;
    struct subject subject;
    const bool readable = read_first_line(round, &subject);
    struct rule *rule = readable ? decide(engine, &subject, round->resumption.first_rule) : NULL;
    round->resumption.remembered_by |= subject.remembered_now;
    if (rule == NULL || (!act_is_plain_pass(engine, rule) && !act_is_allowed(engine))) {
        pass(round, subject.line.bytes);
    } else if (rule->block.kind != BLOCK_NONE) {
        begin_block(round, rule, &subject);
    } else if (rule->split && !rule_is_shown(engine, rule)) {
        split(round, rule, &subject);
    } else if (rule->frame) {
        begin_frame(round, rule, &subject);
    } else {
        act_on(round, rule, &subject, subject.line.bytes);
    }
}

static void filter_finished_lines(struct round round, bool cut_blocks) {
    const struct linebuf *linebuf = round.linebuf;
    while (linebuf->start < linebuf->finished) {
        struct rule *open_rule = linebuf->block.rule;
        if (open_rule == NULL) {
            filter_first_line(&round);
        } else if (linebuf->start + linebuf->block.length < linebuf->finished) {
            extend_block(&round, open_rule);
        } else if (cut_blocks) {
            end_block_unless_open(&round, open_rule, block_cut_short(round.engine));
        } else {
            break;
        }
    }
    end_round(&round);
}

// Each line's level is found once and in order, though a block may have it filtered many times.
static void find_level_of_unfinished(const struct engine *engine) {
    struct linebuf *linebuf = engine->linebuf;
    if (!engine->rules->needs_level) {
        return;
    }
    struct subject subject = subject_of_unfinished(linebuf);
    subject_begin(engine, &subject, line_first(linebuf_unfinished(linebuf)));
    own_level_advance(engine, &subject);
    linebuf_set_origin(linebuf, (struct line_origin){subject.caller, subject.own_level});
}

void held_lines_finish(struct engine *engine) {
    find_level_of_unfinished(engine);
    held_lines_resume(engine, (struct resumption){0});
}

void held_lines_resume(struct engine *engine, struct resumption resumption) {
    struct linebuf *linebuf = engine->linebuf;
    linebuf->scan_credit +=
        SCANS_PER_LINE * ((int64_t)linebuf_unfinished_length(linebuf) + SCAN_OVERHEAD);
    linebuf->finished = linebuf->held.length;
    filter_finished_lines(begin_round(engine, resumption), false);
}

void engine_cut_block(struct engine *engine) {
    filter_finished_lines(begin_round(engine, (struct resumption){0}), true);
}

// Releasing cuts a `while` block short after its first line, and its conditions may then fail.
static bool fails_at_once(const struct engine *engine, struct rule *rule,
                          const struct subject *line) {
    const bool fails = rule->block.kind == BLOCK_WHILE &&
                       block_begin(engine, rule, line) == BLOCK_OPEN &&
                       block_cut_short(engine) == BLOCK_FAILED;
    engine->linebuf->block.rule = NULL;
    return fails;
}

static bool acts_on_unfinished(const struct engine *engine, const struct rule *rule,
                               bool is_prompt) {
    if (rule_is_shown(engine, rule) || rule->block.kind != BLOCK_NONE) {
        return false;
    }
    if (rule->action == ACTION_DROP) {
        return rule_needs_no_text(rule) && !is_prompt;
    }
    return rule->action == ACTION_ROUTE || rule_needs_no_text(rule) ||
           (rule->format != NULL && engine->rules->writes_json);
}

// Unfinished text that a rule cannot drop is left to later rules, such as a mute. Where all must be
// JSON, so is any that a rule cannot act on.
static bool is_left_to_later_rules(const struct engine *engine, const struct rule *rule,
                                   bool is_prompt) {
    return (rule->action == ACTION_DROP || engine->rules->writes_json) &&
           !act_is_plain_pass(engine, rule) && !acts_on_unfinished(engine, rule, is_prompt);
}

static struct rule *rule_for_unfinished(const struct engine *engine, struct subject *subject,
                                        bool is_prompt) {
    // An unfinished line would leave half a remembered value behind.
    subject->remembered_by = UINT64_MAX;
    struct rule *rule = decide(engine, subject, 0);
    while (rule != NULL && (fails_at_once(engine, rule, subject) ||
                            is_left_to_later_rules(engine, rule, is_prompt))) {
        rule = decide(engine, subject, subject->rule_number + 1);
    }
    return rule;
}

const struct rule *held_lines_rule_for_unfinished(const struct engine *engine) {
    struct subject subject = subject_of_unfinished(engine->linebuf);
    const struct line line = line_first(linebuf_unfinished(engine->linebuf));
    return subject_begin(engine, &subject, line) ? rule_for_unfinished(engine, &subject, false)
                                                 : NULL;
}

void held_lines_release_unfinished(struct engine *engine, bool is_prompt) {
    struct linebuf *linebuf = engine->linebuf;
    find_level_of_unfinished(engine);
    // The next record must not be glued to a JSON object whose newline is still to come.
    if (engine->rules->writes_json && json_is_object(linebuf_unfinished(linebuf)) &&
        buffer_append_byte(&linebuf->held, '\n')) {
        held_lines_resume(engine, (struct resumption){0});
        return;
    }
    const struct line_origin origin = linebuf_origin_at(linebuf, linebuf->finished);
    struct round round = begin_round(engine, (struct resumption){0});
    linebuf->finished = linebuf->held.length;
    while (linebuf->start < linebuf->finished) {
        struct subject subject;
        const bool readable = read_first_line(&round, &subject);
        struct rule *rule = readable ? rule_for_unfinished(engine, &subject, is_prompt) : NULL;
        if (rule == NULL || !acts_on_unfinished(engine, rule, is_prompt) ||
            !act_is_allowed(engine)) {
            if (rule != NULL && engine->rules->recording != NULL) {
                send_to_recording(engine, rule, &subject, subject.line.bytes, true);
            }
            pass(&round, subject.line.bytes);
        } else if (rule->split) {
            split(&round, rule, &subject);
        } else {
            act_on(&round, rule, &subject, subject.line.bytes);
        }
    }
    linebuf->mode = linebuf->last_passed ? LINEBUF_PASSING : LINEBUF_FILTERING;
    end_round(&round);
    if (linebuf->last_passed) {
        linebuf->released = origin;
    }
}

#include "engine/block.h"

#include "engine/decide.h"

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

enum block_state block_begin(const struct engine *engine, struct rule *rule,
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

enum block_state block_offer(const struct engine *engine, struct line next) {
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

enum block_state block_cut_short(const struct engine *engine) {
    return engine->linebuf->block.rule->block.kind == BLOCK_WHILE ? conclude(engine) : BLOCK_FAILED;
}

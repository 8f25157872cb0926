#include "engine/act.h"

#include "engine/decide.h"
#include "engine/masked_hash.h"
#include "engine/replay.h"

// A rule that only wraps lines as JSON hides none, unless the user has set a level.
static bool is_too_verbose(const struct rule *rule, enum level level) {
    return rule->action == ACTION_KEEP && level > rule->set->max_level &&
           (!rule->except_json || ruleset_gives(rule->set, SETTING_MAX_LEVEL));
}

bool act_is_plain_pass(const struct engine *engine, const struct rule *rule) {
    return rule_is_shown(engine, rule) ||
           (rule->action == ACTION_KEEP && rule->format == NULL && rule->first == 0 &&
            !rule->has_level_group && !rule->has_auto_level && !is_too_verbose(rule, rule->level));
}

bool act_needs_linebuf(const struct engine *engine, const struct rule *rule) {
    return rule->block.kind != BLOCK_NONE || rule->frame ||
           (rule->split && !rule_is_shown(engine, rule));
}

bool act_is_allowed(const struct engine *engine) {
    return engine->callbacks->confirm == NULL || engine->callbacks->confirm(engine->context);
}

static enum level level_of_initial(char initial) {
    static const char *const INITIALS[LEVEL_COUNT] = {
        [LEVEL_ERROR] = "FCEfce", [LEVEL_WARN] = "Ww",    [LEVEL_INFO] = "INin",
        [LEVEL_DEBUG] = "Dd",     [LEVEL_TRACE] = "TVtv",
    };
    for (enum level level = LEVEL_ERROR; level < LEVEL_COUNT && initial != '\0'; level++) {
        if (strchr(INITIALS[level], initial) != NULL) {
            return level;
        }
    }
    return LEVEL_NONE;
}

static enum level level_of(const struct engine *engine, const struct rule *rule,
                           const struct subject *subject) {
    const bool takes_own = rule->has_auto_level && subject->own_level != LEVEL_NONE;
    const enum level otherwise = takes_own ? subject->own_level : rule->level;
    if (!rule->has_level_group) {
        return otherwise;
    }
    const struct text word = regex_named_group(rule->pattern, &engine->workspace->regex,
                                               subject->text, FIELD_NAMES[FIELD_LEVEL]);
    const enum level level = word.length > 0 ? level_of_initial(word.bytes[0]) : LEVEL_NONE;
    return level != LEVEL_NONE ? level : otherwise;
}

static enum verdict drop(const struct engine *engine, const struct record *record) {
    const struct rule *rule = record->rule;
    const struct ruleset *set = rule->set;
    if (rule->dropped == NULL && set->collect != NULL) {
        record->subject->is_declined = !set->collect(set->collector, engine, record);
        return record->subject->is_declined ? VERDICT_PASS : VERDICT_DROP;
    }
    if (rule->dropped != NULL &&
        !send_record(engine, rule->dropped, rule->dropped_format, record)) {
        return VERDICT_PASS;
    }
    if (rule->replay == CHOICE_ON) {
        const char *library = engine->rules->writes_json ? record_library(engine, record) : "";
        replay_add(NULL, &(struct replayed){record->bytes, record->stream, library});
    }
    return VERDICT_DROP;
}

static enum verdict let_through(struct engine *engine, const struct record *record) {
    const struct rule *rule = record->rule;
    if (rule->action == ACTION_ROUTE) {
        return send_record(engine, rule->to, rule->format, record) ? VERDICT_ROUTE : VERDICT_PASS;
    }
    if (rule->format != NULL) {
        if (!format_record(engine, rule->format, record)) {
            return VERDICT_PASS;
        }
        engine_emit(engine, buffer_text(&engine->workspace->output));
    }
    return VERDICT_KEEP;
}

// False if memory ran out.
static bool find_key(const struct engine *engine, const struct record *record, uint64_t *key) {
    struct workspace *workspace = engine->workspace;
    if (record->rule->by != NULL) {
        const bool formatted = format_record(engine, record->rule->by, record);
        *key = hash_text(buffer_text(&workspace->output));
        return formatted;
    }
    *key = hash_text(text_of(""));
    for (struct text rest = record->bytes; rest.length > 0;) {
        const struct line line = line_first(rest);
        *key = masked_hash(*key, line_text(line, &workspace->other_text));
        *key = hash_more(*key, text_of("\r"));
        if (workspace->other_text.failed) {
            buffer_clear(&workspace->other_text);
            return false;
        }
        rest = text_from(rest, line.bytes.length);
    }
    return true;
}

static enum verdict limit_by_key(struct engine *engine, const struct record *record,
                                 int64_t now_ms) {
    const struct rule *rule = record->rule;
    uint64_t key = 0;
    if (!find_key(engine, record, &key)) {
        return VERDICT_PASS;
    }
    if (repeats_are_due(rule->repeats, now_ms)) {
        notice_send_closed(engine, rule->repeats, now_ms);
    }
    const struct repeat_limit limit = {rule->first, rule->per_ms};
    struct held_back unreported;
    bool admitted = repeats_admit(rule->repeats, limit, key, now_ms, &unreported);
    notice_send(engine, unreported);
    // A service's windows are not this process's, which then only counts what it holds back.
    if (rule->tally->service != NULL) {
        admitted = tally_admit_key(rule->tally, key, rule->first, rule->per_ms, now_ms);
        if (admitted) {
            notice_send(engine, repeats_take(rule->repeats, key));
        }
    }
    const enum verdict verdict = admitted ? let_through(engine, record) : drop(engine, record);
    if (verdict == VERDICT_DROP) {
        notice_count(engine, record, key);
    }
    return verdict;
}

// Matching a block's later lines has overwritten the groups of its first. False if they are needed
// and cannot be had again.
static bool match_first_line_again(const struct engine *engine, struct rule *rule,
                                   const struct subject *subject) {
    const bool uses_groups = rule->format != NULL || rule->by != NULL ||
                             rule->dropped_format != NULL || rule->has_level_group ||
                             rule->set->collect != NULL;
    return rule->block.kind == BLOCK_NONE || rule->pattern == NULL || !uses_groups ||
           decide_match(engine, rule, rule->pattern, subject->text) == REGEX_MATCH;
}

static enum verdict apply_action(struct engine *engine, struct rule *rule, struct subject *subject,
                                 struct text bytes) {
    if (rule_is_shown(engine, rule)) {
        return VERDICT_SHOW;
    }
    if (!match_first_line_again(engine, rule, subject)) {
        return VERDICT_PASS;
    }
    const struct record record = {
        .rule = rule,
        .bytes = bytes,
        .level = level_of(engine, rule, subject),
        .stream = engine->linebuf->stream,
        .subject = subject,
    };
    if (rule->action == ACTION_DROP || is_too_verbose(rule, record.level)) {
        return drop(engine, &record);
    }
    const int64_t now_ms = rule->per_ms != 0 ? engine->callbacks->monotonic_ms(engine->context) : 0;
    if (rule->repeats != NULL) {
        return limit_by_key(engine, &record, now_ms);
    }
    const bool admitted =
        rule->first == 0 || tally_admit(rule->tally, rule->first, rule->per_ms, now_ms);
    return admitted ? let_through(engine, &record) : drop(engine, &record);
}

// The rule of a lower layer for a message that a collector has declined, or NULL if it passes.
static struct rule *decide_below(const struct engine *engine, const struct rule *declining,
                                 struct subject *subject) {
    const size_t below = subject->rule_number / RULE_NUMBERS_PER_LAYER + 1;
    if (act_needs_linebuf(engine, declining)) {
        return NULL;
    }
    struct rule *rule = decide(engine, subject, below * RULE_NUMBERS_PER_LAYER);
    return rule != NULL && !act_needs_linebuf(engine, rule) ? rule : NULL;
}

bool act(struct engine *engine, struct rule *rule, struct subject *subject, struct text bytes) {
    static const enum outcome OUTCOMES[] = {
        [VERDICT_PASS] = OUTCOME_FAILED,  [VERDICT_KEEP] = OUTCOME_MATCHED,
        [VERDICT_SHOW] = OUTCOME_MATCHED, [VERDICT_DROP] = OUTCOME_DROPPED,
        [VERDICT_ROUTE] = OUTCOME_ROUTED,
    };
    if (engine->rules->recording != NULL) {
        send_to_recording(engine, rule, subject, bytes, false);
    }
    enum verdict verdict = apply_action(engine, rule, subject, bytes);
    for (struct rule *below = NULL;
         subject->is_declined && (below = decide_below(engine, rule, subject)) != NULL;) {
        subject->is_declined = false;
        rule = below;
        verdict = apply_action(engine, rule, subject, bytes);
    }
    tally_message(rule->tally, OUTCOMES[verdict], bytes);
    engine_observe(engine, rule, verdict, bytes);
    if (engine->workspace->output.length > 0) {
        buffer_trim(&engine->workspace->output);
    }
    return verdict == VERDICT_PASS || verdict == VERDICT_SHOW || rule->copy ||
           (verdict == VERDICT_KEEP && rule->format == NULL);
}

void engine_summarize(const struct ruleset *rules, struct buffer *lines) {
    for (const struct tally *tally = rules->tallies; tally != NULL; tally = tally->next) {
        if (tally_read(tally, OUTCOME_MATCHED) == 0) {
            continue;
        }
        buffer_append_string(lines, "quiet: ");
        buffer_append_string(lines, tally->name);
        buffer_append_string(lines, ": ");
        buffer_append_number(lines, tally_read(tally, OUTCOME_MATCHED));
        buffer_append_string(lines, " matched, ");
        buffer_append_number(lines, tally_read(tally, OUTCOME_DROPPED));
        buffer_append_string(lines, " dropped\n");
    }
}

#include "engine/act.h"

#include "engine/format.h"

static bool is_too_verbose(const struct engine *engine, const struct rule *rule) {
    return rule->action == ACTION_KEEP && rule->level > engine->rules->max_level;
}

bool act_is_plain_pass(const struct engine *engine, const struct rule *rule) {
    return rule_is_shown(engine, rule) || (rule->action == ACTION_KEEP && rule->format == NULL &&
                                           rule->first == 0 && !is_too_verbose(engine, rule));
}

bool act_is_allowed(const struct engine *engine) {
    return engine->host->confirm == NULL || engine->host->confirm(engine->context);
}

static bool is_among_first(const struct engine *engine, const struct rule *rule) {
    const int64_t now_ms = rule->per_ms != 0 ? engine->host->monotonic_ms(engine->context) : 0;
    return rule->first == 0 || tally_admit(rule->tally, rule->first, rule->per_ms, now_ms);
}

struct text act_with_newline(const struct engine *engine, struct text bytes) {
    if (text_ends_with(bytes, '\n')) {
        return bytes;
    }
    struct buffer *copy = &engine->workspace->output;
    buffer_clear(copy);
    buffer_append(copy, bytes);
    buffer_append_byte(copy, '\n');
    return copy->failed ? (struct text){NULL, 0} : buffer_text(copy);
}

static bool send(const struct engine *engine, const struct destination *to, const struct rule *rule,
                 struct subject *subject, struct text bytes) {
    const struct message message = {
        .bytes = act_with_newline(engine, bytes),
        .rule = rule->tally->name,
        .level = rule->level ? rule->level : LEVEL_INFO,
        .stream = engine->lane->stream,
        .library = to->kind == TO_JOURNAL ? subject_library(engine, subject) : "",
    };
    if (message.bytes.bytes == NULL || !engine->host->send(engine->context, to, &message)) {
        tally_count(rule->tally, OUTCOME_FAILED);
        return false;
    }
    return true;
}

static enum verdict drop(const struct engine *engine, const struct rule *rule,
                         struct subject *subject, struct text bytes) {
    const struct destination *evidence = engine->rules->dropped;
    if (evidence != NULL && !send(engine, evidence, rule, subject, bytes)) {
        return VERDICT_PASS;
    }
    tally_count(rule->tally, OUTCOME_DROPPED);
    return VERDICT_DROP;
}

static enum verdict carry_out(struct engine *engine, const struct rule *rule,
                              struct subject *subject, struct text bytes) {
    if (rule_is_shown(engine, rule)) {
        return VERDICT_SHOW;
    }
    if (rule->action == ACTION_DROP || is_too_verbose(engine, rule) ||
        !is_among_first(engine, rule)) {
        return drop(engine, rule, subject, bytes);
    }
    if (rule->format != NULL) {
        if (!format_message(engine, rule, subject, bytes)) {
            return VERDICT_PASS;
        }
        bytes = buffer_text(&engine->workspace->output);
    }
    if (rule->action == ACTION_ROUTE) {
        if (!send(engine, rule->to, rule, subject, bytes)) {
            return VERDICT_PASS;
        }
        tally_count(rule->tally, OUTCOME_ROUTED);
        return VERDICT_ROUTE;
    }
    if (rule->format != NULL) {
        engine_emit(engine, bytes);
    }
    return VERDICT_KEEP;
}

bool act(struct engine *engine, struct rule *rule, struct subject *subject, struct text bytes) {
    tally_count(rule->tally, OUTCOME_MATCHED);
    const enum verdict verdict = carry_out(engine, rule, subject, bytes);
    engine_observe(engine, rule, verdict, bytes);
    if (engine->workspace->output.length > 0) {
        buffer_trim(&engine->workspace->output);
    }
    return verdict == VERDICT_PASS || verdict == VERDICT_SHOW ||
           (verdict == VERDICT_KEEP && rule->format == NULL);
}

void engine_send_notices(const struct engine *engine) {
    (void)engine;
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

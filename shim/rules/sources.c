#include "rules/sources.h"

#include "base/environment.h"
#include "base/large_stack.h"
#include "engine/replay.h"
#include "exec/inherit.h"
#include "libc/real.h"
#include "rules/current.h"

#include <errno.h>

enum {
    WARNING_TIMEOUT_MS = 500
};

// A library that was only opened has been asked for nothing yet.
static const char IDLE_RULES[] = "whole_lines = false; hold_ms = 0;";

_Atomic uint64_t sources_control_in_force;

static struct lock loading;
static bool has_rules;
static const char *usual_text = "";

struct first_error {
    struct buffer line;
    struct buffer identity; // the same in a child, which knows the file by its absolute path
};

static void note_first_error(void *context, const struct load_error *load_error) {
    struct first_error *first = context;
    if (first->line.length == 0) {
        struct load_error anywhere = *load_error;
        anywhere.file = basename(load_error->file);
        load_error_describe(load_error, &first->line);
        load_error_describe(&anywhere, &first->identity);
    }
}

static void print_warning(struct buffer *line, bool is_wanted) {
    if (line->length > 0 && is_wanted) {
        kernel_write_with_timeout(STDERR_FILENO, buffer_text(line), WARNING_TIMEOUT_MS);
    }
    buffer_free(line);
}

// `quiet status` and the others often have the service's environment, as in ExecReload or under
// kubectl exec. Joining would count them, and would wipe the counts of a service that has ended.
static void join(struct ruleset *rules, bool may_warn) {
    struct buffer warning = {0};
    if (rules->service != NULL && strcmp(program_invocation_short_name, "quiet") != 0) {
        rule_source_join(rules, &warning);
    }
    print_warning(&warning,
                  may_warn && warning.length > 0 && inherit_is_new_warning(buffer_text(&warning)));
}

// After an error no rule applies, but lines are still kept whole.
static struct ruleset *load_first(void) {
    struct first_error first = {0};
    struct load_request request = load_request_from_environment();
    request.program = program_invocation_short_name;
    request.report = note_first_error;
    request.context = &first;
    if (!library_is_ahead_of_libc() && !load_request_names_rules(&request)) {
        usual_text = IDLE_RULES;
        request.text = text_of(usual_text);
    }
    struct ruleset *rules = rule_source_load(&request);
    inherit_rule_files(request.config);
    const bool has_error = rules == NULL;
    if (has_error) {
        print_warning(&first.line, inherit_is_new_warning(buffer_text(&first.identity)));
        buffer_free(&first.identity);
        rules = rule_source_load_nothing();
    }
    if (rules != NULL) {
        join(rules, !has_error);
    }
    return rules;
}

// The settings of the idle rules must not hold for the layers above them.
static bool put_in_force(struct ruleset *rules, const char *text) {
    if (text == IDLE_RULES) {
        rules->given_settings = 0;
    }
    return current_rules_replace(rules);
}

bool sources_start(void) {
    struct ruleset *rules = environment_switches_off() ? NULL : load_first();
    has_rules = rules != NULL && put_in_force(rules, usual_text);
    sources_control_in_force = rule_source_control_applied;
    return has_rules;
}

struct text_change {
    struct text text;
    struct buffer error;
    struct ruleset *layer;
    bool is_made;
};

static void change_text(void *argument) {
    struct text_change *change = argument;
    if (!lock_acquire(&loading, LOCK_TIMEOUT_MS)) {
        return;
    }
    struct active_rules *old = current_base_rules_ref();
    struct ruleset *rules =
        rule_source_load_with_text(change->text, old != NULL ? old->rules : NULL, &change->error);
    if (rules != NULL && has_rules) {
        join(rules, true);
        change->is_made = put_in_force(rules, change->text.bytes);
        sources_control_in_force = rule_source_control_applied;
    } else {
        change->is_made = rules != NULL;
        ruleset_free(rules);
    }
    lock_release(&loading);
    active_rules_unref(old);
}

// Calls `load` with the change, which it may leave unmade.
static bool try_change(void (*load)(void *change), struct text_change *change, struct buffer *why) {
    large_stack_call(load, change);
    if (!change->is_made) {
        buffer_append(why, change->error.length > 0 ? buffer_text(&change->error)
                                                    : text_of("quiet: text: out of memory\n"));
    }
    buffer_free(&change->error);
    return change->is_made;
}

bool sources_set_text(const char *text, struct buffer *why) {
    struct text_change change = {.text = text_of(text != NULL ? text : usual_text)};
    return try_change(change_text, &change, why);
}

static void load_layer(void *argument) {
    struct text_change *change = argument;
    if (lock_acquire(&loading, LOCK_TIMEOUT_MS)) {
        change->layer = rule_source_load_layer(change->text, &change->error);
        change->is_made = change->layer != NULL;
        lock_release(&loading);
    }
}

struct ruleset *sources_load_layer(const char *text, struct buffer *why) {
    struct text_change change = {.text = text_of(text)};
    try_change(load_layer, &change, why);
    return change.layer;
}

static void apply_pending_reload(void *unused) {
    (void)unused;
    if (!lock_acquire(&loading, LOCK_TIMEOUT_MS)) {
        return;
    }
    struct buffer warning = {0};
    struct active_rules *old = rule_source_has_pending_reload() ? current_base_rules_ref() : NULL;
    struct ruleset *rules =
        old != NULL ? rule_source_apply_pending_reload(old->rules, &warning) : NULL;
    if (rules != NULL) {
        current_rules_replace(rules);
    }
    sources_control_in_force = rule_source_control_applied;
    lock_release(&loading);
    active_rules_unref(old);
    print_warning(&warning, true);
}

void sources_catch_up(void) {
    const int saved_errno = errno;
    large_stack_call(apply_pending_reload, NULL);
    errno = saved_errno;
}

void sources_after_fork(void) {
    lock_reset(&loading);
    if (sources_control_in_force != rule_source_control_applied) {
        rule_source_repeat_reload();
    }
    rule_source_set_pid(getpid());
    replay_after_fork();
    current_rules_after_fork();
}

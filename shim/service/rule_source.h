// This process's rules over time: the first set, and those that follow from a service's reloads
// or from a text that the application gives. No file is read twice, so the later loads work in a
// chroot and under another user. One thread at a time may call these.
#pragma once

#include "loader/loader.h"

#include <sys/types.h>

// As load_rules, and remembers what the request and its files said. Call it once.
struct ruleset *rule_source_load(const struct load_request *request);

// Stands in for a first load that had an error: no rules, but a reload can bring some.
struct ruleset *rule_source_load_nothing(void);

// The latest rules, with `text` in place of the request's. NULL after an error in it, which is
// described in `why`, or when memory ran out. `old` may be NULL.
struct ruleset *rule_source_load_with_text(struct text text, struct ruleset *old,
                                           struct buffer *why);

// The rules of `text` alone, for a layer. They pause and count with the service. NULL after an
// error, which is described in `why`.
struct ruleset *rule_source_load_layer(struct text text, struct buffer *why);

// Joins the service that the rules name, if any, unless the process is in one. Call it before the
// rules are used. If the process must count for itself, `warning` gets a line.
void rule_source_join(struct ruleset *rules, struct buffer *warning);

// The process that `quiet tail` names: this one by default. A forked child must call it.
void rule_source_set_pid(pid_t pid);

extern const _Atomic uint64_t *_Atomic rule_source_control_word;
extern _Atomic uint64_t rule_source_control_applied; // the word's value when it was last acted on

// The control word changes with every command. Any thread may call this and
// rule_source_has_pending_reload at any time.
static inline uint64_t rule_source_control(void) {
    return atomic_load_explicit(
        atomic_load_explicit(&rule_source_control_word, memory_order_acquire),
        memory_order_relaxed);
}

static inline bool rule_source_has_pending_reload(void) {
    return rule_source_control() != rule_source_control_applied;
}

// Pauses or resumes. After a reload it returns the rules that are to replace `old`, else NULL.
struct ruleset *rule_source_apply_pending_reload(struct ruleset *old, struct buffer *warning);

// For the child of a fork that came while another thread was applying a reload.
void rule_source_repeat_reload(void);

// State for one hooked call that filters or writes text, from entry to return. It is the context
// of the engine's, the queue's and the destinations' callbacks, which context.c implements.
#pragma once

#include "output/guard.h"
#include "output/thread.h"
#include "output/write.h"

struct context {
    struct guard *guard;
    struct thread *thread;

    // The application's call. At a barrier or in the timer there is none, and `fd` is -1.
    int fd;
    struct watch watch;
    uintptr_t return_address; // of the hook, or 0
    FILE *file;               // NULL for a call on a descriptor
    struct segments *segments;
    bool may_cancel; // the call is a cancellation point if it writes

    struct output_file *output; // the descriptor's, or the one whose queue is locked
    struct write_options options;
    struct queue_call queue_call;

    // Who printed the text that is being filtered. The stack is searched only when a rule asks.
    const struct caller *caller;
    bool knows_caller;

    bool is_confirmed;   // `fd` has been seen to lead to the watched file during this call
    bool ends_held_line; // so a signal handler's text could be taken for the end of noise
    bool has_edited;     // a rule may have changed some text
};

extern const struct sinks_callbacks CONTEXT_SINKS_CALLBACKS;

// For the application's own text. False if it must pass: the descriptor is not watched, or memory
// ran out.
bool context_begin(struct context *context, struct guard *guard, int fd, uintptr_t return_address);
bool context_begin_on_file(struct context *context, struct guard *guard, FILE *file,
                           uintptr_t return_address);

// The same for a thread that has rules, which it keeps even if newer ones have come.
void context_init(struct context *context, struct guard *guard, struct thread *thread, int fd,
                  uintptr_t return_address);

// For text that is held already. A thread that has never printed works with `temporary`, which
// starts as all zeros and is then passed to thread_free_temporary.
bool context_begin_for_held(struct context *context, struct guard *guard, enum wait_mode wait_mode,
                            struct thread *temporary);

bool context_lock_queue(struct context *context, struct output_file *output);
void context_unlock_queue(struct context *context);

// Who is printing, as far as these rules need to know. NULL if that is unknown.
const struct caller *context_find_caller(struct ruleset *rules, uintptr_t return_address);
const struct caller *context_caller(struct context *context);

// Whether the end of a line needs `ends_held_line`. A bare newline, as from std::endl, is no text
// that a signal handler could lose.
static inline bool could_lose_text(struct text line_end) {
    return line_end.length > 1;
}

// For text that an earlier call printed. NULL is an unknown caller.
static inline void context_set_caller(struct context *context, const struct caller *caller) {
    context->caller = caller;
    context->knows_caller = true;
}

// For text that the code on the stack is printing.
static inline void context_use_stack(struct context *context) {
    context->knows_caller = false;
}

static inline struct ruleset *context_rules(const struct context *context) {
    return context->queue_call.own_rules->rules;
}

// The engine, set up for lines that are in no queue.
struct engine *context_engine(struct context *context);

// Checks that the descriptor is still the file it was. Some applications close it by a raw system
// call.
bool context_confirm_file(struct context *context);
// The same, but in a flood of calls only some are checked.
bool context_spot_check_file(struct context *context);

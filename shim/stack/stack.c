#include "stack/stack.h"

#include "base/kernel.h"
#include "base/memory.h"
#include "stack/unwind.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MAX_OBJECTS = 64,
    MAX_CALLERS = 16384,
    CALLER_BUCKET_BITS = 8,
};

// Equal names have the same address.
struct names {
    size_t count;
    size_t count_with_outer;
    bool starts_in_program;
    uint64_t hash;
    const char *texts[MAX_OBJECTS];
};

// A line may be held for any time, so each different caller is copied, once.
struct known_caller {
    struct known_caller *next;
    struct caller caller;
    const char *texts[];
};

static struct known_caller *_Atomic known_callers[1 << CALLER_BUCKET_BITS];
static _Atomic size_t known_count;

static const char *program_name(void) {
    static const char *_Atomic name;
    if (name == NULL) {
        char *path = memory_allocate_zeroed(1, PATH_MAX);
        const bool found = path != NULL && readlink("/proc/self/exe", path, PATH_MAX - 1) > 0;
        name = found ? basename(path) : program_invocation_short_name;
    }
    return name;
}

static void add_name(struct names *names, const char *text) {
    for (size_t i = 0; i < names->count_with_outer; i++) {
        if (names->texts[i] == text) {
            return;
        }
    }
    names->texts[names->count_with_outer++] = text;
    names->hash = (names->hash ^ (uintptr_t)text) * 0x9E3779B97F4A7C15;
}

static bool is_same(const struct caller *caller, const struct names *names) {
    bool same =
        caller->count == names->count && caller->count_with_outer == names->count_with_outer;
    for (size_t i = 0; same && i < names->count_with_outer; i++) {
        same = caller->objects[i] == names->texts[i];
    }
    return same;
}

static const struct caller *add_caller(struct known_caller *_Atomic *bucket,
                                       const struct names *names) {
    const size_t size = names->count_with_outer * sizeof *names->texts;
    struct known_caller *added =
        known_count++ < MAX_CALLERS ? memory_allocate(sizeof *added + size) : NULL;
    if (added == NULL) {
        return NULL;
    }
    memcpy(added->texts, names->texts, size);
    added->caller = (struct caller){.count = names->count,
                                    .objects = added->texts,
                                    .count_with_outer = names->count_with_outer,
                                    .starts_in_program = names->starts_in_program};
    added->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &added->next, added)) {
    }
    return &added->caller;
}

static const struct caller *caller_of(const struct names *names) {
    struct known_caller *_Atomic *bucket = &known_callers[names->hash >> (64 - CALLER_BUCKET_BITS)];
    for (const struct known_caller *known = *bucket; known != NULL; known = known->next) {
        if (is_same(&known->caller, names)) {
            return &known->caller;
        }
    }
    return add_caller(bucket, names);
}

const struct caller *stack_caller(bool whole_stack) {
    struct names names;
    names.count = 0;
    names.count_with_outer = 0;
    names.starts_in_program = false;
    names.hash = 0;
    bool is_beyond_program = false;
    const struct object_name *previous = NULL;

    struct unwind_memory memory;
    struct unwinder unwinder = unwind_begin(&memory);
    while (unwind_next(&unwinder) && unwinder.frame->object != NULL) {
        const struct object_name *object = unwinder.frame->object;
        if (object->kind == OBJECT_RUNTIME || object == previous) {
            continue;
        }
        previous = object;
        if (object->kind != OBJECT_PROGRAM) {
            add_name(&names, object->text);
        } else if (names.count_with_outer == 0) {
            names.starts_in_program = true;
            add_name(&names, program_name());
        }
        names.count = is_beyond_program ? names.count : names.count_with_outer;
        is_beyond_program |= object->kind == OBJECT_PROGRAM;
        if ((is_beyond_program && !whole_stack) || names.count_with_outer == MAX_OBJECTS) {
            break;
        }
    }
    return caller_of(&names);
}

static bool is_runtime(const struct object_name *object) {
    return object != NULL && object->kind == OBJECT_RUNTIME;
}

__attribute__((noinline)) static struct object_name *walk_to_printer(void) {
    struct unwind_memory memory;
    struct unwinder unwinder = unwind_begin(&memory);
    while (unwind_next(&unwinder)) {
        if (!is_runtime(unwinder.frame->object)) {
            return unwinder.frame->object;
        }
    }
    return NULL;
}

static struct object_name *find_printer(uintptr_t hooks_return) {
    struct frame_finder finder;
    frame_finder_begin(&finder);
    struct object_name *object =
        hooks_return != 0 ? frame_find(&finder, hooks_return)->object : NULL;
    return object == NULL || is_runtime(object) ? walk_to_printer() : object;
}

struct printer stack_printer(uintptr_t hooks_return) {
    const struct object_name *object = find_printer(hooks_return);
    return (struct printer){object, object != NULL && object->kind == OBJECT_LIBRARY};
}

__attribute__((noinline)) static const struct caller *
caller_alone(const struct object_name *object) {
    struct names names = {.count = 1, .starts_in_program = object->kind == OBJECT_PROGRAM};
    add_name(&names, names.starts_in_program ? program_name() : object->text);
    return caller_of(&names);
}

const struct caller *stack_innermost_caller(uintptr_t hooks_return) {
    struct object_name *object = find_printer(hooks_return);
    if (object == NULL) {
        return NULL;
    }
    return object->alone ?: (object->alone = caller_alone(object));
}

// A program's strings mostly lie in one segment, which is remembered if it can never be unloaded.
bool stack_is_in_object(const void *start, size_t length) {
    static _Thread_local struct {
        uintptr_t start;
        uintptr_t end;
    } latest;
    const uintptr_t address = (uintptr_t)start;
    if (address >= latest.start && address < latest.end) {
        return length <= latest.end - address;
    }
    struct loaded_object segment;
    if (!object_find_segment(address, &segment)) {
        return false;
    }
    if (object_is_permanent(&segment)) {
        latest.start = segment.start;
        latest.end = segment.end;
    }
    return length <= segment.end - address;
}

bool stack_is_in_signal_handler(void) {
    struct unwind_memory memory;
    struct unwinder unwinder = unwind_begin(&memory);
    while (unwind_next(&unwinder)) {
    }
    return unwinder.frame->is_signal_return;
}

// A handler runs with its own signal blocked, unless it was installed with SA_NODEFER.
static bool could_be_in_signal_handler(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int signal = 1; signal < NSIG; signal++) {
        struct {
            sighandler_t handler;
            unsigned long flags;
            void *restorer;
            uint64_t mask;
        } action = {0};
        kernel_syscall(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask);
        const bool has_handler = (action.handler != SIG_DFL && action.handler != SIG_IGN) ||
                                 (action.flags & SA_RESETHAND) != 0;
        if (has_handler &&
            (sigismember(&blocked, signal) == 1 || (action.flags & SA_NODEFER) != 0)) {
            return true;
        }
    }
    return false;
}

// malloc may jump to its helper and leave no frame of its own, so every frame in a library that
// supplies it counts. A program that links its allocator statically has frames on every stack, so
// there only the printer and malloc's own frame count.
bool stack_allows_allocation(void) {
    struct unwind_memory memory;
    struct unwinder unwinder = unwind_begin(&memory);
    bool is_beyond_printer = false;
    while (unwind_next(&unwinder) && unwinder.frame->object != NULL) {
        const struct object_name *object = unwinder.frame->object;
        if (unwinder.frame->is_allocator ||
            (object->supplies_malloc && !(object->kind == OBJECT_PROGRAM && is_beyond_printer))) {
            return false;
        }
        is_beyond_printer |= !is_runtime(object);
    }
    const struct stack_frame *last = unwinder.frame;
    if (last->object == NULL) {
        // Generated code, such as the JVM's, is neither a signal handler nor an allocator.
        return !last->is_signal_return;
    }
    // Where the tables end early, anything could lie beyond.
    return last->layout.is_outermost ||
           (!last->object->supplies_malloc && !could_be_in_signal_handler());
}

struct stack_context stack_context(void) {
    return (struct stack_context){stack_is_in_signal_handler(), !stack_allows_allocation()};
}

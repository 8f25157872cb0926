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

// The objects that a walk has met, each once.
struct object_list {
    size_t count;
    size_t count_with_outer;
    uint64_t hash;
    const struct object_name *each[MAX_OBJECTS];
};

// A line may be held for any time, so each different caller is copied, once.
struct known_caller {
    struct known_caller *next;
    struct caller caller;
    const struct object_name *objects[]; // and then as many texts, for `caller`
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

static void add_object(struct object_list *list, const struct object_name *object) {
    for (size_t i = 0; i < list->count_with_outer; i++) {
        if (list->each[i] == object) {
            return;
        }
    }
    list->each[list->count_with_outer++] = object;
    list->hash = (list->hash ^ (uintptr_t)object) * 0x9E3779B97F4A7C15;
}

static bool is_same(const struct known_caller *known, const struct object_list *list) {
    bool same = known->caller.count == list->count &&
                known->caller.count_with_outer == list->count_with_outer;
    for (size_t i = 0; same && i < list->count_with_outer; i++) {
        same = known->objects[i] == list->each[i];
    }
    return same;
}

__attribute__((noinline)) static const struct caller *
add_caller(struct known_caller *_Atomic *bucket, const struct object_list *list) {
    const size_t count = list->count_with_outer;
    struct known_caller *added = known_count++ < MAX_CALLERS
                                     ? memory_allocate(sizeof *added + 2 * count * sizeof(void *))
                                     : NULL;
    if (added == NULL) {
        return NULL;
    }
    const char **texts = (const char **)(added->objects + count);
    struct caller *caller = &added->caller;
    *caller = (struct caller){
        .count = list->count,
        .objects = texts,
        .count_with_outer = count,
        .is_lasting = true,
        .starts_in_program = count > 0 && list->each[0]->kind == OBJECT_PROGRAM,
        .starts_in_language = count > 0 && list->each[0]->kind == OBJECT_LANGUAGE,
    };
    for (size_t i = 0; i < count; i++) {
        const struct object_name *object = list->each[i];
        added->objects[i] = object;
        texts[i] = object->kind == OBJECT_PROGRAM ? program_name() : object->text;
        caller->has_library |= object->kind == OBJECT_LIBRARY;
    }
    added->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &added->next, added)) {
    }
    return caller;
}

static const struct caller *caller_of(const struct object_list *list) {
    struct known_caller *_Atomic *bucket = &known_callers[list->hash >> (64 - CALLER_BUCKET_BITS)];
    for (const struct known_caller *known = *bucket; known != NULL; known = known->next) {
        if (is_same(known, list)) {
            return &known->caller;
        }
    }
    return add_caller(bucket, list);
}

// The program is listed only if it is the printer.
const struct caller *stack_caller(bool whole_stack) {
    struct object_list list;
    list.count = 0;
    list.count_with_outer = 0;
    list.hash = 0;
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
        if (object->kind != OBJECT_PROGRAM || list.count_with_outer == 0) {
            add_object(&list, object);
        }
        if (!is_beyond_program) {
            list.count = list.count_with_outer;
            is_beyond_program = object->kind == OBJECT_PROGRAM;
        }
        if ((is_beyond_program && !whole_stack) || list.count_with_outer == MAX_OBJECTS) {
            break;
        }
    }
    return caller_of(&list);
}

static bool is_skipped(const struct object_name *object) {
    return object != NULL && object->kind == OBJECT_RUNTIME;
}

__attribute__((noinline)) static struct object_name *walk_to_printer(void) {
    struct unwind_memory memory;
    struct unwinder unwinder = unwind_begin(&memory);
    while (unwind_next(&unwinder)) {
        if (!is_skipped(unwinder.frame->object)) {
            return unwinder.frame->object;
        }
    }
    return NULL;
}

static struct object_name *find_printer(uintptr_t hooks_return) {
    struct stack_frame uncached;
    struct object_name *object =
        hooks_return != 0 ? frame_find(&uncached, hooks_return)->object : NULL;
    return object == NULL || is_skipped(object) ? walk_to_printer() : object;
}

struct printer stack_printer(uintptr_t hooks_return) {
    const struct object_name *object = find_printer(hooks_return);
    return (struct printer){.object = object,
                            .is_library = object != NULL && object->kind == OBJECT_LIBRARY,
                            .is_language = object != NULL && object->is_language};
}

__attribute__((noinline)) static const struct caller *
caller_alone(const struct object_name *object) {
    struct object_list list = {.count = 1};
    add_object(&list, object);
    return caller_of(&list);
}

const struct caller *stack_innermost_caller(uintptr_t hooks_return) {
    struct object_name *object = find_printer(hooks_return);
    if (object == NULL) {
        return NULL;
    }
    if (object->alone == NULL) {
        object->alone = caller_alone(object);
    }
    return object->alone;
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

// Where the tables end early, anything could lie beyond. But generated code, such as the JVM's, is
// neither a signal handler nor an allocator.
static bool may_hide_frames(const struct stack_frame *last) {
    return last->object != NULL && !last->layout.is_outermost;
}

bool stack_is_in_signal_handler(void) {
    struct unwind_memory memory;
    struct unwinder unwinder = unwind_begin(&memory);
    while (unwind_next(&unwinder)) {
    }
    return unwinder.frame->is_signal_return ||
           (may_hide_frames(unwinder.frame) && could_be_in_signal_handler());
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
        is_beyond_printer |= !is_skipped(object);
    }
    const struct stack_frame *last = unwinder.frame;
    if (!may_hide_frames(last)) {
        return !last->is_signal_return;
    }
    return !last->object->supplies_malloc && !could_be_in_signal_handler();
}

#include "stack/stack.h"

#include "base/memory.h"
#include "stack/unwind.h"

#include <errno.h>
#include <limits.h>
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

// The next object outward that is no runtime, or NULL.
static const struct object_name *next_object(struct unwinder *unwinder) {
    while (unwind_next(unwinder)) {
        const struct object_name *object = unwinder->stack_frame->object;
        if (object == NULL || object->kind != OBJECT_RUNTIME) {
            return object;
        }
    }
    return NULL;
}

// Returns the program if the walk came to it.
static const struct object_name *add_libraries(struct unwinder *unwinder, struct names *names) {
    while (names->count_with_outer < MAX_OBJECTS) {
        const struct object_name *object = next_object(unwinder);
        if (object == NULL || object->kind == OBJECT_PROGRAM) {
            return object;
        }
        add_name(names, object->text);
    }
    return NULL;
}

const struct caller *stack_caller(bool whole_stack) {
    struct unwinder unwinder;
    unwind_begin(&unwinder);
    struct names names;
    names.count_with_outer = 0;
    names.hash = 0;
    const struct object_name *program = add_libraries(&unwinder, &names);
    names.starts_in_program = program != NULL && names.count_with_outer == 0;
    if (names.starts_in_program) {
        add_name(&names, program_name());
    }
    names.count = names.count_with_outer;
    while (whole_stack && program != NULL) {
        program = add_libraries(&unwinder, &names);
    }
    return caller_of(&names);
}

struct printer stack_printer(uintptr_t hooks_return) {
    const struct object_name *object = hooks_return != 0 ? unwind_object_at(hooks_return) : NULL;
    if (object == NULL || object->kind == OBJECT_RUNTIME) {
        struct unwinder unwinder;
        unwind_begin(&unwinder);
        object = next_object(&unwinder);
    }
    return (struct printer){object, object != NULL && object->kind == OBJECT_LIBRARY};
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

struct stack_context stack_context(void) {
    struct unwinder unwinder;
    unwind_begin(&unwinder);
    struct stack_context context = {0};
    while (unwind_next(&unwinder)) {
        context.in_signal_handler |= unwinder.stack_frame->is_signal_return;
        context.in_allocator |= unwinder.stack_frame->is_allocator;
    }
    return context;
}

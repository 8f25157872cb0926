#include "libc/stack.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>
#include <unwind.h>

enum {
    MOST_FRAMES = 256,
    MOST_OBJECTS = 16,
    MOST_CALLERS = 4096
};

// They print on others' behalf.
static const char *const RUNTIMES[] = {
    "libc.so",     "libc-2.",  "ld-linux", "libstdc++", "libc++",       "libgfortran",
    "libgcc_s.so", "libasan.", "libtsan.", "libubsan.", "libclang_rt.",
};

struct walk {
    size_t frames;
    uintptr_t object_start; // of the previous frame's object, to spare looking it up again
    uintptr_t object_end;
    size_t count;
    const char *objects[MOST_OBJECTS];
};

// A library may be unloaded while its line is held, so each different caller is copied, once.
struct known_caller {
    struct known_caller *next;
    struct caller caller;
    const char *objects[MOST_OBJECTS];
    char names[];
};

static struct known_caller *_Atomic known_callers;
static _Atomic size_t known_count;

static const char *main_program_name(void) {
    static const char *_Atomic name;
    if (name == NULL) {
        char *path = memory_allocate_zeroed(1, PATH_MAX);
        const bool found = path != NULL && readlink("/proc/self/exe", path, PATH_MAX - 1) > 0;
        name = found ? basename(path) : program_invocation_short_name;
    }
    return name;
}

static bool is_runtime(const char *name) {
    for (size_t i = 0; i < sizeof RUNTIMES / sizeof *RUNTIMES; i++) {
        if (strncmp(name, RUNTIMES[i], strlen(RUNTIMES[i])) == 0) {
            return true;
        }
    }
    return false;
}

// The code to which a signal handler returns, on x86-64 and on AArch64.
static const struct text SIGNAL_RETURNS[] = {
    {"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9},
    {"\x68\x11\x80\xd2\x01\x00\x00\xd4", 8},
};

// A walk must end here. The next frame is the interrupted one, and after a jump to nowhere the
// unwinder would fault on its code.
static bool is_signal_return(struct _Unwind_Context *frame) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers
    const char *code = (const char *)_Unwind_GetIP(frame);
    for (size_t i = 0; code != NULL && i < sizeof SIGNAL_RETURNS / sizeof *SIGNAL_RETURNS; i++) {
        const struct text known = SIGNAL_RETURNS[i];
        size_t same = 0;
        while (same < known.length && code[same] == known.bytes[same]) {
            same++;
        }
        if (same == known.length) {
            return true;
        }
    }
    return false;
}

static bool is_within(const struct walk *walk, uintptr_t address) {
    return address >= walk->object_start && address < walk->object_end;
}

static void add_object(struct walk *walk, const char *name) {
    for (size_t i = 0; i < walk->count; i++) {
        if (walk->objects[i] == name) {
            return;
        }
    }
    walk->objects[walk->count++] = name;
}

static _Unwind_Reason_Code note_object(struct _Unwind_Context *frame, void *argument) {
    struct walk *walk = argument;
    // A return address can lie just past the function that made the call.
    const uintptr_t address = _Unwind_GetIP(frame) - 1;
    if (++walk->frames == MOST_FRAMES || walk->count == MOST_OBJECTS || is_signal_return(frame)) {
        return _URC_END_OF_STACK;
    }
    struct dl_find_object object;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers
    if (is_within(walk, address) || _dl_find_object((void *)address, &object) != 0) {
        return _URC_NO_REASON;
    }
    walk->object_start = (uintptr_t)object.dlfo_map_start;
    walk->object_end = (uintptr_t)object.dlfo_map_end;
    const char *name = basename(object.dlfo_link_map->l_name);
    if (*name == '\0') {
        if (walk->count == 0) {
            add_object(walk, main_program_name());
        }
        return _URC_END_OF_STACK;
    }
    if (!is_within(walk, (uintptr_t)note_object) && !is_runtime(name)) {
        add_object(walk, name);
    }
    return _URC_NO_REASON;
}

static bool is_same(const struct caller *caller, const struct walk *walk) {
    bool same = caller->count == walk->count;
    for (size_t i = 0; same && i < walk->count; i++) {
        same = strcmp(caller->objects[i], walk->objects[i]) == 0;
    }
    return same;
}

static const struct caller *add_caller(const struct walk *walk) {
    size_t size = sizeof(struct known_caller);
    for (size_t i = 0; i < walk->count; i++) {
        size += strlen(walk->objects[i]) + 1;
    }
    struct known_caller *added = known_count++ < MOST_CALLERS ? memory_allocate(size) : NULL;
    if (added == NULL) {
        return NULL;
    }
    char *name = added->names;
    for (size_t i = 0; i < walk->count; i++) {
        added->objects[i] = name;
        name = mempcpy(name, walk->objects[i], strlen(walk->objects[i]) + 1);
    }
    added->caller = (struct caller){.count = walk->count, .objects = added->objects};
    added->next = known_callers;
    while (!atomic_compare_exchange_weak(&known_callers, &added->next, added)) {
    }
    return &added->caller;
}

static const struct caller *caller_of(const struct walk *walk) {
    for (const struct known_caller *known = known_callers; known != NULL; known = known->next) {
        if (is_same(&known->caller, walk)) {
            return &known->caller;
        }
    }
    return add_caller(walk);
}

const struct caller *(stack_caller)(bool whole_stack) {
    (void)whole_stack;
    struct walk walk = {0};
    _Unwind_Backtrace(note_object, &walk);
    return caller_of(&walk);
}

struct printer stack_printer(void) {
    struct walk walk = {0};
    _Unwind_Backtrace(note_object, &walk);
    if (walk.count == 0) {
        return (struct printer){0};
    }
    walk.count = 1;
    return (struct printer){caller_of(&walk), walk.objects[0] != main_program_name()};
}

struct search {
    size_t frames;
    struct stack_context found;
};

static bool is_allocator(uintptr_t function) {
    return function == (uintptr_t)malloc || function == (uintptr_t)calloc ||
           function == (uintptr_t)realloc || function == (uintptr_t)free ||
           function == (uintptr_t)posix_memalign || function == (uintptr_t)aligned_alloc;
}

static _Unwind_Reason_Code note_context(struct _Unwind_Context *frame, void *argument) {
    struct search *search = argument;
    int was_interrupted = 0;
    _Unwind_GetIPInfo(frame, &was_interrupted);
    search->found.in_signal_handler = was_interrupted != 0 || is_signal_return(frame);
    search->found.in_allocator |= is_allocator(_Unwind_GetRegionStart(frame));
    const bool is_last = search->found.in_signal_handler || ++search->frames == MOST_FRAMES;
    return is_last ? _URC_END_OF_STACK : _URC_NO_REASON;
}

struct stack_context stack_context(void) {
    struct search search = {0};
    _Unwind_Backtrace(note_context, &search);
    return search.found;
}

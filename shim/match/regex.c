#include "match/regex.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/large_stack.h"
#include "base/memory.h"
#include "match/literals.h"
#include "match/regex_jit.h"

#include <stdatomic.h>

// PCRE2's match limit does not bound time: it restarts at every position, and one step can scan
// the whole line. It is only trusted on short lines. Longer ones, and short ones that reach it,
// use a second compilation that reports every step, and so can be stopped by the clock.
enum {
    QUICK_LENGTH = 256,
    QUICK_MATCH_LIMIT = 1000,
    TIME_LIMIT_US = 8000,
    WORK_PER_CLOCK_READING = 16 * 1024,
    WORK_PER_STEP = 4,
    WORK_PER_ATTEMPT = 1024,
    ATTEMPT_CALLOUT = 1,
    HEAP_LIMIT_KB = 4096,
    JIT_STACK_START = 8 * 1024,
    JIT_STACK_LIMIT = 1024 * 1024,
    // JIT compilation costs as much as a few hundred interpreted matches. Most regexes in most
    // processes never run that often.
    MATCHES_BEFORE_JIT = 100,
    // Machine code takes over 1 KB for each regex. That of thousands overflows the processor's
    // caches, and then runs five times slower than the interpreter.
    MAX_JITTED = 512,
    MAX_JITTED_THAT_MISS = 128,
};

// Before 10.41, the interpreter keeps 20 KB on the stack.
static const bool INTERPRETER_NEEDS_LARGE_STACK = PCRE2_MAJOR == 10 && PCRE2_MINOR < 41;

// Each form is made when it is first needed.
struct regex {
    pcre2_code *_Atomic jitted;
    pcre2_code *_Atomic interpreted;
    pcre2_code *_Atomic metered;
    const char *pattern;
    uint32_t group_count;
    uint32_t name_count;
    _Atomic uint32_t matches;
    _Atomic bool stays_interpreted;
    _Atomic bool could_be_anchored; // exact once `interpreted` is there
    bool needs_text;
    bool literal;
};

static _Atomic size_t jitted_count;

// One run of PCRE2.
struct attempt {
    struct text text;
    uint32_t options;
    struct regex_scratch *scratch;
};

static void *allocate_for_pcre2(size_t size, void *unused) {
    (void)unused;
    return memory_allocate(size);
}

static void free_for_pcre2(void *block, void *unused) {
    (void)unused;
    memory_free(block);
}

static pcre2_general_context *create_allocator(void) {
    return pcre2_general_context_create(allocate_for_pcre2, free_for_pcre2, NULL);
}

static pcre2_code *compile(const struct regex *regex, uint32_t options, struct regex_error *error) {
    pcre2_general_context *allocator = create_allocator();
    pcre2_compile_context *context = allocator ? pcre2_compile_context_create(allocator) : NULL;
    pcre2_code *code = NULL;
    int problem = PCRE2_ERROR_NOMEMORY;
    error->offset = 0;
    if (context != NULL) {
        options |= regex->literal ? PCRE2_LITERAL : PCRE2_NEVER_UTF;
        code = pcre2_compile((PCRE2_SPTR)regex->pattern, PCRE2_ZERO_TERMINATED, options, &problem,
                             &error->offset, context);
    }
    if (code == NULL) {
        pcre2_get_error_message(problem, (PCRE2_UCHAR *)error->message, sizeof error->message);
    }
    pcre2_compile_context_free(context);
    pcre2_general_context_free(allocator);
    return code;
}

static uint32_t number_about(const pcre2_code *code, uint32_t what) {
    uint32_t number = 0;
    pcre2_pattern_info(code, what, &number);
    return number;
}

static bool is_anchored(const pcre2_code *code) {
    return (number_about(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED) != 0;
}

// The JIT ignores or counts differently what starts with "(*": leading options, limits and verbs.
static bool suits_jit(const struct regex *regex) {
    return regex->literal || strstr(regex->pattern, "(*") == NULL;
}

static struct regex *create(struct regex fields, struct regex_error *error) {
    struct regex *regex = memory_allocate(sizeof *regex);
    if (regex == NULL) {
        *error = (struct regex_error){.message = "out of memory"};
        return NULL;
    }
    *regex = fields;
    return regex;
}

static bool compile_at_once(struct regex *regex, struct regex_error *error) {
    pcre2_code *code = compile(regex, 0, error);
    if (code == NULL) {
        return false;
    }
    regex->interpreted = code;
    regex->could_be_anchored = is_anchored(code);
    regex->needs_text = number_about(code, PCRE2_INFO_MATCHEMPTY) == 0;
    regex->group_count = number_about(code, PCRE2_INFO_CAPTURECOUNT);
    regex->name_count = number_about(code, PCRE2_INFO_NAMECOUNT);
    regex->stays_interpreted = !suits_jit(regex);
    return true;
}

struct regex *regex_compile(const char *pattern, bool literal, struct regex_error *error) {
    struct literals unused;
    const struct regex_outline outline = literals_extract(pattern, literal, &unused);
    struct regex *regex = create((struct regex){.pattern = pattern,
                                                .literal = literal,
                                                .group_count = outline.group_count,
                                                .could_be_anchored = outline.is_anchored,
                                                .needs_text = outline.needs_text},
                                 error);
    if (regex != NULL && !outline.is_certain && !compile_at_once(regex, error)) {
        memory_free(regex);
        return NULL;
    }
    return regex;
}

// Whether what follows "(" could be a group's name, or a verb or option such as (*COMMIT).
static bool could_be_name_or_verb(const char *rest) {
    const bool looks_behind =
        rest[0] == '?' && rest[1] == '<' && (rest[2] == '=' || rest[2] == '!');
    return rest[0] == '*' || (rest[0] == '?' && !looks_behind &&
                              (rest[1] == '<' || rest[1] == 'P' || rest[1] == '\''));
}

struct regex *regex_trust(const char *pattern, bool literal, struct regex_error *error) {
    const char first = (char)(pattern[0] | 0x20);
    const bool starts_with_letter = first >= 'a' && first <= 'z' && pattern[1] != '{';
    struct regex fields = {.pattern = pattern,
                           .literal = literal,
                           .could_be_anchored = !literal && !starts_with_letter};
    for (const char *at = strchr(pattern, '('); at != NULL; at = strchr(at + 1, '(')) {
        if (could_be_name_or_verb(at + 1)) {
            return regex_compile(pattern, literal, error);
        }
        fields.group_count += at[1] != '?';
    }
    return create(fields, error);
}

void regex_free(struct regex *regex) {
    if (regex != NULL) {
        pcre2_code_free(regex->interpreted);
        jitted_count -= regex->jitted != NULL;
        regex_jit_free(regex->jitted);
        regex_jit_free(regex->metered);
        memory_free(regex);
    }
}

void regex_forbid_jit(void) {
    regex_jit_forbid();
}

const char *regex_pattern(const struct regex *regex) {
    return regex->pattern;
}

bool regex_is_literal(const struct regex *regex) {
    return regex->literal;
}

bool regex_could_be_anchored(const struct regex *regex) {
    return regex->could_be_anchored;
}

bool regex_needs_text(const struct regex *regex) {
    return regex->needs_text;
}

uint32_t regex_group_count(const struct regex *regex) {
    return regex->group_count;
}

uint32_t regex_name_count(const struct regex *regex) {
    return regex->name_count;
}

// An entry is the group's number, in two bytes, and then its name.
static PCRE2_SPTR name_entry(const struct regex *regex, uint32_t index) {
    PCRE2_SPTR table = NULL;
    pcre2_pattern_info(regex->interpreted, PCRE2_INFO_NAMETABLE, &table);
    return table + (size_t)index * number_about(regex->interpreted, PCRE2_INFO_NAMEENTRYSIZE);
}

const char *regex_name(const struct regex *regex, uint32_t index) {
    return (const char *)name_entry(regex, index) + 2;
}

static bool publish(pcre2_code *_Atomic *slot, pcre2_code *code) {
    pcre2_code *none = NULL;
    const bool is_first = atomic_compare_exchange_strong(slot, &none, code);
    if (!is_first) {
        regex_jit_free(code);
    }
    return is_first;
}

static void prepare_interpreted(void *argument) {
    struct regex *regex = argument;
    struct regex_error error;
    pcre2_code *code = compile(regex, 0, &error);
    if (code != NULL) {
        regex->could_be_anchored = is_anchored(code);
        publish(&regex->interpreted, code);
    }
}

void regex_prepare(struct regex *regex) {
    if (regex != NULL && regex->interpreted == NULL) {
        large_stack_call(prepare_interpreted, regex);
    }
}

// Works on a copy, as other threads may be matching with the original.
static void prepare_jitted(void *argument) {
    struct regex *regex = argument;
    pcre2_code *code = pcre2_code_copy(regex->interpreted);
    if (code != NULL && regex_jit_compile(code)) {
        jitted_count += publish(&regex->jitted, code);
    } else {
        regex->stays_interpreted = true;
        pcre2_code_free(code);
    }
}

// Such as "(*NOTEMPTY)(*LIMIT_HEAP=9)", before which nothing may stand.
static size_t length_of_leading_options(const char *pattern) {
    const char *at = pattern;
    while (at[0] == '(' && at[1] == '*') {
        const char *end = at + 2 + strspn(at + 2, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_=0123456789");
        if (*end != ')') {
            break;
        }
        at = end + 1;
    }
    return (size_t)(at - pattern);
}

// A report at every step makes a pattern of about 8 KB too large for PCRE2. Such a one reports
// only each attempt at a new position, and a match limit bounds the attempt.
static pcre2_code *compile_coarsely_metered(const struct regex *regex) {
    const size_t options = length_of_leading_options(regex->pattern);
    struct buffer pattern = {0};
    buffer_append_string(&pattern, "(*LIMIT_MATCH=100000)");
    buffer_append(&pattern, (struct text){regex->pattern, options});
    buffer_append_string(&pattern, "(?C");
    buffer_append_number(&pattern, ATTEMPT_CALLOUT);
    buffer_append_byte(&pattern, ')');
    buffer_append_string(&pattern, regex->pattern + options);
    buffer_append_byte(&pattern, '\0');
    struct regex_error error;
    pcre2_code *code =
        pattern.failed ? NULL : compile(&(struct regex){.pattern = pattern.bytes}, 0, &error);
    buffer_free(&pattern);
    return code;
}

static void prepare_metered(void *argument) {
    struct regex *regex = argument;
    struct regex_error error;
    pcre2_code *code = compile(regex, PCRE2_AUTO_CALLOUT, &error);
    if (code == NULL && !regex->literal) {
        code = compile_coarsely_metered(regex);
    }
    if (code != NULL && suits_jit(regex)) {
        regex_jit_compile(code);
    }
    publish(&regex->metered, code);
}

// The time is not the line's, or the first line could fare worse than the next.
__attribute__((noinline)) static void prepare(void (*job)(void *), struct regex *regex,
                                              struct regex_scratch *scratch) {
    const int64_t start = scratch->deadline_us != 0 ? clock_thread_cpu_us() : 0;
    large_stack_call(job, regex);
    if (scratch->deadline_us != 0) {
        scratch->deadline_us += clock_thread_cpu_us() - start;
    }
}

static int meter_step(pcre2_callout_block *step, void *argument) {
    struct regex_scratch *scratch = argument;
    const size_t here = step->current_position;
    const size_t moved =
        here > scratch->position ? here - scratch->position : scratch->position - here;
    scratch->position = here;
    scratch->work += moved;
    scratch->work += step->callout_number == ATTEMPT_CALLOUT ? WORK_PER_ATTEMPT : WORK_PER_STEP;
    if (scratch->work < WORK_PER_CLOCK_READING) {
        return 0;
    }
    scratch->work = 0;
    // CPU time, so that a busy machine changes no verdict.
    const int64_t now = clock_thread_cpu_us();
    if (scratch->deadline_us == 0) {
        scratch->deadline_us = now + TIME_LIMIT_US;
    }
    return now < scratch->deadline_us ? 0 : PCRE2_ERROR_CALLOUT;
}

static pcre2_jit_stack *jit_stack_of(void *argument) {
    struct regex_scratch *scratch = argument;
    return scratch->jit_stack;
}

static pcre2_match_context *create_match_context(struct regex_scratch *scratch,
                                                 pcre2_general_context *allocator, bool metered) {
    pcre2_match_context *context = pcre2_match_context_create(allocator);
    if (context == NULL) {
        return NULL;
    }
    pcre2_set_heap_limit(context, HEAP_LIMIT_KB);
    pcre2_jit_stack_assign(context, jit_stack_of, scratch);
    if (metered) {
        pcre2_set_callout(context, meter_step, scratch);
    } else {
        pcre2_set_match_limit(context, QUICK_MATCH_LIMIT);
    }
    return context;
}

static void free_groups(struct regex_scratch *scratch) {
    pcre2_match_data *groups = scratch->groups;
    scratch->group_capacity = 0;
    atomic_signal_fence(memory_order_seq_cst);
    scratch->groups = NULL;
    pcre2_match_data_free(groups);
}

__attribute__((noinline)) static bool grow_scratch(struct regex_scratch *scratch, uint32_t groups) {
    pcre2_general_context *allocator = create_allocator();
    if (allocator == NULL) {
        return false;
    }
    if (scratch->quick == NULL) {
        scratch->quick = create_match_context(scratch, allocator, false);
    }
    if (scratch->metered == NULL) {
        scratch->metered = create_match_context(scratch, allocator, true);
    }
    free_groups(scratch);
    scratch->groups = pcre2_match_data_create(groups, allocator);
    pcre2_general_context_free(allocator);
    if (scratch->quick != NULL && scratch->metered != NULL && scratch->groups != NULL) {
        scratch->group_capacity = groups;
    }
    return scratch->group_capacity != 0;
}

static bool has_scratch_for(struct regex_scratch *scratch, const struct regex *regex) {
    const uint32_t groups = regex->group_count;
    return groups < scratch->group_capacity || grow_scratch(scratch, groups + 4);
}

// Without a stack of its own, machine code takes 32 KB of the thread's.
__attribute__((noinline)) static bool create_jit_stack(struct regex_scratch *scratch) {
    pcre2_general_context *allocator = create_allocator();
    if (allocator != NULL) {
        scratch->jit_stack = pcre2_jit_stack_create(JIT_STACK_START, JIT_STACK_LIMIT, allocator);
    }
    pcre2_general_context_free(allocator);
    return scratch->jit_stack != NULL;
}

static void free_jit_stack(struct regex_scratch *scratch) {
    pcre2_jit_stack *stack = scratch->jit_stack;
    scratch->jit_stack = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    pcre2_jit_stack_free(stack);
}

static int run_machine_code(const pcre2_code *code, pcre2_match_context *context,
                            const struct attempt *attempt) {
    if (attempt->scratch->jit_stack == NULL && !create_jit_stack(attempt->scratch)) {
        return PCRE2_ERROR_NOMEMORY;
    }
    return pcre2_jit_match(code, (PCRE2_SPTR)attempt->text.bytes, attempt->text.length, 0,
                           attempt->options, attempt->scratch->groups, context);
}

struct interpretation {
    const pcre2_code *code;
    pcre2_match_context *context;
    const struct attempt *attempt;
    int result;
};

static void interpret_here(void *argument) {
    struct interpretation *job = argument;
    const struct attempt *attempt = job->attempt;
    job->result = pcre2_match(job->code, (PCRE2_SPTR)attempt->text.bytes, attempt->text.length, 0,
                              attempt->options, attempt->scratch->groups, job->context);
}

static int interpret(const pcre2_code *code, pcre2_match_context *context,
                     const struct attempt *attempt) {
    struct interpretation job = {code, context, attempt, PCRE2_ERROR_NOMEMORY};
    if (INTERPRETER_NEEDS_LARGE_STACK) {
        large_stack_call(interpret_here, &job);
    } else {
        interpret_here(&job);
    }
    return job.result;
}

static int interpret_quickly(struct regex *regex, const struct attempt *attempt) {
    if (regex->interpreted == NULL) {
        prepare(prepare_interpreted, regex, attempt->scratch);
    }
    return regex->interpreted == NULL
               ? PCRE2_ERROR_NOMEMORY
               : interpret(regex->interpreted, attempt->scratch->quick, attempt);
}

static bool is_answer(int result) {
    return result >= PCRE2_ERROR_NOMATCH;
}

static bool is_worth_jit(struct regex *regex, int result) {
    return jitted_count < (result >= 0 ? MAX_JITTED : MAX_JITTED_THAT_MISS) &&
           ++regex->matches >= MATCHES_BEFORE_JIT;
}

// The interpreter and the machine code reach their limits on different lines. So each is asked
// where the other has no answer, and it does not matter which of them is asked first.
__attribute__((noinline)) static int match_quickly_at_first(struct regex *regex,
                                                            const struct attempt *attempt) {
    const int result = interpret_quickly(regex, attempt);
    if (regex->stays_interpreted || !regex_jit_is_possible() || regex->interpreted == NULL ||
        (is_answer(result) && !is_worth_jit(regex, result))) {
        return result;
    }
    prepare(prepare_jitted, regex, attempt->scratch);
    return is_answer(result) || regex->jitted == NULL
               ? result
               : run_machine_code(regex->jitted, attempt->scratch->quick, attempt);
}

static int match_quickly(struct regex *regex, const struct attempt *attempt) {
    const pcre2_code *jitted = atomic_load_explicit(&regex->jitted, memory_order_acquire);
    if (jitted == NULL) {
        return match_quickly_at_first(regex, attempt);
    }
    const int result = run_machine_code(jitted, attempt->scratch->quick, attempt);
    return is_answer(result) ? result : interpret_quickly(regex, attempt);
}

__attribute__((noinline)) static int match_metered(struct regex *regex,
                                                   const struct attempt *attempt) {
    struct regex_scratch *scratch = attempt->scratch;
    if (regex->metered == NULL) {
        prepare(prepare_metered, regex, scratch);
    }
    if (regex->metered == NULL) {
        return PCRE2_ERROR_NOMEMORY;
    }
    size_t machine_code_size = 0;
    pcre2_pattern_info(regex->metered, PCRE2_INFO_JITSIZE, &machine_code_size);
    scratch->position = 0;
    return machine_code_size != 0 ? run_machine_code(regex->metered, scratch->metered, attempt)
                                  : interpret(regex->metered, scratch->metered, attempt);
}

static enum regex_result match(struct regex *regex, const struct attempt *attempt) {
    if (!has_scratch_for(attempt->scratch, regex)) {
        return REGEX_NO_MEMORY;
    }
    int result = PCRE2_ERROR_MATCHLIMIT;
    if (attempt->text.length <= QUICK_LENGTH || regex->literal) {
        result = match_quickly(regex, attempt);
    }
    if (!is_answer(result)) {
        result = match_metered(regex, attempt);
    }
    if (is_answer(result)) {
        attempt->scratch->groups_set = result >= 0 ? (uint32_t)result : 0;
        return result >= 0 ? REGEX_MATCH : REGEX_NO_MATCH;
    }
    // They may have grown by megabytes.
    free_groups(attempt->scratch);
    free_jit_stack(attempt->scratch);
    return result == PCRE2_ERROR_NOMEMORY ? REGEX_NO_MEMORY : REGEX_GAVE_UP;
}

enum regex_result regex_match(struct regex *regex, struct text text,
                              struct regex_scratch *scratch) {
    return match(regex, &(struct attempt){text, 0, scratch});
}

enum regex_result regex_match_not_empty(struct regex *regex, struct text text,
                                        struct regex_scratch *scratch) {
    return match(regex, &(struct attempt){text, PCRE2_NOTEMPTY, scratch});
}

bool regex_could_match(struct regex *regex, struct text start, struct regex_scratch *scratch) {
    // PCRE2 reports no partial match before it has looked at a character.
    if (start.length == 0 || !regex->could_be_anchored) {
        return true;
    }
    regex_prepare(regex);
    if (!regex->could_be_anchored || !has_scratch_for(scratch, regex)) {
        return true;
    }
    if (start.length > QUICK_LENGTH) {
        start.length = QUICK_LENGTH;
    }
    return interpret_quickly(regex, &(struct attempt){start, PCRE2_PARTIAL_HARD, scratch}) !=
           PCRE2_ERROR_NOMATCH;
}

struct text regex_group(const struct regex_scratch *scratch, struct text text, uint32_t group) {
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(scratch->groups) + 2 * (size_t)group;
    if (group >= scratch->groups_set || span[0] == PCRE2_UNSET || span[0] > span[1]) {
        return (struct text){NULL, 0};
    }
    return text_slice(text, span[0], span[1]);
}

struct text regex_named_group(const struct regex *regex, const struct regex_scratch *scratch,
                              struct text text, const char *name) {
    struct text group = {NULL, 0};
    for (uint32_t i = 0; group.bytes == NULL && i < regex_name_count(regex); i++) {
        if (strcmp(regex_name(regex, i), name) == 0) {
            PCRE2_SPTR entry = name_entry(regex, i);
            group = regex_group(scratch, text, (uint32_t)entry[0] << 8 | entry[1]);
        }
    }
    return group;
}

void regex_scratch_free(struct regex_scratch *scratch) {
    // Each call below would have a page of PCRE2's code read in, at every start of a process.
    if (scratch->groups == NULL && scratch->quick == NULL && scratch->metered == NULL) {
        return;
    }
    free_groups(scratch);
    pcre2_match_context_free(scratch->quick);
    pcre2_match_context_free(scratch->metered);
    free_jit_stack(scratch);
    *scratch = (struct regex_scratch){0};
}

// Makes a random script for tests/hosts/safety/random_threads.c, and says what it prints.
//
// Each thread, child and signal handler of a script has a letter, and prints only that letter, in
// a random mix of both cases, and newlines. So its text can be picked out of any interleaving.
#pragma once

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/e2e.h"

#define NOISE_MARK "###"

enum {
    LETTERS = 26,
    STREAMS = 2,
    MAIN_THREAD = 'a',
    MAX_THREADS = 4,
    ACTIONS = 120,
    MAX_STEPS = 16 * ACTIONS,
    // Longer lines may be torn by another process, or taken for one text that threads write in
    // turns.
    MAX_PIECES_IN_LINE = 3,
    SHORT_PIECE = 6,
    LONG_PIECE = 1300,
};

typedef enum {
    WHOLE_LINES,   // Threads race, and end a line before anything that would release it.
    ANY_TEXT,      // Threads race, and do anything in mid-line.
    PIECES_IN_TURN // One thread acts at a time, and none prints a newline.
} ScriptKind;

typedef struct {
    char letter; // 0 while no thread has this place.
    int stream;  // 0 for stdout, 1 for stderr.
    int pieces;  // In its unfinished line.
    bool has_buffered_text;
    bool has_copy;
} Thread;

typedef struct {
    ScriptKind kind;
    bool merged;
    bool children_print;
    unsigned short random_state[3];
    Thread threads[MAX_THREADS]; // The first is the main thread.
    char next_letter;
    const char *steps[MAX_STEPS + 1];
    size_t step_count;
    Buffer printed[STREAMS][LETTERS]; // Without the noise.
} Script;

static size_t random_below(Script *script, size_t limit) {
    return (size_t)nrand48(script->random_state) % limit;
}

static void add_step(Script *script, const char *step) {
    assert_true(script->step_count < MAX_STEPS);
    script->steps[script->step_count++] = step;
}

static void add_thread_step(Script *script, const Thread *thread, const char *step) {
    const char *handover = script->kind == PIECES_IN_TURN ? "on" : "start";
    bool is_main = thread->letter == MAIN_THREAD;
    add_step(script, is_main ? step : formatted("%s:%c:%s", handover, thread->letter, step));
}

static char *random_piece(Script *script, char letter, size_t longest) {
    size_t size = 1 + random_below(script, longest);
    char *piece = test_memory(size + 1);
    for (size_t i = 0; i < size; i++) {
        piece[i] = (char)(random_below(script, 2) == 0 ? letter : toupper(letter));
    }
    return piece;
}

static void expect_text(Script *script, int stream, char letter, const char *text) {
    append_text(&script->printed[script->merged ? 0 : stream][letter - 'a'], text);
}

// Even without the shim, a thread's text keeps its order only if it flushes before it bypasses the
// buffer or turns to another FILE.
static void flush_buffered_text(Script *script, Thread *thread) {
    if (thread->has_buffered_text) {
        add_thread_step(script, thread, "flush");
    }
    thread->has_buffered_text = false;
}

// dprintf is left out, since glibc's prints twice if another thread calls fflush(NULL) meanwhile.
static void add_output_call(Script *script, Thread *thread, const char *text) {
    static const struct {
        const char *name;
        bool is_buffered;
    } calls[] = {{"write", false},  {"fputs", true}, {"fwrite", true},
                 {"fprintf", true}, {"fputc", true}, {"locked_putc", true}};
    // The last two make a call for each byte.
    size_t choices = strlen(text) > 3 * SHORT_PIECE ? COUNT_OF(calls) - 2 : COUNT_OF(calls);
    size_t choice = random_below(script, choices);
    if (!calls[choice].is_buffered) {
        flush_buffered_text(script, thread);
    }
    thread->has_buffered_text = calls[choice].is_buffered;
    add_thread_step(script, thread, formatted("%s:%s", calls[choice].name, text));
}

static void print_text(Script *script, Thread *thread, const char *text) {
    add_output_call(script, thread, text);
    expect_text(script, thread->stream, thread->letter, text);
    const char *newline = strrchr(text, '\n');
    thread->pieces = newline == NULL ? thread->pieces + 1 : newline[1] != '\0';
}

static void end_line_if_promised(Script *script, Thread *thread) {
    if (script->kind == WHOLE_LINES && thread->pieces > 0) {
        print_text(script, thread, "\n");
    }
}

// The next step may release the start of a line, so the line's end must not stay in a buffer.
static void prepare_for_release(Script *script, Thread *thread) {
    end_line_if_promised(script, thread);
    if (script->kind == WHOLE_LINES) {
        flush_buffered_text(script, thread);
    }
}

static void print_something(Script *script, Thread *thread) {
    const char *piece = random_piece(script, thread->letter, SHORT_PIECE);
    if (script->kind == PIECES_IN_TURN) {
        print_text(script, thread, piece);
        return;
    }
    size_t choice = random_below(script, 8);
    if (choice == 0) {
        print_text(script, thread, formatted("%s\n%s", piece, piece));
        return;
    }
    if (choice < 3) {
        piece = random_piece(script, thread->letter, LONG_PIECE);
    }
    bool ends_line = thread->pieces + 1 >= MAX_PIECES_IN_LINE || random_below(script, 2) == 0;
    print_text(script, thread, ends_line ? formatted("%s\n", piece) : piece);
}

// Noise may pass with text that was released in mid-line, so only one kind of script has any.
static void print_noise(Script *script, Thread *thread) {
    if (script->kind == WHOLE_LINES) {
        end_line_if_promised(script, thread);
        add_output_call(script, thread, "#");
        add_output_call(script, thread, "##\n");
    }
}

static void flush_something(Script *script, Thread *thread) {
    add_thread_step(script, thread, random_below(script, 3) == 0 ? "flush_all" : "flush");
    thread->has_buffered_text = false;
}

// A thread's order is promised for each descriptor, so its line on the next one could overtake.
static void change_stream(Script *script, Thread *thread) {
    if (script->kind != PIECES_IN_TURN && thread->pieces > 0) {
        print_text(script, thread, "\n");
    }
    flush_buffered_text(script, thread);
    if (thread->has_copy) {
        add_thread_step(script, thread, formatted("close_copy:%c", thread->letter));
    }
    thread->stream = (int)random_below(script, STREAMS);
    add_thread_step(script, thread, thread->stream == 0 ? "stream:stdout" : "stream:stderr");
    thread->has_copy = random_below(script, 3) == 0;
    if (thread->has_copy) {
        add_thread_step(script, thread, formatted("open_copy:%c", thread->letter));
    }
}

static void poll_a_pipe(Script *script, Thread *thread) {
    prepare_for_release(script, thread);
    add_thread_step(script, thread, "poll");
}

// The step of a child or a signal handler, which prints under a new letter if there is one left.
static const char *visitors_step(Script *script, bool prints) {
    if (!prints || script->next_letter > 'z') {
        return "nothing";
    }
    char letter = script->next_letter++;
    bool ends_line =
        script->kind == WHOLE_LINES || (script->kind == ANY_TEXT && random_below(script, 2) == 0);
    const char *text =
        formatted("%s%s", random_piece(script, letter, SHORT_PIECE), ends_line ? "\n" : "");
    expect_text(script, 0, letter, text);
    return formatted("write_to_stdout:%s", text);
}

static void fork_a_child(Script *script, Thread *thread) {
    prepare_for_release(script, thread);
    const char *step = visitors_step(script, script->children_print);
    add_thread_step(script, thread, formatted("in_child:%s", step));
}

// A handler that prints releases the line that it has interrupted.
static void interrupt_thread(Script *script, Thread *thread) {
    if (thread->letter != MAIN_THREAD) {
        const char *step = visitors_step(script, script->kind != WHOLE_LINES);
        add_step(script, formatted("interrupt:%c:%s", thread->letter, step));
    }
}

static void await_workers(Script *script) {
    for (size_t i = 1; i < MAX_THREADS; i++) {
        if (script->threads[i].letter != 0) {
            add_step(script, formatted("await:%c", script->threads[i].letter));
        }
    }
}

// glibc's fprintf checks a FILE before it takes the lock, so no thread may print meanwhile.
static void reopen_stdout(Script *script, Thread *thread) {
    (void)thread;
    if (script->kind != WHOLE_LINES) {
        await_workers(script);
        add_step(script, "reopen_stdout");
    }
}

// The main thread closes a worker's FILE while that worker ends.
static void end_thread(Script *script, Thread *thread) {
    char letter = thread->letter;
    if (letter == MAIN_THREAD) {
        return;
    }
    prepare_for_release(script, thread);
    add_step(script, formatted("await:%c", letter));
    bool is_cancelled = random_below(script, 2) == 0;
    if (!is_cancelled) {
        add_step(script, formatted("start:%c:end_thread", letter));
    } else if (script->kind != PIECES_IN_TURN && !thread->has_copy) {
        const char *text = script->kind == WHOLE_LINES ? NOISE_MARK "\n" : ".";
        add_step(script, formatted("start:%c:write_until_cancelled:%s", letter, text));
    }
    if (thread->has_copy) {
        add_step(script, formatted("close_copy:%c", letter));
    }
    add_step(script, formatted("%s:%c", is_cancelled ? "cancel" : "join", letter));
    *thread = (Thread){0};
}

// An empty place gets a new thread, while there are letters left.
static Thread *random_thread(Script *script) {
    Thread *thread = &script->threads[random_below(script, MAX_THREADS)];
    if (thread->letter == 0 && script->next_letter <= 'z') {
        thread->letter = script->next_letter++;
        add_thread_step(script, thread, "nothing");
    }
    return thread->letter != 0 ? thread : &script->threads[0];
}

// The caller has set the script's first three fields.
static void make_script(Script *script, size_t seed) {
    static void (*const other_actions[])(Script *, Thread *) = {
        print_noise, print_noise,  flush_something,  flush_something, change_stream,
        poll_a_pipe, fork_a_child, interrupt_thread, reopen_stdout,   end_thread};
    script->random_state[1] = (unsigned short)seed;
    script->random_state[2] = (unsigned short)(seed >> 16);
    script->threads[0].letter = MAIN_THREAD;
    script->next_letter = MAIN_THREAD + 1;
    // Until a process has had a second thread, the shim holds only text that a rule could match.
    if (script->kind == WHOLE_LINES) {
        add_step(script, "in_thread:nothing");
    }

    for (int i = 0; i < ACTIONS; i++) {
        Thread *thread = random_thread(script);
        size_t choice = random_below(script, 3 * COUNT_OF(other_actions));
        (choice < COUNT_OF(other_actions) ? other_actions[choice] : print_something)(script,
                                                                                     thread);
    }
    // Workers that are left still exist when the process exits.
    for (size_t i = 0; i < MAX_THREADS; i++) {
        end_line_if_promised(script, &script->threads[i]);
    }
    await_workers(script);
}

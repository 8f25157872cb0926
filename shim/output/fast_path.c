#include "output/fast_path.h"

#include "engine/fast_match.h"
#include "libc/real.h"
#include "output/context.h"
#include "process/process.h"
#include "rules/current.h"
#include "rules/sources.h"

static bool is_known_to_be_text(struct watch watch) {
    return watch.stream != STREAM_STDOUT || (watch.file->is_sniffed && !watch.file->is_binary);
}

void fast_path_allow_continuing(struct segments *runs, struct watch watch, pid_t tid) {
    if (segments_end_in_piece_of(runs, tid) && is_known_to_be_text(watch) && !call_is_sanitized()) {
        runs->open_end = file_pending(runs->file).bytes + runs->length;
        atomic_store_explicit(&runs->open_tid, tid, memory_order_relaxed);
    }
}

static bool is_open_to(const struct segments *runs, const struct thread *thread) {
    return atomic_load_explicit(&runs->open_tid, memory_order_relaxed) == thread->author.tid;
}

bool fast_path_continue(FILE *file, struct text text) {
    struct segments *runs = segments_find(file);
    const struct thread *thread = own_thread;
    if (runs == NULL || thread == NULL || !is_open_to(runs, thread)) {
        return false;
    }
    if (thread_is_alone()) {
        return fast_path_append(runs, file, text);
    }
    real()->flockfile(file);
    const bool is_added =
        runs->file == file && is_open_to(runs, thread) && fast_path_append(runs, file, text);
    real()->funlockfile(file);
    return is_added;
}

static bool has_current_rules(const struct thread *thread) {
    return thread != NULL && thread->rules != NULL &&
           rule_source_control() == sources_control_in_force && current_rules_are(thread->rules);
}

static bool add_piece(struct thread *thread, struct segments *runs, struct watch watch,
                      struct text text) {
    const struct ruleset *rules = thread->rules->rules;
    const struct segment run = {
        .kind = PIECE_UNFILTERED, .tid = thread->author.tid, .author = &thread->author};
    if (!rules->whole_lines || rules->needs_caller || short_text_has_newline(text)) {
        return false;
    }
    thread->files_with_pieces |= runs->bit;
    if (!segments_add_piece(runs, run, text)) {
        return false;
    }
    fast_path_allow_continuing(runs, watch, run.tid);
    return true;
}

__attribute__((noinline)) static bool is_dropped(struct call *call, struct segments *runs,
                                                 struct watch watch,
                                                 struct fast_match *fast_match) {
    filtering_begin_with_same_rules(call, own_thread, watch, file_descriptor(runs->file));
    if (runs->count > runs->passed_count && runs->each[runs->passed_count].caller != NULL) {
        filtering_set_caller(call, runs->each[runs->passed_count].caller);
    }
    call->use.capture = &runs->passed;
    return fast_match_drops(&call->use.engine, fast_match);
}

// The lines are looked at in the buffer's free space, where they join their start.
static bool add_lines(struct call *call, struct thread *thread, struct segments *runs,
                      struct watch watch, struct text text) {
    FILE *file = runs->file;
    const pid_t tid = thread->author.tid;
    const size_t pieces = runs->count - runs->passed_count;
    if (file_is_line_buffered(file) || text.length > file_room(file) ||
        thread->author.writers > 0 || output_file_of(watch.file)->queue.has_shared_writer ||
        (pieces > 0 && (pieces > 1 || !segments_end_in_piece_of(runs, tid)))) {
        return false;
    }
    const struct text lines = pieces > 0 ? file_preview(file, runs->passed_length, text) : text;
    struct ruleset *rules = thread->rules->rules;
    struct fast_match fast_match;
    const enum fast_result fast_result =
        lines.length > 0 ? fast_match_lines(rules, watch.stream, lines,
                                            &thread->author.workspace.regex, &fast_match)
                         : FAST_MATCH_NEEDS_ENGINE;
    if (fast_result == FAST_MATCH_PASSES) {
        fast_match_let_pass(rules, watch.stream);
    } else if (fast_result == FAST_MATCH_NEEDS_ENGINE || thread_is_due_for_cancellation(thread)) {
        return false;
    } else if (is_dropped(call, runs, watch, &fast_match)) {
        thread->dropped_bytes += lines.length;
        segments_remove_pieces(runs);
        return true;
    }
    if (!file_append(file, text)) {
        return false;
    }
    segments_pass_all(runs, (struct segment){.kind = PIECE_PASSED, .tid = tid, .author = &thread->author});
    return true;
}

bool fast_path_add(struct call *call, FILE *file, struct text text) {
    struct thread *thread = own_thread;
    struct segments *runs = segments_find(file);
    if (call->outer != NULL || runs == NULL || process.is_exiting || !has_current_rules(thread) ||
        !file_is_collecting(file)) {
        return false;
    }
    segments_close_piece(runs);
    const struct watch watch = fd_lookup(file_descriptor(file));
    if (watch.file == NULL || !is_known_to_be_text(watch) || segments_are_many(runs) ||
        runs->length != file_pending(file).length) {
        return false;
    }
    return text_ends_with(text, '\n') ? add_lines(call, thread, runs, watch, text)
                                      : add_piece(thread, runs, watch, text);
}

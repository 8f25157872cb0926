#include "engine/replay.h"

#include "base/decimal.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "engine/format.h"
#include "engine/level.h"

enum {
    // The holder of the lock may be the thread that has crashed.
    REPLAY_TIMEOUT_MS = 100,
    // A message never wraps round the end of the ring, which can leave a gap as large as itself.
    RING_BYTES = 2 * REPLAY_MAX_BYTES
};

struct replay_ring {
    struct replayed messages[REPLAY_MAX_MESSAGES]; // message N is at N % REPLAY_MAX_MESSAGES
    char bytes[RING_BYTES];
};

// The messages from `oldest` up to `added` are whole after every step, even without the lock.
struct replay {
    struct replay *next; // all replays are in one circular list
    struct replay *previous;
    struct lock lock;
    struct replay_ring *ring;
    volatile uint64_t oldest;
    volatile uint64_t added;
    size_t kept_bytes;
    size_t end; // of the latest message, in the ring's bytes
};

static struct replay of_process = {.next = &of_process, .previous = &of_process};
static struct lock list_lock;
static _Atomic bool is_pending;

struct replay *replay_create(void) {
    struct replay *replay = memory_allocate(sizeof *replay);
    if (replay == NULL || !lock_acquire(&list_lock, LOCK_TIMEOUT_MS)) {
        memory_free(replay);
        return NULL;
    }
    *replay = (struct replay){.next = &of_process, .previous = of_process.previous};
    replay->previous->next = replay;
    of_process.previous = replay;
    lock_release(&list_lock);
    return replay;
}

void replay_free(struct replay *replay) {
    if (replay != NULL && lock_acquire(&list_lock, LOCK_TIMEOUT_MS)) {
        replay->previous->next = replay->next;
        replay->next->previous = replay->previous;
        lock_release(&list_lock);
        memory_free(replay->ring);
        memory_free(replay);
    }
}

bool replay_is_pending(void) {
    return atomic_load_explicit(&is_pending, memory_order_relaxed);
}

static struct replayed *message_at(const struct replay *replay, uint64_t number) {
    return &replay->ring->messages[number % REPLAY_MAX_MESSAGES];
}

static void store(struct replay *replay, struct replayed message) {
    const struct text text = utf8_cut(message.bytes, REPLAY_MAX_BYTES);
    while (
        replay->added - replay->oldest == REPLAY_MAX_MESSAGES ||
        (replay->kept_bytes + text.length > REPLAY_MAX_BYTES && replay->oldest < replay->added)) {
        replay->kept_bytes -= message_at(replay, replay->oldest++)->bytes.length;
    }
    atomic_signal_fence(memory_order_seq_cst);
    const size_t start = replay->end + text.length <= RING_BYTES ? replay->end : 0;
    message.bytes = (struct text){replay->ring->bytes + start, text.length};
    memcpy(replay->ring->bytes + start, text.bytes, text.length);
    *message_at(replay, replay->added) = message;
    replay->kept_bytes += text.length;
    replay->end = start + text.length;
    atomic_signal_fence(memory_order_seq_cst);
    replay->added++;
}

void replay_add(struct replay *replay, const struct replayed *message) {
    replay = replay ?: &of_process;
    if (!lock_acquire(&replay->lock, REPLAY_TIMEOUT_MS)) {
        return;
    }
    if (replay->ring == NULL) {
        replay->ring = memory_allocate(sizeof *replay->ring);
        is_pending = true;
    }
    if (replay->ring != NULL) {
        store(replay, *message);
    }
    lock_release(&replay->lock);
}

static void forget(struct replay *replay) {
    replay->oldest = replay->added = 0;
    replay->kept_bytes = 0;
}

struct report {
    struct ruleset *rules;
    struct text what;
    struct stamp now;
    replay_output *write;
    void *context;
};

static struct stamp stamp_of_report(void *context) {
    const struct report *report = context;
    return report->now;
}

// With LEVEL_NONE, the record has the level of the message's marker.
static void write_as_json(struct report *report, const struct replayed *message, enum level level) {
    static const struct engine_callbacks CALLBACKS = {.stamp = stamp_of_report};
    static struct tally tally = {.name = "replay"};
    static const struct rule RULE = {.tally = &tally};
    struct workspace workspace = {0};
    const struct engine engine = {.rules = report->rules,
                                  .workspace = &workspace,
                                  .callbacks = &CALLBACKS,
                                  .context = report};
    const struct text first_line = line_text(line_first(message->bytes), &workspace.text);
    const struct record record = {.rule = &RULE,
                                  .bytes = message->bytes,
                                  .level = level ?: level_of_line(first_line),
                                  .stream = message->stream,
                                  .library = message->library};
    if (format_record(&engine, &FORMAT_JSON, &record)) {
        report->write(report->context, buffer_text(&workspace.output));
    }
    workspace_free(&workspace);
}

static bool wants_json(const struct report *report) {
    return report->rules != NULL && report->rules->writes_json;
}

static void write_message(struct report *report, const struct replayed *message) {
    if (wants_json(report)) {
        write_as_json(report, message, LEVEL_NONE);
        return;
    }
    report->write(report->context, message->bytes);
    if (!text_ends_with(message->bytes, '\n')) {
        report->write(report->context, text_of("\n"));
    }
}

// Returns the end of what it has written.
static char *put_with_commas(char *out, uint64_t number) {
    if (number < 1000) {
        out += decimal_length(number);
    } else {
        out = stpcpy(put_with_commas(out, number / 1000), ",000");
    }
    decimal_put_before(out, number % 1000);
    return out;
}

// It takes no memory from the allocator, which a crash may have damaged.
static void write_heading(struct report *report, uint64_t kept, uint64_t added) {
    char heading[256];
    const struct text what = utf8_cut(report->what, sizeof heading / 2);
    char *end = mempcpy(stpcpy(heading, "quiet: "), what.bytes, what.length);
    end = put_with_commas(stpcpy(end, what.length > 0 ? "; the last " : "the last "), kept);
    end = put_with_commas(stpcpy(end, " of "), added);
    stpcpy(end, " hidden messages:\n");
    const struct replayed line = {text_of(heading), STREAM_STDERR, ""};
    if (wants_json(report)) {
        write_as_json(report, &line, LEVEL_ERROR);
    } else {
        report->write(report->context, line.bytes);
    }
}

// The messages are written even without the lock, which a thread that has crashed may hold.
static void write_and_forget(struct replay *replay, struct report *report) {
    const bool is_locked = lock_acquire(&replay->lock, REPLAY_TIMEOUT_MS);
    const uint64_t added = replay->added;
    const uint64_t oldest = replay->oldest;
    if (oldest < added) {
        write_heading(report, added - oldest, added);
    }
    for (uint64_t number = oldest; number < added; number++) {
        write_message(report, message_at(replay, number));
    }
    if (is_locked) {
        forget(replay);
        lock_release(&replay->lock);
    }
}

void replay_write(struct replay *replay, struct text what, replay_output *write, void *context) {
    struct report report = {.what = what, .write = write, .context = context};
    write_and_forget(replay, &report);
}

void replay_report(struct ruleset *rules, struct text what, struct stamp now, replay_output *write,
                   void *context) {
    struct report report = {rules, what, now, write, context};
    write_and_forget(&of_process, &report);
    if (lock_acquire(&list_lock, REPLAY_TIMEOUT_MS)) {
        for (struct replay *other = of_process.next; other != &of_process; other = other->next) {
            write_and_forget(other, &report);
        }
        lock_release(&list_lock);
    }
}

// Another thread may have been changing the list, which only leaves a `previous` behind.
void replay_after_fork(void) {
    lock_reset(&list_lock);
    struct replay *replay = &of_process;
    do {
        lock_reset(&replay->lock);
        forget(replay);
        replay->next->previous = replay;
        replay = replay->next;
    } while (replay != &of_process);
}

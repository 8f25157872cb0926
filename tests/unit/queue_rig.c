#include "queue_rig.h"

#include "base/memory.h"
#include "recorder.h"
#include "unit.h"

static size_t write_to_memory(void *context, int fd, struct text text, bool is_input) {
    (void)fd;
    (void)is_input;
    struct rig *rig = context;
    const size_t length = text.length < rig->room ? text.length : rig->room;
    buffer_append(&rig->file, text_slice(text, 0, length));
    rig->room -= length;
    errno = EAGAIN;
    return length;
}

static bool may_gather(void *context) {
    const struct rig *rig = context;
    return rig->room > SIZE_MAX / 2;
}

static struct printer printer(void *context) {
    const struct rig *rig = context;
    return rig->printer;
}

static size_t pass(void *context, struct text input) {
    struct rig *rig = context;
    return outgoing_pass(&rig->call, input);
}

static bool emit(void *context, struct text text) {
    struct rig *rig = context;
    return outgoing_emit(&rig->call, text);
}

static const struct queue_callbacks QUEUE_CALLBACKS = {write_to_memory, may_gather, printer};
static const struct engine_callbacks ENGINE_CALLBACKS = {.pass = pass, .emit = emit};
static const struct sinks_callbacks NO_SINKS = {0};

void rig_replace_rules(struct rig *rig, const char *rules) {
    active_rules_unref(rig->rules);
    rig->rules = active_rules_create(rules_from_text(rules), &NO_SINKS);
}

void rig_start(struct rig *rig, const char *rules) {
    *rig = (struct rig){
        .input = {.fd = STDOUT_FILENO, .is_own_flush = true, .among_threads = true},
        .room = SIZE_MAX,
    };
    rig_replace_rules(rig, rules);
}

static void free_writers(struct writer *writer) {
    while (writer != NULL) {
        struct writer *next = writer->next;
        linebuf_free(&writer->linebuf);
        linebuf_free(&writer->interruption.linebuf);
        buffer_free(&writer->arrivals);
        buffer_free(&writer->released);
        memory_free(writer);
        writer = next;
    }
}

void rig_free(struct rig *rig) {
    rig->room = SIZE_MAX;
    rig_end(rig, 0, OF_ALL_THREADS, FINISH);
    assert_false(rig->queue.is_in_use);
    assert_int_equal(rig->rules->users, 1);
    for (size_t i = 0; i < RIG_AUTHORS; i++) {
        assert_int_equal(rig->authors[i].writers, 0);
        workspace_free(&rig->authors[i].workspace);
    }
    free_writers(rig->queue.spare_writers);
    buffer_free(&rig->queue.outgoing.bytes);
    buffer_free(&rig->queue.joined);
    buffer_free(&rig->file);
    active_rules_unref(rig->rules);
}

static struct queue_call *begin(struct rig *rig, size_t author) {
    rig->call = (struct queue_call){
        .queue = &rig->queue,
        .callbacks = &QUEUE_CALLBACKS,
        .engine = {.workspace = &rig->authors[author].workspace,
                   .callbacks = &ENGINE_CALLBACKS,
                   .context = rig},
        .author = &rig->authors[author],
        .own_rules = rig->rules,
        .rules = rig->rules,
    };
    return &rig->call;
}

static void conclude(struct rig *rig) {
    outgoing_write(&rig->call);
    queue_before_unlock(&rig->call);
}

size_t rig_add(struct rig *rig, size_t author, struct text text) {
    struct queue_call *call = begin(rig, author);
    struct input input = rig->input;
    const size_t lines = text_whole_lines(text);
    input.text = text;
    input.author = call->author;
    input.is_frame = lines > 0 && lines < text.length;
    const size_t done = outgoing_write(call) ? queue_add(call, &input) : 0;
    conclude(rig);
    return done;
}

void rig_print(struct rig *rig, size_t author, const char *text) {
    assert_int_equal(rig_add(rig, author, text_of(text)), strlen(text));
}

void rig_end(struct rig *rig, size_t author, enum whose whose, enum ending ending) {
    queue_end(begin(rig, author), on_any_descriptor(whose), ending);
    conclude(rig);
}

void rig_dump(struct rig *rig) {
    queue_dump(begin(rig, 0), true);
    conclude(rig);
}

void rig_wait(struct rig *rig, int milliseconds, bool is_quiet) {
    const int tick_ms = policy_tick_ms(rig->rules->rules->hold_ms);
    for (int passed_ms = tick_ms; passed_ms <= milliseconds; passed_ms += tick_ms) {
        queue_tick(begin(rig, 0), tick_ms, is_quiet ? passed_ms : 0);
        conclude(rig);
    }
}

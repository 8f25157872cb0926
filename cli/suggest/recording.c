#include "cli/suggest/recording.h"

#include "base/environment.h"
#include "cli/report.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RECENT_BY_HASH = 256 * 1024,
    RECENT_IN_ORDER = 32 * 1024,
    COMPARED_BYTES = 4096, // at the end of a line
    LONGEST_PREFIX = 200,
    SHORTEST_TELLING_TEXT = 8,
    READ_BYTES = 64 * 1024,
    FREED_BYTES = 1024 * 1024,
};

// Who first printed a line.
struct first_print {
    uint64_t hash;
    const struct origin *origin;
    pid_t pid;
    uint32_t length;
    uint16_t prefix;  // the length of what launchers have put before the text
    bool is_repeated; // by a launcher
    uint64_t serial;  // among the lines of its origin's stream
};

// Several emitters may print the same text, such as a blank line. So a line of the output is first
// compared with the next line in the order of recording, and only then looked up by its hash.
struct recent_lines {
    struct first_print by_hash[RECENT_BY_HASH];
    struct first_print in_order[STREAM_COUNT][RECENT_IN_ORDER];
    uint64_t recorded[STREAM_COUNT];
    uint64_t expected[STREAM_COUNT]; // the serial of the line that should be output next
};

bool recording_open(struct recording *recording) {
    const char *parent = environment_get("TMPDIR") ?: "/tmp";
    recording->fd = -1;
    recording->recent = calloc(1, sizeof *recording->recent);
    char *pattern = NULL;
    require_memory(recording->recent != NULL && asprintf(&pattern, "%s/quiet-XXXXXX", parent) >= 0);
    // The file has a folder of its own, so that a process that outlives it cannot create it again.
    recording->folder = mkdtemp(pattern) != NULL ? realpath(pattern, NULL) : NULL;
    free(pattern);
    if (recording->folder != NULL) {
        require_memory(asprintf(&recording->path, "%s/records", recording->folder) >= 0 &&
                       setenv("QUIET_RECORD", recording->path, 1) == 0);
        recording->fd = open(recording->path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    }
    if (recording->fd < 0) {
        report_error("cannot write in %s: %s; set TMPDIR to another folder", parent,
                     strerror(errno));
    }
    return recording->fd >= 0;
}

void recording_close(struct recording *recording) {
    if (recording->folder != NULL) {
        close(recording->fd);
        // A process that the command left running may create the file again in between.
        while (unlink(recording->path) == 0 && rmdir(recording->folder) != 0) {
        }
        rmdir(recording->folder);
    }
    free(recording->path);
    free(recording->folder);
    free(recording->recent);
    buffer_free(&recording->unfinished);
}

// Hashes run from a line's end to its start, so that one pass gives those of all its endings.
static uint64_t hash_with(uint64_t hash, char byte) {
    return (hash ^ (unsigned char)byte) * 0x100000001B3 + 1;
}

static size_t start_of_compared(struct text text) {
    return text.length > COMPARED_BYTES ? text.length - COMPARED_BYTES : 0;
}

static uint64_t hash_of(struct text text) {
    uint64_t hash = 0;
    for (size_t at = text.length; at-- > start_of_compared(text);) {
        hash = hash_with(hash, text.bytes[at]);
    }
    return hash;
}

static struct first_print *place_of(const struct recording *recording, uint64_t hash) {
    return &recording->recent->by_hash[(hash ^ hash >> 32) % RECENT_BY_HASH];
}

// "1: " and "[1,0]<stdout>:" are prefixes. The "loading " of "loading done" is none.
static bool could_end_prefix(struct text text, size_t at) {
    if (at == 0) {
        return true;
    }
    const char last = text.bytes[at - (at > 1 && text.bytes[at - 1] == ' ' ? 2 : 1)];
    return at <= LONGEST_PREFIX && !isalnum((unsigned char)text.bytes[at - 1]) &&
           (!isalnum((unsigned char)last) || text.length - at >= SHORTEST_TELLING_TEXT);
}

// Finds the longest ending of this text that another process has printed as a line. All zeros if
// there is none.
static struct first_print find_earlier_print(const struct recording *recording, struct text text,
                                             pid_t pid) {
    struct first_print found = {0};
    uint64_t hash = 0;
    for (size_t at = text.length; at-- > start_of_compared(text);) {
        hash = hash_with(hash, text.bytes[at]);
        const struct first_print *print = place_of(recording, hash);
        const bool is_whole = at == start_of_compared(text);
        if ((is_whole || could_end_prefix(text, at)) && print->hash == hash &&
            print->origin != NULL && print->pid != pid) {
            found = *print;
            found.prefix = (uint16_t)(print->prefix + (is_whole ? 0 : at));
        }
    }
    return found;
}

// Notes who first printed the line, and returns whether this is a launcher's copy. It is none if
// two ranks print the same banner, or if a library quotes a line of the script that started it: a
// launcher starts before its children, and so has a lower PID.
static bool note_print(struct recording *recording, pid_t pid, const struct origin *origin,
                       struct text text) {
    struct emitter *emitter = origin->emitter;
    struct first_print print = find_earlier_print(recording, text, pid);
    const bool is_repeat = print.origin != NULL && print.origin->emitter != emitter &&
                           (pid < print.pid || !emitter_is_library(emitter));
    emitter->recorded++;
    emitter->repeated += is_repeat;
    if (is_repeat) {
        print.is_repeated = true;
        print.origin->emitter->uses_childs_stdout |= print.origin->stream == STREAM_STDOUT;
    } else if (!print.is_repeated) {
        print = (struct first_print){.origin = origin, .pid = pid};
    }
    print.hash = hash_of(text);
    print.length = (uint32_t)text.length;
    print.serial = recording->recent->recorded[origin->stream]++;
    recording->recent->in_order[origin->stream][print.serial % RECENT_IN_ORDER] = print;
    *place_of(recording, print.hash) = print;
    return is_repeat;
}

static bool cut_at(struct text *text, const char *separator, struct text *before) {
    const char *found = memmem(text->bytes, text->length, separator, strlen(separator));
    if (found != NULL) {
        *before = (struct text){text->bytes, (size_t)(found - text->bytes)};
        *text = text_from(*text, before->length + strlen(separator));
    }
    return found != NULL;
}

// engine/format.h has a record's format. The lines of a block are joined by '\n'.
static void read_record(struct recording *recording, struct text text) {
    struct text pid;
    struct text stream_name;
    struct text rule;
    struct text description;
    if (!cut_at(&text, " ", &pid) || !cut_at(&text, " ", &stream_name) ||
        !cut_at(&text, ",", &rule) || !cut_at(&text, "//", &description)) {
        return;
    }
    const enum stream stream =
        text_equals(stream_name, STREAM_NAMES[STREAM_STDOUT]) ? STREAM_STDOUT : STREAM_STDERR;
    struct recorded_line line = {.origin = origin_of(description, stream, text),
                                 .rule_from_end = strtoul(rule.bytes, NULL, 10)};
    for (bool has_more = true; has_more;) {
        line.text = text;
        has_more = cut_at(&text, "\n", &line.text);
        line.is_repeat =
            note_print(recording, (pid_t)strtol(pid.bytes, NULL, 10), line.origin, line.text);
        if (recording->handle != NULL) {
            recording->handle(recording->context, &line);
        }
    }
}

void recording_catch_up(struct recording *recording) {
    // The end is measured once, or a busy writer could keep this loop going.
    const off_t end = lseek(recording->fd, 0, SEEK_END);
    struct buffer *unread = &recording->unfinished;
    while (recording->read_to < end) {
        require_memory(buffer_reserve(unread, READ_BYTES));
        const off_t start = recording->read_to;
        const ssize_t got = pread(recording->fd, unread->bytes + unread->length, READ_BYTES, start);
        if (got <= 0) {
            break;
        }
        recording->read_to += got;
        unread->length += (size_t)got;
        struct text rest = buffer_text(unread);
        for (struct text record; cut_at(&rest, "\r\n", &record);) {
            read_record(recording, record);
        }
        buffer_remove_front(unread, unread->length - rest.length);
        // Frees the disk space of what has been read, where the file system can.
        if (recording->read_to / FREED_BYTES > start / FREED_BYTES) {
            fallocate(recording->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                      recording->read_to);
        }
    }
}

const struct origin *recording_find(struct recording *recording, struct text *line,
                                    enum stream stream) {
    struct recent_lines *recent = recording->recent;
    const uint64_t hash = hash_of(*line);
    const struct first_print *print = place_of(recording, hash);
    const struct first_print *next =
        &recent->in_order[stream][recent->expected[stream] % RECENT_IN_ORDER];
    // Of a line that came slowly, only the first piece has a record.
    const bool is_slow = next->origin != NULL && next->origin->is_piece &&
                         next->length <= line->length &&
                         next->hash == hash_of(text_slice(*line, 0, next->length));
    if (is_slow || (next->origin != NULL && next->hash == hash && !print->is_repeated)) {
        print = next;
    }
    if (print->origin == NULL || (print->hash != hash && !is_slow) ||
        print->prefix > line->length) {
        recording->unrecorded += line->length > 0;
        return origin_unknown(stream);
    }
    recent->expected[print->origin->stream] = print->serial + 1;
    if (print->is_repeated && print->origin->stream == STREAM_STDOUT) {
        return print->origin->as_forwarded;
    }
    *line = text_from(*line, print->prefix);
    return print->origin;
}

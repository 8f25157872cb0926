#include "cli/service/remote.h"

#include "base/clock.h"
#include "base/environment.h"
#include "cli/options.h"
#include "cli/service/proc.h"
#include "cli/service/strings.h"
#include "service/configs.h"
#include "service/packing.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <glob.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_DATA_BYTES = 256 * 1024, // more than the library or the command has of initialised data
    MAX_BUFFER_BYTES = 64 * 1024 * 1024,
    START_TIME_FIELD = 22, // of /proc/PID/stat
};

// `memory` is the open /proc/PID/mem.
static bool find_inputs_in(int memory, const struct mapping *mapping, struct rule_inputs *inputs) {
    static char data[MAX_DATA_BYTES + sizeof *inputs];
    const size_t size = mapping->end - mapping->start;
    if (*mapping->path != '/' || strcmp(mapping->access, "rw-p") != 0 || size > MAX_DATA_BYTES ||
        pread(memory, data, size, (off_t)mapping->start) != (ssize_t)size) {
        return false;
    }
    const char *found = memmem(data, size, INPUTS_MARKER, sizeof INPUTS_MARKER);
    if (found != NULL) {
        memcpy(inputs, found, sizeof *inputs);
    }
    return found != NULL;
}

// The marker identifies the library under any name; without it, the name has to do. A process may
// have two copies, of which only one has been started. A relay has the inputs in its own program.
static void find_inputs(pid_t pid, int memory, bool is_relay, struct remote *remote,
                        struct rule_inputs *inputs) {
    const struct proc_path program = proc_link(pid, "exe");
    FILE *maps = fopen(proc_path(pid, "maps").text, "re");
    for (struct mapping mapping; proc_next_mapping(maps, &mapping);) {
        if (inputs->read_ms != 0 || (strcmp(mapping.path, program.text) == 0) != is_relay) {
            continue;
        }
        const bool has_marker = find_inputs_in(memory, &mapping, inputs);
        remote->is_exact |= has_marker;
        if (!is_relay && (has_marker || fnmatch("libquiet*.so*", basename(mapping.path), 0) == 0)) {
            memcpy(remote->library, mapping.path, sizeof mapping.path);
        }
    }
    char *deleted = strstr(remote->library, " (deleted)");
    remote->is_library_replaced = deleted != NULL;
    if (deleted != NULL) {
        *deleted = '\0';
    }
}

// Replaces a buffer that points into the other process with a copy, which a NUL follows.
static bool fetch(int memory, struct buffer *buffer) {
    const off_t address = (off_t)(uintptr_t)buffer->bytes;
    buffer->bytes = buffer->length <= MAX_BUFFER_BYTES ? calloc(buffer->length + 1, 1) : NULL;
    return buffer->bytes != NULL &&
           pread(memory, buffer->bytes, buffer->length, address) == (ssize_t)buffer->length;
}

static bool read_inputs(int memory, struct rule_inputs *inputs, struct remote *remote,
                        struct string_list *variables) {
    struct buffer array = {0};
    char is_active = true; // stays so in a relay, which has no flag to read
    if (!fetch(memory, &inputs->request) || !fetch(memory, &inputs->files) ||
        !fetch(memory, &inputs->variables) ||
        !unpack_request(buffer_text(&inputs->request), &remote->request) ||
        !unpack_files(buffer_text(&inputs->files), &array, &remote->request) ||
        (inputs->is_active != NULL &&
         pread(memory, &is_active, 1, (off_t)(uintptr_t)inputs->is_active) != 1)) {
        return false;
    }
    remote->is_active = is_active;
    remote->has_error = inputs->has_error;
    remote->read_ms = inputs->read_ms;
    *variables = (struct string_list){0};
    const struct buffer *entries = &inputs->variables;
    for (size_t at = 0; at < entries->length; at += strlen(entries->bytes + at) + 1) {
        strings_append(variables, entries->bytes + at);
    }
    return true;
}

// The kernel gives it in ticks since the boot, rounded down.
static int64_t start_time_ms(pid_t pid) {
    const struct string_list file = proc_read(pid, "stat");
    const char *field = file.count > 0 ? strrchr(file.items[0], ')') : NULL; // ends the second
    for (int number = 2; field != NULL && number < START_TIME_FIELD; number++) {
        field = strchr(field + 1, ' ');
    }
    const int64_t ticks = field != NULL ? strtoll(field, NULL, 10) + 1 : 0;
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    const int64_t boot_ms = clock_wall_ms() - uptime.tv_sec * 1000 - uptime.tv_nsec / 1000000;
    return boot_ms + ticks * 1000 / sysconf(_SC_CLK_TCK);
}

static void infer_inputs(pid_t pid, bool is_relay, struct remote *remote) {
    struct options options = {0};
    const struct string_list arguments = proc_read(pid, "cmdline");
    if (is_relay && arguments.count > 1) {
        optind = 0;
        options_parse((int)arguments.count - 1, (char **)arguments.items + 1, &options);
    }
    remote->request = options_request(&options);
    if (!is_relay && !remote->is_preloaded) {
        remote->request.text = text_of(""); // a library that is opened takes no default rules
    }
    static char folder[sizeof(struct proc_path) + 1];
    snprintf(folder, sizeof folder, "%s/", proc_link(pid, "cwd").text);
    remote->request.folder = folder;
    remote->is_active = (is_relay || *remote->library != '\0') && !environment_switches_off();
    remote->read_ms = start_time_ms(pid);
}

void remote_read(pid_t pid, bool is_relay, struct remote *remote) {
    *remote = (struct remote){0};
    struct string_list variables = proc_read(pid, "environ");
    struct rule_inputs inputs = {0};
    const int memory = open(proc_path(pid, "mem").text, O_RDONLY | O_CLOEXEC);
    find_inputs(pid, memory, is_relay, remote, &inputs);
    if (inputs.read_ms != 0) {
        remote->is_exact = read_inputs(memory, &inputs, remote, &variables);
    }
    close(memory);
    environ = (char **)variables.items;
    const char *preload = getenv("LD_PRELOAD") ?: "";
    remote->is_preloaded =
        strstr(preload, "libquiet") != NULL ||
        (*remote->library != '\0' && strstr(preload, basename(remote->library)) != NULL);
    if (!remote->is_exact) {
        infer_inputs(pid, is_relay, remote);
    }
}

static bool is_relay(pid_t pid) {
    if (!text_starts_with(text_of(basename(proc_link(pid, "exe").text)), "quiet")) {
        return false;
    }
    const struct string_list arguments = proc_read(pid, "cmdline");
    return arguments.count > 1 && strcmp(arguments.items[1], "run") == 0;
}

// `fd` is a link in /proc/PID/fd, whose own mode tells which end of a pipe it is.
static bool is_read_end_of(const char *fd, const char *other_end) {
    struct stat link;
    struct stat pipe;
    return lstat(fd, &link) == 0 && (link.st_mode & S_IWUSR) == 0 && stat(fd, &pipe) == 0 &&
           S_ISFIFO(pipe.st_mode) && file_id_equals(file_id_of(&pipe), file_id_at(other_end));
}

// The relay's descriptors 0 to 2 may be the same pipes as those of its neighbours in a pipeline.
static bool reads_output_of(pid_t relay, pid_t pid) {
    glob_t fds = {0};
    glob(proc_path(relay, "fd/*").text, GLOB_NOSORT, NULL, &fds);
    bool reads = false;
    for (size_t i = 0; !reads && i < fds.gl_pathc; i++) {
        reads = strtol(basename(fds.gl_pathv[i]), NULL, 10) > STDERR_FILENO &&
                (is_read_end_of(fds.gl_pathv[i], proc_path(pid, "fd/1").text) ||
                 is_read_end_of(fds.gl_pathv[i], proc_path(pid, "fd/2").text));
    }
    globfree(&fds);
    return reads;
}

pid_t remote_find_relay(pid_t pid) {
    pid_t found = is_relay(pid) ? pid : 0;
    DIR *folder = NULL;
    for (pid_t other; (other = proc_next(&folder)) != 0;) {
        if (found == 0 && is_relay(other) && reads_output_of(other, pid)) {
            found = other;
        }
    }
    return found;
}

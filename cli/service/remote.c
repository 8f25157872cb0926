#include "cli/service/remote.h"

#include "base/clock.h"
#include "cli/options.h"
#include "cli/service/processes.h"
#include "cli/service/strings.h"
#include "service/inputs.h"
#include "service/packing.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_READ_BYTES = 64 * 1024 * 1024,
    START_TIME_FIELD = 22, // of /proc/PID/stat
};

static bool is_command_path(const char *path) {
    return text_starts_with(text_of(basename(path)), "quiet");
}

// The copy is followed by a NUL.
static bool read_memory(int memory, uintptr_t address, size_t length, struct buffer *copy) {
    *copy = (struct buffer){0};
    if (length > MAX_READ_BYTES || !buffer_reserve(copy, length + 1)) {
        return false;
    }
    copy->length = length;
    copy->bytes[length] = '\0';
    return pread(memory, copy->bytes, length, (off_t)address) == (ssize_t)length;
}

// Replaces a buffer that points into the other process with a copy.
static bool fetch(int memory, struct buffer *buffer) {
    return read_memory(memory, (uintptr_t)buffer->bytes, buffer->length, buffer);
}

// A process may have two copies of the library, of which only one has been started.
static bool find_inputs(int memory, const char *maps, bool is_relay, struct rule_inputs *inputs) {
    bool is_found = false;
    for (struct mapping mapping; inputs->read_ms == 0 && proc_next_mapping(&maps, &mapping);) {
        struct buffer data = {0};
        if (mapping.is_writable &&
            (is_relay ? is_command_path(mapping.path) : is_library_path(mapping.path)) &&
            read_memory(memory, mapping.start, mapping.end - mapping.start, &data)) {
            const char *found =
                memmem(data.bytes, data.length, INPUTS_MARKER, sizeof INPUTS_MARKER);
            is_found |= found != NULL &&
                        pread(memory, inputs, sizeof *inputs,
                              (off_t)mapping.start + (found - data.bytes)) == sizeof *inputs;
        }
        buffer_free(&data);
    }
    return is_found;
}

static bool read_exactly(pid_t pid, bool is_relay, struct remote *remote,
                         struct buffer *variables) {
    const int memory = open(proc_path(pid, "mem").text, O_RDONLY | O_CLOEXEC);
    struct rule_inputs inputs = {0};
    bool is_read = find_inputs(memory, remote->maps.bytes, is_relay, &inputs);
    if (is_read && inputs.read_ms != 0) {
        struct buffer array = {0};
        is_read = fetch(memory, &inputs.request) && fetch(memory, &inputs.files) &&
                  fetch(memory, &inputs.variables) &&
                  unpack_setup(buffer_text(&inputs.request), &remote->request) &&
                  unpack_files(buffer_text(&inputs.files), &array, &remote->request);
        char is_active = true; // stays so where there is no flag to read
        is_read &= inputs.is_active == NULL ||
                   pread(memory, &is_active, 1, (off_t)(uintptr_t)inputs.is_active) == 1;
        remote->is_active = is_active;
        remote->has_error = inputs.has_error;
        remote->read_ms = inputs.read_ms;
        *variables = is_read ? inputs.variables : *variables;
    }
    close(memory);
    return is_read;
}

// An array like argv.
static char **array_of(const struct buffer *strings, int *count) {
    char **array = (char **)calloc(strings->length + 1, sizeof *array);
    require_memory(array != NULL);
    *count = 0;
    for (const char *string = NULL; (string = strings_next(strings, string)) != NULL;) {
        array[(*count)++] = (char *)string;
    }
    return array;
}

// The kernel gives it in ticks since the boot, rounded down.
static int64_t start_time_ms(pid_t pid) {
    struct buffer file = {0};
    proc_read(pid, "stat", &file);
    const char *field = strrchr(file.bytes, ')'); // the end of the second field
    for (int number = 2; field != NULL && number < START_TIME_FIELD; number++) {
        field = strchr(field + 1, ' ');
    }
    const int64_t ticks = field != NULL ? strtoll(field, NULL, 10) + 1 : 0;
    buffer_free(&file);
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    const int64_t boot_ms = clock_wall_ms() - uptime.tv_sec * 1000 - uptime.tv_nsec / 1000000;
    return boot_ms + ticks * 1000 / sysconf(_SC_CLK_TCK);
}

static void infer_request(pid_t pid, bool is_relay, struct remote *remote) {
    static const struct syntax RUN = {.command = "run",
                                      .takes = TAKES_RULES | TAKES_RELAY | TAKES_ONLY_A_COMMAND};
    struct options options = {0};
    struct buffer arguments = {0};
    if (is_relay && proc_read(pid, "cmdline", &arguments)) {
        int count = 0;
        char **argv = array_of(&arguments, &count);
        optind = 0;
        options_parse(&RUN, count - 1, argv + 1, &options);
    }
    remote->request = options_request(&options);
    if (!is_relay && !remote->is_preloaded) {
        remote->request.text =
            text_of(""); // an application that opens the library gets no defaults
    }
    static char folder[PATH_MAX + 1];
    const ssize_t length = readlink(proc_path(pid, "cwd").text, folder, PATH_MAX - 1);
    if (length > 0) {
        folder[length] = '/';
        remote->request.folder = folder;
    }
    remote->read_ms = start_time_ms(pid);
}

void remote_read(pid_t pid, bool is_relay, struct remote *remote) {
    *remote = (struct remote){0};
    struct buffer variables = {0};
    proc_read(pid, "maps", &remote->maps);
    proc_read(pid, "environ", &variables);
    remote->is_exact = read_exactly(pid, is_relay, remote, &variables);
    environ = array_of(&variables, &(int){0});
    remote->is_preloaded = strstr(getenv("LD_PRELOAD") ?: "", "libquiet") != NULL;
    if (!remote->is_exact || remote->read_ms == 0) {
        infer_request(pid, is_relay, remote);
    }
}

bool remote_is_relay(pid_t pid) {
    char program[PATH_MAX] = "";
    struct buffer arguments = {0};
    const bool is_relay = readlink(proc_path(pid, "exe").text, program, sizeof program - 1) > 0 &&
                          is_command_path(program) && proc_read(pid, "cmdline", &arguments) &&
                          strcmp(strings_next(&arguments, arguments.bytes) ?: "", "run") == 0;
    buffer_free(&arguments);
    return is_relay;
}

static bool is_output_pipe_of(pid_t pid, const struct stat *pipe) {
    struct stat out;
    struct stat err;
    return S_ISFIFO(pipe->st_mode) &&
           ((stat(proc_path(pid, "fd/1").text, &out) == 0 && out.st_ino == pipe->st_ino) ||
            (stat(proc_path(pid, "fd/2").text, &err) == 0 && err.st_ino == pipe->st_ino));
}

// The relay's descriptors 0 to 2 may be the same pipes as those of its neighbours in a pipeline.
static bool reads_output_of(pid_t relay, pid_t pid) {
    DIR *folder = opendir(proc_path(relay, "fd").text);
    if (folder == NULL) {
        return false;
    }
    bool reads = false;
    for (const struct dirent *entry; !reads && (entry = readdir(folder)) != NULL;) {
        struct stat status;
        reads = strtol(entry->d_name, NULL, 10) > STDERR_FILENO &&
                fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
                is_output_pipe_of(pid, &status) &&
                fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                (status.st_mode & S_IWUSR) == 0; // the link's mode tells that it is the read end
    }
    closedir(folder);
    return reads;
}

pid_t remote_find_relay(pid_t pid) {
    pid_t found = remote_is_relay(pid) ? pid : 0;
    DIR *folder = NULL;
    for (pid_t other; (other = proc_next(&folder)) != 0;) {
        if (found == 0 && remote_is_relay(other) && reads_output_of(other, pid)) {
            found = other;
        }
    }
    return found;
}

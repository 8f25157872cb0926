// usage: script STEP...
// A step is NAME or NAME:TEXT. A name that this host does not know is a function in a library,
// linked or loaded, which is called with the text.
#include <dlfcn.h>
#include <sys/resource.h>

#include "tests/hosts/safety/host.h"

enum {
    // Above every number that the shim picks for a descriptor of its own.
    DESCRIPTORS_TO_REUSE = 600
};

typedef void Step(const char *text);

static void *loaded_library;

static void *find_function(const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    require(function != NULL, name);
    return function;
}

static void print(const char *text) {
    printf("%s\n", text);
    fflush(stdout);
}

static void print_to_stderr(const char *text) {
    fprintf(stderr, "%s\n", text);
}

static void print_from_callback(const char *text) {
    void (*call_back)(Step *, const char *) = find_function("call_back");
    call_back(print, text);
}

static void *print_and_end(void *text) {
    print(text);
    return NULL;
}

static void print_in_thread(const char *text) {
    pthread_join(start_thread(print_and_end, (void *)text), NULL);
}

static void print_in_child(const char *text) {
    pid_t child = fork();
    if (child == 0) {
        note("child %d", getpid());
        print(text);
        exit(0);
    }
    require(wait_for_child(child) == 0, "the child");
}

static void load(const char *path) {
    loaded_library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    require(loaded_library != NULL, path);
}

static void unload(const char *unused) {
    (void)unused;
    require(dlclose(loaded_library) == 0, "dlclose");
}

static void change_folder(const char *path) {
    require(chdir(path) == 0, path);
}

static void pause_for_test(const char *announcement) {
    print(announcement);
    wait_for_test();
}

// As a daemon does: whatever number the shim had now belongs to the host's data file.
static void reuse_descriptors(const char *path) {
    closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < DESCRIPTORS_TO_REUSE; i++) {
        require(open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) >= 0, path);
    }
}

static void write_to_reused_descriptors(const char *text) {
    for (int i = 0; i < DESCRIPTORS_TO_REUSE; i++) {
        write_text(STDERR_FILENO + 1 + i, text);
    }
}

static void note_free_descriptor(const char *name) {
    int lowest = dup(STDIN_FILENO);
    close(lowest);
    note("%s %d", name, lowest);
}

static void forbid_more_memory(const char *unused) {
    (void)unused;
    require(setrlimit(RLIMIT_AS, &(struct rlimit){0}) == 0, "setrlimit");
}

static const struct {
    const char *name;
    Step *step;
} steps[] = {
    {"print", print},
    {"print_to_stderr", print_to_stderr},
    {"print_from_callback", print_from_callback},
    {"print_in_thread", print_in_thread},
    {"print_in_child", print_in_child},
    {"load", load},
    {"forbid_more_memory", forbid_more_memory},
    {"unload", unload},
    {"change_folder", change_folder},
    {"pause", pause_for_test},
    {"reuse_descriptors", reuse_descriptors},
    {"write_to_reused_descriptors", write_to_reused_descriptors},
    {"note_free_descriptor", note_free_descriptor},
};

static Step *find_step(const char *name) {
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (strcmp(steps[i].name, name) == 0) {
            return steps[i].step;
        }
    }
    return find_function(name);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *text = argv[i];
        const char *name = strsep(&text, ":");
        find_step(name)(text != NULL ? text : "");
    }
    return 0;
}

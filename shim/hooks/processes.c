// Starting threads and processes, replacing them, and unloading their code. fork itself is seen
// through pthread_atfork.
#include "exec/foreign.h"
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/guard.h"
#include "output/startup.h"
#include "process/process.h"
#include "stack/frames.h"

#include <fcntl.h>

// Old glibc has none, but a program that looks for it finds the hook.
pid_t _Fork(void) {
    startup_before_fork();
    const pid_t child = real()->_Fork != NULL ? real()->_Fork() : fork();
    if (child == 0) {
        startup_in_child();
    }
    return child;
}

// The shim's own call comes here as well, by way of any sanitizer.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    if (!guard_is_entered()) {
        process_note_application_thread();
    }
    return real()->pthread_create(thread, attributes, run, argument);
}

// The child gets a copy of what is held, and no handler of pthread_atfork runs in it.
int clone(int (*run)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    pid_t *parents_tid = va_arg(rest, pid_t *);
    void *thread_pointer = va_arg(rest, void *);
    pid_t *childs_tid = va_arg(rest, pid_t *);
    va_end(rest);
    startup_before_fork();
    return real()->clone(run, stack, flags, argument, parents_tid, thread_pointer, childs_tid);
}

// A child must find the log in its environment, even if it is started before main.
static void prepare_to_spawn(void) {
    startup_ensure();
    barrier_spawn();
}

int system(const char *command) {
    prepare_to_spawn();
    foreign_prepare_for_shell();
    return real()->system(command);
}

FILE *popen(const char *command, const char *mode) {
    prepare_to_spawn();
    foreign_prepare_for_shell();
    return real()->popen(command, mode);
}

static int start_posix_spawn(const struct launch *launch) {
    return real()->posix_spawn(launch->child, launch->path, launch->actions, launch->attributes,
                               launch->words, launch->variables);
}

static int start_posix_spawnp(const struct launch *launch) {
    return real()->posix_spawnp(launch->child, launch->path, launch->actions, launch->attributes,
                                launch->words, launch->variables);
}

// glibc has these two since 2.39. Their callers must expect ENOSYS, which an old kernel gives too.
static int start_pidfd_spawn(const struct launch *launch) {
    return real()->pidfd_spawn == NULL
               ? ENOSYS
               : real()->pidfd_spawn(launch->child, launch->path, launch->actions,
                                     launch->attributes, launch->words, launch->variables);
}

static int start_pidfd_spawnp(const struct launch *launch) {
    return real()->pidfd_spawnp == NULL
               ? ENOSYS
               : real()->pidfd_spawnp(launch->child, launch->path, launch->actions,
                                      launch->attributes, launch->words, launch->variables);
}

// NOLINTBEGIN(readability-non-const-parameter): libc writes to `child`
int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const words[], char *const variables[]) {
    prepare_to_spawn();
    const struct launch launch = {AT_FDCWD, path, words, variables, 0, child, actions, attributes};
    return foreign_launch(start_posix_spawn, launch);
}

int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const words[],
                 char *const variables[]) {
    prepare_to_spawn();
    const struct launch launch = {AT_FDCWD, name, words, variables, 0, child, actions, attributes};
    return foreign_launch_from_path(start_posix_spawnp, launch);
}

int pidfd_spawn(int *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const words[], char *const variables[]) {
    prepare_to_spawn();
    const struct launch launch = {AT_FDCWD, path, words, variables, 0, child, actions, attributes};
    return foreign_launch(start_pidfd_spawn, launch);
}

int pidfd_spawnp(int *child, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const words[],
                 char *const variables[]) {
    prepare_to_spawn();
    const struct launch launch = {AT_FDCWD, name, words, variables, 0, child, actions, attributes};
    return foreign_launch_from_path(start_pidfd_spawnp, launch);
}
// NOLINTEND(readability-non-const-parameter)

static int start_execve(const struct launch *launch) {
    return real()->execve(launch->path, launch->words, launch->variables);
}

static int start_execvpe(const struct launch *launch) {
    return real()->execvpe(launch->path, launch->words, launch->variables);
}

static int start_fexecve(const struct launch *launch) {
    return real()->fexecve(launch->folder, launch->words, launch->variables);
}

static int start_execveat(const struct launch *launch) {
    return (int)kernel_syscall(SYS_execveat, launch->folder, launch->path, launch->words,
                               launch->variables, launch->flags);
}

static int execute_path(const char *path, char *const words[], char *const variables[]) {
    barrier_exec();
    const struct launch launch = {AT_FDCWD, path, words, .variables = variables};
    return foreign_launch(start_execve, launch);
}

static int execute_name(const char *name, char *const words[], char *const variables[]) {
    barrier_exec();
    const struct launch launch = {AT_FDCWD, name, words, .variables = variables};
    return foreign_launch_from_path(start_execvpe, launch);
}

int execve(const char *path, char *const words[], char *const variables[]) {
    return execute_path(path, words, variables);
}

int execv(const char *path, char *const words[]) {
    return execute_path(path, words, environ);
}

int execvpe(const char *name, char *const words[], char *const variables[]) {
    return execute_name(name, words, variables);
}

int execvp(const char *name, char *const words[]) {
    return execute_name(name, words, environ);
}

int fexecve(int fd, char *const words[], char *const variables[]) {
    barrier_exec();
    const struct launch launch = {fd, "", words, variables, .flags = AT_EMPTY_PATH};
    return foreign_launch(start_fexecve, launch);
}

int execveat(int folder, const char *path, char *const words[], char *const variables[],
             int flags) {
    barrier_exec();
    const struct launch launch = {folder, path, words, variables, .flags = flags};
    return foreign_launch(start_execveat, launch);
}

static size_t count_words(const char *first, va_list rest) {
    va_list copy;
    va_copy(copy, rest);
    size_t count = 0;
    for (const char *word = first; word != NULL; word = va_arg(copy, const char *)) {
        count++;
    }
    va_end(copy);
    return count;
}

// The list is built on the stack, as this may be a child of vfork.
static int execute_list(__typeof__(execve) *execute, const char *program, const char *first,
                        va_list rest, bool variables_follow) {
    const size_t count = count_words(first, rest);
    char *words[count + 1];
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++) {
        words[i] = va_arg(rest, char *);
    }
    return execute(program, words, variables_follow ? va_arg(rest, char **) : environ);
}

int execl(const char *path, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    const int result = execute_list(execute_path, path, first, rest, false);
    va_end(rest);
    return result;
}

int execle(const char *path, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    const int result = execute_list(execute_path, path, first, rest, true);
    va_end(rest);
    return result;
}

int execlp(const char *name, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    const int result = execute_list(execute_name, name, first, rest, false);
    va_end(rest);
    return result;
}

int dlclose(void *library) {
    const int result = real()->dlclose(library);
    frames_note_unload();
    return result;
}

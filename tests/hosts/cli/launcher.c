// launcher WAY PROGRAM [ARG]: starts the program in the named way, and ends with its status.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *way;

static int is(const char *name) {
    return strcmp(way, name) == 0;
}

static int status_of_child(void) {
    int status = 0;
    return wait(&status) > 0 ? WEXITSTATUS(status) : 99;
}

static int copy_output(FILE *child) {
    for (int byte = getc(child); byte != EOF; byte = getc(child)) {
        putchar(byte);
    }
    return WEXITSTATUS(pclose(child));
}

static int start_by_vfork(char **words) {
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execv(words[0], words);
        _exit(98);
    }
    return status_of_child();
}

static long pages_in_use(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    fgets(line, sizeof line, file);
    fclose(file);
    return strtol(line, NULL, 10);
}

static int report_growth(char **words) {
    start_by_vfork(words);
    const long before = pages_in_use();
    for (int i = 0; i < 100; i++) {
        start_by_vfork(words);
    }
    printf("grew by %ld pages\n", pages_in_use() - before);
    return 0;
}

static void replace_process(char **words) {
    if (is("execve")) {
        execve(words[0], words, environ);
    } else if (is("execv")) {
        execv(words[0], words);
    } else if (is("execvp")) {
        execvp(basename(words[0]), words);
    } else if (is("execvpe")) {
        execvpe(basename(words[0]), words, environ);
    } else if (is("execl")) {
        execl(words[0], words[0], words[1], NULL);
    } else if (is("execle")) {
        execle(words[0], words[0], NULL, environ);
    } else if (is("execlp")) {
        execlp(basename(words[0]), words[0], words[1], NULL);
    } else if (is("fexecve")) {
        fexecve(open(words[0], O_PATH), words, environ);
    } else if (is("execveat")) {
        // Old versions of glibc lack it.
        int (*execute_at)(int, const char *, char **, char **, int) =
            dlsym(RTLD_DEFAULT, "execveat");
        execute_at(open("bin", O_PATH), basename(words[0]), words, environ, 0);
    }
}

int main(int count, char **arguments) {
    if (count < 3) {
        return 96;
    }
    way = arguments[1];
    char **words = arguments + 2;
    pid_t child;
    if (is("posix_spawn")) {
        posix_spawn(&child, words[0], NULL, NULL, words, environ);
        return status_of_child();
    }
    if (is("posix_spawnp")) {
        posix_spawnp(&child, basename(words[0]), NULL, NULL, words, environ);
        return status_of_child();
    }
    if (is("system")) {
        return WEXITSTATUS(system(words[0]));
    }
    if (is("popen")) {
        return copy_output(popen(words[0], "r"));
    }
    if (is("vfork")) {
        return start_by_vfork(words);
    }
    if (is("many_vforks")) {
        return report_growth(words);
    }
    replace_process(words);
    return 97;
}

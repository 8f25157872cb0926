// usage: turns SCENARIO [OPTION]
// Threads and processes whose order matters, or whose lines are easily torn.
#include <condition_variable>
#include <cstdio>
#include <functional>
#include <iostream>
#include <map>
#include <mutex>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

void write_text(int descriptor, const std::string &text) {
    if (write(descriptor, text.data(), text.size()) != ssize_t(text.size())) {
        std::abort();
    }
}

void in_threads(int count, const std::function<void(int)> &work) {
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int number = 0; number < count; number++) {
        threads.emplace_back(work, number);
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
}

// Four threads take strict turns, and none ends before the last turn is over.
void take_turns(int turns, const std::function<void(int)> &play) {
    std::mutex mutex;
    std::condition_variable changed;
    int next = 0;
    in_threads(4, [&](int number) {
        std::unique_lock<std::mutex> lock(mutex);
        while (next < turns) {
            if (next % 4 == number) {
                play(next++);
                changed.notify_all();
            } else {
                changed.wait(lock);
            }
        }
    });
}

void send_frame(const std::string &way, int turn) {
    const std::string body = "{\"id\":" + std::to_string(turn) + "}";
    const std::string header = "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n";
    if (way == "one_write") {
        write_text(STDOUT_FILENO, header + body);
    } else if (way == "two_writes") {
        write_text(STDOUT_FILENO, header);
        write_text(STDOUT_FILENO, body);
    } else if (way == "cout") {
        std::cout << header << body << std::flush;
    } else {
        std::printf("%s%s", header.c_str(), body.c_str());
    }
}

void print_mixed_lines(int number) {
    const std::string name = std::to_string(number);
    std::printf("printf %d ", number);
    std::printf("end\n");
    write_text(STDOUT_FILENO, "write " + name);
    write_text(STDOUT_FILENO, " end\n");
    std::cout << "cout " << name << " end" << std::endl;
}

void print_inline(const char *text) {
    flockfile(stdout);
    for (; *text != '\0'; text++) {
        putc_unlocked(*text, stdout);
    }
    funlockfile(stdout);
}

void print_in_three_calls(int worker) {
    for (int i = 0; i < 300; i++) {
        std::fprintf(stderr, "worker %d", worker);
        std::this_thread::yield();
        std::fputs(" e", stderr);
        std::fputs("nd\n", stderr);
    }
}

void frames(const std::string &way) {
    take_turns(40, [&](int turn) { send_frame(way, turn); });
}

void numbers(const std::string &count) {
    take_turns(std::stoi(count),
               [](int turn) { write_text(STDOUT_FILENO, std::to_string(turn) + ","); });
}

void buffered_numbers(const std::string &) {
    take_turns(12, [](int turn) { std::printf("%d%s", turn, turn < 11 ? "," : "\n"); });
}

void short_threads(const std::string &) {
    for (int round = 0; round < 250; round++) {
        in_threads(8, print_mixed_lines);
    }
}

void flushed_starts(const std::string &) {
    take_turns(8, [](int turn) {
        std::printf(turn < 4 ? "start %d" : " end\n", turn);
        if (turn < 4) {
            std::fflush(stdout);
        }
    });
}

void outlive_the_other(const std::string &) {
    std::printf("main 0");
    in_threads(1, [](int) {
        std::fflush(stdout);
        std::printf("other 1 end\n");
    });
    std::printf(" end\n");
}

void inline_lines(const std::string &) {
    in_threads(8, [](int) {
        for (int i = 0; i < 2000; i++) {
            print_inline(i % 2 == 0 ? "some NOISE here\n" : "inline 0 end\n");
        }
    });
}

void worker(const std::string &) {
    print_in_three_calls(0);
}

void forked_workers(const std::string &) {
    for (int number = 0; number < 6; number++) {
        if (fork() == 0) {
            print_in_three_calls(number);
            _exit(0);
        }
    }
    while (wait(nullptr) > 0) {
    }
}

} // namespace

int main(int argc, char **argv) {
    const std::map<std::string, void (*)(const std::string &)> scenarios = {
        {"frames", frames},
        {"numbers", numbers},
        {"buffered_numbers", buffered_numbers},
        {"short_threads", short_threads},
        {"flushed_starts", flushed_starts},
        {"outlive_the_other", outlive_the_other},
        {"inline", inline_lines},
        {"worker", worker},
        {"forked_workers", forked_workers},
    };
    write_text(STDOUT_FILENO, "NOISE\n");
    scenarios.at(argv[1])(argc > 2 ? argv[2] : "");
}

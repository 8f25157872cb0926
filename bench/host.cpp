// Prints lines of about 90 bytes. Arguments: the way, the lines, the percentage that is noise, and
// the threads.
#include "vendor.h"

#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <fstream>
#include <iostream>
#include <llvm/Support/raw_ostream.h>
#include <map>
#include <pthread.h>
#include <string>
#include <thread>
#include <vector>

namespace {

const char *const EVENTS[] = {"request finished", "cache lookup done", "kernel launched",
                              "model warning sent"};
FILE *data_file;

void own_fprintf(FILE *file, long number) {
    std::fprintf(
        file,
        "{\"level\":\"info\",\"event\":\"%s\",\"model\":\"resnet50\",\"id\":%ld,\"ms\":%ld}\n",
        EVENTS[number % 4], number, number % 997);
}

void by_printf(long number, bool is_noise) {
    is_noise ? vendor_printf(number) : own_fprintf(stdout, number);
}

// With only two conversions, the shim's own formatter saves little.
void by_long_printf(long number, bool is_noise) {
    if (is_noise) {
        vendor_printf(number);
    } else {
        std::printf("2026-03-01T10:00:00Z INFO request %ld served in %ld us "
                    "path=/v1/models/resnet50/infer status=200\n",
                    number, number % 977);
    }
}

void by_wide_characters(long /*number*/, bool is_noise) {
    const wchar_t *line =
        is_noise ? L"Skipped 12 configs for gpu::mlir_op while tuning kernel 7 of model resnet50\n"
                 : L"2026-03-01T10:00:00Z INFO request served path=/v1/models/resnet50/infer\n";
    for (; *line != L'\0'; line++) {
        std::putwchar(*line);
    }
}

// The shim leaves %f to libc's vsnprintf.
void by_printf_of_float(long number, bool is_noise) {
    if (is_noise) {
        vendor_printf(number);
    } else {
        std::printf("{\"level\":\"info\",\"event\":\"%s\",\"model\":\"resnet50\",\"ms\":%.3f}\n",
                    EVENTS[number % 4], static_cast<double>(number % 997) / 7);
    }
}

void to_data_file(long number, bool /*is_noise*/) {
    own_fprintf(data_file, number);
}

template <typename Stream> Stream &own_pieces(Stream &stream, long number) {
    stream << R"({"level":"info","event":")" << EVENTS[number % 4]
           << R"(","model":"resnet50","id":)" << number << R"(,"ms":)" << number % 997 << "}";
    return stream;
}

void by_cout(long number, bool is_noise) {
    if (is_noise) {
        vendor_cout(number);
    } else {
        own_pieces(std::cout, number) << std::endl;
    }
}

void by_cerr(long number, bool is_noise) {
    if (is_noise) {
        std::cerr << "Skipped " << number % 97 << " configs for gpu::mlir_op\n";
    } else {
        own_pieces(std::cerr, number) << "\n";
    }
}

void by_llvm(long number, bool is_noise) {
    if (is_noise) {
        llvm::errs() << "Skipped " << number % 97 << " configs for gpu::mlir_op\n";
    } else {
        own_pieces(llvm::errs(), number) << "\n";
    }
}

long private_kilobytes() {
    std::ifstream rollup("/proc/self/smaps_rollup");
    std::string word;
    long kilobytes = 0;
    while (rollup >> word && word != "Private_Dirty:") {
    }
    rollup >> kilobytes;
    return kilobytes;
}

using Way = void (*)(long number, bool is_noise);

Way way_named(const std::string &name) {
    if (name == "data") {
        data_file = std::fopen("data", "w");
    }
    const std::map<std::string, Way> ways = {
        {"printf", by_printf},
        {"long", by_long_printf},
        {"float", by_printf_of_float},
        {"wide", by_wide_characters},
        {"cout", by_cout},
        {"cerr", by_cerr},
        {"llvm", by_llvm},
        {"data", to_data_file},
    };
    return ways.at(name);
}

// Spreads the noise evenly, but not in a pattern that a branch predictor learns at once.
void print_lines(Way way, long lines, long noise_percent) {
    for (long number = 0; number < lines; number++) {
        way(number, (number * 2654435761 >> 8) % 100 < noise_percent);
    }
}

// Reports on stderr while every thread has printed and is still alive.
void report_memory(long lines, long noise_percent, long thread_count) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, thread_count + 1);
    std::vector<std::thread> threads(thread_count);
    for (std::thread &thread : threads) {
        thread = std::thread([&] {
            print_lines(by_cout, lines, noise_percent);
            pthread_barrier_wait(&barrier);
            pthread_barrier_wait(&barrier);
        });
    }
    pthread_barrier_wait(&barrier);
    const long kilobytes = private_kilobytes();
    pthread_barrier_wait(&barrier);
    for (std::thread &thread : threads) {
        thread.join();
    }
    std::cerr << kilobytes << "\n";
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 5) {
        return 2;
    }
    const std::string name = argv[1];
    const long lines = std::atol(argv[2]);
    const long noise_percent = std::atol(argv[3]);
    const long thread_count = std::atol(argv[4]);
    if (name == "memory") {
        report_memory(lines, noise_percent, thread_count);
    } else if (thread_count == 1) {
        print_lines(way_named(name), lines, noise_percent);
    } else {
        std::vector<std::thread> threads(thread_count);
        for (std::thread &thread : threads) {
            thread = std::thread(print_lines, way_named(name), lines / thread_count, noise_percent);
        }
        for (std::thread &thread : threads) {
            thread.join();
        }
    }
}

// A C++ library that prints its lines in pieces.
#include <iostream>

extern "C" void optimize(int request) {
    std::cout << "pass " << request << ": \"fuse\"" << std::flush << " took " << 3 << " ms"
              << std::endl;
    std::cout << '\n';
    if (request % 100 == 0) {
        std::cerr << "[error] "
                  << "no kernel for " << request << std::endl;
        std::cerr << "  falling back" << std::endl;
    }
}

extern "C" void compile_slowly(void (*meanwhile)()) {
    std::cout << "Compiling..." << std::flush;
    meanwhile();
    std::cout << " done" << std::endl;
}

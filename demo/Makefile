# Builds the demo in the current folder: make -f PATH/demo/Makefile

VPATH := $(dir $(MAKEFILE_LIST))

all: photos logo.png server

photos: photos.c
	$(CC) -O2 -o $@ $< -lpng -ltiff

logo.png: make_images.py
	python3 $<

server: host.cpp libvendor.so
	$(CXX) -O2 -pthread -o $@ $< -L. -lvendor -Wl,-rpath,'$$ORIGIN'

libvendor.so: vendor.cpp
	$(CXX) -O2 -shared -fPIC -o $@ $<

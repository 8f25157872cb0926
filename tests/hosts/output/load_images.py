"""Has libpng read in.png 20 times, behind a progress bar."""

import sys
import time
from ctypes import CDLL, c_char_p, c_void_p

import tqdm

libc = CDLL(None)
libpng = CDLL("libpng16.so.16")
libpng.png_get_libpng_ver.restype = c_char_p
for function in (libc.fopen, libpng.png_create_read_struct, libpng.png_create_info_struct):
    function.restype = c_void_p

for _ in tqdm.trange(20, ncols=40, nrows=20, mininterval=0, bar_format="{n_fmt}|{bar:10}|"):
    time.sleep(float(sys.argv[1]))
    version = libpng.png_get_libpng_ver(None)
    reader = c_void_p(libpng.png_create_read_struct(version, None, None, None))
    libpng.png_init_io(reader, c_void_p(libc.fopen(b"in.png", b"r")))
    libpng.png_read_info(reader, c_void_p(libpng.png_create_info_struct(reader)))

# shellcheck shell=sh
# apt: libhdf5-dev pkg-config
# shellcheck disable=SC2046 # the flags are separate words
cc -x c -o probe - $(pkg-config --cflags --libs hdf5-serial) <<'END'
#include <hdf5.h>
int main(int count, char **names) {
    hid_t file = H5Fcreate("empty.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    for (int i = 1; i < count; i++)
        H5Aopen(file, names[i], H5P_DEFAULT);
}
END

run ./probe _QuantizeBitRoundNumberOfSignificantBits _NCProperties
hidden hdf5-quantize-probe hdf5-provenance-probe
only

run ./probe units
unchanged

// Prints the same lines itself and through the C library of vendor.c.
package main

// int vendor_say(const char *line);
import "C"

import "os"

func main() {
	for _, line := range os.Args[1:] {
		os.Stderr.WriteString("go " + line + "\n")
		C.vendor_say(C.CString("c " + line))
	}
}

// Runs the command that its arguments name. With cgo the program loads the shim, but Go starts its
// children without libc.
package main

import "C"

import (
	"os"
	"os/exec"
)

func main() {
	child := exec.Command(os.Args[1], os.Args[2:]...)
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr
	child.Run()
	os.Exit(child.ProcessState.ExitCode())
}

package main

import (
	"fmt"
	"os"
	"strings"
)

// peakMemory returns the most MiB that a process has had resident.
func peakMemory(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0, fmt.Errorf("reading VmHWM of process %d: %w", pid, err)
	}
	return kib / 1024, nil
}

// writtenBytes returns how many bytes this process has written, to files or anywhere else.
func writtenBytes() (bytes float64, err error) {
	counters, err := os.ReadFile("/proc/self/io")
	if err == nil {
		_, rest, _ := strings.Cut(string(counters), "wchar:")
		_, err = fmt.Sscan(rest, &bytes)
	}
	return bytes, err
}

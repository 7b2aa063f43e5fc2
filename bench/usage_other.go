//go:build !linux

package main

const errLinuxOnly = skip("a process's memory and CPU time are read only on Linux")

func peakMemory(int) (float64, error) { return 0, errLinuxOnly }

func writtenBytes() (float64, error) { return 0, errLinuxOnly }

// Package logtest keeps what a run logs, for a test to read meanwhile.
package logtest

import (
	"strings"
	"sync"
)

// A Log is text that any goroutine may add to and read.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Has reports whether the words have been logged.
func (l *Log) Has(words string) bool { return strings.Contains(l.String(), words) }

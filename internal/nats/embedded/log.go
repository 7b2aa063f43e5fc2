package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
)

var (
	// writeFailure matches what nats-server logs when it cannot write its files. Its
	// log is the only sign: the writer gets no answer, and the stream refuses all
	// further writes until the server starts again.
	writeFailure = regexp.MustCompile(`(?i)critical write error|failed to store a msg|stream create failed|disabling JetStream`)
	// slowness matches its warnings about a busy machine, on which a job can be healthy.
	slowness = regexp.MustCompile(`\btook\b|processing time`)
)

// A serverLog passes the embedded server's warnings and errors on to the job's
// logger, and calls fail for those that the server does not recover from.
type serverLog struct {
	log  *slog.Logger
	fail func(error)
}

func (l serverLog) Fatalf(format string, args ...any) { l.fail(fmt.Errorf(format, args...)) }
func (l serverLog) Errorf(format string, args ...any) { l.report(slog.LevelError, format, args) }
func (l serverLog) Warnf(format string, args ...any)  { l.report(slog.LevelWarn, format, args) }
func (serverLog) Noticef(string, ...any)              {}
func (serverLog) Debugf(string, ...any)               {}
func (serverLog) Tracef(string, ...any)               {}

func (l serverLog) report(level slog.Level, format string, args []any) {
	text := strings.TrimSpace(fmt.Sprintf(format, args...))
	if level == slog.LevelWarn && slowness.MatchString(format) {
		level = slog.LevelDebug
	}
	l.log.Log(context.Background(), level, "the embedded NATS server reports a problem", "problem", text)
	if writeFailure.MatchString(text) {
		l.fail(fmt.Errorf("the embedded NATS server cannot write to the disk: %s", text))
	}
}

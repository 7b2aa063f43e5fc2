package embedded

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The server says so only in its log, whose wording this pins.
func TestAFailedWriteToAStreamEndsTheServersHealth(t *testing.T) {
	for stream, subject := range map[string]string{
		"OBJ_topoc-checkpoints-local": "$O.topoc-checkpoints-local.C.chunk",
		"KV_topoc-latest-local":       "$KV.topoc-latest-local.latest",
	} {
		t.Run(stream, func(t *testing.T) {
			dir := t.TempDir()
			server, err := Start(dir, false, slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			defer server.Stop()
			nextBlock := filepath.Join(dir, "jetstream", "$G", "streams", stream, "msgs", "2.blk")
			if err := os.Mkdir(nextBlock, 0o700); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(server.Healthy, Patience)
			defer cancel()
			for err == nil {
				_, err = server.Conn.RequestWithContext(ctx, subject, make([]byte, 512<<10))
			}
			if cause := context.Cause(server.Healthy); cause == nil || !strings.Contains(cause.Error(), nextBlock) {
				t.Errorf("the writer got %v and the server's failure is %v, want one that names the file", err, cause)
			}
		})
	}
}

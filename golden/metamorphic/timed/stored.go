package timed

import (
	"context"
	"errors"
	"log/slog"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// storedEntries counts the keyed entries of each component in the latest checkpoint, if there is one.
func storedEntries(dir string) (map[string]int, error) {
	folder, err := checkpoint.ReadFolder(dir)
	if err != nil {
		return nil, err
	}
	latest, _, err := checkpoint.Latest(context.Background(), folder, slog.Default())
	if err = errors.Join(err, folder.Close()); err != nil || latest == nil {
		return nil, err
	}
	entries := map[string]int{}
	for id, count := range latest.Entries() {
		entries[id.Component] += count
	}
	return entries, nil
}

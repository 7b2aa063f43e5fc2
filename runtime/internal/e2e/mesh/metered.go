package mesh

import (
	"context"
	"sync/atomic"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A MeteredStore counts the bytes of state that pass to and from a store.
type MeteredStore struct {
	checkpoint.Store
	// Written counts parts and shared files, and Read only shared files.
	Written, Read atomic.Int64
}

// Meter has the mesh use its store through a meter.
func (m *Mesh) Meter() *MeteredStore {
	s := &MeteredStore{Store: m.Store}
	m.Store = s
	return s
}

// PutPart counts the chunks.
func (s *MeteredStore) PutPart(ctx context.Context, id uint64, worker int, chunks [][]byte) (string, error) {
	for _, chunk := range chunks {
		s.Written.Add(int64(len(chunk)))
	}
	return s.Store.PutPart(ctx, id, worker, chunks)
}

// PutFile counts the data.
func (s *MeteredStore) PutFile(ctx context.Context, id uint64, data []byte) (string, error) {
	s.Written.Add(int64(len(data)))
	return s.Store.PutFile(ctx, id, data)
}

// File counts what it returns.
func (s *MeteredStore) File(ctx context.Context, id uint64, name string, buffer []byte) ([]byte, error) {
	data, err := s.Store.File(ctx, id, name, buffer)
	s.Read.Add(int64(len(data)))
	return data, err
}

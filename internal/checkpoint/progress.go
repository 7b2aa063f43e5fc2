package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

const (
	progressName        = "topoc.progress"
	progressMagic magic = "topoc.pg"
)

// Progress is what a job with commit hooks stores beside its checkpoints, since no manifest can say it.
type Progress struct {
	// Lineage is stored before any hook runs, so that a restart finds it even if there is no checkpoint yet.
	Lineage string `json:"lineage"`
	// Epoch is that of the start or rollback that wrote this.
	Epoch uint64 `json:"epoch"`
	// Committed is the newest checkpoint of the lineage whose commit hooks have all returned, or 0.
	Committed uint64 `json:"committed,omitempty"`
}

// lineage is the same for every start from a checkpoint, even one of the first release, which stored none.
func (m Manifest) lineage() string {
	return cmp.Or(m.Lineage, fmt.Sprintf("T%XC%X", uint64(m.Time.UnixNano()), m.ID))
}

// Progress implements [Store]. Damage counts as none, which costs at most a new lineage or a refused savepoint.
func (f *Folder) Progress(context.Context) (p Progress, err error) {
	object, err := f.files.ReadFile(filepath.Join(f.dir, progressName), nil)
	if err == nil {
		object, err = unseal(progressMagic, object)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrDamaged) || err == nil && json.Unmarshal(object, &p) != nil {
		return Progress{}, nil
	}
	return p, err
}

// PutProgress implements [Store].
func (f *Folder) PutProgress(ctx context.Context, p Progress) error {
	body, _ := json.Marshal(p) // plain fields cannot fail
	return f.change(ctx, func() error {
		return f.replaceFile(ctx, filepath.Join(f.dir, progressName), seal(progressMagic, body))
	})
}

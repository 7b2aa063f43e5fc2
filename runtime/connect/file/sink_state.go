package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// A sinkState is one task's batch.
type sinkState struct {
	Files []outputState `json:"files,omitempty"`
}

// migrateSinkState reads a state that was stored bare. Its staging files have no epoch.
func migrateSinkState(stored []byte) (state sinkState, err error) {
	err = json.Unmarshal(stored, &state)
	return state, err
}

// An outputState describes a file as it is once the batch is published.
type outputState struct {
	Part   sinkPart   `json:"part"`
	Header string     `json:"header,omitempty"`
	Size   int64      `json:"size"`
	CRC    uint32     `json:"crc32c"`
	Gate   uint64     `json:"gate,omitempty"`   // the epoch of the gate through which the batch empties the file, or 0
	Staged []rowRange `json:"staged,omitempty"` // in order, up to Size
}

// A rowRange is the place in the output of the rows in one staging file.
type rowRange struct {
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Epoch uint64 `json:"epoch,omitempty"`
}

// restoredOutputs joins each file's batches into one.
func restoredOutputs(batches []connect.Batch[sinkState]) map[sinkPart]outputState {
	outputs := map[sinkPart]outputState{}
	for _, batch := range batches {
		for _, f := range batch.Value.Files {
			earlier := outputs[f.Part]
			f.Gate, f.Staged = max(earlier.Gate, f.Gate), append(earlier.Staged, f.Staged...)
			outputs[f.Part] = f
		}
	}
	return outputs
}

// stagedFiles are the files that a task answers for: first its own, and for the
// first task, those of tasks that an earlier run had and this one has not.
type stagedFiles []*stagedFile

func (t sinkTarget) openStaged() (files stagedFiles, err error) {
	restored := restoredOutputs(t.start.Restored)
	var own *stagedFile
	switch state, resumed := restored[t.ownPart()]; {
	case !resumed || t.start.FromSavepoint:
		own, err = t.startStaged()
	case state.Header != t.header:
		err = connect.CannotResume(fmt.Errorf("the checkpoint's output has the header %q, and the sink now has %q; undo that change",
			strings.TrimSpace(state.Header), strings.TrimSpace(t.header)))
	default:
		own, err = t.resumeStaged(state)
	}
	if err != nil {
		return nil, err
	}
	files = append(files, own)
	for _, part := range slices.Sorted(maps.Keys(restored)) {
		if t.task.Index() > 0 || t.hasTask(part) {
			continue
		}
		retired, err := t.openRetired(restored[part])
		if t.start.FromSavepoint && errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, errors.Join(err, files.close())
		}
		files = append(files, retired)
	}
	return files, nil
}

func (t sinkTarget) openRetired(state outputState) (*stagedFile, error) {
	if t.start.FromSavepoint {
		return t.takeOver(state.Part, state.Header, 0)
	}
	return t.resumeStaged(state)
}

func (files stagedFiles) begin() error {
	for _, f := range files {
		if err := f.begin(); err != nil {
			return err
		}
	}
	return nil
}

func (files stagedFiles) write(rows []byte) error { return files[0].write(rows) }

func (files stagedFiles) prepare() (batch sinkState, _ error) {
	for _, f := range files {
		state, err := f.seal()
		if err != nil {
			return sinkState{}, err
		}
		batch.Files = append(batch.Files, state)
	}
	return batch, nil
}

// commit passes over another task's file. That is in a restored batch, which
// its task publishes as it begins.
func (files stagedFiles) commit(batch sinkState) error {
	for _, f := range files {
		if i := slices.IndexFunc(batch.Files, func(s outputState) bool { return s.Part == f.next.Part }); i >= 0 {
			if err := f.publish(batch.Files[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (files stagedFiles) close() (err error) {
	for _, f := range files {
		err = errors.Join(err, f.close())
	}
	return err
}

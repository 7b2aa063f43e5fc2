package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A sinkState is what a checkpoint holds of one task's sink.
type sinkState struct {
	Files []outputState `json:"files,omitempty"`
	err   error
}

// MarshalJSON fails the checkpoint if its rows could not be made durable.
func (s sinkState) MarshalJSON() ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	type fields sinkState
	return json.Marshal(fields(s))
}

// An outputState describes a file as it is once the checkpoint is published.
type outputState struct {
	Part   sinkPart   `json:"part"`
	Header string     `json:"header,omitempty"`
	Size   int64      `json:"size"`
	CRC    uint32     `json:"crc32c"`
	Staged []rowRange `json:"staged,omitempty"` // in order, up to Size
}

// A rowRange is the place in the output of the rows in one staging file.
type rowRange struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`

	checkpoint uint64 // the first that holds it, or 0 if it was restored
}

// stagedFiles are the files that a task answers for: its own, and for the first
// task, those of tasks that an earlier run had and this one has not.
type stagedFiles []*stagedFile

func (files stagedFiles) own() *stagedFile { return files[0] }

// open returns the header that the task's own file lacks.
func (files *stagedFiles) open(t sinkTarget, restored map[int]sinkState) (header string, err error) {
	before := map[sinkPart]outputState{}
	for _, state := range restored {
		for _, f := range state.Files {
			before[f.Part] = f
		}
	}
	var own *stagedFile
	switch state, resumed := before[t.ownPart()]; {
	case !resumed:
		own, err = t.startStaged()
	case state.Header != t.header:
		err = fmt.Errorf("the checkpoint's output has the header %q, and the sink now has %q",
			strings.TrimSpace(state.Header), strings.TrimSpace(t.header))
	default:
		own, err = t.resumeStaged(state)
	}
	if err != nil {
		return "", err
	}
	*files = append(*files, own)
	for _, part := range slices.Sorted(maps.Keys(before)) {
		if t.task.Index() > 0 || t.hasTask(part) {
			continue
		}
		retired, err := t.resumeStaged(before[part])
		if err != nil {
			return "", err
		}
		*files = append(*files, retired)
	}
	return t.headerAfter(own.Size), nil
}

func (files stagedFiles) write(rows []byte) error { return files.own().write(rows) }

func (files stagedFiles) states() []outputState {
	states := make([]outputState, len(files))
	for i, f := range files {
		states[i] = f.outputState
	}
	return states
}

func (files stagedFiles) publish(checkpoint uint64) error {
	for _, f := range files {
		if err := f.publish(checkpoint); err != nil {
			return err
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

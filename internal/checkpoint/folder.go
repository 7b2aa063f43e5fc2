package checkpoint

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// The names that a folder uses. It leaves any other alone.
const (
	lockName     = "topoc.lock"
	pointerName  = "topoc.latest"
	dirPrefix    = "checkpoint-"
	manifestName = "manifest"
	tempSuffix   = ".tmp"
)

var partName = regexp.MustCompile(`^part-[0-9]+-[0-9a-f]{16}$`)

func dirName(id uint64) string { return fmt.Sprintf("%s%010d", dirPrefix, id) }

var (
	errLocked   = errors.New("it is locked, because another process or run is using it; stop that one, or choose another folder")
	errReadOnly = errors.New("the checkpoint folder is not open for writing")
)

// A Folder is a [Store] in a directory.
type Folder struct {
	dir   string
	files fileSystem

	// Writers share mu, so that the lock outlasts them.
	mu   sync.RWMutex
	lock io.Closer // nil if read-only or closed

	committing   sync.Mutex
	hasSharedDir atomic.Bool
}

// OpenFolder creates dir if need be, and locks it until [Folder.Close] or the
// end of the process.
func OpenFolder(dir string) (*Folder, error) { return unlessWithWorkers(openFolder(dir, osFiles{})) }

func openFolder(dir string, files fileSystem) (*Folder, error) {
	if dir == "" {
		return nil, errors.New("the checkpoint folder has no name")
	}
	if err := CheckNotSavepoint(dir); err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, files: files}
	err := f.makeDirs(filepath.Clean(dir))
	if err == nil {
		f.lock, err = lockFile(filepath.Join(dir, lockName))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the checkpoint folder %s: %w", dir, err)
	}
	return f, nil
}

// ReadFolder opens dir for reading only. It takes no lock, so a running
// topology may prune a checkpoint while it is being read.
func ReadFolder(dir string) (*Folder, error) {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist", dir)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	return unlessWithWorkers(&Folder{dir: dir, files: osFiles{}}, nil)
}

// Close gives up the lock, once the writes under way have ended.
func (f *Folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	lock := f.lock
	if f.lock = nil; lock == nil {
		return nil
	}
	return lock.Close()
}

func (f *Folder) String() string { return f.dir }

// DiscardAdvice tells a user how to make the folder forget checkpoints.
func (f *Folder) DiscardAdvice(ids []uint64) string {
	var names []string
	for _, id := range ids {
		names = append(names, dirName(id))
	}
	return fmt.Sprintf("remove %s and %s from that folder", strings.Join(names, ", "), pointerName)
}

func (f *Folder) path(id uint64, name string) string {
	return filepath.Join(f.dir, dirName(id), name)
}

// begun returns the ids that have a directory, in ascending order.
func (f *Folder) begun() ([]uint64, error) {
	entries, err := f.files.ReadDir(f.dir)
	var ids []uint64
	for _, entry := range entries {
		id, err := strconv.ParseUint(strings.TrimPrefix(entry.Name(), dirPrefix), 10, 63)
		if err == nil && id > 0 && entry.Name() == dirName(id) && entry.IsDir() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Complete implements [Store].
func (f *Folder) Complete(context.Context) ([]uint64, error) {
	begun, err := f.begun()
	if err != nil {
		return nil, err
	}
	var ids []uint64
	for _, id := range begun {
		if _, err := f.files.Stat(f.path(id, manifestName)); err == nil {
			ids = append(ids, id)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	// The pointer is read last, so that a reader beside a running topology
	// learns of the checkpoint that has replaced those it listed.
	newest, err := f.readPointer(f.dir)
	switch {
	case errors.Is(err, ErrDamaged) && len(ids) == 0:
		// Even a damaged pointer shows that there was a checkpoint once.
		return nil, fmt.Errorf("they are missing, and %w. Restore them from a backup, or remove that file to start again with empty state", err)
	case errors.Is(err, ErrDamaged), errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case len(ids) == 0 || newest > ids[len(ids)-1]:
		ids = append(ids, newest)
	}
	return ids, nil
}

// readPointer returns the id that was committed last.
func (f *Folder) readPointer(dir string) (uint64, error) {
	object, err := f.files.ReadFile(filepath.Join(dir, pointerName), nil)
	if err != nil {
		return 0, err
	}
	body, err := unseal(pointerMagic, object)
	if err != nil {
		return 0, fmt.Errorf("%s is %w", pointerName, err)
	}
	if len(body) != 8 || int64(binary.LittleEndian.Uint64(body)) <= 0 {
		return 0, fmt.Errorf("%s is %w: it holds no id", pointerName, ErrDamaged)
	}
	return binary.LittleEndian.Uint64(body), nil
}

// Manifest implements [Store].
func (f *Folder) Manifest(_ context.Context, id uint64) ([]byte, error) {
	return f.files.ReadFile(f.path(id, manifestName), nil)
}

// Part implements [Store].
func (f *Folder) Part(_ context.Context, id uint64, name string) ([]byte, error) {
	if !partName.MatchString(name) {
		return nil, fmt.Errorf("part %q: %w", name, fs.ErrNotExist)
	}
	return f.files.ReadFile(f.path(id, name), nil)
}

// change runs a function that writes to the folder.
func (f *Folder) change(ctx context.Context, write func() error) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.lock == nil {
		return errReadOnly
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return write()
}

// PutPart implements [Store].
func (f *Folder) PutPart(ctx context.Context, id uint64, worker int, chunks [][]byte) (string, error) {
	name := fmt.Sprintf("part-%d-%x", worker, uniqueSuffix())
	return name, f.change(ctx, func() error {
		dir := f.path(id, "")
		if err := f.makeDir(dir); err != nil {
			return err
		}
		if err := f.writeFile(ctx, filepath.Join(dir, name), chunks...); err != nil {
			return err
		}
		return f.files.SyncDir(dir)
	})
}

// Commit implements [Store].
func (f *Folder) Commit(ctx context.Context, id uint64, manifest []byte) error {
	f.committing.Lock()
	defer f.committing.Unlock()
	return f.change(ctx, func() error {
		path := f.path(id, manifestName)
		if _, err := f.files.Stat(path); err == nil {
			return fmt.Errorf("checkpoint %d is complete already", id)
		}
		if err := f.replaceFile(ctx, path, manifest); err != nil {
			return err
		}
		return f.writePointer(f.dir, id)
	})
}

// writePointer takes no context: the checkpoint is complete, so the pointer should follow.
func (f *Folder) writePointer(dir string, id uint64) error {
	pointer := seal(pointerMagic, binary.LittleEndian.AppendUint64(nil, id))
	return f.replaceFile(context.Background(), filepath.Join(dir, pointerName), pointer)
}

// Prune implements [Store].
func (f *Folder) Prune(ctx context.Context, newest, previous uint64) error {
	return f.change(ctx, func() error {
		ids, err := f.begun()
		for _, id := range ids {
			if id < newest && id != previous {
				err = errors.Join(err, f.removeCheckpoint(id))
			}
		}
		return err
	})
}

// removeCheckpoint starts with the manifest, so that what a crash leaves
// behind is unfinished and not damaged.
func (f *Folder) removeCheckpoint(id uint64) error {
	if err := f.remove(f.path(id, manifestName)); err != nil {
		return err
	}
	entries, err := f.files.ReadDir(f.path(id, ""))
	if err != nil {
		return err
	}
	foreign := false
	for _, entry := range entries {
		if name := entry.Name(); !entry.Type().IsRegular() || name != manifestName+tempSuffix && !partName.MatchString(name) {
			foreign = true
		} else if err := f.remove(f.path(id, name)); err != nil {
			return err
		}
	}
	if foreign {
		return nil
	}
	return f.remove(f.path(id, ""))
}

func (f *Folder) remove(path string) error {
	if err := f.files.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// makeDirs durably creates dir and the directories above it.
func (f *Folder) makeDirs(dir string) error {
	info, err := f.files.Stat(dir)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", dir)
	}
	parent := filepath.Dir(dir)
	if !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := f.makeDirs(parent); err != nil {
		return err
	}
	return f.makeDir(dir)
}

// makeDir syncs even if dir exists, since its maker may have crashed before that.
func (f *Folder) makeDir(dir string) error {
	if err := f.files.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return f.files.SyncDir(filepath.Dir(dir))
}

// replaceFile atomically and durably gives path its contents.
func (f *Folder) replaceFile(ctx context.Context, path string, data []byte) error {
	temp := path + tempSuffix
	if err := f.remove(temp); err != nil {
		return err
	}
	if err := f.writeFile(ctx, temp, data); err != nil {
		return err
	}
	if err := f.files.Rename(temp, path); err != nil {
		return err
	}
	return f.files.SyncDir(filepath.Dir(path))
}

// writeFile creates and syncs a new file. After a failure it gives the space back.
func (f *Folder) writeFile(ctx context.Context, path string, chunks ...[]byte) error {
	file, err := f.files.Create(path)
	if err != nil {
		return err
	}
	if err = writeChunks(ctx, file, chunks); err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		_ = f.files.Remove(path) // or else it goes with its checkpoint
	}
	return err
}

// writeChunks gathers small chunks into fewer writes. Large ones bypass the buffer.
func writeChunks(ctx context.Context, w io.Writer, chunks [][]byte) error {
	buffered := bufio.NewWriterSize(w, min(32<<10, 256*len(chunks)))
	for _, chunk := range chunks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := buffered.Write(chunk); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

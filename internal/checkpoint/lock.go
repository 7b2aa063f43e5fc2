package checkpoint

import (
	"errors"
	"io"
	"os"

	"github.com/topoc-dev/topoc/internal/filelock"
)

func lockFile(path string) (io.Closer, error) {
	file, err := filelock.Open(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if err = file.Lock(); err == nil {
		return file, nil
	}
	_ = file.Close() // nothing was written
	if errors.Is(err, filelock.ErrLocked) {
		err = errLocked
	}
	return nil, err
}

package embedded

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/topoc-dev/topoc/internal/filelock"
)

// addressName is the file that says where a running server is. The server's process has it locked.
const addressName = "topoc.server"

// An Address is all that a client needs.
type Address struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// Address returns a secret, which gives full access.
func (s *Server) Address() Address { return Address{s.server.ClientURL(), s.token} }

// Announce lets processes of the same user find the server by its directory, until it stops.
func (s *Server) Announce(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, addressName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	locked := &filelock.File{File: file}
	s.announcement = locked
	// No reader tries the lock of an empty file, so this cannot find it taken.
	if err := locked.Lock(); err != nil {
		return err
	}
	return json.NewEncoder(file).Encode(s.Address())
}

// Find returns the address of the server that runs in dir, or false. That of
// one that was killed is of no use, since its port may be another program's.
func Find(dir string) (a Address, isRunning bool, err error) {
	file, err := filelock.Open(filepath.Join(dir, addressName), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return a, false, nil
	} else if err != nil {
		return a, false, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	isRunning = json.NewDecoder(file).Decode(&a) == nil && file.Lock() != nil
	return a, isRunning, nil
}

package text

import (
	"io/fs"
	"os"
)

// A Stamp tells whether a file has been written to. Times are in Unix nanoseconds.
type Stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
	// Changed is the time of the inode, which no program can set. It is 0 if unknown.
	Changed int64 `json:"changed,omitempty"`
}

// Resembles reports whether the size and the time of modification are equal, as
// they stay when a file is moved.
func (s Stamp) Resembles(other Stamp) bool {
	return s.Size == other.Size && s.Modified == other.Modified
}

// Holds reports whether a file that had this stamp has not been touched.
func (s Stamp) Holds(now Stamp) bool {
	return s.Resembles(now) && (s.Changed == 0 || s.Changed == now.Changed)
}

// A Node is a file, whatever its names, on one host at one moment.
type Node struct{ Device, Inode uint64 }

// An ID is a file on any host and at any time. Inodes are used again, which Born
// shows where the file system records it. Elsewhere it is 0.
type ID struct {
	Inode uint64
	Born  int64
}

// MayBe reports whether nothing tells the two files apart.
func (id ID) MayBe(other ID) bool {
	return id.Inode == other.Inode && (id.Born == other.Born || id.Born == 0 || other.Born == 0)
}

// Info describes a file.
type Info struct {
	fs.FileInfo
	Node  Node
	Stamp Stamp
}

// Stat follows symbolic links.
func Stat(path string) (Info, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Info{}, err
	}
	return describe(path, info)
}

func stampOf(info fs.FileInfo) Stamp {
	return Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changeTime(info)}
}

// Identify returns the id of the file that info was taken from, at path.
func Identify(path string, info Info) ID { return ID{info.Node.Inode, birthTime(path, info)} }

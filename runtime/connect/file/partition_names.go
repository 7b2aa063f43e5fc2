package file

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/runtime/connect"
)

const (
	longestFolderName = 255
	// longestFolderPath leaves a reader room for the root and a file's name, where a path has 1,024 bytes.
	longestFolderPath = 768
	hiveEmptyValue    = "__HIVE_DEFAULT_PARTITION__"
)

// Partition returns the name of a folder as Hive, Spark, DuckDB and pyarrow read it:
// key=value, with % and two hexadecimal digits for a byte that is special in a path.
// An empty value is written as Hive's name for none. Join several with a slash.
func Partition(key, value string) string {
	if value == "" {
		value = hiveEmptyValue
	}
	name := append(appendEscaped(make([]byte, 0, 64), key), '=')
	return string(appendEscaped(name, value))
}

// appendEscaped escapes what Hive does, and also what Windows or the sink would refuse.
func appendEscaped(dst []byte, text string) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if isControl(r) || strings.ContainsRune(`"#%'*/:=?\{[]^<>|`, r) || r == utf8.RuneError && size == 1 || r == '.' && len(dst) == 0 {
			const digits = "0123456789ABCDEF"
			dst = append(dst, '%', digits[text[0]>>4], digits[text[0]&15])
		} else {
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

// partName starts with the epoch, which is a time, so that the files of later runs sort later.
func partName(s stage, number int) string {
	return fmt.Sprintf("part-%013d-%s-%04d-%010d", s.epoch, s.lineage, s.task, number)
}

var partNames = regexp.MustCompile(`(?i)^part-\d{13,}-([a-z0-9]+)-\d{4,}-\d{10,}\.`)

// lineageOfPart returns "" for a name that no sink gives a file.
func lineageOfPart(name string) string {
	if match := partNames.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// admitFolder makes a tuple's folder. If the name is at fault, the tuple is rejected.
func admitFolder(disk partDisk, folder string) error {
	if folder == "" {
		return nil
	}
	err := checkFolder(folder)
	if err == nil {
		if err = makeFolderPath(disk, folder); !isFaultOfName(err) {
			return err
		}
	}
	return connect.Rejected(fmt.Errorf("the tuple's folder %.80q is refused: %w", folder, err))
}

func checkFolder(folder string) error {
	const advice = "; file.Partition escapes a value"
	switch {
	case len(folder) > longestFolderPath:
		return fmt.Errorf("it has %d bytes, and the most is %d", len(folder), longestFolderPath)
	case strings.ContainsFunc(folder, isControl) || !utf8.ValidString(folder):
		return errors.New("it has a control character, or is not UTF-8" + advice)
	case strings.Contains(folder, `\`):
		return errors.New("it has a backslash, and only a slash divides folders" + advice)
	case folder[0] == '/':
		return errors.New("it is an absolute path, and must be one from the root" + advice)
	}
	for name := range strings.SplitSeq(folder, "/") {
		switch {
		case name == "":
			return errors.New("a name in it is empty" + advice)
		case name == ".." || !filepath.IsLocal(name):
			return fmt.Errorf("%q could lead outside the root%s", name, advice)
		case name[0] == '.':
			return errors.New("a name in it starts with a dot, which hides it from readers" + advice)
		case len(name) > longestFolderName:
			return fmt.Errorf("a name in it has %d bytes, and the most is %d", len(name), longestFolderName)
		case lineageOfPart(name) != "":
			return errors.New("a name in it is like those of the sink's files, and could be in the way of one")
		}
	}
	return nil
}

var errNotFolder = errors.New("a file or a symbolic link, where a folder is needed")

// isFaultOfName knows the errors of file systems that take fewer names than checkFolder does.
func isFaultOfName(err error) bool {
	return errors.Is(err, errNotFolder) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EILSEQ)
}

// foldersDownTo gives "a", "a/b" and "a/b/c" for the last.
func foldersDownTo(folder string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i, c := range folder + "/" {
			if c == '/' && !yield(folder[:i]) {
				return
			}
		}
	}
}

// makeFolderPath follows no link, not even within the root, since one could lead into a stage.
func makeFolderPath(disk partDisk, folder string) error {
	return despiteTidying(func() error {
		for folder := range foldersDownTo(folder) {
			info, err := disk.stat(folder)
			if errors.Is(err, fs.ErrNotExist) {
				if err = disk.makeFolder(folder); err == nil || errors.Is(err, fs.ErrExist) {
					info, err = disk.stat(folder)
				}
			}
			if err != nil {
				return err
			}
			if !info.IsDir() {
				return fmt.Errorf("%s is %w", folder, errNotFolder)
			}
		}
		return nil
	})
}

// despiteTidying repeats a step that makes folders, since their user may remove them at any time.
func despiteTidying(step func() error) error {
	const mostRepeats = 8
	err := step()
	for i := 0; i < mostRepeats && errors.Is(err, fs.ErrNotExist); i++ {
		err = step()
	}
	return err
}

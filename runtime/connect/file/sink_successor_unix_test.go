//go:build unix

package file

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// A frozen worker's sink closes only after its successor has begun.
func TestALateCloseSparesTheSuccessor(t *testing.T) {
	for name, staged := range map[string]string{"with rows staged": "repeated\n", "with none": ""} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "out")
			begin := func(rows string) *stagedFile {
				handle, err := systemDisk{}.open(path, os.O_RDWR|os.O_CREATE)
				if err != nil {
					t.Fatal(err)
				}
				info, err := handle.Stat()
				f := &stagedFile{disk: systemDisk{}, output: &outputFile{handle, path, &outputClaim{file: info}}}
				if err = errors.Join(err, f.begin()); err == nil && rows != "" {
					err = f.write([]byte(rows))
				}
				if err != nil {
					t.Fatal(err)
				}
				return f
			}
			frozen, successor := begin(staged), begin(staged)
			err := errors.Join(frozen.close(), successor.write([]byte("kept\n")), successor.seal(1), successor.publish(1), successor.close())
			if got, _ := os.ReadFile(path); err != nil || string(got) != staged+"kept\n" {
				t.Errorf("the output is %q, with the error %v", got, err)
			}
		})
	}
}

package postgrestest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/topoc-dev/topoc/internal/testservers"
)

const (
	superuser = "topoc"
	password  = "for-the-tests"
)

// An Instance is a server's process and folder. Its settings are the defaults, but that it
// takes more connections.
type Instance struct {
	URL string

	bin, dir string
	port     int
	process  *testservers.Process
}

// Launch makes a database in a temporary folder, and starts a server on it.
func Launch(bin string) (in *Instance, err error) {
	in = &Instance{bin: bin}
	if in.port, err = testservers.FreePort(); err != nil {
		return nil, err
	}
	in.URL = fmt.Sprintf("postgres://%s:%s@%s/postgres?sslmode=disable", superuser, password, testservers.Addr(in.port))
	if in.dir, err = os.MkdirTemp("", "postgres"); err != nil {
		return nil, err
	}
	if err = in.format(); err == nil {
		err = in.start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(in.dir))
	}
	return in, nil
}

func (in *Instance) command(program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(filepath.Join(in.bin, program), append([]string{"-D", "data"}, args...)...)
	cmd.Dir = in.dir
	return cmd, testservers.LeaveRoot(cmd)
}

func (in *Instance) format() error {
	if err := os.WriteFile(filepath.Join(in.dir, "password"), []byte(password), 0o644); err != nil {
		return err
	}
	// Under md5, a login costs next to nothing, and tests make thousands.
	cmd, err := in.command("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", "--auth=md5", "--username="+superuser, "--pwfile=password")
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

func (in *Instance) start() error {
	cmd, err := in.command("postgres", "-h", testservers.Loopback, "-p", strconv.Itoa(in.port), "-k", "", "-N", "400")
	if err != nil {
		return err
	}
	process, err := testservers.Start(cmd, filepath.Join(in.dir, "log"), func(ctx context.Context) error { return execute(ctx, in.URL, "SELECT 1") })
	if err == nil {
		in.process = process
	}
	return err
}

func execute(ctx context.Context, url, statement string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

// kill has the server kill its backends and write nothing more, so that the next start
// recovers from a crash. SIGKILL would leave the backends running.
func (in *Instance) kill() { in.process.End(syscall.SIGQUIT) }

// Close kills the server, and removes its folder.
func (in *Instance) Close() error {
	in.kill()
	return os.RemoveAll(in.dir)
}

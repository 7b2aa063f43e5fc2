package local

import (
	"os"
	"strconv"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/internal/nats/embedded"
	"github.com/topoc-dev/topoc/runtime/cluster/internal/worker"
)

// What a parent puts into a child's environment.
const (
	indexVariable  = "TOPOC_CHILD_INDEX"
	serverVariable = "TOPOC_PARENT_SERVER"
	tokenVariable  = "TOPOC_PARENT_TOKEN"
)

// Orders and outcomes go through the server, since not every system has signals.
const (
	orderSubject   = "parent.order" // empty for a stop, or the reason for an abort
	outcomeSubject = "parent.outcome"
	commitSubject  = "parent.commit" // a checkpoint's id, answered once that is noted
	newsSubject    = "parent.news"   // empty; see [worker.Parent]
)

// childName is the same for a child and its successors.
func childName(index int) string { return strconv.Itoa(index) }

// jobOptions are those of every job that a parent runs.
func jobOptions(workers int, parent *worker.Parent) worker.Options {
	return worker.Options{Job: embedded.JobName, Workers: workers, Replicas: 1, Parent: parent}
}

// announce ignores failure, since the children poll as well.
func announce(nc *nats.Conn) { _ = nc.Publish(newsSubject, nil) }

// An invitation lets a child reach its parent.
type invitation struct {
	index         int
	server, token string
}

func invite(s *embedded.Server, index int) invitation {
	address := s.Address()
	return invitation{index, address.URL, address.Token}
}

// invited is nil in a process that is no child. It is set before main runs, so
// that nothing which a child starts inherits the token.
var invited = takeInvitation()

func takeInvitation() *invitation {
	server, token := os.Getenv(serverVariable), os.Getenv(tokenVariable)
	_, _ = os.Unsetenv(serverVariable), os.Unsetenv(tokenVariable) // the names are valid
	index, err := strconv.Atoi(os.Getenv(indexVariable))
	if server == "" || err != nil {
		return nil
	}
	return &invitation{index, server, token}
}

func (i invitation) environment() []string {
	return []string{indexVariable + "=" + strconv.Itoa(i.index), serverVariable + "=" + i.server, tokenVariable + "=" + i.token}
}

// An outcome is how a child's run ended.
type outcome struct {
	Index int
	Error string
	Left  bool // it was asked to stop, so the job may not be over
	// Unsaved says that the error is only that of a stop without a last checkpoint.
	Unsaved bool
}

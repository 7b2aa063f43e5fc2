package natserr_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/natserr"
)

// answer returns one of the server's own errors as the client reports it.
func answer(e *server.ApiError) error {
	return &jetstream.APIError{Code: e.Code, ErrorCode: jetstream.ErrorCode(e.ErrCode), Description: e.Description}
}

var (
	peerOffline     = answer(server.NewJSClusterNoPeersError(errors.New("no suitable peers for placement, peer offline")))
	clusterTooSmall = answer(server.NewJSClusterNoPeersError(errors.New("no suitable peers for placement")))
	notClustered    = answer(server.NewJSStreamReplicasNotSupportedError())
	conflicts       = []error{answer(server.NewJSStreamWrongLastSequenceError(7)), answer(server.NewJSStreamWrongLastSequenceConstantError())}
	jetStreamOff    = []error{answer(server.NewJSNotEnabledError()), answer(server.NewJSNotEnabledForAccountError()), jetstream.ErrJetStreamNotEnabled}

	transient = []error{
		peerOffline,
		answer(server.NewJSClusterIncompleteError()),
		answer(server.NewJSClusterNotAssignedError()),
		answer(server.NewJSClusterNotAvailError()),
		answer(server.NewJSClusterNotLeaderError()),
		answer(server.NewJSRaftGeneralError(errors.New("raft: not leader"))),
		answer(server.NewJSStreamOfflineError()),
		answer(server.NewJSConsumerOfflineError()),
		answer(server.NewJSStreamDuplicateMessageConflictError()),
		answer(server.NewJSStreamExpectedLastSeqPerSubjectNotReadyError()),
		answer(server.NewJSStreamTooManyRequestsError()),
		answer(server.NewJSStreamStoreFailedError(server.ErrStoreClosed)),
		answer(server.NewJSStreamPurgeFailedError(errors.New("stream closed"))),
		answer(&server.ApiError{Code: 503, Description: "raft: not leader"}),
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected,
		nats.ErrConnectionReconnecting, nats.ErrReconnectBufExceeded,
		jetstream.ErrNoStreamResponse, jetstream.ErrAsyncPublishTimeout,
		&net.OpError{Op: "write", Err: syscall.EPIPE},
	}
	lasting = []error{
		clusterTooSmall, notClustered,
		answer(server.NewJSInsufficientResourcesError()),
		answer(server.NewJSStreamStoreFailedError(server.ErrMaxBytes)),
		answer(server.NewJSStreamOfflineReasonError(errors.New("unsupported - required API level: 99"))),
		answer(server.NewJSStreamNotFoundError()),
		context.Canceled, nats.ErrConnectionClosed, nats.ErrPermissionViolation, nats.ErrMaxPayload,
		&fs.PathError{Op: "write", Path: "part", Err: syscall.ENOSPC},
	}
)

// expect checks that is holds for the wanted errors, even wrapped, and for no other.
func expect(t *testing.T, is func(error) bool, wanted ...error) {
	t.Helper()
	want := map[error]bool{}
	for _, err := range wanted {
		want[err] = true
	}
	for _, group := range [][]error{transient, lasting, conflicts, jetStreamOff} {
		for _, err := range group {
			if got := is(fmt.Errorf("doing something: %w", err)); got != want[err] {
				t.Errorf("got %t for %v", got, err)
			}
		}
	}
	if is(nil) {
		t.Error("got true for no error")
	}
}

func TestIsTransient(t *testing.T)    { expect(t, natserr.IsTransient, transient...) }
func TestIsConflict(t *testing.T)     { expect(t, natserr.IsConflict, conflicts...) }
func TestIsJetStreamOff(t *testing.T) { expect(t, natserr.IsJetStreamOff, jetStreamOff...) }
func TestIsNotClustered(t *testing.T) { expect(t, natserr.IsNotClustered, notClustered) }

func TestIsTooFewServers(t *testing.T) {
	expect(t, natserr.IsTooFewServers, peerOffline, clusterTooSmall, notClustered)
}

func TestTheConnectorLinksNeitherServerNorCluster(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "github.com/topoc-dev/topoc/runtime/connect/jetstream").Output()
	if err != nil || !strings.Contains(string(out), "/natserr\n") {
		t.Fatalf("want a list with this package, got %v:\n%s", err, out)
	}
	for dep := range strings.FieldsSeq(string(out)) {
		if strings.Contains(dep, "nats-server") || strings.Contains(dep, "runtime/cluster") {
			t.Errorf("the connector links %s", dep)
		}
	}
}

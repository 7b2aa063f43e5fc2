// Package natserr tells which errors of NATS and JetStream are worth another try.
// It imports only the client, so that a connector can use it without linking a server.
package natserr

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The codes of the server's errors.json that the client has no names for.
const (
	codeIncomplete       jetstream.ErrorCode = 10004
	codeNoPeers          jetstream.ErrorCode = 10005
	codeNotAssigned      jetstream.ErrorCode = 10007
	codeUnavailable      jetstream.ErrorCode = 10008
	codeNotLeader        jetstream.ErrorCode = 10009
	codeRaft             jetstream.ErrorCode = 10041
	codeNotClustered     jetstream.ErrorCode = 10074
	codeStreamOffline    jetstream.ErrorCode = 10118
	codeConsumerOffline  jetstream.ErrorCode = 10119
	codeDuplicatePending jetstream.ErrorCode = 10158
	codeUpdatePending    jetstream.ErrorCode = 10163
)

// The client's errors for a request that got no answer. A closed connection is
// not among them, since it never opens again.
var unanswered = []error{
	context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders,
	nats.ErrDisconnected, nats.ErrConnectionReconnecting, nats.ErrReconnectBufExceeded,
	jetstream.ErrNoStreamResponse, jetstream.ErrAsyncPublishTimeout,
}

// IsTransient reports whether a reconnect, an election or a pause may cure err.
// A write that fails so may yet have taken effect.
func IsTransient(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return isTransientAnswer(api)
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || slices.ContainsFunc(unanswered, func(target error) bool { return errors.Is(err, target) })
}

// isTransientAnswer cannot go by the status 503, which a full server gives too.
func isTransientAnswer(api *jetstream.APIError) bool {
	switch api.ErrorCode {
	case codeIncomplete, codeNotAssigned, codeUnavailable, codeNotLeader, codeRaft,
		codeStreamOffline, codeConsumerOffline, codeDuplicatePending, codeUpdatePending:
		return true
	case codeNoPeers:
		// A server that is down may return. A cluster that is too small stays so.
		return strings.Contains(api.Description, "peer offline")
	case 0: // Raft's errors may come without a code
		return api.Code == http.StatusServiceUnavailable
	}
	// A server that is shutting down uses the code of whatever it was doing.
	return api.Code == http.StatusTooManyRequests ||
		strings.HasSuffix(api.Description, "store is closed") || strings.HasSuffix(api.Description, "stream closed")
}

// IsConflict reports whether a compare-and-set lost to another write.
func IsConflict(err error) bool {
	return hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// IsNotClustered reports whether a lone server was asked for replicas.
func IsNotClustered(err error) bool { return hasCode(err, codeNotClustered) }

// IsTooFewServers reports whether a stream's replicas could not be placed, for now or for good.
func IsTooFewServers(err error) bool { return hasCode(err, codeNoPeers, codeNotClustered) }

// IsJetStreamOff reports whether the server denies having JetStream. One that is
// starting or stopping does so for a moment.
func IsJetStreamOff(err error) bool {
	return hasCode(err, jetstream.JSErrCodeJetStreamNotEnabled, jetstream.JSErrCodeJetStreamNotEnabledForAccount)
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode)
}

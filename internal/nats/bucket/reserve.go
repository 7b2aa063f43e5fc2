package bucket

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// The codes of the server's errors.json that the client has no names for.
const (
	codeNoResources      jetstream.ErrorCode = 10023
	codeNoStorage        jetstream.ErrorCode = 10047
	codeMaxBytesRequired jetstream.ErrorCode = 10113
)

// leastSize is where the search for a size that fits gives up.
const leastSize = 16 << 10

// A share says how much a stream reserves in an account that demands a size.
type share struct {
	divisor   int64 // of the account's storage
	atMost    int64
	unlimited int64 // if the account's storage has no limit
}

// of depends only on the account's limits, so that workers which start together ask for the same.
func (s share) of(account *jetstream.AccountInfo, replicas int) int64 {
	limits, copies := account.Limits, int64(replicas)
	if tier, ok := account.Tiers[fmt.Sprint("R", replicas)]; ok {
		limits, copies = tier.Limits, 1 // a tier counts a stream once
	}
	size := s.unlimited
	if limits.MaxStore >= 0 {
		size = max(leastSize, min(s.atMost, limits.MaxStore/copies/s.divisor))
	}
	if limits.StoreMaxStreamBytes > 0 {
		size = min(size, limits.StoreMaxStreamBytes)
	}
	return size
}

// create gives the stream a size only if the account demands one. It halves that
// until it fits, since a server does not tell its clients how much it has left.
func (m Maker) create(ctx context.Context, config jetstream.StreamConfig, s share) (jetstream.Stream, error) {
	stream, err := m.JS.CreateStream(ctx, config)
	if !errors.Is(err, &jetstream.APIError{ErrorCode: codeMaxBytesRequired}) {
		return stream, err
	}
	account, err := m.JS.AccountInfo(ctx)
	if err != nil {
		return nil, err
	}
	for config.MaxBytes = s.of(account, config.Replicas); ; config.MaxBytes /= 2 {
		switch stream, err := m.JS.CreateStream(ctx, config); {
		case err == nil:
			m.Log.Info("reserved storage, since the NATS account has max_bytes_required", "stream", config.Name, "max_bytes", config.MaxBytes)
			return stream, nil
		case !isTooLarge(err):
			return nil, err
		case config.MaxBytes/2 < leastSize:
			// Not wrapped, since a cluster's answer would pass for too few servers.
			return nil, fmt.Errorf("the account has max_bytes_required, and not even %d bytes are left to reserve: "+
				"raise the storage limit of the account or the server, or lower the max_bytes of other streams (%s)", config.MaxBytes, err.Error())
		}
	}
}

func isTooLarge(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	// A cluster reports it as one of its reasons for finding no peers.
	return ok && (api.ErrorCode == codeNoStorage || api.ErrorCode == codeNoResources || strings.Contains(api.Description, "insufficient storage"))
}
